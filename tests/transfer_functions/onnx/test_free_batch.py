"""With a free batch, each sample gives on onnxruntime what it gave alone."""

import numpy as np
import onnx
import pytest

import shapeinfer
from tests import command
from tests.transfer_functions.onnx import runtime


def model(graph, opset=18):
    return onnx.parser.parse_model(f'<ir_version: 9, opset_import: ["": {opset}]> g {graph}')


def freed(original, **options):
    return shapeinfer.refine(shapeinfer.load(original), free_batch="n", **options).to_model()


def sample(original, random, sizes):
    feeds, weights = {}, {each.name for each in original.graph.initializer}
    for each in (each for each in original.graph.input if each.name not in weights):
        type = each.type.tensor_type
        shape = [dim.dim_value or sizes[dim.dim_param] for dim in type.shape.dim]
        is_index = type.elem_type == onnx.TensorProto.INT64
        feeds[each.name] = (
            random.integers(-2, 2, shape) if is_index else random.normal(size=shape).astype("f")
        )
    return feeds


def assert_samples_stay_apart(original, batched, counts=(1, 3), **sizes):
    random = np.random.default_rng(0)
    for count in counts:
        samples = [sample(original, random, sizes) for _ in range(count)]
        alone = [runtime.run(original, feeds) for feeds in samples]
        joined = {name: np.concatenate([each[name] for each in samples]) for name in samples[0]}
        for got, parts in zip(runtime.run(batched, joined), zip(*alone), strict=True):
            np.testing.assert_allclose(got, np.concatenate(parts), 1e-4, 1e-4, strict=True)


def ints(name, *numbers):
    return f"{name} = Constant<value = int64[{len(numbers)}] {{{str([*numbers])[1:-1]}}}>()\n"


def floats(name, *shape):
    numbers = np.random.default_rng(1).normal(size=shape).round(2).ravel().tolist()
    return f"{name} = Constant<value = float{[*shape]} {{{str(numbers)[1:-1]}}}>()\n"


