"""Refinement from end to end: solve, rewrite, write the types back, and fold."""

from __future__ import annotations

from dataclasses import dataclass, field
from itertools import chain

from shapeinfer import limits
from shapeinfer.domain.data import budget
from shapeinfer.ir import Diagnostic, Op, OtherType, Program, ScalarType, TensorType, Type
from shapeinfer.rewrite.folding import Folder
from shapeinfer.rewrite.foresight import would_fold
from shapeinfer.rewrite.leftovers import remove_leftovers
from shapeinfer.rewrite.names import namespaces_of
from shapeinfer.rewrite.retyping import Retyper, narrowed
from shapeinfer.rewrite.rewriter import Rewriter
from shapeinfer.rewrite.signatures import Signatures
from shapeinfer.solver import Belief, Options, Solution, Solutions
from shapeinfer.solver.call_graph import CallGraph


@dataclass
class Unknowns:
    """How much the declared types leave open."""

    ranks: int = 0
    sizes: int = 0
    dtypes: int = 0

    @classmethod
    def of(cls, program: Program) -> Unknowns:
        found = cls()
        for _, function in program.functions():
            for value in function.body.values() if function.body else ():
                if isinstance(declared := value.type, TensorType):
                    found.dtypes += declared.dtype is None
                    found.ranks += declared.shape is None
                    found.sizes += (declared.shape or ()).count(None)
        return found


@dataclass
class Refinement:
    """What `refine_in_place` did. `solution` describes the program as it now is."""

    solution: Solution
    before: Unknowns
    after: Unknowns = field(default_factory=Unknowns)
    folded: int = 0
    diagnostics: list[Diagnostic] = field(default_factory=list)  # of the rewrites and folds
    # The ops that would have folded under the conditions of this other solution.
    held_back: list[Op] = field(default_factory=list)
    left_open: list[Op] = field(default_factory=list)  # and those whose types would say more
    conditional: Solution | None = None


def refine_in_place(
    solutions: Solutions,
    *,
    fold: bool = True,
    keep_signatures: bool = False,
    bind_symbols: bool = False,
) -> Refinement:
    """The solutions are of the program as it is, and have no errors. Edits rest on proof alone."""
    program, options, solution = solutions.program, solutions.options, solutions.proved
    done = Refinement(solution, Unknowns.of(program))
    token = budget.set(options.budget)
    try:
        with limits.deep_stack():
            pipeline = _Pipeline(solutions, options.after(solution), done, keep_signatures)
            if fold:
                pipeline.rewrite_and_fold()
            else:
                pipeline.retype(fold=False)
            done.diagnostics += pipeline.run_passes("finish")[1]
            if bind_symbols:
                done.diagnostics += pipeline.run_passes("bind-symbols")[1]
    finally:
        budget.reset(token)
    done.after = Unknowns.of(program)
    return done


