"""The static types that the Winograd transforms verify with."""

import re
from collections.abc import Sequence

from shapeinfer.rules import Op

_VARIANTS = ((2, 3), (4, 3), (2, 5))  # as the generic form numbers them


def _variant(op: Op) -> tuple[int, int] | None:
    """The size of an output tile, and that of the filter."""
    named, m, r = (op.attrs.get(key) for key in ("fmr", "m", "r"))
    if found := re.search(r"F_(\d)_(\d)", str(named)):
        return int(found[1]), int(found[2])
    if isinstance(named, int):
        return dict(enumerate(_VARIANTS)).get(named)
    return (m, r) if isinstance(m, int) and isinstance(r, int) and m > 0 else None


def verifies(op: Op, source: Sequence[int], result: Sequence[int]) -> bool:
    """An axis that is not transformed has tiles of 1."""
    variant = _variant(op)
    if variant is None or min(len(source), len(result)) < 4:
        return False
    (m, r), tile = variant, sum(variant) - 1
    if "filter" in op.name:
        count, *window, channels = source
        expected = [*(1 if size == 1 else tile for size in window), channels, count]
        return r in window and set(window) <= {1, r} and list(result) == expected
    if "input" in op.name:
        batch, *image, channels = source
        counts = [n if t == 1 else (n - r + 1) // m for n, t in zip(image, result)]
        return set(result[:2]) <= {1, tile} and list(result[2:]) == [*counts, batch, channels]
    image = [n if t == 1 else n * m for t, n in zip(source[:2], source[2:])]
    return set(source[:2]) <= {1, tile} and list(result) == [source[-2], *image, source[-1]]