X, INDEXED = "(float[1,4,6] x)", "(float[1,4,6] x, int64[1,2] i)"
IMAGE = "(float[1,4,4,4] x)"
PROVED = {
    "rows": (X, ints("s", 4, 6) + floats("w", 6, 3) + "r = Reshape(x, s) y = Gemm(r, w)"),
    "heads in the batch": (X, f"""{ints("s", 4, 2, 3)} {floats("bias", 2, 4, 4)}
        t = Transpose<perm = [1, 0, 2]>(x) r = Reshape(t, s)
        q = Transpose<perm = [1, 0, 2]>(r) k = Transpose<perm = [1, 2, 0]>(r)
        scores = MatMul(q, k) biased = Add(scores, bias) y = Softmax(biased)"""),
    "flattened mask": (X, ints("i", 0, -1, 7) + "f = Flatten<axis = 3>(x) y = Gather(f, i)"),
    "own indices": (INDEXED, "y = Gather<axis = 1>(x, i)"),
    "embedding": (INDEXED, floats("w", 5, 3) + "y = Gather(w, i)"),
    "gather_nd": (INDEXED, ints("j", 0, 2) + "y = GatherND(x, j)"),
    "scatter_nd": (INDEXED, floats("d", 3, 3) + floats("u", 1) + "y = ScatterND(d, i, u)"),
    "class token": (X, floats("c", 1, 1, 6) + "y = Concat<axis = 1>(c, x)"),
    "joined on axis 0": (X, "r = Relu(x) y = Concat<axis = 0>(r, x)"),
    "softmax on axis 0": (X, "y = Softmax<axis = 0>(x)"),
    "squeeze": (X, "y = Squeeze(x)"),
    "shared output": (X, floats("y", 2, 3)),
    "shape as output": (X, "y = Shape(x)"),
    "first state": (X, f"""{floats("w", 1, 8, 6)} {floats("r", 1, 8, 2)} {floats("h", 1, 1, 2)}
        t = Transpose<perm = [1, 0, 2]>(x) y = LSTM<hidden_size = 2>(t, w, r, , , h, h)"""),
    "einsum": (X, 'y = Einsum<equation = "...ik,...jk">(x, x)'),
    "whole slice": (X, ints("a", 0, 1, 0) + ints("b", 1, 3, 5) + "y = Slice(x, a, b)"),
    "resize": (IMAGE, ints("s", 1, 4, 7, 5) + 'y = Resize<mode = "linear">(x, , , s)'),
    "convolution": (IMAGE, floats("w", 2, 4, 3, 3) + "c = Conv(x, w) y = GlobalMaxPool(c)"),
    "two matrices": (X, "m = Squeeze(x) t = Transpose(m) y = MatMul(m, t)"),
    "determinant": (IMAGE, "y = Det(x)"),
    "standardized": (IMAGE, "y = MeanVarianceNormalization(x)"),
    "fourier": (X, ints("a", 3) + "u = Unsqueeze(x, a) y = DFT(u)"),
    "reversed": (X, ints("l", 3) + "y = ReverseSequence<batch_axis = 0, time_axis = 1>(x, l)"),
    "one hot": (INDEXED, ints("d", 3) + floats("v", 2) + "y = OneHot<axis = 0>(i, d, v)"),
    "top": (X, ints("k", 2) + "most, y = TopK<axis = 1>(x, k)"),
    "by elements": (INDEXED, f"""{floats("d", 1, 5)} g = GatherElements<axis = 1>(d, i)
        y = ScatterElements<axis = 1, reduction = "add">(d, i, g)"""),
    "grid": (IMAGE, floats("g", 1, 3, 3, 2) + "y = GridSample(x, g)"),
    "quantized": (X, f"""s = Constant<value = float {{0.1}}>() q = QuantizeLinear(x, s)
        {floats("w", 6, 2)} v = QuantizeLinear(w, s) y = MatMulInteger(q, v)"""),
    "normalized": (X, floats("w", 6) + "l = LayerNormalization(x, w) y = PRelu(l, w)"),
    "attention": (IMAGE, f"""{floats("mask", 4, 4)} {floats("c", 1, 4, 2)}
        q = RotaryEmbedding(x, c, c) y = Attention(q, x, x, mask)""", 23),
    "sum that does not broadcast": (X, floats("c", 1, 4, 6) + "y = Sum(x, c)", 7),
    "max that does not broadcast": (X, floats("c", 1, 4, 6) + "y = Max(c, x)", 7),
    "old softmax": (X, "t = Transpose<perm = [1, 2, 0]>(x) y = Softmax(t)", 11),
    "attributes": (X, """s = Slice<starts = [1], ends = [3], axes = [1]>(x)
        p = Pad<pads = [0, 1, 0, 0, 0, 2]>(s) y = Squeeze<axes = [0]>(p)""", 9),
    "decided branch": (X, f"""{ints("all", 24)} count = Size(x) is = Equal(count, all)
        y = If<then_branch = a () => (float[] p) {{ p = Relu(x) }},
               else_branch = b () => (float[] q) {{ q = Neg(x) }}>(is)"""),
}  # fmt: skip


def graph_of(inputs, body, opset=18):
    made = model(f"{inputs} => (float[] y) {{ {body} }}", opset)
    made.graph.output[0].ClearField("type")
    return made


@pytest.mark.parametrize("name", PROVED)
def test_each_sample_gives_what_it_gave_alone(name):
    original = graph_of(*PROVED[name])
    batched = freed(original)
    onnx.checker.check_model(batched)
    assert [each.name for each in batched.graph.output] == ["y"]
    assert_samples_stay_apart(original, batched)


SCALES = "s = Constant<value = float[3] {1, 1, 2}>()"


@pytest.mark.parametrize(
    ("body", "opset"),
    [
        (ints("s", 1, 4, 9) + 'y = Resize<mode = "linear">(x, , , s)', 18),
        (ints("s", 9) + 'y = Resize<mode = "linear", axes = [2]>(x, , , s)', 18),
        (SCALES + 'y = Resize<mode = "linear">(x, , s)', 13),
        (SCALES + 'y = Resize<mode = "linear">(x, s)', 10),
        ('y = Upsample<mode = "linear", scales = [1.0, 1.0, 2.0]>(x)', 7),
    ],
)
def test_interpolation_keeps_a_nan_in_its_sample(body, opset):
    original = graph_of(X, body, opset)
    batched = freed(original)
    assert_samples_stay_apart(original, batched)
    x = np.ones((3, 4, 6), "f")
    x[1] = np.nan
    assert np.isfinite(runtime.run(batched, {"x": x})[0][::2]).all()


