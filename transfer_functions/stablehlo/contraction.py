"""The general matrix product."""

from collections.abc import Sequence

from shapeinfer.dialects import ir
from shapeinfer.rules import Context, Shape
from transfer_functions.common.reshaping import without_axes
from transfer_functions.stablehlo.attributes import fields
from transfer_functions.stablehlo.operands import require_axes, require_count

Axes = Sequence[int]


def dot_numbers(numbers: ir.Raw) -> Sequence[Axes]:
    names = """lhs_batching_dimensions rhs_batching_dimensions
        lhs_contracting_dimensions rhs_contracting_dimensions"""
    return fields(numbers, names)


def contracted(
    cx: Context, lhs: Shape, rhs: Shape, numbers: Sequence[Axes], rhs_unused: Axes = ()
) -> Shape:
    """The batch, then what is left of each side. It states the cost too."""
    lhs_batch, rhs_batch, lhs_inner, rhs_inner = numbers
    left, right = (*lhs_batch, *lhs_inner), (*rhs_batch, *rhs_inner, *rhs_unused)
    require_axes(cx, left, len(lhs))
    require_axes(cx, right, len(rhs))

    def shared(ours: Axes, theirs: Axes, what: str) -> Shape:
        require_count(cx, theirs, len(ours), f"the {what} dims of the right side")
        return tuple(
            cx.require_equal(lhs[a], rhs[b], f"a {what} size") for a, b in zip(ours, theirs)
        )

    batch, inner = shared(lhs_batch, rhs_batch, "batch"), shared(lhs_inner, rhs_inner, "contracted")
    shape = (*batch, *without_axes(lhs, left), *without_axes(rhs, right))
    cx.multiply_adds(*shape, *inner)
    return shape
