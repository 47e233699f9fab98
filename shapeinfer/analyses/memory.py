"""The bytes of tensors, other than weights, that are live at each point of a function.

Ops run in the file's order, and each result has its own memory. A tensor lives from its op to its
last use, both included. A cast, a tuple and a mutable list only refer to tensors, and so keep them
alive. While a region or a callee runs, all that is live at its op stays so.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from shapeinfer.analyses.amounts import (
    UncountedError,
    cause_of,
    greatest,
    leaves,
    substituted,
    total,
    weighted,
)
from shapeinfer.analyses.callees import CallCosts, Callees
from shapeinfer.analyses.multiply_adds import is_of_sizes
from shapeinfer.analyses.sizing import bytes_in
from shapeinfer.analyses.weights import is_weight
from shapeinfer.domain import Tensor
from shapeinfer.ir import (
    UNSTATED,
    Block,
    Cause,
    Function,
    ListType,
    Op,
    OptionalType,
    Region,
    ScalarType,
    SymbolRef,
    TensorType,
    TupleType,
    Type,
    Value,
)
from shapeinfer.registry import Registry
from shapeinfer.solver import Solution
from shapeinfer.solver.work import Branched, Called, Entered, Repeated, Work
from shapeinfer.symbolic import Dim, Fact, Scope, dims

Points = list[Dim]


class Memory:
    def __init__(self, callees: Callees, registry: Registry, scope: Scope) -> None:
        self.registry, self.scope = registry, scope
        self.calls: CallCosts[Points] = CallCosts(callees, self._of_callee, list)

    def of_entry(self, solution: Solution, function: Function) -> Points:
        """The points at which the most may be live."""
        assert function.body
        defaults = function.defaults
        inputs = [
            arg
            for arg in function.args
            if arg not in defaults
            or getattr(solution.values.get(arg), "shape", None) != defaults[arg].type.shape
        ]
        return _Run(self, solution).of_region(function.body, inputs, solution.work[function])

    def _of_callee(self, solution: Solution, function: Function) -> Points:
        """Its arguments are the caller's tensors."""
        assert function.body
        return _Run(self, solution).of_region(function.body, (), solution.work[function])


