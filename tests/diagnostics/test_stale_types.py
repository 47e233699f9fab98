"""A type that is false of some rounds of a loop is not said to be any one of their types."""

import shapeinfer
from tests.frontends.onnx.models import model


def test_a_growing_value_can_be_a_size_and_a_fixed_one_is_it():
    proto = model("""main (float[1] x, int64 n) => (float[7] y, float[?] z) <int64 three = {3}> {
        y = Relu(x)
        z = Loop(three, "", x) <body = b (int64 i, bool c, float[1] v) => (bool d, float[?] w) {
            d = Identity(c)  w = Concat<axis = 0>(v, x) }> }""")
    said = [each.message for each in shapeinfer.infer(shapeinfer.load(proto)).diagnostics]
    assert "`y` is declared as `f32[7]`, but is `f32[1]`" in said
    assert "`v` is declared as `f32[1]`, but can be `f32[2]`" in said
