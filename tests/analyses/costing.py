"""Costs as the tests state them: text, or a number at given sizes."""

import shapeinfer
from shapeinfer.analyses.accepted import Accepted
from shapeinfer.analyses.cost import costs_of
from shapeinfer.analysing import analyse
from shapeinfer.registry import Registry
from shapeinfer.solver import Options
from shapeinfer.symbolic import dims


def costs(source, inputs=None, assume=(), registry=None):
    """Of MLIR's text, or of an ONNX model."""
    read = shapeinfer.parse if isinstance(source, str) else shapeinfer.load
    program = read(source, registry=registry)
    analysis = analyse(program, Options(registry or Registry.ambient(), inputs or {}, assume))
    return costs_of(analysis, Accepted(analysis, program.function()))


def at(amount, **sizes):
    assert amount.cause is None, amount.cause.message
    return max(dims.evaluate(each, sizes) for each in amount.choices or [amount.size])


def assert_is(amount, expected):
    """`expected` is a number, a Python expression over `n` and `m`, or `? kind` of a cause."""
    if str(expected).startswith("?"):
        assert (amount.size, amount.choices) == (None, ())
        assert amount.cause.kind == expected[2:], amount.cause.message
        return
    for sizes in ({"n": n, "m": m} for n in (1, 2, 3, 6, 11) for m in (1, 4, 9)):
        assert at(amount, **sizes) == eval(str(expected), dict(sizes)), sizes
