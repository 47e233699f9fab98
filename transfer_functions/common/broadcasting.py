"""numpy's broadcasting."""

from collections.abc import Sequence

from shapeinfer.rules import Context, Dim, Shape, dims
from transfer_functions.common.unchecked import UNRANKED


def broadcast_size(cx: Context, a: Dim, b: Dim, what: str = "the sizes") -> Dim:
    if a == b or b == 1:
        return a
    if a == 1:
        return b
    a_is_one, b_is_one, same = cx.equal(a, 1), cx.equal(b, 1), cx.equal(a, b)
    if a_is_one is False and b_is_one is False:
        if same is False:
            cx.fail(f"{what} cannot be broadcast: {a} against {b}", a, b)
        return cx.require_equal(a, b, what)
    if same is False and False in (a_is_one, b_is_one):
        stretched, kept = (b, a) if a_is_one is False else (a, b)
        cx.require_exactly(stretched, 1, f"a size that is broadcast against {kept}")
        return kept
    if same:
        return a
    a_stays = a_is_one is False or _is_one_only_with(cx, a, b)
    b_stays = b_is_one is False or _is_one_only_with(cx, b, a)
    if a_stays and b_stays:
        return cx.require_equal(a, b, what)
    ones = [dims.equals(size, 1) for size, stays in ((a, a_stays), (b, b_stays)) if not stays]
    cx.require_one_of(dims.equals(a, b), *ones, what=f"{what} must agree, or be 1 on one side")
    return a if a_stays else b if b_stays else dims.broadcast(a, b)


def _is_one_only_with(cx: Context, size: Dim, other: Dim) -> bool:
    """Then the size is never stretched: `n` is not, against `min(n, 512)`."""
    related = dims.symbols_in(size) & dims.symbols_in(other)
    return bool(related) and cx.implies(dims.equals(size, 1), dims.equals(other, 1))


def broadcast_shapes(cx: Context, *shapes: Shape | None) -> Shape | None:
    """None if a rank is unknown."""
    result: Shape = ()
    for shape in shapes:
        if shape is None:
            cx.may_fail(UNRANKED)
            return None
        if not result or shape == result:
            result = shape
        elif shape:
            rank = max(len(shape), len(result))
            pairs = enumerate(zip(with_rank(result, rank), with_rank(shape, rank)))
            result = tuple(broadcast_size(cx, a, b, f"dim {axis}") for axis, (a, b) in pairs)
    return result


def with_rank(shape: Sequence[Dim], rank: int) -> Shape:
    """The shape with leading 1s."""
    return (1,) * (rank - len(shape)) + tuple(shape)


def require_stretchable(cx: Context, size: Dim, target: Dim, what: str) -> None:
    """The size must be 1, or the target."""
    if size == target or size == 1:
        return
    is_one, same = cx.equal(size, 1), cx.equal(size, target)
    if is_one is False and same is False:
        cx.fail(f"{what} is {size}, which cannot be broadcast to {target}", size, target)
    if is_one is False or _is_one_only_with(cx, size, target):
        cx.require_equal(size, target, what)
    elif same is False or cx.equal(target, 1):
        cx.require_exactly(size, 1, what)
    elif not (is_one or same):
        choices = dims.equals(size, target), dims.equals(size, 1)
        cx.require_one_of(*choices, what=f"{what} must be 1, or the size that it is broadcast to")


def require_broadcastable(
    cx: Context, shape: Shape | None, target: Shape | None, what: str
) -> None:
    """The shape must broadcast to the target, which does not grow."""
    if shape is None or target is None:
        cx.may_fail(UNRANKED)
        return
    if len(shape) > len(target):
        cx.fail(f"{what} has rank {len(shape)}, and cannot be broadcast to rank {len(target)}")
    for axis, size in enumerate(shape):
        require_stretchable(cx, size, target[axis - len(shape)], f"dim {axis} of {what}")
