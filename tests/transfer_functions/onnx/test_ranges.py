"""The range that is claimed of each integer tensor in a drawn chain of ops holds in its runs."""

import random

import pytest
from onnx import ValueInfoProto

from shapeinfer.domain import Tensor
from shapeinfer.symbolic import dims
from shapeinfer.testing.judging import Judge
from tests.frontends.onnx.models import feeds_for
from tests.transfer_functions.onnx import runtime
from tests.transfer_functions.onnx.test_requirements import graph, solution_of

# Each value has the shape [n, m], or one that is stretched to it.
START = """v0 = Unsqueeze(columns, at0) v1 = Identity(down) v2 = Add(v0, v1)
    ns = Unsqueeze(n, at0) both = Concat<axis = 0>(ns, ms) v3 = Expand(two, both)
    v4 = Cast<to = 7>(mask)"""
STEPS = [
    *(f"{{y}} = {op}({{a}}, {{b}})" for op in ("Add", "Sub", "Mul", "Min", "Max", "BitwiseAnd")),
    *(f"{{y}} = {op}({{a}}, {{k}})" for op in ("Add", "Sub", "Mul", "Min", "Max", "Div", "Mod")),
    *(f"{{y}} = {op}({{a}})" for op in ("Neg", "Abs")),
    *(
        f"{{y}}c = {op}({{a}}, {{{other}}}) {{y}} = Where({{y}}c, {{{yes}}}, {{{no}}})"
        for op in ("Less", "GreaterOrEqual", "Greater", "LessOrEqual")
        for other, yes, no in ("kab", "bka")
    ),
    "{y} = Sub({k}, {a})",
    "{y} = Mod<fmod = 1>({a}, {k})",
    "{y} = Expand({a}, both)",
    "{y} = CumSum({a}, {axis})",
    "{y} = ReduceSum({a}, at{at})",
    "{y} = ReduceMax({a}, at{at})",
    "{y} = ArgMax<axis = {at}>({a})",
    "{y} = Gather<axis = {at}>({a}, at0)",
    "{y} = Slice({a}, last, end, at{at})",
    "{y}t = Transpose({a}) {y}s = Slice({y}t, at0, at1, at{at}) {y} = Transpose({y}s)",
    "{y}s = Slice({a}, at1, end, at{at}, at2) {y}z = Neg({y}s) {y} = Identity({a})",
    "{y}s = Slice({a}, last, at0, at{at}, last) {y}z = Neg({y}s) {y} = Identity({a})",
    "{y}j = Concat<axis = {at}>({a}, {a}) {y} = Slice({y}j, at1, at2, at{at})",
    "{y}b = Cast<to = 3>({a}) {y} = Cast<to = 7>({y}b)",
    "{y}f = Cast<to = 1>({a}) {y}g = Mul({y}f, {y}f) {y} = Cast<to = 7>({y}g)",
]


def drawn(seed):
    draw, lines = random.Random(seed), [START]
    for count in range(5, 15):
        a, b = (f"v{draw.randrange(count)}" for _ in "ab")
        k, at = draw.choice(["one", "two", "four", "minus", "n", "m"]), draw.randrange(2)
        axis = ["zero", "one"][at]
        lines.append(draw.choice(STEPS).format(y=f"v{count}", a=a, b=b, k=k, at=at, axis=axis))
    proto = graph(" ".join([*lines, "y = Identity(v14)"]), ", bool[n, m] mask")
    made = (name for node in proto.graph.node for name in node.output if name.startswith("v"))
    proto.graph.output.extend(ValueInfoProto(name=name) for name in made)
    return proto


@pytest.mark.parametrize("seed", range(40))
def test_ranges_hold(seed):
    proto = drawn(seed)
    solution = solution_of(proto)
    claims = {value.name: known for value, known in solution.values.items()}
    symbols = {s for size in claims["x"].shape for s in dims.symbols_in(size)}
    assert not solution.errors and not solution.diagnostics
    assert sum(isinstance(each, Tensor) and bool(each.bounds) for each in claims.values()) > 8
    for sizes in ({"n": 1, "m": 1}, {"n": 3, "m": 2}, {"n": 2, "m": 7}):
        feeds = feeds_for(proto, **sizes)
        feeds["mask"].flat[::3] = False
        judge = Judge({symbol: sizes[symbol.name] for symbol in symbols})
        for output, array in zip(proto.graph.output, runtime.run(proto, feeds)):
            judge.value(claims[output.name], array)
