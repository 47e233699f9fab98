"""Says how two results of a run differ."""

from __future__ import annotations

from typing import Any

from shapeinfer.lazy import np

# By the bytes of a float. What was computed ahead of time may differ in its last bits.
_TOLERANCES = {2: 1e-2, 4: 1e-4, 8: 1e-9}


def difference(before: Any, after: Any, *, in_halves: bool = False) -> str | None:
    """Of tensors, sequences, maps, or optionals. Halves lose bits that no later cast restores."""
    if type(before) is not type(after):
        return "is another kind of value than"
    if isinstance(before, dict):
        before, after = (
            [np.asarray(x) for pair in sorted(each.items()) for x in pair]
            for each in (before, after)
        )
    if isinstance(before, list):
        if len(before) != len(after):
            return f"has {len(after)} items, and had {len(before)}"
        faults = (difference(*pair, in_halves=in_halves) for pair in zip(before, after))
        return next(filter(None, faults), None)
    if before is None:
        return None
    return difference_of_types(before, after) or _difference_of_elements(before, after, in_halves)


def difference_of_types(before: Any, after: Any) -> str | None:
    if (before.dtype, before.shape) == (after.dtype, after.shape):
        return None
    return f"is {after.dtype}{list(after.shape)}, and was {before.dtype}{list(before.shape)}"


def _difference_of_elements(before: Any, after: Any, in_halves: bool) -> str | None:
    if before.dtype.kind in "fc":
        tolerance = _TOLERANCES[2 if in_halves else before.real.dtype.itemsize]
        sizes = np.abs(before[np.isfinite(before) & (before != 0)]).astype("float64")
        usual = np.median(sizes) if sizes.size else tolerance  # a mask's -1e38 must not set it
        with np.errstate(all="ignore"):
            same = np.isclose(after, before, tolerance, tolerance * usual, equal_nan=True)
    else:
        same = before == after
    if np.all(same):
        return None
    at = tuple(map(int, np.unravel_index(np.argmin(same), before.shape)))
    return f"has {after[at]} at {list(at)}, and had {before[at]}"
