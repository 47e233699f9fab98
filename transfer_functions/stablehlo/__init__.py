"""StableHLO and its companions, as JAX and XLA write them."""

from shapeinfer.dialects import Dialect

_MULTIPLYING = ("linear_algebra", "windows", "control", "custom_calls")

HLO = Dialect(
    "stablehlo",
    modules=[f"{__name__}.hlo"],
    multiplying=[f"{__name__}.hlo.{name}" for name in _MULTIPLYING],
)
CHLO = Dialect("chlo", modules=[f"{__name__}.chlo"])
SDY = Dialect("sdy", modules=[f"{__name__}.sdy"])
TUPLE = Dialect("tuple", modules=[f"{__name__}.tuple_types"])

STABLEHLO = (HLO, CHLO, SDY, TUPLE)
