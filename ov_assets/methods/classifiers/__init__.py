"""Rules that give a sample a score or a class, and the solvers that fit them."""
