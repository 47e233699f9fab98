"""Testing a rule: on chosen cases, and against a reference that really runs the op.

    assert infer_op("aten.t", tensor("f32[n, 3]")) == tensor("f32[3, n]")

    @given(st.data(), arrays(shapes(2, 2)))
    def test_transpose(data, x):
        check_call(data, "aten.t", np.transpose, x)

It needs hypothesis, which the extra `testing` installs.
"""

from shapeinfer.testing.differential import check_call
from shapeinfer.testing.single_op import infer_op, size, tensor
from shapeinfer.testing.strategies import arrays, shapes

# isort: split
# For the tests of the built-in rules alone. These may change in any release.
from shapeinfer.testing.strategies import axes as axes
from shapeinfer.testing.strategies import sizes as sizes
from shapeinfer.testing.strategies import stretchable as stretchable

__all__ = ["arrays", "check_call", "infer_op", "shapes", "size", "tensor"]
