"""Folds. None rests on what its own op checks, and none drops an effect or a check."""

from transfer_functions.torch.folds import containers, control, no_ops, sizes  # noqa: F401