REFUSED = {
    "Resize": ints("m", 4, 6)
    + ints("s", 9)
    + 'r = Reshape(x, m) y = Resize<mode = "linear", axes = [1]>(r, , , s)',
    "ReduceMean": "m = ReduceMean(x) y = Sub(x, m)",
    "NonZero": "y = NonZero(x)",
    "DynamicQuantizeLinear": "y, scale, zero = DynamicQuantizeLinear(x)",
    "RandomNormal": "noise = RandomNormal<shape = [1, 4, 6]>() y = Add(x, noise)",
    "MaxPool": "most, y = MaxPool<kernel_shape = [2]>(x)",
    "Conv": "y = Conv(x, x)",
    "BatchNormalization": floats("w", 4)
    + "y, m, v = BatchNormalization<training_mode = 1>(x, w, w, w, w)",
    "If": """y = If<then_branch = a () => (float[] p) { p = Relu(x) },
                    else_branch = b () => (float[] q) { q = Neg(x) }>(flag)""",
}


@pytest.mark.parametrize("op", REFUSED)
def test_an_op_without_a_proof_is_named(op):
    with pytest.raises(shapeinfer.ConflictError) as raised:
        freed(graph_of("(float[1,4,6] x, bool flag)", REFUSED[op]))
    [found] = raised.value.diagnostics
    assert found.kind == "fixed-batch" and f"`onnx.{op}`" in found.message


def sizes_of(info):
    return [dim.dim_param or dim.dim_value for dim in info.type.tensor_type.shape.dim]


def test_the_batch_is_named_or_assumed():
    original = graph_of(*PROVED["class token"])
    graph = freed(original).graph
    assert (sizes_of(graph.input[0]), sizes_of(graph.output[0])) == (["n", 4, 6], ["n", 5, 6])
    four = freed(original, assume=["n == 4"])
    assert sizes_of(four.graph.output[0]) == [4, 5, 6]
    assert_samples_stay_apart(original, four, [4])


def test_other_sizes_stay_dynamic():
    body = f"""{ints("rows", -1, 6)} {floats("k", 6, 6)} s = Shape(x) count = Size(x)
        r = Reshape(x, rows) g = Gemm(r, k) back = Reshape(g, s)
        scale = Cast<to = 1>(count) y = Mul(back, scale)"""
    original = graph_of("(float[1,h,w,6] x)", body)
    batched = freed(original, assume=["h >= 1 and w >= 1"])
    assert sizes_of(batched.graph.input[0]) == ["n", "h", "w", 6]
    assert_samples_stay_apart(original, batched, h=2, w=5)


def test_a_weight_that_is_an_input_takes_no_batch():
    original = model("(float[1,2] x, float[1,2] w = {1, 2}) => (float[1,2] y) { y = Add(x, w) }")
    batched = freed(original)
    assert [sizes_of(each) for each in batched.graph.input] == [["n", 2], [1, 2]]
    assert_samples_stay_apart(original, batched)


def test_axis_0_must_be_one_sample():
    original = model("(float[b,2] x) => (float[b,2] y) { y = Relu(x) }")
    with pytest.raises(shapeinfer.ConflictError, match="axis 0 of the input `x` is b"):
        freed(original)
    assert sizes_of(freed(original, inputs={"x": "f32[1, 2]"}).graph.output[0]) == ["n", 2]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"free_batch": "4"}, "takes a name"),
        ({"free_batch": "seq"}, "already have a size named `seq`"),
        ({"free_batch": "n", "keep_signatures": True}, "changes the signature"),
        ({"free_batch": "n", "assume": ["n < sek"]}, "no size named `sek`"),
        ({"free_batch": "n", "assume": ["n == 0"]}, "cannot hold"),
    ],
)
def test_bad_options_are_explained(options, message):
    program = shapeinfer.load(model("(float[1,seq] x) => (float[1,seq] y) { y = Relu(x) }"))
    with pytest.raises(shapeinfer.InputError, match=message):
        shapeinfer.refine(program, **options)


