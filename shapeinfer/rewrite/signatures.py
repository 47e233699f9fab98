"""The types of functions: their results, their arguments, and the calls that must match them."""

from __future__ import annotations

from shapeinfer.ir import Function, Module, Op, SymbolRef, TensorType, Type
from shapeinfer.rewrite.retyping import Retyper, best_type, narrowed
from shapeinfer.solver import Options, Solution
from shapeinfer.solver.call_graph import CallGraph


class Signatures:
    """The signature that each function of a module is to have."""

    def __init__(
        self, module: Module, calls: CallGraph, solution: Solution, options: Options, *, keep: bool
    ) -> None:
        self._module, self._registry = module, options.registry
        self.inputs: dict[Function, list[Type]] = {}
        self.results: dict[Function, list[Type]] = {}
        specialized = bool(options.inputs or options.assume)
        for function in module.functions.values():
            args, results = [arg.type for arg in function.args], function.result_types
            if function.body and not keep and function not in calls.mentioned:
                if function in solution.internal or (specialized and function in solution.entries):
                    args = [best_type(solution, arg) for arg in function.args]
                results = self._results(function, solution)
            self.inputs[function], self.results[function] = args, results

    def _results(self, function: Function, solution: Solution) -> list[Type]:
        known, returns = solution.returned.get(function), self._returns(function)
        if known is None or any(len(op.operands) != len(known) for op in returns):
            return function.result_types
        trusted = function.result_trust == "promise"
        found = []
        for index, declared in enumerate(function.result_types):
            unstable = any(op.operands[index] in solution.unstable for op in returns)
            found.append(
                declared if unstable else narrowed(declared, known[index], trusted=trusted)
            )
        return found

    def _returns(self, function: Function) -> list[Op]:
        assert function.body
        lasts = (op for block in function.body.blocks for op in block.ops[-1:] if not op.successors)
        return [op for op in lasts if (rule := self._registry.rule(op)) and rule.terminator]

    def apply(self, retyper: Retyper, function: Function) -> None:
        changed = self.results[function] != function.result_types
        for arg, type in zip(function.args, self.inputs[function]):
            changed |= arg.type != type
            retyper.give(arg, type)
        function.result_types = self.results[function]
        for op in self._returns(function):
            for index, type in enumerate(function.result_types[: len(op.operands)]):
                if _castable(type, op, index):
                    retyper.demand(op, index, type)
        if changed:
            retyper.rewriter.program.signature_changed(function)

    def match_call(self, retyper: Retyper, op: Op, callee: object) -> None:
        function = (
            self._module.functions.get(callee.name) if isinstance(callee, SymbolRef) else None
        )
        if function and function.body:
            for index, type in enumerate(self.inputs[function][: len(op.operands)]):
                if _castable(type, op, index):
                    retyper.demand(op, index, type)
            for result, type in zip(op.results, self.results[function]):
                retyper.give(result, type)


def _castable(wanted: Type, op: Op, index: int) -> bool:
    """In a program that does not verify, an operand can be another kind of thing altogether."""
    have = op.operands[index].type
    if not (isinstance(wanted, TensorType) and isinstance(have, TensorType)):
        return False
    return (wanted.family, wanted.mutable) == (have.family, have.mutable)
