"""Checks that an op skips when it has nothing to do."""

from shapeinfer.rules import Context, Dim, Shape, dims
from transfer_functions.common.unchecked import MAYBE_EMPTY, UNRANKED

IS_CHECKED = "an op that would fail has something to do: no size of its operands is 0"


def require_unless_empty(cx: Context, flag: Dim, sizes: Shape, what: str, *sides: Dim) -> None:
    """The condition must hold, unless one of the sizes is 0. `what` is a whole sentence."""
    decided = cx.decide(flag)
    if decided:
        return
    empty = [dims.equals(x, 0) for x in dict.fromkeys(sizes) if cx.equal(x, 0) is not False]
    if decided is False and all(cx.provided_filled(1 - each, IS_CHECKED) for each in empty):
        cx.fail(what, *sides)
    cx.require_one_of(flag, *(each for each in empty if not cx.implies(each, flag)), what=what)


def require_filled(cx: Context, sizes: Shape, what: str, unless_empty: Shape = ()) -> None:
    """None of the sizes may be 0. `what` is a noun phrase for one of them."""
    for size in sizes:
        require_unless_empty(cx, dims.less(0, size), unless_empty, f"{what} must not be 0", size)


def may_fail_if_empty(cx: Context, sizes: Shape | None) -> None:
    """For an op whose kernels differ on empty operands."""
    if sizes is None:
        cx.may_fail(UNRANKED)
    for size in sizes or ():
        if cx.equal(size, 0) is not False:
            cx.may_fail(MAYBE_EMPTY, unless=dims.less(0, size))
