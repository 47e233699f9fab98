"""What one call of a function costs.

A callee is recorded once, for all its callers. Where they disagree on a size that matters, it is
solved again for the arguments of each.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import Generic, TypeVar

from shapeinfer import limits
from shapeinfer.analyses.amounts import UncountedError, cause_of, leaves
from shapeinfer.domain import Abstract, Tensor
from shapeinfer.ir import Cause, Function, Module
from shapeinfer.solver import Options, Solution
from shapeinfer.solver.alone import solve_call
from shapeinfer.solver.work import Called
from shapeinfer.symbolic import Dim

MOST_SOLVED = 2000  # callees that are solved again

T = TypeVar("T")


class Callees:
    def __init__(self, module: Module, options: Options, solution: Solution) -> None:
        self._module, self._options, self._solution = module, options, solution
        self._solved: dict[object, Solution] = {}

    def solutions(self, call: Called, around: Solution) -> Iterator[Solution]:
        """Those that cover the call, the cheapest first."""
        if call.function in around.internal and call.function in around.work:
            yield around
            if call.mark is None:
                return
        args = [_without_weights(arg) for arg in call.args]
        key = call.function, *args
        if key not in self._solved:
            if len(self._solved) >= MOST_SOLVED:
                raise UncountedError(Cause("limit", call.op, "the calls are too many to count"))
            given = self._module, self._options, self._solution
            self._solved[key] = solve_call(call.function, args, *given)
        yield self._solved[key]


def _without_weights(arg: Abstract) -> Abstract:
    """So that layers of one shape are solved once."""
    is_weight = isinstance(arg, Tensor) and arg.dtype and arg.dtype.is_float and arg.rank
    if isinstance(arg, Tensor) and is_weight and sum(arg.static_shape or ()) > limits.RANK:
        return arg.without_data()
    return arg


class CallCosts(Generic[T]):
    """Remembers what `measure` finds of each callee. `sizes_in` lists the sizes in that."""

    def __init__(
        self,
        callees: Callees,
        measure: Callable[[Solution, Function], T],
        sizes_in: Callable[[T], Iterable[Dim]],
    ) -> None:
        self._callees, self._measure, self._sizes_in = callees, measure, sizes_in
        self._found: dict[tuple[Solution, Function], T | Cause] = {}
        self._depth = 0

    def of(self, call: Called, around: Solution) -> T:
        for solution in self._callees.solutions(call, around):
            found = self._measured(call, solution)
            if isinstance(found, Cause):
                cause = found
                continue
            symbols = leaves(self._sizes_in(found))
            own = [each for each in symbols if call.mark is not None and each.birth > call.mark]
            if not own:
                return found
            cause = cause_of(own[0], call.op)
        raise UncountedError(cause)

    def _measured(self, call: Called, solution: Solution) -> T | Cause:
        key = solution, call.function
        if key not in self._found:
            endless = Cause("limit", call.op, "the depth of the recursion is not known")
            if self._depth >= limits.CALL_DEPTH:
                return endless
            self._found[key] = endless  # which is what a call inside finds
            self._depth += 1
            try:
                self._found[key] = self._measure(solution, call.function)
            except UncountedError as error:
                self._found[key] = error.cause
            self._depth -= 1
        return self._found[key]
