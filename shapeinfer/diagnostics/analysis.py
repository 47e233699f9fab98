"""A solved program, with the questions that every report asks of it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from shapeinfer.diagnostics.findings import Finding, finding_of
from shapeinfer.diagnostics.kinds import UNREAD
from shapeinfer.diagnostics.naming import SizeNames
from shapeinfer.diagnostics.places import Places, owner_of
from shapeinfer.diagnostics.remarks import Remark
from shapeinfer.domain import Abstract, Tensor, Unknown
from shapeinfer.domain.most_general import any_of_type
from shapeinfer.ir import (
    Cause,
    Diagnostic,
    DType,
    Function,
    Op,
    SymbolRef,
    Use,
    Value,
)
from shapeinfer.ir.problems import Refusal
from shapeinfer.solver import Solution, Solutions
from shapeinfer.symbolic.parsing import respelled


class Analysis:
    def __init__(self, solutions: Solutions, solution: Solution) -> None:
        self.program, self.solutions, self.solution = solutions.program, solutions, solution
        self.options = replace(solutions.options, beliefs=solution.beliefs)
        self.names = SizeNames(self.solution)
        self.formulas: dict[object, Any] = {}  # that `probing` has found
        self._places = Places(self.program)

    # Values

    def values(self) -> Iterator[Value]:
        """Those of all functions, in program order."""
        for _, function in self.program.functions():
            assert function.body
            yield from function.body.values()

    def known(self, value: Value) -> Abstract:
        """Of a value that no run reaches, only its declared type is known."""
        return self.solution.values.get(value) or any_of_type(value.type, None)

    def is_enforced(self, op: Op) -> bool:
        """Whether a run that does not meet the op's needs ends, or goes on with wrong elements."""
        function = self.function_of(op)
        return function is None or function.enforces(op)

    def unmet(self, op: Op) -> str:
        """What to say at an op whose needs are not met."""
        return "no run gets past this" if self.is_enforced(op) else "no run is right past this"

    def text(self, value: Value) -> str:
        return self.names.value(self.known(value))

    def is_open(self, value: Value) -> bool:
        """Whether the value is a tensor, or may be one, of which the type is not all numbers."""
        if not value.may_be_tensor:
            return False
        known = self.known(value)
        if isinstance(known, Tensor):
            return known.dtype is None or known.static_shape is None
        return isinstance(known, Unknown)

    def operands(self, op: Op) -> Sequence[Abstract]:
        """What is known of the op's operands where it stands."""
        step = self.solution.steps.get(op)
        if step and len(step.operands) == len(op.operands):
            return step.operands
        return [self.known(operand) for operand in op.operands]

    @cached_property
    def lost(self) -> Counter[Op | None]:
        """For each op, how many values have no rank or no dtype because of it."""
        causes = (known.cause for known in self.solution.values.values())
        return Counter(cause.root.op for cause in causes if cause)

    def as_written(self, value: Value) -> Value:
        """The value behind the casts that refining has put in, which the user's file lacks."""
        while value.op and value.op.source is None and value.op.operands:
            rule = self.options.registry.rule(value.op)
            if not (rule and rule.casts):
                break
            value = value.op.operands[0]
        return value

    # Code that was not analysed

    def unentered(self, op: Op) -> Cause | None:
        """Why the regions of an op that runs may reach were not solved, if so."""
        solution = self.solution
        if op not in solution.steps or op.isolated:
            return None
        cause = solution.skipped.get(op)
        # A rule may read a region that only declares things, and has no value to solve.
        has_values = any(next(region.values(), None) for region in op.regions)
        if cause is None and (op in solution.followed or not has_values):
            return None
        blocks = [block for region in op.regions for block in region.blocks]
        if all(block.ops[0] in solution.steps for block in blocks if block.ops):
            return None
        message = f"the rule for `{op.name}` does not solve its regions, so they are not analysed"
        return cause or Cause(UNREAD, op, message)

    def why_unanalysed(self, item: Op | Value) -> Cause | None:
        """Of what the solver has not met. None if it is proved that no run reaches it."""
        op = item.enclosing if isinstance(item, Op) else owner_of(item)
        while op and op not in self.solution.steps and not op.isolated:
            op = op.enclosing
        return self.unentered(op) if op else None

    # Structure

    @cached_property
    def _functions(self) -> dict[Op, Function]:
        return {function.op: function for _, function in self.program.functions()}

    def function_of(self, op: Op | None) -> Function | None:
        """The function that the op is, or stands in."""
        while op and op not in self._functions:
            op = op.enclosing
        return self._functions[op] if op else None

    @cached_property
    def callees(self) -> dict[Op, Function]:
        """For each call of a function with a body, that function."""
        found = {}
        for module in self.program.modules:
            for op in module.walk():
                rule = self.options.registry.rule(op)
                name = op.attrs.get(rule.calls) if rule and rule.calls else None
                callee = module.functions.get(name.name) if isinstance(name, SymbolRef) else None
                if callee and callee.body:
                    found[op] = callee
        return found

    def handed_back(self, result: Value) -> list[Use]:
        """The operands of the terminators, in the op's regions or its callee, that give it."""
        op = result.op
        assert op
        rule, index = self.options.registry.rule(op), op.results.index(result)
        body = self.callees[op].body if rule and rule.calls and op in self.callees else None
        if body:
            uses = [(last, index) for last in body.exits if index < len(last.operands)]
        else:
            lanes = (lane for route in (rule.routes if rule else ()) for lane in route.lanes(op))
            uses = [use for lane in lanes if result in lane.values for use in lane.uses]
        return [use for use in uses if use[0] is not op and use[0] in self.solution.steps]

    def calls_of(self, function: Function) -> Iterator[Op]:
        return (op for op, callee in self.callees.items() if callee is function)

    # Wording

    @cached_property
    def _own_names(self) -> dict[str, str]:
        """The file's names for sizes, by the identifiers that had to be made for them."""
        labels, given = self.solution.labels, self.solution.symbols.values()
        pairs = (pair for sizes in given for pair in sizes.items())
        own = {str(size): name for name, size in pairs if labels.get(size) == name != str(size)}
        for value in self.values() if own else ():
            own.pop(value.name, None)  # a message could mean either
        plain = {name: name for sizes in given for name in sizes if name.isidentifier()}
        return plain | own if own else {}

    def in_own_names(self, message: str) -> str:
        """With sizes named as the file names them. An option that is offered stays as it works."""
        if not self._own_names:
            return message
        parts = message.split("`")
        return "`".join(p if p.startswith("--") else respelled(p, self._own_names) for p in parts)

    def reworded(self, finding: Finding) -> Finding:
        own = self.in_own_names
        notes, help = tuple(map(own, finding.notes)), finding.help and own(finding.help)
        return replace(finding, message=own(finding.message), notes=notes, help=help)

    @cached_property
    def refusals(self) -> list[Refusal]:
        """The ops that do not fit the program's format, with the dtypes that are proved."""
        values = self.solutions.proved.values

        def dtype_of(value: Value) -> DType | None:
            return known.dtype if isinstance(known := values.get(value), Tensor) else None

        return list(self.program.refusals(dtype_of))

    def remark(self, op: Op | None, message: str, value: Value | None = None) -> Remark:
        return self._places.remark(op, self.in_own_names(message), value)

    def finding(self, diagnostic: Diagnostic) -> Finding:
        """What the engine has reported, as it stands."""
        at = self.remark(diagnostic.op, "") if diagnostic.op else None
        cause = [self.remark(step.op, step.message, step.value) for step in diagnostic.cause]
        return finding_of(diagnostic, self.program.name, at, cause=cause)