def test_the_command_writes_nothing_if_it_refuses(tmp_path):
    given, out = tmp_path / "given.onnx", tmp_path / "out.onnx"
    for body, code in (REFUSED["ReduceMean"], 1), ("y = Relu(x)", 0):
        onnx.save(graph_of(X, body), given)
        done = command.run("refine", given, "--free-batch", "n", "-o", out)
        assert done.status == code and ("ReduceMean" in done.err) == (code == 1)
        assert out.exists() == (code == 0)


def test_mlir_is_refused():
    with pytest.raises(shapeinfer.InputError, match="not MLIR"):
        shapeinfer.refine(shapeinfer.parse("func.func @f() { return }"), free_batch="n")


def random_step(random, x, shape, y):
    """Nodes that make `y` from `x`, along any axis."""
    rank, c = len(shape), f"{y}_c"
    axis, order = int(random.integers(rank)), random.permutation(rank).tolist()
    factors = [*(shape[at] for at in order), 1]
    cuts = sorted(random.integers(len(factors), size=random.integers(4)).tolist())
    regrouped = [int(np.prod(factors[a:b])) for a, b in zip([0, *cuts], [*cuts, None])]
    broadcast = [int(random.choice([1, size if size > 1 else 2])) for size in (1, *shape)][axis:]
    only = [int(at == axis) for at in range(rank)]
    reduced = f"{ints(c, axis)} {y}_r = ReduceMax({x}, {c})"
    steps = [
        *[f"{ints(c, *regrouped)} {y} = Reshape({x}, {c})"] * 3,
        *[f"{y} = Transpose<perm = {order}>({x})"] * 3,
        f"{y} = Flatten<axis = {random.integers(rank + 1)}>({x})",
        f"{ints(c, axis)} {y} = Unsqueeze({x}, {c})",
        f"{floats(c, *broadcast)} {y} = Add({x}, {c})",
        f"{ints(c, *broadcast)} {y} = Expand({x}, {c})",
        f"{floats(c, shape[-1], 2)} {y} = MatMul({x}, {c})",
        f"{floats(c, 2, shape[-2:][0])} {y} = MatMul({c}, {x})",
        f"{floats(c, *shape)} {y} = Concat<axis = {axis}>({c}, {x})",
        f"{y} = Softmax<axis = {axis}>({x})",
        f"{reduced} {y} = Sub({x}, {y}_r)",
        f"{ints(c, axis)} {y} = ReduceSum<keepdims = {int(rank == 1)}>({x}, {c})",
        f"{ints(c, -1, 0)} {y} = Gather<axis = {axis}>({x}, {c})",
        f"{ints(c, *only, *only)} {y} = Pad({x}, {c})",
        f"{ints(c, *(1 + each for each in only))} {y} = Tile({x}, {c})",
        f"{ints(c, *[0] * rank)} {ints(c + 'e', *(1 if o else n for o, n in zip(only, shape)))}"
        f"{y} = Slice({x}, {c}, {c}e)",
        f"{ints(c, -1)} {y}_f = Reshape(x0, {c}) {ints(c + 'i', 1)} {y}_g = Gather({y}_f, {c}i)"
        f"{y} = Mul({x}, {y}_g)",
    ]
    return steps[random.integers(len(steps))]


def random_graph(seed):
    random, shape, body = np.random.default_rng(seed), (1, 2, 3, 4), ""
    for step in range(6):
        body += random_step(random, f"x{step}", shape, f"x{step + 1}") + "\n"
        made = graph_of("(float[1,2,3,4] x0)", f"{body} y = Identity(x{step + 1})")
        shape = runtime.run(made, {"x0": np.zeros((1, 2, 3, 4), "f")})[0].shape
        if not shape:
            return random_graph(seed + 10**6)
    return made


def test_random_graphs_are_right_or_refused():
    seeds, refused = range(60), 0
    for seed in seeds:
        original = random_graph(seed)
        try:
            batched = freed(original, fold=seed % 3 > 0)
        except shapeinfer.ConflictError as error:
            assert [each.kind for each in error.diagnostics] == ["fixed-batch"], seed
            refused += 1
        else:
            assert_samples_stay_apart(original, batched)
    assert refused < len(seeds) / 4
