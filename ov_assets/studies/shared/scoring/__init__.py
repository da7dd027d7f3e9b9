"""From new samples to their scores. `fitted.FittedModel.predict` is the place to start reading."""
