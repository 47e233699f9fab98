"""An error stands at an op of the file, and never at a cast that refining has put in."""

import pytest

import shapeinfer
from shapeinfer.rules import Context, Ranked, Tensor, rule


@pytest.mark.parametrize(
    "op", ['"toy.twice"(%x) {like = @other}', "toy.twice %x {times = 2}"], ids=["symbol", "unread"]
)
@pytest.mark.parametrize(("type", "contract"), [("*", "ranked"), ("?", "static")])
def test_the_op_that_keeps_its_type_is_blamed(op, type, contract):
    with shapeinfer.Registry().collecting() as registry:

        @rule("toy.twice")
        def twice(cx: Context, x: Ranked) -> Tensor:
            return x.with_shape([2 * x.shape[0]])

    text = f"""func.func @main(%x: tensor<2xf32>) -> tensor<{type}xf32> {{
      %y = {op} : (tensor<2xf32>) -> tensor<{type}xf32>
      %z = math.exp %y : tensor<{type}xf32>
      return %z : tensor<{type}xf32>
    }}"""
    found = shapeinfer.check(shapeinfer.parse(text), contract=contract, registry=registry)
    assert [(each.op, each.line) for each in found if each.severity == "error"] == [
        ("toy.twice", 2)
    ]
