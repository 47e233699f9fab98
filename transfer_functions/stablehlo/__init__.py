"""StableHLO and its companions, as JAX and XLA write them."""

from shapeinfer.dialects import Dialect

STABLEHLO: tuple[Dialect, ...] = ()
