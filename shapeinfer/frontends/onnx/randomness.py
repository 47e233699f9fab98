"""Which values of a model differ from run to run."""

from __future__ import annotations

from collections.abc import Callable

from shapeinfer.frontends.onnx.codes import OMITTED_TYPE
from shapeinfer.frontends.onnx.reader import CALL, MAIN
from shapeinfer.ir import Module, Op, Value

_DRAWS = {"onnx.Bernoulli", "onnx.Multinomial", "com.microsoft.Sampling"}
_TRAINING_FLAG = {"onnx.Dropout": 2, "com.microsoft.BiasDropout": 4}  # its place among the inputs


def random_values(module: Module, is_false: Callable[[Value], bool]) -> set[Value]:
    """Those of the main graph that a random op has a part in."""
    drawing: dict[str, bool] = {}

    def draws(op: Op) -> bool:
        if op.name == CALL:
            if (name := op.attrs["callee"].name) not in drawing:
                drawing[name] = any(map(draws, module.functions[name].op.regions[0].walk()))
            return drawing[name]
        if op.name in _TRAINING_FLAG:
            flags = op.operands[_TRAINING_FLAG[op.name] :][:1]
            return any(each.type is not OMITTED_TYPE and not is_false(each) for each in flags)
        return op.name in _DRAWS or op.name.startswith("onnx.Random")

    found: set[Value] = set()
    for op in module.functions[MAIN].op.regions[0].blocks[0].ops:
        if any(draws(each) or not found.isdisjoint(each.operands) for each in op.walk()):
            found.update(op.results)
    return found
