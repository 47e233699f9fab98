"""ONNX models at extreme inputs, on onnxruntime with its default reuse of buffers."""

import re
from random import Random

import numpy as np
import onnx
from hypothesis import given
from hypothesis import strategies as st

import shapeinfer
from tests.extremes.reports import assert_true_report, fits_memory
from tests.extremes.writer import FLOATS, PRIME, Number, Writer
from tests.frontends.onnx.models import model, refined, stated_shapes
from tests.transfer_functions.onnx.runtime import run

NAMES = {"eq": "Equal", "lt": "Less"}
TYPES = {"float32": "float", "float64": "double"}
STALE_SIZES = ("0", "1", "3", "n", "m", "n", "m", "?")


def spelled(number):
    return f"{TYPES.get(number.dtype, number.dtype)} {number.name}"


class Model(Writer):
    INTEGERS = ("int64", "int64", "int64", "int32", "int32", "int8", "uint8", "uint32", "uint64")

    def node(self, op, *operands, dtype=None):
        names = (each.name if isinstance(each, Number) else each for each in operands)
        self.lines.append(f"{(name := self.name())} = {op}({', '.join(names)})")
        return Number(name, dtype) if dtype else name

    def constant(self, value, dtype):
        return self.node(f"Constant<value={TYPES.get(dtype, dtype)} {{{value}}}>", dtype=dtype)

    def vector(self, *items, dtype="int64"):
        numbers = (
            each if isinstance(each, Number) else self.constant(each, dtype) for each in items
        )
        return self.node("Concat<axis=0>", *(self.node("Unsqueeze", n, "first") for n in numbers))

    def item(self, vector, index, dtype="int64"):
        return self.node("Gather", vector, self.constant(index, "int64"), dtype=dtype)

    def size(self, tensor, axis):
        return self.item(self.node("Shape", tensor), axis)

    def cast(self, a, dtype):
        code = onnx.helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        return self.node(f"Cast<to={code}>", a, dtype=dtype)

    def unary(self, name, a):
        if name == "neg" and a.dtype.startswith("u"):
            return self.node("BitwiseNot", a, dtype=a.dtype)
        return self.node(name.title(), a, dtype=a.dtype)

    def binary(self, name, a, b):
        return self.node(name.title(), a, b, dtype=a.dtype)

    def compare(self, name, a, b):
        return self.node(NAMES[name], a, b, dtype="bool")

    def graph(self, args, lines, results):
        with self.region() as last:
            outputs = [self.node("Identity", each, dtype=each.dtype) for each in results]
        signature = " => ".join(f"({', '.join(map(spelled, each))})" for each in (args, outputs))
        return f"{self.name()} {signature} {{ {' '.join(lines + last)} }}"

    def branch(self, flag, *sides):
        then, otherwise = (self.graph([], lines, [result]) for lines, result in sides)
        return self.node(f"If<then_branch={then}, else_branch={otherwise}>", flag, dtype="int64")

    def loop(self, trips, first, counter, carried, lines, last):
        go_on = Number(self.name(), "bool")
        body = self.graph([counter, go_on, carried], lines, [go_on, last])
        return self.node(f"Loop<body={body}>", trips, "yes", first, dtype=first.dtype)

    def resized(self, tensor):
        choice, axis = self.random.choice, self.random.choice((1, 2))
        lead, rows, columns = (self.size(tensor, at) for at in range(3))
        match self.random.randrange(10):
            case 8:
                window = f"kernel_shape=[2], strides=[{choice((2, 3))}], ceil_mode={choice((0, 1))}"
                return self.node(f"AveragePool<{window}>", tensor)
            case 0:
                return self.node("Reshape", tensor, self.vector(choice((0, lead)), columns, rows))
            case 1:
                sizes = self.vector(lead, self.binary("mul", rows, columns), 1)
                return self.node(f"Reshape<allowzero={choice((0, 1))}>", tensor, sizes)
            case 2:
                return self.node(f"Concat<axis={axis}>", tensor, choice((tensor, "x", "y")))
            case 3 | 4:
                start = choice((0, 1, -1, self.operand("int64")))
                end = choice((10**9, 2**31 - 1, -(10**9), -1, *[self.operand("int64")] * 3))
                bounds = (start, end, axis, choice((1, 1, 2, -1)))
                return self.node("Slice", tensor, *map(self.vector, bounds))
            case 5:
                scales = self.vector(1, 1, abs(choice(FLOATS[:-2])), dtype="float32")
                return self.node("Resize", tensor, "", scales)
            case 6:
                return self.node("Tile", tensor, self.vector(1, 1, self.below(3)))
            case 7:
                return self.node("Pad", tensor, self.vector(0, self.below(3), 0, 0, 0, 1))
        return self.node("Relu", self.node("Transpose<perm=[0,2,1]>", tensor))

    def of_its_own(self):
        choice = self.random.choice
        dtype = choice(("int64", "int32", "float32"))
        a, b, c = self.pick(dtype), self.operand(dtype), self.operand(dtype)
        match self.random.randrange(9):
            case 0:
                op = f"Reduce{choice(('Sum', 'Prod', 'Max', 'Min'))}<keepdims=0>"
                made = self.node(op, self.vector(a, b, c), dtype=dtype)
            case 1:
                sums = self.node("CumSum", self.vector(a, b, c), self.constant(0, "int64"))
                made = self.item(sums, 2, dtype)
            case 2:
                made = self.node("MatMul", self.vector(a, b), self.vector(b, c), dtype=dtype)
            case 3:
                made = self.node("Pow", a, self.constant(choice((2, 3, 4)), dtype), dtype=dtype)
            case 4:
                made = self.node("Mod<fmod=1>", a, self.divisor(dtype), dtype=dtype)
            case 5:
                end = self.binary("add", b, self.constant(choice((3, 6)), dtype))
                steps = self.node("Range", b, end, self.constant(choice((1, 2)), dtype))
                last = self.node("ReduceMax<keepdims=0>", steps, dtype=dtype)
                made = choice((last, self.size(steps, 0)))
            case 6:
                made = self.node("Mean", *[self.pick("float32")] * choice((2, 7)), dtype="float32")
                made = self.unary("ceil", made)
            case 7:
                a = self.pick(choice(("uint8", "uint32", "uint64")))
                op = f'BitShift<direction="{choice(("LEFT", "RIGHT"))}">'
                made = self.node(op, a, self.constant(choice((1, 7, 40)), a.dtype), dtype=a.dtype)
            case _:
                made = self.node("Clip", a, b, c, dtype=dtype)
        return self.converted(made, "int64")

    def finish(self):
        """Each integer also becomes a size, so that the report says what it is taken to be."""
        self.results = [each for each in self.numbers if not each.name.startswith("k_")]
        self.probes = []
        for each in self.results:
            rest = self.binary("mod", self.converted(each, "int64"), self.constant(PRIME, "int64"))
            self.probes.append(self.node("ConstantOfShape", self.vector(0, 1, rest)))
        return self

    def proto(self, tensors, y_sizes="lead2,p,q", stale=()):
        integers = (spelled(each) for each in self.numbers if each.name.startswith("k_"))
        outputs = [*map(spelled, self.results), *(f"float[?,?,?] {name}" for name in tensors)]
        declared = ["int64[1] first = {0}", "bool yes = {1}", *stale]
        return model(
            f"main (float[lead,n,m] x, float[{y_sizes}] y, {', '.join(integers)})"
            f" => ({', '.join(outputs)}) <{', '.join(declared)}> {{\n{chr(10).join(self.lines)} }}"
        )


