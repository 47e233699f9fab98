"""Which values of a model differ from run to run, or have only the precision of a half."""

from __future__ import annotations

from collections.abc import Callable

from shapeinfer.frontends.onnx.codes import OMITTED_TYPE
from shapeinfer.frontends.onnx.reader import CALL, MAIN
from shapeinfer.ir import DType, Module, Op, Value, dtypes

_DRAWS = {"onnx.Bernoulli", "onnx.Multinomial", "com.microsoft.Sampling"}
_TRAINING_FLAG = {"onnx.Dropout": 2, "com.microsoft.BiasDropout": 4}  # its place among the inputs


def random_values(module: Module, is_false: Callable[[Value], bool]) -> set[Value]:
    def draws(op: Op) -> bool:
        if op.name in _TRAINING_FLAG:
            flags = op.operands[_TRAINING_FLAG[op.name] :][:1]
            return any(each.type is not OMITTED_TYPE and not is_false(each) for each in flags)
        return op.name in _DRAWS or op.name.startswith("onnx.Random")

    return _influenced(module, draws)


def half_precise_values(module: Module, dtype_of: Callable[[Value], DType | None]) -> set[Value]:
    """To store halves, or to move or look up those of one tensor, loses nothing."""

    def rounds(op: Op) -> bool:
        floats = [each for each in map(dtype_of, op.operands) if each and each.is_float]
        gives_halves = dtypes.FLOAT16 in map(dtype_of, op.results)
        return gives_halves and floats not in ([], [dtypes.FLOAT16])

    return _influenced(module, rounds)


def _influenced(module: Module, is_source: Callable[[Op], bool]) -> set[Value]:
    """The values of the main graph that such an op has a part in."""
    callees: dict[str, bool] = {}

    def has_source(op: Op) -> bool:
        if op.name != CALL:
            return is_source(op)
        if (name := op.attrs["callee"].name) not in callees:
            callees[name] = any(map(has_source, module.functions[name].op.regions[0].walk()))
        return callees[name]

    found: set[Value] = set()
    for op in module.functions[MAIN].op.regions[0].blocks[0].ops:
        if any(has_source(each) or not found.isdisjoint(each.operands) for each in op.walk()):
            found.update(op.results)
    return found
