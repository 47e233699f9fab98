"""Removes the arguments and functions that folds have left unused, where a dialect allows it."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from shapeinfer.domain import Tensor
from shapeinfer.ir import Function, Module, Value
from shapeinfer.rewrite.dead_code import remove_dead_code
from shapeinfer.rewrite.rewriter import Rewriter
from shapeinfer.solver.call_graph import CallGraph


def remove_leftovers(
    module: Module,
    rewriters: Sequence[Rewriter],
    once_called: Collection[Function],
    *,
    keep_signatures: bool,
) -> None:
    """A function that nothing called in the first place is the user's."""
    by_function = {each.function: each for each in rewriters}
    if not any(each.is_disposable or each.size_arguments for each in by_function):
        return
    while True:
        calls = CallGraph(module, rewriters[0].registry)
        private = (each for each in module.functions.values() if not each.public)
        uncalled = (
            each for each in private if not (each in calls.sites or each in calls.mentioned)
        )
        if not (gone := [f for f in uncalled if f.is_disposable and f in once_called]):
            break
        for function in gone:
            _remove(module, function)
    callers = {op: each for each in rewriters for op in each.body.walk()}
    for function in () if keep_signatures else reversed(calls.callers_first()):
        sites, rewriter = calls.sites.get(function, []), by_function[function]
        if not (calls.is_internal(function) and all(op in callers and op.parent for op in sites)):
            continue
        for arg in [arg for arg in function.args if _is_spent(rewriter, arg)]:
            at = function.args.index(arg)
            for op in sites:
                callers[op].set_operands(op, [*op.operands[:at], *op.operands[at + 1 :]])
            rewriter.program.drop_argument(function, arg)
        for caller in dict.fromkeys(callers[op] for op in sites):
            remove_dead_code(caller)
            caller.flush()


def _is_spent(rewriter: Rewriter, arg: Value) -> bool:
    """Whether it has carried a size that is now a number."""
    if arg not in rewriter.function.size_arguments or rewriter.is_used(arg):
        return False
    known = rewriter.known(arg)
    elements = known.elements_at_hand if isinstance(known, Tensor) else None
    return elements is not None and all(isinstance(each, int) for each in elements)


def _remove(module: Module, function: Function) -> None:
    del module.functions[function.name]
    module.body.ops = [op for op in module.body.ops if op is not function.op]
    for op in (function.op, *(function.body.walk() if function.body else ())):
        op.parent = None