class _Run:
    """The points of a function, as one solution has it."""

    def __init__(self, memory: Memory, solution: Solution) -> None:
        self.memory, self.solution = memory, solution

    def of_region(self, region: Region, args: Sequence[Value], work: Sequence[Work]) -> Points:
        if len(region.blocks) > 1:
            message = "memory is not followed from block to block"
            raise UncountedError(Cause("limit", region.op, message))
        inside: dict[Op | None, Points] = {}
        for op, points in self._inner_points(work):
            inside.setdefault(op, []).extend(points)
        points = self._of_block(region.blocks[0], args, inside) if region.blocks else []
        return greatest(points, self.memory.scope)

    def _inner_points(self, work: Sequence[Work]) -> Iterator[tuple[Op | None, Points]]:
        """Those in the regions and the callees of a block's ops."""
        for each in work:
            match each:
                case Called(op=op):
                    yield op, self.memory.calls.of(each, self.solution)
                case Entered(region, inside):
                    args = region.blocks[0].args if region.blocks else []
                    yield region.op, self.of_region(region, args, inside)
                case Branched(_, flag, then, otherwise):
                    for side, is_first in ((then, True), (otherwise, False)):
                        for at, points in self._inner_points(side):
                            yield at, [_if_taken(flag, is_first, point) for point in points]
                case Cause(op=Op(regions=[_, *_])):
                    raise UncountedError(each)
                case Repeated(body=body):
                    for at, points in self._inner_points(body):
                        yield at, [_in_any_round(each, point) for point in points]

    def _of_block(
        self, block: Block, args: Sequence[Value], inside: dict[Op | None, Points]
    ) -> Points:
        ops = [op for op in block.ops if op in self.solution.steps and self._matters(op)]
        owned = [self._owned(op) for op in ops]
        dying: dict[int, list[Dim]] = {}
        last_use = self._last_uses(ops, owned)
        live: Counter[Dim] = Counter()

        def define(values: Iterable[Value], at: int) -> bool:
            sizes = [(value, size) for value in values if (size := self._of_value(value)) != 0]
            for value, size in sizes:
                live[size] += 1
                dying.setdefault(last_use.get(value, at), []).append(size)
            return bool(sizes)

        points: dict[frozenset[tuple[Dim, int]], None] = {}
        nested: Points = []
        has_grown = define(args, 0)
        for at, op in enumerate(ops):
            if op in self.solution.skipped and (op.regions or self._is_call(op)):
                raise UncountedError(self.solution.skipped[op])
            if op in inside:
                around = weighted(live.items())
                nested += (total([around, point]) for point in inside[op])
            has_grown |= define(owned[at], at)
            for size in dying.pop(at, ()):
                if has_grown:  # any other point is below the next, or the one before
                    points[frozenset(live.items())], has_grown = None, False
                live[size] -= 1
                if not live[size]:
                    del live[size]
        return [*map(weighted, points), weighted(live.items()), *nested]

    def _matters(self, op: Op) -> bool:
        """A promise is no use of its tensor. Half the ops of a model are constant numbers."""
        if op.results:
            return bool(op.operands) or not self._is_number(op)
        rule = self.memory.registry.rule(op)
        return not (rule and rule.promises)

    def _is_number(self, op: Op) -> bool:
        is_scalar = len(op.results) == 1 and isinstance(op.results[0].type, ScalarType)
        return is_scalar and not (op.regions or self._is_call(op))

    def _is_call(self, op: Op) -> bool:
        rule = self.memory.registry.rule(op)
        return bool(rule and rule.calls)

    def _owned(self, op: Op) -> Sequence[Value]:
        """The results that have memory of their own."""
        if not op.operands:
            names_global = any(isinstance(each, SymbolRef) for each in op.attrs.values())
            is_stored = is_weight(op, self.solution) or (names_global and not self._is_call(op))
            return () if is_stored else op.results
        rule = self.memory.registry.rule(op)
        if rule and rule.casts:
            return ()
        for name in rule.writes if rule else ():
            at = rule.signature.position(name) if rule else 0
            if any(_refers_to_tensors(each.type) for each in op.operands[at : at + 1]):
                message = "memory is not followed through a list of tensors that is changed"
                raise UncountedError(Cause("mutation", op, message))
        if rule and rule.is_pure and not op.regions:
            if self._packs(op.operands, op.results) or self._packs(op.results, op.operands):
                return ()
        return op.results

    def _packs(self, parts: Sequence[Value], wholes: Sequence[Value]) -> bool:
        """Whether one tuple or list refers to just these values."""
        if len(wholes) != 1 or not _refers_to_tensors(wholes[0].type):
            return False
        items = getattr(self.solution.values.get(wholes[0]), "items", None) or ()
        ranks = [getattr(self.solution.values.get(part), "rank", None) for part in parts]
        return ranks == [getattr(item, "rank", None) for item in items]

    def _last_uses(self, ops: Sequence[Op], owned: Sequence[Sequence[Value]]) -> dict[Value, int]:
        last: dict[Value, int] = {}
        for at in reversed(range(len(ops))):
            op, until = ops[at], at
            if op.operands and not owned[at]:
                until = max([at, *(last.get(result, at) for result in op.results)])
            used = (v for each in op.walk() for v in each.operands) if op.regions else op.operands
            for value in used:
                if last.get(value, -1) < until:
                    last[value] = until
        return last

    def _of_value(self, value: Value) -> Dim:
        known = self.solution.values.get(value)
        if known is None or not value.name:  # no run gets there, or the result is left out
            return 0
        if value in self.solution.unstable:
            raise UncountedError(self.solution.unstable[value])
        if not (isinstance(known, Tensor) or _may_hold_tensors(value.type)):
            return 0
        return bytes_in(known, value.op)


def _may_hold_tensors(type: Type) -> bool:
    if isinstance(type, ListType | OptionalType):
        return _may_hold_tensors(type.element)
    if isinstance(type, TupleType):
        return any(map(_may_hold_tensors, type.items))
    return isinstance(type, TensorType) or type is UNSTATED


def _refers_to_tensors(type: Type) -> bool:
    is_holder = isinstance(type, TupleType) or (isinstance(type, ListType) and type.mutable)
    return is_holder and _may_hold_tensors(type)


def _if_taken(flag: Dim | None, is_first: bool, point: Dim) -> Dim:
    """Where the contents of a tensor choose, either side may be taken."""
    if flag is None or not is_of_sizes(flag):
        return point
    return dims.select(flag, point, 0) if is_first else dims.select(flag, 0, point)


def _in_any_round(loop: Repeated, point: Dim) -> Dim:
    """The most that it is in any round."""
    number = loop.number
    for symbol in leaves([point]):
        if symbol.birth > loop.mark and symbol is not number:
            raise UncountedError(cause_of(symbol, loop.op))
    if number in leaves([point]):
        scope = Scope()
        scope.learn(Fact(">=", loop.rounds - 2 - number))
        growth = substituted(point, {number: number + 1}) - point
        if scope.decide(Fact(">=", -growth)):
            point = substituted(point, {number: 0})
        elif scope.decide(Fact(">=", growth)):
            point = substituted(point, {number: loop.rounds - 1})
        else:
            message = "the memory changes from round to round"
            raise UncountedError(Cause("disagreement", loop.op, message))
    return _if_taken(dims.at_least(loop.rounds, 1), True, point)
