"""The other forms of an op, each derived from its rule: in place, `out=`, `_copy` and so on."""

from transfer_functions.torch.variants import foreach, pure, writing
from transfer_functions.torch.variants.names import without_out, without_underscore

__all__ = ["foreach", "pure", "without_out", "without_underscore", "writing"]
