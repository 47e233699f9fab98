"""What a rule can ask and require of sizes."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from contextlib import nullcontext
from math import inf
from typing import Any, NoReturn, Self

from shapeinfer import limits
from shapeinfer.ir import Cause, DType, Op, Type
from shapeinfer.solver.beliefs import Belief
from shapeinfer.solver.signals import Conflict, GiveUp
from shapeinfer.solver.solution import Condition, Record
from shapeinfer.solver.state import SolverState
from shapeinfer.symbolic import Dim, Fact, Scope, Shape, dims


def show(shape: Iterable[Dim]) -> str:
    return f"[{', '.join(map(str, shape))}]"


class Checks:
    """Each `require` reports what is proved false, and otherwise makes it a fact from here on.

    `what` is a noun phrase for the message, such as "the inner size".
    """

    __slots__ = ("_beliefs", "_op", "_record", "_scope", "_state")

    def __init__(self, solver: SolverState, op: Op) -> None:
        self._state, self._op, self._record = solver, op, Record()
        self._scope, self._beliefs = solver.scope, solver.options.beliefs

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        """Elements may be computed later, when other facts hold. From here on it knows none."""
        self._state.commit_record(self._op, self._record)
        self._scope, self._beliefs = Scope(), Belief.NONE
        del self._state

    @property
    def op(self) -> Op:
        """A rule that asks for this is called for each op, and not once for all that are alike."""
        self._record.is_personal = True
        return self._op

    @property
    def op_name(self) -> str:
        return self._op.name

    @property
    def opset(self) -> int:
        return self._op.version

    @property
    def attrs(self) -> Mapping[str, Any]:
        return self._op.attrs

    @property
    def result_types(self) -> list[Type]:
        """As they are declared."""
        return [result.type for result in self._op.results]

    # Questions

    def simplify(self, dim: Dim) -> Dim:
        return self._scope.simplify(dim)

    def bounds(self, dim: Dim) -> tuple[float, float]:
        return self._scope.bounds(dim)

    def decide(self, flag: Dim) -> bool | None:
        """Whether the condition holds in every run, in none, or (None) we cannot tell."""
        return self._scope.decide(Fact("!=", flag))

    def proves(self, flag: Dim) -> bool:
        return self.decide(flag) is True

    def implies(self, given: Dim, then: Dim) -> bool:
        """Whether the second condition is proved for the runs in which the first holds."""
        return self._scope.implies(Fact("!=", given), Fact("!=", then))

    def equal(self, a: Dim, b: Dim) -> bool | None:
        return a == b or self._scope.decide(Fact("==", a - b))

    def fits(self, dim: Dim, low: int | None, high: int | None) -> bool:
        """Whether it is proved to lie in this range, given that memory and types are finite."""
        for bounds in (dims.bounds, self._scope.finite_bounds):
            least, most = bounds(dim)
            if (low is None or low <= least) and (high is None or most <= high):
                return True
        return False

    def held(self, dim: Dim, low: int, high: int) -> None:
        """Say that the program holds this number in a type of this range."""
        if not isinstance(dim, int):
            self._scope.witness((dim,), (low, high))
            self._scope.inquiries += 1  # an answer that is given again would not say so

    # Conditions

    def provided(self, flag: Dim, reason: str) -> bool:
        """Whether the answer may rest on this. If not, the rule must answer without it.

        It may if it is proved, or if the answers are for a report, which then states it. `reason`
        is a clause that says it in words.
        """
        return self._rests_on(flag, reason, Belief.BOUNDS, None)

    def provided_filled(self, flag: Dim, reason: str) -> bool:
        """As `provided`, for what can be false only where some size is 0."""
        return self._rests_on(flag, reason, Belief.FILLED_INPUTS, Belief.FILLED_RESULTS)

    def _rests_on(
        self, flag: Dim, reason: str, of_inputs: Belief, of_results: Belief | None
    ) -> bool:
        scope, record = self._scope, self._record
        decided = scope.decide(Fact("!=", flag))
        if decided is not None:
            return decided
        fact = Fact("!=", scope.simplify(flag))
        is_of_inputs = all(symbol.name for symbol in dims.symbols_in(fact.size))
        belief = of_inputs if is_of_inputs else of_results
        if belief is None:
            return False
        record.asked = belief if record.asked is None else record.asked | belief
        if belief not in self._beliefs or not scope.learn(fact):
            return False
        record.conditions.append(Condition(fact, self._op, reason))
        return True

    # Requirements

    def _holds(self, fact: Fact, what: str, demand: str = "") -> bool:
        scope = self._scope
        decided = scope.decide(fact)
        if decided is not None:
            return decided
        self._record.may_fail = True
        fact = Fact(fact.relation, scope.simplify(fact.size))
        with nullcontext() if self._is_enforced() else scope.trial():
            if not scope.learn(fact):
                return False
        self._record.requirements.append(((fact,), f"{what} {demand}" if demand else what))
        return True

    def _is_enforced(self) -> bool:
        """Whether a run that does not meet the op's requirements ends there."""
        function = self._state.function
        return function is None or function.enforces(self._op)

    def require(self, flag: Dim, what: str) -> None:
        """Here `what` is a whole sentence: "the kernel must fit the input"."""
        if not self._holds(Fact("!=", flag), what):
            raise Conflict(what)

    def require_one_of(self, *flags: Dim, what: str) -> None:
        """One of the conditions must hold. `what` is a whole sentence."""
        facts = [Fact("!=", flag) for flag in flags]
        decided = list(map(self._scope.decide, facts))
        if True in decided:
            return
        open_ones = [flag for flag, holds in zip(flags, decided) if holds is None]
        if len(open_ones) < 2:
            self.require(open_ones[0] if open_ones else 0, what)
            return
        self._record.may_fail = True  # a choice is nothing that could be learned
        choices = tuple(Fact("!=", self.simplify(flag)) for flag in open_ones)
        self._record.requirements.append((choices, what))

    def require_equal(self, a: Dim, b: Dim, what: str) -> Dim:
        """Returns the size that both then are. Where nothing enforces that, runs go by `a`."""
        if a == b:
            return a
        if not self._holds(Fact("==", a - b), what, "must agree"):
            raise Conflict(f"{what} must agree, but is {a} on one side and {b} on the other", a, b)
        if not (self._is_enforced() or self.equal(a, b)):
            return self.simplify(a)
        return min(self.simplify(a), self.simplify(b), key=dims.length)

    def require_exactly(self, dim: Dim, wanted: Dim, what: str) -> None:
        if dim != wanted and not self._holds(Fact("==", dim - wanted), what, "must match"):
            raise Conflict(f"{what} must be {wanted}, but is {dim}", dim, wanted)

    def require_at_least(self, dim: Dim, least: Dim, what: str) -> None:
        if not self._holds(Fact(">=", dim - least), what, "must be large enough"):
            raise Conflict(f"{what} must be at least {least}, but is {dim}", dim, least)

    def require_at_most(self, dim: Dim, most: Dim, what: str) -> None:
        if not self._holds(Fact(">=", most - dim), what, "must not be too large"):
            raise Conflict(f"{what} must be at most {most}, but is {dim}", dim, most)

    def require_nonzero(self, dim: Dim, what: str) -> None:
        if not self._holds(Fact("!=", dim), what, "must not be 0"):
            raise Conflict(f"{what} must not be 0", dim)

    def require_divisible(self, dim: Dim, divisor: Dim, what: str) -> Dim:
        """Returns the quotient."""
        self.require_nonzero(divisor, f"the divisor of {what}")
        if not self._holds(Fact("==", dim % divisor), what, "must divide evenly"):
            raise Conflict(f"{what} must be a multiple of {divisor}, but is {dim}", dim, divisor)
        return self.simplify(dim // divisor)

    def require_same_shape(self, a: Shape, b: Shape, what: str) -> Shape:
        if len(a) != len(b):
            raise Conflict(f"{what} must have one rank, but are {show(a)} and {show(b)}")
        pairs = enumerate(zip(a, b))
        return tuple(self.require_equal(x, y, f"dim {axis} of {what}") for axis, (x, y) in pairs)

    def require_same_dtype(self, *dtypes: DType | None, what: str) -> DType | None:
        known = list(dict.fromkeys(dtype for dtype in dtypes if dtype))
        if len(known) > 1:
            a, b = known[:2]
            raise Conflict(f"{what} must have one dtype, but are {a.short} and {b.short}", a, b)
        return known[0] if known else None

    def normalize_axis(self, axis: int, rank: int) -> int:
        """Count a negative axis from the end."""
        if not -rank <= axis < rank:
            raise Conflict(f"dim {axis} is out of range for a tensor of rank {rank}")
        return axis % rank

    def normalize_axes(self, axes: Iterable[int], rank: int) -> list[int]:
        normal = [self.normalize_axis(axis, rank) for axis in axes]
        if len(set(normal)) < len(normal):
            raise Conflict(f"the dims {show(normal)} name one dim twice")
        return normal

    def fail(self, message: str, *sides: object) -> NoReturn:
        """The op fails in every run. `sides` are the sizes or dtypes at fault."""
        raise Conflict(message, *sides)

    def may_fail(
        self, why: str = "it makes a check that its rule does not state", *, unless: Dim = 0
    ) -> None:
        """The op may fail for some size, in a way that no `require` says. `why` is a clause.

        It is then not folded away, and `summary` lists it as unchecked. It does not fail in that
        way where the flag `unless` holds, though it need not fail elsewhere.
        """
        self._record.safe_if.append(Fact("!=", self.simplify(unless)))
        self._record.may_fail = True
        self._record.unchecked = self._record.unchecked or why

    def may_fail_on_contents(self) -> None:
        """The op checks the elements that it is given, and some pass whatever the sizes are."""
        self._record.may_fail = True

    # Cost

    def multiply_adds(self, *factors: Dim) -> None:
        """The op does the product of these many multiply-adds, beside any that it has stated."""
        self._record.products.append(factors)

    def multiply_adds_unknown(self, why: str) -> None:
        """The op multiplies, but its rule cannot say how often. `why` is a sentence."""
        self._record.products.append(Cause("unknown-operand", self.op, why))

    # What cannot be known

    def give_up(self, reason: str, kind: str = "unknown-operand") -> NoReturn:
        """End the rule as if a type hint had not been met."""
        raise GiveUp(reason, kind)

    def data_dependent(self, low: Dim = 0, high: Dim | None = None) -> Dim:
        """A new symbol for a size that depends on the contents of a tensor."""
        return self._fresh(low, high, "data-dependent", "this size depends on a tensor's contents")

    def unknown_size(self, low: Dim = 0, high: Dim | None = None) -> Dim:
        """A new symbol for a size that we cannot tell."""
        made = self._fresh(low, high, "unknown-operand", "this size cannot be told")
        if not isinstance(low, int) or low >= 0:
            self._scope.witness((made,))
        return made

    def unknown_shape(self, rank: int) -> Shape:
        if rank > limits.RANK:
            self.give_up(f"the rank is above the limit of {limits.RANK}", "limit")
        return tuple(self.unknown_size() for _ in range(rank))

    def unknown_int(self, low: int | None = None, like: Dim | None = None) -> Dim:
        """A new symbol for a number that is no size. `like` is what it has been computed from."""
        symbols = dims.symbols_in(like)
        if symbols and all(symbol.name for symbol in symbols):
            return self._fresh(low, None, "unknown-operand", "this number may overflow its type")
        return self._fresh(low, None, "data-dependent", "this number is known only at run time")

    def overflowed(self, value: Dim, dtype: DType) -> Dim:
        """A symbol for what the dtype makes of a number that it may not hold."""
        low, high = dtype.limits
        is_of_inputs = all(symbol.name for symbol in dims.symbols_in(value))
        # The same inputs wrap in the same way, wherever they do.
        known = value.memo if is_of_inputs and not isinstance(value, int) else {}
        if (value, dtype) not in known:
            known[value, dtype] = self.unknown_int(0 if low == 0 else None, like=value)
        made: Dim = known[value, dtype]
        self.held(made, low, high)
        return made

    def _fresh(self, low: Dim | None, high: Dim | None, kind: str, message: str) -> Dim:
        scope = self._scope
        least = -inf if low is None else scope.bounds(low)[0]
        most = inf if high is None else scope.bounds(high)[1]
        if least >= most:
            return int(least)
        made = dims.symbol(None, least, most, Cause(kind, self._op, message))
        if not isinstance(low, int | None):
            scope.learn(Fact(">=", made - low))
        if not isinstance(high, int | None):
            made.at_most = high
            scope.learn(Fact(">=", high - made))
        return made
