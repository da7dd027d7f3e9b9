"""The field's published models, which need no study.

`catalogue` describes each, `rules` has their arithmetic, and `own_copies` reads those that the package may not ship.
`scoring` applies one to a cohort or to new samples, after `tissue` has said which samples it is meant for.
`training` says whose values of a score may not be used.
"""
