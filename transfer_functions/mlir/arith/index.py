"""The `index` dialect, whose ops must mean the same on targets of 32 and of 64 bits.

An index is held as its value at 64 bits, of which a narrow target has the lower half.
"""

from typing import Any

from shapeinfer.rules import Dim, dims, dtypes
from transfer_functions.common.overflow import provided_within, wrapped_exactly
from transfer_functions.mlir.arith.integers import Meaning, Site

NARROW = dtypes.INT32
# The lower half of their result follows from the lower halves of their operands.
ALIKE = tuple(f"index.{name}" for name in ("add", "sub", "mul", "and", "or", "xor", "constant"))


def on_any_target(meaning: Meaning) -> Meaning:
    def portable(site: Site, *values: Dim) -> Any:
        found = meaning(site, *values)
        if found is None:
            return None
        if not any(map(dims.is_symbolic, values)):
            return found if _at_32_bits(meaning, site, values) == _cut(found, site.target) else None
        if site.source is not dtypes.INDEX:
            return found
        if site.op.name.startswith("index.sh") and values[1] not in range(NARROW.bits):
            return None
        if site.op.name.endswith("u") and not all(map(site.is_natural, values)):
            return None
        return found if all(_fits_any_target(site, value) for value in values) else None

    return portable


def _cut(value: Dim, dtype: Any) -> Dim:
    return wrapped_exactly(value, NARROW) if dtype is dtypes.INDEX else value


def _at_32_bits(meaning: Meaning, site: Site, values: tuple[Dim, ...]) -> Any:
    source, target = (NARROW if each is dtypes.INDEX else each for each in site[2:])
    narrow = site._replace(source=source, target=target)
    return meaning(narrow, *(_cut(value, site.source) for value in values))


def _fits_any_target(site: Site, value: Dim) -> bool:
    """A size or an argument is whatever the target holds, but `n + 1` may overflow there."""
    low, high = NARROW.limits
    symbols = dims.symbols_in(value)
    held = {each: dims.symbol(None, max(each.low, low), min(each.high, high)) for each in symbols}
    least, most = dims.bounds(dims.substitute(value, held))
    if low <= least and most <= high:
        return True
    return provided_within(site.cx, value, low, high, "an index fits a target of 32 bits")
