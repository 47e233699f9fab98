"""Holds the rule of an op against onnxruntime, on drawn operands.

An op that onnxruntime cannot run on a CPU is held against onnx's reference implementation.
"""

import numpy as np
import onnx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from onnx import helper, numpy_helper
from onnx.reference import ReferenceEvaluator

from shapeinfer import ir
from shapeinfer.testing import arrays, check_call, stretchable
from shapeinfer.testing.disguise import in_full
from tests.transfer_functions.onnx import runtime

OPSET = 23
FRAGILE = {"DFT", "STFT", "Einsum"}  # beside all ops outside the standard domain
NEWEST = onnx.defs.onnx_opset_version()


def ints(*values, dtype="int64"):
    return np.array(values, dtype)


def scalar(value, dtype="int64"):
    return np.array(value, dtype)


def floats(*shape, dtype="float32"):
    return np.ones(shape, dtype)


def codes(*shape):
    return np.ones(shape, "uint8")


SCALE, ZERO = scalar(0.5, "float32"), scalar(0, "uint8")


def _model(name, version, operands, results, attrs):
    """A standard op is not told its sizes, so that onnx's own inference has no say."""
    domain, _, op_type = name.removeprefix("onnx.").rpartition(".")
    names = ["" if each is None else f"x{at}" for at, each in enumerate(operands)]
    outputs = [f"y{at}" for at in range(results)]
    attrs = {k: numpy_helper.from_array(v) if hasattr(v, "ndim") else v for k, v in attrs.items()}
    node = helper.make_node(op_type, names, outputs, domain=domain, **attrs)
    inputs = [
        helper.make_tensor_value_info(
            name,
            helper.np_dtype_to_tensor_dtype(each.dtype),
            each.shape if domain else [None] * each.ndim,
        )
        for name, each in zip(names, operands)
        if name
    ]
    graph = helper.make_graph([node], "g", inputs, [onnx.ValueInfoProto(name=y) for y in outputs])
    opsets = [helper.make_opsetid(*each) for each in {"": OPSET, domain: version}.items()]
    return helper.make_model(graph, opset_imports=opsets, ir_version=10)


class Case:
    """Draws the operands of one call, and checks it."""

    def __init__(self, data, name):
        self.data, self.name, self.op = data, name, name.rpartition(".")[2]
        self.ran, self.refusal = False, None

    def draw(self, strategy):
        return self.data.draw(strategy)

    def int(self, least, most):
        return self.draw(st.integers(least, most))

    def ints(self, count, least, most):
        return [self.int(least, most) for _ in range(count)]

    def flag(self):
        return self.int(0, 1)

    def pick(self, *choices):
        return choices[self.int(0, len(choices) - 1)]

    def sizes(self, count, least=1):
        return [self.pick(2, 3, 1, 5, 4, least) for _ in range(count)]

    def shape(self, min_rank=0, max_rank=3, least=0):
        return self.sizes(self.int(min_rank, max_rank), least)

    def array(self, shape, dtype="float32", **limits):
        return self.draw(arrays(shape, dtype, **limits))

    def stretchable(self, shape, dtype="float32", **limits):
        return self.array(self.draw(stretchable(shape)), dtype, **limits)

    def axis(self, rank):
        return self.int(0, rank - 1) - rank * self.flag()

    def axes(self, rank, least=1):
        chosen = self.draw(st.permutations(range(rank)))[: self.int(least, rank)]
        return [axis - rank * self.flag() for axis in chosen]

    def check(
        self, *operands, version=None, results=1, exact=True, reference=False, valid=None, **attrs
    ):
        """An attribute that is None is left out.

        onnx's `reference` is no judge of what is valid: it refuses some empty operands, and takes
        some that the specification forbids. `valid` rules those out.
        """
        version = version or (OPSET if self.name.startswith("onnx.") else 1)
        fragile = not self.name.startswith("onnx.") or self.op in FRAGILE
        attrs = {key: value for key, value in attrs.items() if value is not None}

        def run(*given, **_):
            if fragile and any(x is not None and not x.size for x in given):
                raise ValueError("onnxruntime does not check these ops for empty operands")
            if valid and not valid(*given):
                raise ValueError("the specification forbids these operands")
            model = _model(self.name, version, given, results, attrs)
            feeds = {f"x{at}": np.asarray(x) for at, x in enumerate(given) if x is not None}
            try:
                if reference:
                    return tuple(ReferenceEvaluator(model).run(None, feeds))
                return tuple(runtime.run(model, feeds))
            except Exception as error:
                self.refusal = error
                raise

        told = {k: in_full(v) if hasattr(v, "ndim") else v for k, v in attrs.items()}
        types = [ir.UNSTATED] * results
        self.ran |= check_call(
            self.data,
            self.name,
            run,
            *operands,
            exact=exact,
            complete=not (fragile or reference),
            results=types,
            version=version,
            **told,
        )


def fuzzed(names, domain="onnx", effort=1):
    """Makes a test of `draw(case)` for each of these ops. Some drawn call must run."""

    def decorate(draw):
        @pytest.mark.parametrize("op", names.split())
        def test(op):
            cases = []

            @settings(max_examples=settings.default.max_examples * effort // 12)
            @given(st.data())
            def attempt(data):
                cases.append(Case(data, f"{domain}.{op}"))
                draw(cases[-1])

            attempt()
            assert any(case.ran for case in cases), cases[0].refusal

        return test

    return decorate
