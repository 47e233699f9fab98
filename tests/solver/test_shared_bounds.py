"""What a comparison says of one tensor is not believed of another that was made the same way."""

import pytest

import shapeinfer
from tests.analyses.test_accepted import load

CHOICE = """g (float[2, n] x, float[2, n] w, float[5] table) => (float[] y)
    <int64 zero = {{0}}, int64 five = {{5}}> {{
    first = ArgMax<axis = 1>(x)
    a = {0}(x)
    b = {0}(w)
    early = Less(a, five)
    at = Where(early, {1}, zero)
    y = Gather(table, at) }}
    <domain: "local", opset_import: ["" : 18]> Best(v) => (at) {{ at = ArgMax<axis = 1>(v) }}"""


@pytest.mark.parametrize("op", ["ArgMax<axis = 1>", "local.Best"])
@pytest.mark.parametrize(("chosen", "unchecked"), [("a", []), ("b", ["onnx.Gather"])])
def test_a_guard_protects_only_the_tensor_that_it_compares(op, chosen, unchecked):
    summary = shapeinfer.summary(load(CHOICE.format(op, chosen)))
    assert [each.op for each in summary.unchecked] == unchecked
