"""Drawn networks run at just the sizes that `summary` accepts, on onnxruntime and on PyTorch."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import shapeinfer
from tests.frontends.onnx.models import model, runner
from tests.sketch import sketch

LENGTHS = range(1, 41)
small = st.integers(1, 4)
LAYERS = st.lists(
    st.one_of(
        st.tuples(st.just("conv"), small, st.integers(1, 3), st.integers(0, 1)),
        st.tuples(st.just("pool"), st.integers(2, 3)),
        st.tuples(st.just("grow"), st.integers(2, 3)),
        st.tuples(st.sampled_from(["add", "join"]), st.integers(0, 4)),
        st.tuples(st.sampled_from(["reflect", "top", "frames"]), st.integers(2, 6)),
        st.tuples(st.just("positions"), st.integers(8, 30)),
    ),
    min_size=1,
    max_size=6,
)


def onnx_layer(kind, numbers, x, other, y):
    """Lines from `x` to `y`, both `[1, 1, n]`. `other` is an earlier tensor."""

    def ints(name, *values):
        return f"{y}{name} = Constant<value_ints = {list(values)}>()"

    def ones(*shape):
        return [ints("s", *shape), f"{y}w = ConstantOfShape<value = float[1] {{1}}>({y}s)"]

    n = numbers[0]
    match kind:
        case "conv":
            options = f"strides = [{numbers[1]}], pads = [{numbers[2]}, {numbers[2]}]"
            return [*ones(1, 1, n), f"{y} = Conv<{options}>({x}, {y}w)"]
        case "pool":
            return [f"{y} = MaxPool<kernel_shape = [{n}], strides = [{n}]>({x})"]
        case "grow":
            scales = f"{y}k = Constant<value_floats = [1.0, 1.0, {n}.0]>()"
            return [scales, f"{y} = Resize({x}, , {y}k)"]
        case "add":
            return [f"{y} = Add({x}, {other})"]
        case "join":
            joined = f"{y}j = Concat<axis = 1>({x}, {other})"
            return [joined, ints("a", 1), f"{y} = ReduceSum({y}j, {y}a)"]
        case "reflect":
            return [ints("p", 0, 0, n, 0, 0, 0), f'{y} = Pad<mode = "reflect">({x}, {y}p)']
        case "top":
            return [ints("k", n), f"{y}, {y}i = TopK({x}, {y}k)"]
        case "frames":
            framed = f"{y}f = Reshape({x}, {y}t)"
            summed = f"{y} = ReduceSum<keepdims = 0>({y}f, {y}a)"
            return [ints("t", 1, 1, -1, n), framed, ints("a", 3), summed]
    zero, one = (f"{y}c{k} = Constant<value_int = {k}>()" for k in (0, 1))
    steps = [f"{y}n = Size({x})", f"{y}r = Range({y}c0, {y}n, {y}c1)"]
    return [*ones(1, 1, n), zero, one, *steps, f"{y} = Gather<axis = 2>({y}w, {y}r)"]


def torch_layer(kind, numbers, x, other, y):
    def ones(*shape):
        return f"{y}w = aten.ones {list(shape)}, none, none, none, none -> T"

    n = numbers[0]
    match kind:
        case "conv":
            options = f"[{numbers[1]}], [{numbers[2]}], [1], 1"
            return [ones(1, 1, n), f"{y} = aten.conv1d {x}, {y}w, none, {options} -> T"]
        case "pool":
            return [f"{y} = aten.max_pool1d {x}, [{n}], [{n}], [0], [1], false -> T"]
        case "grow":
            return [f"{y} = aten.repeat {x}, [1, 1, {n}] -> T"]
        case "add":
            return [f"{y} = aten.add.Tensor {x}, {other}, 1 -> T"]
        case "join":
            joined = f"{y}j = aten.cat [{x}, {other}], 1 -> T"
            return [joined, f"{y} = aten.sum.dim_IntList {y}j, [1], true, none -> T"]
        case "reflect":
            return [f"{y} = aten.reflection_pad1d {x}, [{n}, 0] -> T"]
        case "top":
            top = f"{y}t:2 = aten.topk {x}, {n}, 2, true, true -> T, T"
            return [top, f"{y} = aten.relu {y}t#0 -> T"]
        case "frames":
            framed = f"{y}f = aten.reshape {x}, [1, 1, -1, {n}] -> T"
            return [framed, f"{y} = aten.sum.dim_IntList {y}f, [3], false, none -> T"]
    steps = [
        f"{y}n = aten.size.int {x}, 2 -> Int",
        f"{y}r = aten.arange {y}n, none, none, none, none -> T",
    ]
    return [ones(1, 1, n), *steps, f"{y} = aten.index_select {y}w, 2, {y}r -> T"]


def body(layers, layer, prefix):
    lines = []
    for at, (kind, *numbers) in enumerate(layers):
        names = (f"{prefix}v{n}" for n in (at, min(numbers[0], at), at + 1))
        lines += layer(kind, numbers, *names)
    return "\n".join(lines), f"{prefix}v{len(layers)}"


def assert_exact(program, run, **options):
    report = shapeinfer.summary(program, **options).to_json()
    if report["unchecked"]:  # as a join may be that fits only when a side is empty
        assert not any(shape and all(shape) for shape in map(run, LENGTHS)), report["unchecked"]
        return
    [output] = report["outputs"].values()
    for n in LENGTHS:
        if all(eval(condition, {"n": n}) for condition in report["provided"]):
            shape = run(n)
            accepted = all(eval(each["condition"], {"n": n}) for each in report["accepts"])
            assert accepted == (shape is not None), (n, report["accepts"])
            if accepted:
                assert [eval(str(size), {"n": n}) for size in output["shape"]] == list(shape)


@pytest.mark.hypothesis
@settings(max_examples=settings().max_examples // 2)
@given(LAYERS)
def test_onnx(layers):
    lines, last = body(layers, onnx_layer, "")
    proto = model(f"g (float[1, 1, n] v0) => (float[] {last}) {{ {lines} }}")
    program = shapeinfer.load(proto)
    pytest.importorskip("onnxruntime")

    def attempt(work):
        try:
            return work()
        except Exception:  # onnxruntime's errors share no class
            return None

    session = attempt(lambda: runner(proto))  # it refuses at once what fails at every size
    feeds = {n: {"v0": np.ones((1, 1, n), "float32")} for n in LENGTHS}
    assert_exact(program, lambda n: attempt(lambda: session(feeds[n])[last].shape))


@pytest.mark.hypothesis
@settings(max_examples=settings().max_examples // 2)
@given(LAYERS)
def test_torch(layers):
    from tests.transfer_functions.torch.executor import execute, torch

    lines, last = body(layers, torch_layer, "%")
    text = f"func.func @main(%v0: T<[1,1,?],f32>) -> T {{\n{lines}\nreturn {last} : T\n}}"
    program = shapeinfer.parse(sketch(text))

    def run(n):
        try:
            return execute(program, torch.ones(1, 1, n))[0].shape
        except (RuntimeError, IndexError):
            return None

    assert_exact(program, run, inputs={"v0": "[1,1,n]"})
