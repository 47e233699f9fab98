"""An answer that is given again is the one that the rule, or the fold, would give."""

import json
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

import shapeinfer
from shapeinfer import limits
from shapeinfer.rules import Context, FoldContext, Ranked, Tensor, Value, fold, rule
from tests.frontends.onnx.models import model, types_of


def everything(program, **options):
    """All that a user can see: types, new symbols, causes, conditions, costs and refined text."""
    facts = shapeinfer.infer(program, **options)
    seen = [facts.to_json(), shapeinfer.summary(program, **options).to_json()]
    try:
        refined = shapeinfer.refine(program, **options)
    except shapeinfer.ConflictError as error:
        return json.dumps([*seen, str(error)])
    return json.dumps([*seen, str(refined.to_model() if refined.format == "onnx" else refined)])


def assert_the_same_either_way(program, **options):
    remembering = everything(program, **options)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(limits, "REMEMBERED_CALLS", 0)
        assert everything(program, **options) == remembering


ONNX_LAYERS = [
    "{y} = Relu({x})",
    "{y} = Add({x}, {z})",
    "{y} = Transpose({x})",
    "{y} = MatMul({x}, {z})",
    "{y} = Concat<axis = 0>({x}, {z})",
    "{y} = acme.Gate({x})",
    "{y}i = NonZero({x})\n{y} = Cast<to = 1>({y}i)",
    "{y}s = Shape({z})\n{y} = Reshape({x}, {y}s)",
    "{y}s = Shape({z})\n{y} = Expand({x}, {y}s)",
    "{y}w = Constant<value = float[1, 1] {{{k}}}>()\n{y} = Mul({x}, {y}w)",
    "{y}w = Constant<value = float[2] {{1, {k}}}>()\n{y} = Resize({x}, , {y}w)",
    "{y}w = Constant<value = float[2] {{1, {k}}}>()\n{y}r = Cast<to = 7>({y}w)\n"
    "{y} = Tile({x}, {y}r)",
    "{y}w = Constant<value = int64[1] {{{k}}}>()\n{y} = Gather({x}, {y}w)",
    "{y} = Identity({x})",
    "{y} = Concat<axis = 1>({x})",
    "{y}f = Flatten<axis = 0>({x})\n{y}s = Shape({x})\n{y} = Reshape({y}f, {y}s)",
    "{y}w = Constant<value = float[1] {{{k}}}>()\n{y}n = Neg({y}w)\n{y} = Add({x}, {y}n)",
]
TORCH_LAYERS = [
    "{y} = aten.relu {x} -> T",
    "{y} = aten.add.Tensor {x}, {z}, {k} -> T",
    "{y} = aten.t {x} -> T",
    "{y} = aten.mm {x}, {z} -> T",
    "{y} = aten.cat [{x}, {z}], 0 -> T",
    "{y} = aten.repeat {x}, [1, {k}] -> T",
    "{y} = aten.nonzero {x} -> T",
    "{y} = aten.reshape {x}, [-1, {k}] -> T",
    "{y} = aten.slice.Tensor {x}, 0, 0, {k}, 1 -> T",
    '{y} = torch.operator "torch.acme.gate"({x}) : (T) -> T',
    "{y} = aten.alias {x} -> T",
    "{y}u = aten.unsqueeze {x}, {k} -> T\n{y} = aten.squeeze.dim {y}u, {k} -> T",
]


@st.composite
def repeated_layers(draw, layers, prefix):
    """A few ops, said three times with other numbers, as the layers of a model are."""
    step = st.tuples(st.sampled_from(layers), st.integers(0, 2), st.integers(0, 2))
    lines = []
    for at, (layer, *back) in enumerate(3 * draw(st.lists(step, min_size=1, max_size=4)), 2):
        x, z = (f"{prefix}v{max(at - 1 - each, each % 2)}" for each in back)
        lines.append(layer.format(y=f"{prefix}v{at}", x=x, z=z, k=draw(st.integers(1, 2))))
    return "\n".join(lines), f"{prefix}v{at}"


