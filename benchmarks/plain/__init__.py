"""Each kind of study as a plain script on the usual libraries, in Python or R. It writes the results that are compared.

So that both sides meet the same folds and random panels, Python's scripts borrow `methods.evaluation.folds` and
`methods.genetic`, which are a few lines of NumPy. They use nothing else of ours.
"""
