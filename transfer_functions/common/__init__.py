"""What the dialects share: arithmetic on shapes and elements, and the contracts that fit any."""

from shapeinfer.dialects import Dialect

COMMON = Dialect("common", modules=[f"{__name__}.contracts"], contracts=["ranked", "static"])