@pytest.mark.hypothesis
@given(repeated_layers(ONNX_LAYERS, ""))
def test_drawn_onnx_models(drawn):
    body, last = drawn
    text = f"g (float[n, m] v0, float[m, 2] v1) => (float[] {last}) {{ {body} }}"
    assert_the_same_either_way(shapeinfer.load(model(text)))


@pytest.mark.hypothesis
@given(repeated_layers(TORCH_LAYERS, "%"))
def test_drawn_torch_programs(drawn):
    from tests.sketch import sketch

    body, last = drawn
    arguments = "%v0: T<[?,?],f32>, %v1: T<[?,2],f32>"
    text = f"func.func @main({arguments}) -> T {{\n{body}\nreturn {last} : T\n}}"
    assert_the_same_either_way(shapeinfer.parse(sketch(text)))


@pytest.mark.parametrize("name", ["bert-8.onnx", "llama-8-dynamic.mlir"])
def test_recorded_models(suite, name):
    assert_the_same_either_way(shapeinfer.load(suite("deep") / name))


def test_a_rule_is_called_once_for_equal_ops_unless_it_asks_for_the_op():
    calls, registry = Counter(), shapeinfer.Registry()
    with registry.collecting():

        @rule("acme.Alike")
        def alike(cx: Context, x: Ranked, weight: Ranked) -> Tensor:
            calls[cx.op_name] += 1
            return x.with_shape(x.shape)

        @rule("acme.Named")
        def named(cx: Context, x: Ranked) -> Tensor:
            return x.with_shape([len(cx.op.results[0].name)])

    proto = model("""g (float[4] x) => (float[] p)
        <float[2] v = {1, 2}, float[2] w = {3, 4}> {
        p = Relu(x)
        a = acme.Alike(p, v)
        b = acme.Alike(p, w)
        c = acme.Named(p)
        dd = acme.Named(p) }""")
    types = types_of(proto, registry=registry)
    assert (calls, types["c"], types["dd"]) == ({"acme.Alike": 1}, "f32[1]", "f32[2]")


def scales(body):
    """The nodes that are left of a row of `acme.Scale`, with this as their fold."""
    registry = shapeinfer.Registry()
    with registry.collecting():

        @rule("acme.Scale")
        def scale(cx: Context, x: Ranked) -> Tensor:
            return x.with_shape(x.shape)

        fold("acme.Scale")(body)

    proto = model("""g (float[4] x) => (float[] y) {
        p = Relu(x)
        a = acme.Scale<by = 2>(p)
        b = acme.Scale<by = 2>(a)
        c = acme.Scale<by = 1>(b)
        d = acme.Scale<by = 2>(c)
        y = Relu(d) }""")
    refined = shapeinfer.refine(shapeinfer.load(proto), registry=registry).to_model()
    return [node.output[0] for node in refined.graph.node]


def test_a_fold_declines_once_for_equal_ops():
    calls = Counter()

    def by_one(cx: FoldContext, x: Ranked, *, by: int) -> Value | None:
        calls[by] += 1
        return cx.operands[0] if by == 1 and cx.result.shape == x.shape else None

    assert scales(by_one) == ["p", "a", "b", "d", "y"]
    assert calls == {1: 1, 2: 1}


def test_a_fold_that_looks_at_its_op_is_asked_for_each():
    def second(cx: FoldContext) -> Value | None:
        return cx.operands[0] if cx.op.results[0].name == "b" else None

    assert scales(second) == ["p", "a", "c", "d", "y"]


def test_a_fold_that_looks_at_producers_is_asked_again_when_they_change():
    def after_one(cx: FoldContext, *, by: int) -> Value | None:
        source = cx.operands[0]
        return source if by == 2 and source.op.attrs.get("by") == 1 else None

    assert scales(after_one) == ["p", "a", "b", "c", "y"]


def test_an_op_that_is_changed_in_place_is_no_longer_like_the_others():
    def count_down(cx: FoldContext, *, by: int) -> object:
        if by == 2 and cx.op.results[0].name == "b":
            cx.op.attrs["by"] = 0
            cx.rewriter.set_operand(cx.op, 0, cx.operands[0])
            return cx.op
        return cx.operands[0] if by == 0 else None

    assert scales(count_down) == ["p", "a", "c", "d", "y"]
