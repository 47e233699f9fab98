"""Sizes that travel through tensors: exporters' idioms, and random arithmetic on a shape."""

from contextlib import suppress

import numpy as np
import onnx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import shapeinfer
from tests.transfer_functions.onnx import runtime
from tests.transfer_functions.onnx.fuzzing import Case

PRELUDE = """
    shape = Shape(x)
    zero = Constant<value_ints = [0]>()
    one = Constant<value_ints = [1]>()
    two = Constant<value_ints = [2]>()
    last = Constant<value_ints = [-1]>()
    n = Gather(shape, zero)
    m = Gather(shape, one)
"""


def model_of(body, outputs=("y",)):
    """A graph of `x: float[N, M]`, in which `n` and `m` hold those sizes."""
    header = '<ir_version: 10, opset_import: ["": 21]> g (float[N, M] x) => ()'
    model = onnx.parser.parse_model(f"{header} {{{PRELUDE} {body}}}")
    model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in outputs)
    return model


def value_of(size, report, sizes):
    """A long size is given by a name, which the report defines."""
    for name, definition in report["definitions"].items():
        with suppress(ZeroDivisionError, NameError):  # it belongs to another size
            sizes[name] = eval(definition, sizes)
    return eval(str(size), sizes)


def claims_that_hold(model, sizes):
    """The shapes that are claimed of the outputs, once each is held against runs at these sizes."""
    facts = shapeinfer.infer(shapeinfer.load(model))
    report = facts.to_json()
    values = report["functions"]["main"]["values"]
    claims = [values[output.name]["shape"] for output in model.graph.output]
    for n, m in sizes:
        try:
            results = runtime.run(model, {"x": np.ones((n, m), "float32")})
        except RuntimeError:
            continue
        assert not facts.diagnostics
        for claim, result in zip(claims, results):
            assert len(claim) == result.ndim
            for size, real in zip(claim, result.shape):
                if size is not None and "u" not in str(size):
                    assert value_of(size, report, {"N": n, "M": m}) == real, f"{size} at {n}, {m}"
        yield claims


IDIOMS = {
    "flatten": (
        "count = ReduceProd(shape)  s = Concat<axis = 0>(one, count)  y = Reshape(x, s)",
        "f32[1, N*M]",
    ),
    "expand-with-minus-one": (
        """wanted = Concat<axis = 0>(m, last, last)
        rank = Shape(wanted)
        ones = ConstantOfShape<value = int64[1] {1}>(rank)
        minus = Mul(ones, last)
        kept = Equal(wanted, minus)
        s = Where(kept, ones, wanted)
        y = Expand(x, s)""",
        "f32[M, N, M]",
    ),
    "pads-in-torch-order": (
        """given = Concat<axis = 0>(one, n, zero, two)
        by_two = Concat<axis = 0>(last, two)
        pairs = Reshape(given, by_two)
        start = Constant<value_ints = [-9223372036854775807]>()
        flipped = Slice(pairs, last, start, zero, last)
        sides = Transpose(flipped)
        pads = Reshape(sides, last)
        y = Pad(x, pads)""",
        "f32[N + 2, N + M + 1]",
    ),
    "halved-as-a-float": (
        """real = Cast<to = 1>(shape)
        half = Constant<value_float = 0.5>()
        scaled = Mul(real, half)
        whole = Floor(scaled)
        s = Cast<to = 7>(whole)
        y = ConstantOfShape(s)""",
        "f32[N//2, M//2]",
    ),
    "scaled-by-a-rounded-constant": (
        """real = Cast<to = 1>(shape)
        scales = Constant<value_floats = [1.0, 0.7]>()
        scaled = Mul(real, scales)
        s = Cast<to = 7>(scaled)
        y = ConstantOfShape(s)""",
        "f32[N, 7*M//10]",
    ),
    "beside-a-size-that-is-lost": (
        """real = Cast<to = 1>(m)
        root = Sqrt(real)
        side = Cast<to = 7>(root)
        s = Concat<axis = 0>(n, side)
        y = ConstantOfShape(s)""",
        "f32[N, ?]",
    ),
    "repeats-from-one-hot": (
        """values = Concat<axis = 0>(one, m)
        repeats = OneHot(zero, two, values)
        flat = Reshape(repeats, last)
        y = Tile(x, flat)""",
        "f32[N*M, M]",
    ),
    "range": (
        "a = Squeeze(n)  sum = Add(n, m)  b = Squeeze(sum)  c = Squeeze(one)  y = Range(a, b, c)",
        "i64[M]",
    ),
    "range-as-places-of-ones": (
        "ones = ConstantOfShape<value = int64[1] {1}>(m)  y = NonZero(ones)",
        "i64[1, M]",
    ),
    "rolled-by-a-remainder": (
        """even = Mul(m, two)
        twice = Concat<axis = 1>(x, x)
        back = Neg(two)
        start = Mod(back, even)
        y = Slice(twice, start, even, one)""",
        "f32[N, 2]",
    ),
    "a-billion-for-no-limit": (
        """far = Constant<value_ints = [1000000000]>()
        before = Neg(far)
        starts = Concat<axis = 0>(zero, far)
        ends = Concat<axis = 0>(far, before)
        axes = Concat<axis = 0>(zero, one)
        steps = Concat<axis = 0>(one, last)
        y = Slice(x, starts, ends, axes, steps)""",
        "f32[N, M]",
    ),
    "one-row-by-a-long-step": (
        """real = Cast<to = 1>(n)
        limit = Constant<value_float = 1e9>()
        larger = Max(real, limit)
        far = Cast<to = 7>(larger)
        y = Slice(x, last, far, zero, far)""",
        "f32[min(N, 1), M]",
    ),
    "cropped-by-what-may-be-nothing": (
        """odd = Mod(m, two)
        pads = Concat<axis = 0>(zero, zero, zero, odd)
        even = Pad(x, pads)
        whole = Equal(odd, zero)
        cropped = Not(whole)
        is_whole = Cast<to = 7>(whole)
        is_cropped = Cast<to = 7>(cropped)
        far = Constant<value_ints = [2147483647]>()
        all = Mul(far, is_whole)
        some = Mul(odd, is_cropped)
        end = Sub(all, some)
        y = Slice(even, zero, end, one)""",
        "f32[N, M]",
    ),
    "beside-an-int32-that-is-lost": (
        """real = Cast<to = 1>(m)
        root = Sqrt(real)
        narrow = Cast<to = 6>(root)
        side = Cast<to = 7>(narrow)
        s = Concat<axis = 0>(n, side)
        y = ConstantOfShape(s)""",
        "f32[N, ?]",
    ),
    "tile": ("repeats = Concat<axis = 0>(m, two)  y = Tile(x, repeats)", "f32[N*M, 2*M]"),
}


