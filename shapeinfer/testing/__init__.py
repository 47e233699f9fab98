"""Testing a rule: on cases written by hand, and against a reference that really runs the op.

    assert infer_op("aten.t", tensor("f32[n, 3]")) == tensor("f32[3, n]")

    @given(st.data(), arrays(shapes(2, 2)))
    def test_transpose(data, x):
        check_call(data, "aten.t", np.transpose, x)

It needs hypothesis, which the extra `testing` installs.
"""

from shapeinfer.testing.differential import check_call
from shapeinfer.testing.single_op import infer_op, size, tensor
from shapeinfer.testing.strategies import arrays, axes, shapes, sizes, stretchable

__all__ = [
    "arrays",
    "axes",
    "check_call",
    "infer_op",
    "shapes",
    "size",
    "sizes",
    "stretchable",
    "tensor",
]