def outcome(proto, feeds):
    try:
        return dict(zip((each.name for each in proto.graph.output), run(proto, feeds)))
    except RuntimeError as error:
        assert re.search("Non-zero status|ShapeInferenceError|too big", str(error)), error
        return None


def is_all_written(proto, arrays):
    """onnxruntime counts the rows of an empty operand of a Concat, and leaves them as they were."""
    joins = [n for n in proto.graph.node if n.op_type == "Concat" and n.output[0] in arrays]
    return all(
        arrays[node.output[0]].size == sum(arrays[name].size for name in node.input)
        for node in joins
        if all(name in arrays for name in node.input)
    )


def assert_alike(proto, result, feeds, seen):
    """The original may be one that onnxruntime refuses or gets wrong, for its false types."""
    expected = outcome(proto, feeds)
    if expected and all(np.array_equal(array, seen[name]) for name, array in expected.items()):
        for (name, array), actual in zip(expected.items(), run(result, feeds)):
            assert array.dtype == actual.dtype and np.array_equal(array, actual), (name, feeds)
    for name, shape in stated_shapes(result).items():
        if name in seen:
            pairs = zip(shape, seen[name].shape, strict=True)
            assert all(said == size for said, size in pairs if isinstance(said, int)), name


@given(seed=st.integers(0, 2**32), repeats_name=st.booleans(), is_stale=st.booleans())
def test_report_and_refined_model_agree_with_the_runs(seed, repeats_name, is_stale):
    random = Random(seed)
    made = Model(random).write(random.randint(2, 8)).finish()
    inner = made.tensors[2:]
    stale = [f"float[{','.join(random.choices(STALE_SIZES, k=3))}] {name}" for name in inner[:-1]]
    y_sizes = "lead,n,q" if repeats_name else "lead2,p,q"
    proto = made.proto(inner[-1:] + made.probes, y_sizes, stale * is_stale)
    showing_all = made.proto(inner + made.probes)
    runs = [(feeds, outcome(showing_all, feeds)) for feeds in (made.inputs() for _ in range(12))]
    runs = [(feeds, seen) for feeds, seen in runs if seen and fits_memory(seen)]
    runs = [(feeds, seen) for feeds, seen in runs if is_all_written(proto, feeds | seen)]
    try:
        result = refined(proto)
    except shapeinfer.ConflictError:
        assert not any(all(seen[name].size for name in inner) for _, seen in runs)
        return
    report = shapeinfer.infer(shapeinfer.load(proto)).to_json()
    for feeds, seen in runs:
        assert_alike(proto, result, feeds, seen)
        if not repeats_name or feeds["x"].shape[1] == feeds["y"].shape[1]:
            assert_true_report(report, feeds, seen)