@pytest.mark.parametrize(("body", "expected"), IDIOMS.values(), ids=IDIOMS)
def test_idiom(body, expected):
    model = model_of(body)
    assert list(claims_that_hold(model, [(3, 5), (4, 1)]))
    assert str(shapeinfer.infer(shapeinfer.load(model))["y"]) == expected


class Arithmetic:
    """Writes random nodes. Each method returns the name of a vector of one element."""

    def __init__(self, case):
        self.case, self.lines = case, []

    def node(self, op, *operands):
        self.lines.append(f"v{len(self.lines)} = {op}({', '.join(operands)})")
        return f"v{len(self.lines) - 1}"

    def constant(self, kind, *choices):
        return self.node(f"Constant<value_{kind} = [{self.case.pick(*choices)}]>")

    def whole(self, depth):
        pick = self.case.pick
        form = self.case.int(0, 8) if depth else None
        if form is None:
            return pick("n", "m", "n", None) or self.constant("ints", 2, 3, -2, 1, 0, 7, -5)
        if form < 2:
            return self.node("Cast<to = 7>", self.real(depth))
        if form == 2:
            return self.node(pick("Neg", "Abs", "Sign"), self.whole(depth - 1))
        a, b = self.whole(depth - 1), self.whole(depth - 1)
        if form == 3:
            return self.node("Where", self.flag(depth - 1), a, b)
        if form == 4:
            reduce = pick("ReduceSum", "ReduceProd", "ReduceMax", "ReduceMin")
            return self.node(reduce, self.node("Concat<axis = 0>", a, b, "shape"))
        if form == 5:
            step = self.node("Squeeze", self.constant("ints", 1, -1, 2, -3))
            cut = self.node("Slice", "x", a, b, "one", self.node("Unsqueeze", step, "zero"))
            steps = self.node("Range", self.node("Squeeze", a), self.node("Squeeze", b), step)
            return self.node("Shape<start = -1>", pick(cut, steps))
        op = pick("Add", "Sub", "Mul", "Div", "Mod", "Mod<fmod = 1>", "Min", "Max", "Clip")
        return self.node(op, a, self.node("Squeeze", b) if op == "Clip" else b)

    def real(self, depth):
        pick = self.case.pick
        form = self.case.int(0, 4) if depth else 0
        if form == 0:
            return self.node("Cast<to = 1>", self.whole(max(depth - 1, 0)))
        a = self.real(depth - 1)
        if form == 1:
            return self.node(pick("Floor", "Ceil", "Round", "Neg", "Abs", "Relu"), a)
        numbers = 2.0, 3.0, 0.5, 1.5, 7.0, -3.0, 0.7, 0.1, 0.6, 1.1, 49.0
        op = pick("Div", "Mul", "Add", "Sub", "Min", "Max", "Mod<fmod = 1>")
        if form > 2:
            return self.node(op, a, self.constant("floats", *numbers))
        if op[:3] not in ("Div", "Mod"):
            return self.node(op, a, self.real(depth - 1))
        b = self.whole(depth - 1)  # made odd: what a division by 0 gives is no exact arithmetic
        odd = self.node("Add", self.node("Mul", b, "two"), "one")
        return self.node(op, a, self.node("Cast<to = 1>", odd))

    def flag(self, depth):
        operand = self.case.pick(self.whole, self.real)
        op = self.case.pick("Equal", "Less", "GreaterOrEqual")
        return self.node(op, operand(depth), operand(depth))


@settings(max_examples=settings.default.max_examples * 2)
@given(st.data())
def test_random_arithmetic(data):
    """The value is shown as a size of an empty tensor, after an offset that makes it positive."""
    graph = Arithmetic(Case(data, "arithmetic"))
    value = graph.node("Add", graph.whole(graph.case.int(1, 3)), graph.constant("ints", 1000))
    y = graph.node("ConstantOfShape", graph.node("Concat<axis = 0>", "zero", value))
    sizes = [(1, 1), (2, 3), (7, 3), (10, 49), (6, 6), (21, 5), (0, 4)]
    list(claims_that_hold(model_of("\n".join(graph.lines), [y]), sizes))
