"""Which sizes of its inputs a function accepts, and which of its ops may fail even so."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from shapeinfer.analyses.amounts import substituted
from shapeinfer.diagnostics import Analysis
from shapeinfer.domain import Tensor
from shapeinfer.ir import Diagnostic, Function, Op
from shapeinfer.solver import Belief
from shapeinfer.solver.solution import Condition, Constraint
from shapeinfer.symbolic import Dim, Fact, Scope, dims
from shapeinfer.symbolic.clauses import Clause, conjunction, is_of_inputs, negated, unknowns_in

if TYPE_CHECKING:
    from shapeinfer.symbolic.deciding.solving import Solved
    from shapeinfer.symbolic.nodes import Symbol


def without_hints(analysis: Analysis) -> Analysis:
    """No requirement may rest on a type that is only a hint."""
    beliefs = analysis.solution.beliefs & ~Belief.HINTS
    solution = analysis.solution if analysis.solution.errors else analysis.solutions.best(beliefs)
    return analysis if solution is analysis.solution else Analysis(analysis.solutions, solution)


def _symbols_of(analysis: Analysis, function: Function) -> list[Symbol]:
    """Those of a function that has callers are read off its arguments."""
    if function in analysis.solution.symbols:
        return unknowns_in((Fact("==", n),) for n in analysis.solution.symbols[function].values())
    sizes: list[Any] = []
    for known in map(analysis.known, function.args):
        sizes += getattr(known, "shape", None) or [getattr(known, "value", None)]
    symbolic = ((Fact("==", size),) for size in sizes if dims.symbols_in(size))
    return [symbol for symbol in unknowns_in(symbolic) if symbol.name]


class Declared(NamedTuple):
    size: Dim
    low: int | None
    high: int | None


class Accepted:
    """Every run that succeeds, and meets `provided`, meets all `needs`.

    `solved` says the same in short. With `may_fill`, it may take a size to be 1 or more.
    """

    def __init__(self, analysis: Analysis, function: Function, *, may_fill: bool = True) -> None:
        self.analysis, self.function, self._may_fill = without_hints(analysis), function, may_fill
        self._solution = self.analysis.solution
        self._hinted = analysis

    @cached_property
    def errors(self) -> list[Diagnostic]:
        """If there is any, no sizes run."""
        return self._solution.errors_of(self.function)

    @cached_property
    def _constraints(self) -> list[Constraint]:
        """A function that only the program calls may have been solved as a part of its caller."""
        ops = set(self._ops()) if self.function in self._solution.internal else ()
        constraints = self._solution.constraints
        return [c for c in constraints if c.entry in (self.function, None) or c.op in ops]

    @cached_property
    def symbols(self) -> list[Symbol]:
        """Of the inputs, in their order."""
        return _symbols_of(self.analysis, self.function)

    def adopted(self, size: Dim) -> Dim:
        """A size of the analysis that was given. With hints, that has symbols of its own."""
        return substituted(size, self._counterparts) if self._counterparts else size

    @cached_property
    def _counterparts(self) -> dict[Symbol, Dim]:
        own = {symbol.name: symbol for symbol in self.symbols}
        others = set(_symbols_of(self._hinted, self.function)) - set(self.symbols)
        return {each: own[each.name] for each in others if each.name in own}

    @cached_property
    def axes(self) -> list[Symbol]:
        """Those that the sizes of tensors are made of. The others are integer arguments."""
        tensors = (self.analysis.known(arg) for arg in self.function.args)
        shapes = (known.shape or () for known in tensors if isinstance(known, Tensor))
        used = {symbol for shape in shapes for size in shape for symbol in dims.symbols_in(size)}
        return [symbol for symbol in self.symbols if symbol in used]

    @property
    def given(self) -> list[Fact]:
        """What the file and the user say of the inputs."""
        return self._solution.given.get(self.function, [])

    @property
    def ties(self) -> list[Fact]:
        """What the user's types and the declared ones ask together, and no shape shows."""
        found, axes = [], set(self.axes)
        for relation, size in self._solution.ties.get(self.function, []):
            forms = filter(dims.is_symbolic, (size, self._given_scope.simplify(size)))
            found += [Fact(relation, each) for each in forms if dims.symbols_in(each) <= axes][:1]
        return found

    @cached_property
    def _given_scope(self) -> Scope:
        return Scope(self.given)

    def size_named(self, name: str) -> Dim:
        """In the terms of the inputs' shapes, where the file and the user name one size twice."""
        return self._given_scope.simplify(self._solution.symbols[self.function][name])

    @cached_property
    def declared(self) -> dict[str, Declared]:
        """The ranges that the file promises for the sizes of its inputs, by its names for them."""
        symbols, found = self._solution.symbols.get(self.function, {}), {}
        for name in self.function.symbol_ranges:
            symbol: Any = symbols.get(name, 0)
            if dims.is_symbolic(symbol) and dims.is_symbolic(size := self.size_named(name)):
                low = symbol.low if symbol.low > 0 else None
                high = symbol.high if symbol.high < dims.INT64_MAX else None
                if (low, high) != (None, None):
                    found[name] = Declared(size, low, high)
        return found

    @cached_property
    def provided(self) -> list[Condition]:
        conditions = self._solution.conditions.values()
        return [each for each in conditions if self._is_own((each.fact,))]

    def _is_own(self, clause: Clause) -> bool:
        return set(unknowns_in([clause])) <= set(self.symbols)

    @cached_property
    def needs(self) -> list[tuple[Clause, Constraint]]:
        """In program order. One in a branch is met by the runs that go the other way, too."""
        stated = (each for each in self._constraints if each.guard is not None)
        clauses = (((*map(negated, each.guard or ()), *each.facts), each) for each in stated)
        found: dict[Clause, Constraint] = {}
        for clause, each in clauses:
            found.setdefault(clause, each)
        return [(clause, each) for clause, each in found.items() if self._is_own(clause)]

    @cached_property
    def solved(self) -> Solved | None:
        """None if no size is symbolic."""
        return self._solve(self.needs, may_fill=self._may_fill) if self.symbols else None

    def _solve(self, needs: list[tuple[Clause, Constraint]], *, may_fill: bool) -> Solved:
        from shapeinfer.symbolic.deciding.solving import Need, Solved

        given = [*self.given, *(each.fact for each in self.provided)]
        return Solved((Need(*each) for each in needs), given, may_fill=may_fill)

    @cached_property
    def scope(self) -> Scope:
        """What holds at the sizes that are accepted."""
        return self.solved.scope if not self.errors and self.solved else Scope()

    def shortened(self, size: Dim) -> Dim:
        return self._enforced.shortened(self.adopted(size)) if self._enforced else size

    @cached_property
    def _enforced(self) -> Solved | None:
        """What even the runs meet that go on with wrong elements. A type holds of those too."""
        needs = [each for each in self.needs if self.analysis.is_enforced(each[1].op)]
        if self.solved is None or len(needs) == len(self.needs):
            return self.solved
        return self._solve(needs, may_fill=False)

    @cached_property
    def unchecked(self) -> dict[Op, str]:
        """The ops that may fail for a size that is accepted, each with why. In program order."""
        solution = self._solution
        skipped = {op: cause.message for op, cause in solution.skipped.items()}
        if not (reasons := dict(self._unstated()) | dict(self._admitted()) | skipped):
            return {}
        return {op: reasons[op] for op in self._ops() if op in reasons and not self._is_echo(op)}

    def safe_if(self, op: Op) -> list[Fact] | None:
        """Conditions on the inputs under which an op that its rule leaves unchecked is safe."""
        facts = [*dict.fromkeys(self._solution.safe_if.get(op, ()))]
        are_own = all(dims.is_symbolic(fact.size) and self._is_own((fact,)) for fact in facts)
        return facts if facts and are_own else None

    @cached_property
    def safe(self) -> list[Clause]:
        """Where these hold, the unchecked ops that can say so do not fail. Elsewhere they may."""
        facts = (fact for op in self.unchecked for fact in self.safe_if(op) or ())
        if not (left := [(f,) for f in facts if self.solved and not self.solved.implies((f,))]):
            return []
        from shapeinfer.symbolic.deciding.solving import Need, Solved

        given = (
            [clause[0] for clause in self.solved.clauses if len(clause) == 1] if self.solved else []
        )
        short = Solved((Need(clause, None) for clause in left), given, may_fill=False)
        return [clause for each in short.conditions for clause in each.clauses if short.is_possible]

    def _admitted(self) -> Iterator[tuple[Op, str]]:
        """What rules leave unchecked, unless the requirements of other ops make it safe."""
        for op, why in self._solution.unchecked.items():
            facts = self.safe_if(op)
            if facts is None:
                yield op, why
            elif left := [x for x in facts if not (self.solved and self.solved.implies((x,)))]:
                from shapeinfer.symbolic.restating import restated

                clauses = (tuple(clause) for fact in left for clause in restated(fact))
                conditions = conjunction(map(self.analysis.names.clause, clauses))
                yield op, f"it is safe if {conditions}; beyond that, {why}"

    def _is_echo(self, op: Op) -> bool:
        """Whether it only lacks what an earlier op, which is unchecked itself, has left unknown."""
        causes = (each.cause for each in self.analysis.operands(op))
        roots = {cause.root.op for cause in (*causes, self._solution.skipped.get(op)) if cause}
        own = self._solution.skipped.get(op)
        is_root = own is not None and own.root.op is op
        return not is_root and any(root in self._solution.skipped for root in roots - {op})

    def _unstated(self) -> Iterator[tuple[Op, str]]:
        """The requirements that are no condition on the inputs, unless those make sure of them."""
        stated = {clause for clause, _ in self.needs}
        judged: dict[Clause, bool] = {}
        for each in self._constraints:
            if each.guard is not None and (*map(negated, each.guard), *each.facts) in stated:
                continue
            if not is_of_inputs(each.facts):
                yield each.op, f"{self._why_not_of_inputs(each.facts)} ({each.what.rstrip(',')})"
                continue
            if each.facts not in judged:
                judged[each.facts] = bool(self.solved and self.solved.implies(each.facts))
            if not judged[each.facts]:
                yield (
                    each.op,
                    f"if it is reached, it needs {self.analysis.names.clause(each.facts)}",
                )

    def _why_not_of_inputs(self, clause: Clause) -> str:
        kinds = {
            each.origin and each.origin.kind for each in unknowns_in([clause]) if not each.name
        }
        if kinds == {"data-dependent"}:
            return "it checks a size that depends on a tensor's contents"
        return "it checks a size that does not follow from the inputs' sizes"

    def _ops(self) -> Iterator[Op]:
        """Those of the function, and of all that it calls."""
        reached = [self.function]
        for function in reached:
            assert function.body
            for op in function.body.walk():
                yield op
                callee = self.analysis.callees.get(op)
                if callee and callee not in reached:
                    reached.append(callee)
