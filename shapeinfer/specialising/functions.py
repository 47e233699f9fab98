"""Specialises the entry functions of MLIR. The text is not read again, so its lines stay true."""

from __future__ import annotations

from collections.abc import Sequence

from shapeinfer.frontends.mlir.signatures import drop_argument, replace_results
from shapeinfer.ir import UNSTATED, Function, InputError, Module, Op, Program, SymbolRef, Value
from shapeinfer.registry import Registry
from shapeinfer.rewrite.rewriter import Rewriter
from shapeinfer.solver import Options, Solution
from shapeinfer.solver.call_graph import CallGraph
from shapeinfer.specialising.literals import constant_for
from shapeinfer.specialising.request import Request, entries_of, given_values, outputs_named


def changed(program: Program, options: Options, request: Request) -> Program:
    program, registry = program.copy(), options.registry
    entries = entries_of(program, options)
    given = given_values([arg for function in entries for arg in function.args], request)
    outputs = outputs_named(program, entries, request)
    for function, module in entries.items():
        calls = CallGraph(module, registry)
        is_named_elsewhere = function.name in module.mentioned
        keep = request.keep_inputs or is_named_elsewhere
        if function in outputs:
            if is_named_elsewhere:
                raise InputError(f"`@{function.name}` may be called, so its results must stay")
            _cut(Rewriter(program, module, function, Solution(), registry), outputs[function])
            _drop_uncalled(module, calls, registry)
        for arg in list(function.args):
            rewriter = Rewriter(program, module, function, Solution(), registry)
            if arg in given:
                _fix(rewriter, arg, given[arg], options, keep=keep)
            is_needless = function in outputs and function not in calls.mentioned
            if not keep and (arg in given or is_needless) and not rewriter.is_used(arg):
                drop_argument(function, arg)
                program.signature_changed(function)
    return program


def _fix(rewriter: Rewriter, arg: Value, literal: object, options: Options, *, keep: bool) -> None:
    known, type = constant_for(arg, literal, options, rewriter.function.bounds.get(arg, ()))
    if keep and getattr(type, "mutable", False):
        raise InputError(f"`{arg.name}` can be changed in place, so its constant must replace it")
    first = rewriter.body.blocks[0].ops[0]
    if (constant := rewriter.constant(first, known, type)) is None:
        raise InputError(f"the value of `{arg.name}`: its type has no constant")
    if not keep:
        constant.name = arg.name
    rewriter.replace(arg, constant, before=first)
    rewriter.flush()


def _cut(rewriter: Rewriter, outputs: Sequence[Value]) -> None:
    """The function ends once it has the outputs. The effects before that point still take place."""
    function, entry = rewriter.function, rewriter.body.blocks[0]
    for value in (value for value in outputs if value.type is UNSTATED):
        raise InputError(f"the text does not show the type of `{value.name}`")
    returns = [op for op in rewriter.body.exits if _returns(rewriter, op)]
    if not returns:
        raise InputError(f"`@{function.name}` has no return that can be changed")
    *ops, last = entry.ops
    if last in returns:
        rewriter.set_operands(last, outputs)
    else:
        rewriter.build(last, returns[0].name, outputs)
        rewriter.erase(last)
    for block in rewriter.body.blocks[1:]:
        for op in block.ops:
            rewriter.erase(op)
    del rewriter.body.blocks[1:]
    effects, makers, is_reached = _Effects(rewriter), {value.op for value in outputs}, False
    for op in reversed(ops):
        is_reached |= op in makers
        if (rule := rewriter.rule(op)) and rule.promises:
            stays = any(user is not op for user, _ in rewriter.uses(op.operands[0]))
        else:
            stays = any(map(rewriter.is_used, op.results)) or (is_reached and effects.has(op))
        if not stays:
            rewriter.erase(op)
    rewriter.flush()
    replace_results(function, [value.type for value in outputs])
    rewriter.signature_changed()


def _returns(rewriter: Rewriter, last: Op) -> bool:
    """One without a rule is known by what it takes."""
    if rule := rewriter.rule(last):
        return rule.terminator
    takes_results = len(last.operands) == len(rewriter.function.result_types)
    return takes_results and not (last.unread or last.results or last.regions)


class _Effects:
    """What has no rule may have any."""

    def __init__(self, rewriter: Rewriter) -> None:
        self._rule, self._functions = rewriter.rule, rewriter.module.functions
        self._of_functions: dict[Function, bool] = {}

    def has(self, op: Op) -> bool:
        return any(map(self._has_own, op.walk()))

    def _has_own(self, op: Op) -> bool:
        if op.unread or not (rule := self._rule(op)):
            return True
        if not rule.calls:
            fills = op.fills_buffers and not rule.terminator
            return bool(rule.writes or rule.effects or fills) and not rule.promises
        name = op.attrs.get(rule.calls)
        callee = self._functions.get(name.name) if isinstance(name, SymbolRef) else None
        if not (callee and callee.body):
            return True
        if callee not in self._of_functions:
            self._of_functions[callee] = True  # if it calls itself
            self._of_functions[callee] = any(map(self._has_own, callee.body.walk()))
        return self._of_functions[callee]


def _drop_uncalled(module: Module, before: CallGraph, registry: Registry) -> None:
    """They would pass for entry functions, and be given the user's inputs."""
    while True:
        now = CallGraph(module, registry)
        lost = [each for each in module.functions.values() if each in before.sites]
        lost = [each for each in lost if each not in now.sites and each not in now.mentioned]
        if not lost:
            return
        for function in lost:
            assert function.op.parent
            function.op.parent.ops.remove(function.op)
            function.op.parent = None
            del module.functions[function.name]
