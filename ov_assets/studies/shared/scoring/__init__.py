"""From new samples to their scores.

`model.Model.predict` is the way in, and `fitted.FittedModel._predict` does the work for a matrix:

1. `features` finds the model's genes, and `direction` refuses values that run backwards.
2. The genes are scaled: within the sample (`rank_model`, `rank_scaler`), or by a reference cohort (`cohort_model`).
   There `cohort_scaler` picks the `reference`, `transfer` checks that it fits, and its `statistics` do the scaling.
3. A `predictor`, which is in each kind's ``model.py``, gives the score and the call.
4. `flags` withholds what cannot be trusted, and writes the note.
"""
