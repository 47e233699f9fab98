"""Folds. None rests on what its own op checks, and none drops an effect or a check."""
