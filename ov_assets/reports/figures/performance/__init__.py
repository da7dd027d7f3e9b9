"""How well a model does, and what it is made of."""
