"""Writes the inferred types back, with a cast wherever a use needs another."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from shapeinfer.domain import Abstract, Tensor
from shapeinfer.ir import DType, Op, SymbolRef, TensorType, Type, Use, Value
from shapeinfer.ir.types import DeclaredShape
from shapeinfer.rewrite.rewriter import Rewriter
from shapeinfer.solver import Solution


def narrowed(declared: Type, known: Abstract | None, *, trusted: bool = True) -> Type:
    """The declared type, with all that it can hold of what is known."""
    if not isinstance(declared, TensorType) or not isinstance(known, Tensor):
        return declared
    shape = None
    if known.shape is not None and not (declared.shape is None and declared.family.buffers):
        shape = tuple([size if type(size) is int else None for size in known.shape])
    if shape == declared.shape and known.dtype is declared.dtype:
        return declared
    return _narrowed(declared, shape, known.dtype, trusted)


@lru_cache(4096)
def _narrowed(
    declared: TensorType, shape: DeclaredShape, dtype: DType | None, trusted: bool
) -> TensorType:
    found = declared.with_shape(shape)
    if dtype is not declared.dtype and (dtype or not trusted):
        found = replace(found, dtype=dtype, element=None)
    if trusted and declared.shape is not None and declared.is_compatible(found):
        sizes = zip(shape or declared.shape, declared.shape)
        return found.with_shape(tuple(old if new is None else new for new, old in sizes))
    return found


def best_type(solution: Solution, value: Value) -> Type:
    known = solution.values.get(value)
    if isinstance(known, Tensor) and value in solution.unstable:
        known = Tensor(None, known.dtype)
    return narrowed(value.type, known, trusted=value.trust == "promise")


def common_type(types: Sequence[Type]) -> Type:
    joined = types[0]
    for each in types[1:]:
        if isinstance(joined, TensorType) and isinstance(each, TensorType):
            joined = joined.join(each)
    return joined


def _place_of_cast(user: Op, value: Value) -> Op:
    """The user, or the op around it that stands in the value's own region.

    A cast to the old type holds wherever the value does. A region further in may allow no cast, or
    may need a value that is defined outside it, as the bounds of an affine loop do.
    """
    home = value.owner.parent if isinstance(value.owner, Op) else value.owner
    place: Op | None = user
    while place and place.parent and home and place.parent.region is not home.region:
        place = place.enclosing
    return place or user


class Retyper:
    """Visits each op that some run reaches, and gives it new types.

    An op with a rule takes any types that are true, and what travels through its regions takes one
    type all along its route. For an op whose types are tied in other ways, a `@retype` function is
    called instead. There, an operand keeps the type that it had, through a cast, unless the
    function says otherwise.
    """

    def __init__(self, rewriter: Rewriter) -> None:
        rewriter.will_edit()
        self.rewriter = rewriter
        self._before: dict[Value, Type] = {}
        self._demands: dict[Use, Type | None] = {}
        self._accepting: set[Op] = set()
        self._casts: set[Op] = set()
        # Equal ops share their types and what is known of their results, and so their best types.
        self._best: dict[tuple[int, int, str], tuple[Type, Abstract | None, Type]] = {}

    narrowed = staticmethod(narrowed)

    def keep(self, op: Op) -> None:
        """For an op whose types something else has fixed."""

    def best(self, value: Value) -> Type:
        """The most exact type that is true of the value."""
        solution = self.rewriter.solution
        if value in solution.unstable:
            return best_type(solution, value)
        known = solution.values.get(value)
        key = id(value.type), id(known), value.trust
        if (found := self._best.get(key)) is None:
            found = self._best[key] = value.type, known, best_type(solution, value)
        return found[2]

    def before(self, value: Value) -> Type:
        """The type that the value had."""
        return self._before.get(value, value.type)

    def give(self, value: Value, type: Type) -> None:
        if type is not value.type and type != value.type:
            self._before.setdefault(value, value.type)
            value.type = type

    def refine(self, *values: Value) -> None:
        """Give each its best type."""
        for value in values:
            if isinstance(value.type, TensorType):
                self.give(value, self.best(value))

    def accept(self, op: Op, *indices: int) -> None:
        """These operands, or all if none is named, may have any type that is true of them."""
        if not indices:
            self._accepting.add(op)
        for index in indices:
            self._demands[op, index] = None

    def demand(self, op: Op, index: int, type: Type) -> None:
        self._demands[op, index] = type

    def tie(self, values: Sequence[Value], uses: Sequence[Use]) -> Type:
        """Give one type to values and operands that must agree, such as what a loop carries."""
        reached = list(filter(self.rewriter.is_reached, values))
        type = common_type([self.best(value) for value in reached or values])
        for value in values:
            self.give(value, type)
        for op, index in uses:
            self.demand(op, index, type)
        return type

    def freely(self, op: Op) -> None:
        """The default: any true types, and one for each lane of the op's routes."""
        rule = self.rewriter.rule(op)
        self.accept(op)
        self.refine(*op.results)
        for route in rule.routes if rule else ():
            for values, uses in route.lanes(op):
                handed = (user.operands[index] for user, index in uses)
                if all(isinstance(each.type, TensorType) for each in (*values, *handed)):
                    self.tie(values, uses)

    def as_cast(self, op: Op) -> None:
        """As `freely`, for an op that is here only a cast, though its rule does not say so."""
        self._casts.add(op)
        self.freely(op)

    def takes_new_types(self, op: Op) -> bool:
        return bool(self.rewriter.registry.retyper(op)) or self._is_free(op)

    def _is_free(self, op: Op) -> bool:
        rule = self.rewriter.rule(op) if self.rewriter.program.has_casts else None
        if rule is None or rule.terminator:
            return False
        if SymbolRef in map(type, op.attrs.values()):  # what it names may have types of its own
            return False
        return bool(rule.routes) or not op.regions

    def visit(self, op: Op) -> None:
        step = None if op.unread else self.rewriter.step(op)
        if step is None or step.ends or (op.regions and not self.rewriter.is_solved(op)):
            return
        if entry := self.rewriter.registry.retyper(op):
            entry.function(self, op)
        elif self._is_free(op):
            self.freely(op)

    def finish(self) -> bool:
        """Insert the casts. Returns whether anything changed."""
        rewriter = self.rewriter
        changed = False
        demanded = (op.operands[index] for op, index in self._demands if index < len(op.operands))
        for value in list(dict.fromkeys([*self._before, *demanded])):
            old = self.before(value)
            wanted = {use: self._wanted(use, old) for use in rewriter.uses(value)}
            if self._is_cast(value.op) and set(wanted.values()) == {old}:
                value.type = old  # or each run would add a cast to a cast
            if value.type != old:
                rewriter.mark_edited(value)
                changed = True
            casts: dict[tuple[Op, Type], Value] = {}
            for (op, index), type in wanted.items():
                if type is not None and type != value.type:
                    is_promised = type == old and value.trust == "promise"
                    place = _place_of_cast(op, value) if is_promised else op
                    if (place, type) not in casts:
                        casts[place, type] = self._cast(place, value, type)
                    rewriter.set_operand(op, index, casts[place, type])
                    changed = True
        return changed

    def _is_cast(self, op: Op | None) -> bool:
        rule = op and self.rewriter.rule(op)
        return bool(rule and rule.casts) or op in self._casts

    def _wanted(self, use: Use, old: Type) -> Type | None:
        if use in self._demands:
            return self._demands[use]
        return None if use[0] in self._accepting else old

    def _cast(self, before: Op, value: Value, type: Type) -> Value:
        source = value.type
        if isinstance(source, TensorType) and isinstance(type, TensorType):
            if not source.is_compatible(type):  # no run gets here, but the cast must verify
                value = self.rewriter.cast(before, value, source.join(type))
        return self.rewriter.cast(before, value, type)
