"""Matrix products."""

from shapeinfer.rules import Context, Shape
from transfer_functions.common.broadcasting import broadcast_shapes


def matmul_shape(cx: Context, a: Shape, b: Shape) -> Shape:
    """numpy's `matmul`: a vector is a row on the left and a column on the right."""
    if not a or not b:
        cx.fail("a matrix product needs operands of rank 1 or more")
    cx.require_equal(a[-1], b[-2] if len(b) > 1 else b[0], "the inner size of the matrix product")
    batch = broadcast_shapes(cx, a[:-2], b[:-2])
    assert batch is not None
    return (*batch, *a[-2:-1], *(b[-1:] if len(b) > 1 else ()))