class _Pipeline:
    def __init__(
        self, solutions: Solutions, options: Options, done: Refinement, keep: bool
    ) -> None:
        program = solutions.program
        self.program, self.options, self.done, self.keep = program, options, done, keep
        self.rewriters = {
            module: [
                Rewriter(program, module, function, done.solution, options.registry)
                for function in module.functions.values()
                if function.body
            ]
            for module in program.modules
        }
        self._adopt(solutions)

    def _adopt(self, solutions: Solutions) -> None:
        self.done.solution = solution = solutions.proved
        solution.hinted = solutions.best(Belief.HINTS)
        solution.ordinary = solutions.best(Belief.ORDINARY)
        self.done.conditional = solutions.best(Belief.ORDINARY & ~Belief.HINTS)
        self._folded: set[Op] = set()  # since then
        self.calls = {module: CallGraph(module, self.options.registry) for module in self.rewriters}
        for module, calls in self.calls.items():
            for rewriter in self.rewriters[module]:
                function = rewriter.function
                rewriter.solution, rewriter.is_called = solution, calls.is_called(function)
                spoken_of = function in calls.sites or function in calls.mentioned
                rewriter.is_stale = False
                rewriter.owns_signature = not (self.keep or spoken_of)

    def rewrite_and_fold(self) -> None:
        """Goes round again if folds have changed what can be known, or what made a pass refuse."""
        called = {module: {*each.sites, *each.mentioned} for module, each in self.calls.items()}
        for _ in range(limits.FOLD_ROUNDS):
            changed, refusals = self.run_passes("rewrite")
            if changed:
                self._adopt(Solutions(self.program, self.options))
            folded = self.done.folded
            self.retype(fold=True)
            if self.done.folded == folded or not (refusals or self._is_stale()):
                break
            self._adopt(Solutions(self.program, self.options))
        else:
            self.done.diagnostics.append(_out_of_rounds(None))
        conditional = self._folds_under_conditions()
        for module, rewriters in self.rewriters.items():
            remove_leftovers(module, rewriters, called[module], keep_signatures=self.keep)
        self.done.diagnostics += refusals
        self.done.held_back = [op for op in conditional if op.parent]
        self.done.left_open = self._typed_under_conditions()

    def _typed_under_conditions(self) -> list[Op]:
        conditional = self.done.conditional
        if conditional is None or conditional is self.done.solution:
            return []
        sharper: dict[Op, None] = {}
        for value, known in conditional.values.items():
            if isinstance(op := value.owner, Op) and op.parent:
                type = narrowed(value.type, known)
                if type is not value.type and _numbers(type) > _numbers(value.type):
                    sharper[op] = None
        return list(sharper)

    def _folds_under_conditions(self) -> list[Op]:
        """The ops that proof alone has left as they were."""
        proved, conditional, found = self.done.solution, self.done.conditional, []
        if conditional is None or conditional is proved:
            return []
        for rewriter in chain.from_iterable(self.rewriters.values()):
            left = (op for op in rewriter.body.walk() if op not in self._folded)
            if ops := would_fold(rewriter, conditional, left):
                anyway = set(would_fold(rewriter, proved, ops))
                found += [op for op in ops if op not in anyway]
        return found

    def _is_stale(self) -> bool:
        """Whether a fold has said so, or has removed a call."""
        if any(each.is_stale for each in chain.from_iterable(self.rewriters.values())):
            return True
        sites = (ops for calls in self.calls.values() for ops in calls.sites.values())
        return not all(op.parent for op in chain.from_iterable(sites))

    def run_passes(self, stage: str) -> tuple[bool, list[Diagnostic]]:
        """The dialects' own passes over whole functions: did one change anything, what was said."""
        said = self.done.solution.diagnostics
        changed, before = False, len(said)
        for rewriter in chain.from_iterable(self.rewriters.values()):
            for dialect in namespaces_of(rewriter.body.walk()):
                for entry in self.options.registry.entries(stage, dialect):
                    changed |= bool(entry.function(rewriter))
                    rewriter.flush()
        return changed, said[before:]

    def retype(self, *, fold: bool) -> None:
        solution = self.done.solution
        before = len(solution.diagnostics)
        for module, calls in self.calls.items():
            signatures = Signatures(module, calls, solution, self.options, keep=self.keep)
            for rewriter in self.rewriters[module]:
                folder = Folder(rewriter)
                for number in range(limits.FOLD_ROUNDS):
                    retyped = _retype(rewriter, signatures)
                    if not fold or (number and not retyped) or not folder.run():
                        break
                else:
                    self.done.diagnostics.append(_out_of_rounds(rewriter.function.op))
                self.done.folded += folder.count
                self._folded |= folder.folded
        self.done.diagnostics += solution.diagnostics[before:]


def _out_of_rounds(op: Op | None) -> Diagnostic:
    message = f"folding was stopped after {limits.FOLD_ROUNDS} rounds"
    return Diagnostic("warning", "limit", message, op, help="refine the result again")


def _numbers(type: Type) -> int:
    """How much a type says: its dtype, its rank, and each size that is a number."""
    if not isinstance(type, TensorType):
        return 0
    sizes = sum(isinstance(size, int) for size in type.shape or ())
    return (type.dtype is not None) + (type.shape is not None) + sizes


def _retype(rewriter: Rewriter, signatures: Signatures) -> bool:
    retyper, find_rule = Retyper(rewriter), rewriter.registry.rule
    signatures.apply(retyper, rewriter.function)
    for op in list(rewriter.body.walk()):
        if not (op.operands or op.regions) and len(op.results) == 1:
            if isinstance(op.results[0].type, (ScalarType, OtherType)):
                continue  # a constant, with no type to refine
        rule = find_rule(op)
        # An op that lists its callees passes them its operands in a way of its own.
        if rule and rule.calls and not isinstance(op.attrs.get(rule.calls), list):
            signatures.match_call(retyper, op, op.attrs.get(rule.calls))
        else:
            retyper.visit(op)
    changed = retyper.finish()
    rewriter.flush()
    return changed
