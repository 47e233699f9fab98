"""Matrix products. Each states its multiply-adds."""

from shapeinfer.rules import Context, Shape
from transfer_functions.common.broadcasting import broadcast_shapes

_INNER = "the inner size of the matrix product"


def matmul_shape(cx: Context, a: Shape, b: Shape) -> Shape:
    """numpy's `matmul`: a vector is a row on the left and a column on the right."""
    if not a or not b:
        cx.fail("a matrix product needs operands of rank 1 or more")
    inner = cx.require_equal(a[-1], b[-2] if len(b) > 1 else b[0], _INNER)
    batch = broadcast_shapes(cx, a[:-2], b[:-2])
    assert batch is not None
    shape = (*batch, *a[-2:-1], *(b[-1:] if len(b) > 1 else ()))
    cx.multiply_adds(*shape, inner)
    return shape


def gemm_shape(
    cx: Context, a: Shape, b: Shape, *, transpose_a: bool = False, transpose_b: bool = False
) -> Shape:
    """The product of two matrices, or of two batches of them that do not broadcast."""
    if len(a) < 2 or len(a) != len(b):
        cx.fail(f"the operands must be matrices of one rank, but have ranks {len(a)} and {len(b)}")
    rows, inner = (a[-1], a[-2]) if transpose_a else a[-2:]
    other, columns = (b[-1], b[-2]) if transpose_b else b[-2:]
    inner = cx.require_equal(inner, other, _INNER)
    shape = (*cx.require_same_shape(a[:-2], b[:-2], "the batches"), rows, columns)
    cx.multiply_adds(*shape, inner)
    return shape
