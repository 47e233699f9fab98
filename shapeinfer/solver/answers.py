"""Each distinct call of a rule is made once. A deep model is a few layers, said many times.

A rule's answer follows from the op's name, attributes and declared types, from the abstract
operands, and from the facts. Those are the key. An answer is kept only if the call did nothing but
fill in its record: it learned no fact, made no symbol, blamed no op, and asked neither for the op
itself nor for the solver. So giving it again is the same as making the call.

Layers differ in their weights, which most rules never look at. The key leaves such elements out,
and an answer that did use some is tied to those very ones. A result's bounds stand for its very
elements, so an answer with some is kept only if the key says which elements the operands have.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from shapeinfer import limits
from shapeinfer.domain import Abstract, Constant, Items, Ref, Scalar, Tensor, Tuple
from shapeinfer.domain.allocation import is_immutable
from shapeinfer.domain.data import Data
from shapeinfer.domain.mapping import has_own_bounds
from shapeinfer.ir import Function, Op, UnreadAttributes
from shapeinfer.solver.solution import Record, Step
from shapeinfer.symbolic import Scope
from shapeinfer.symbolic.clock import clock

Key = tuple[object, ...]
FEW_ITEMS = 16  # of a list, or of the integers in a tensor that may be a shape


class Answer(NamedTuple):
    op: Op  # keeps alive what the key knows by `id`
    records: Sequence[Record]  # those that say anything beside the results
    results: Sequence[Abstract]
    allocates: bool  # whether a result may need a place on the heap
    checks: bool
    step: Step | None  # None if it shows elements that the key leaves out
    tied: Sequence[tuple[int, Data]]  # the positions of operands, and the elements they must have
    epoch: int  # of the witnesses, among which were those of the results
    is_of_epoch: bool  # whether it rests on them


class Question:
    """One call, between the look for its answer and the answer."""

    __slots__ = ("_before", "_inquiries", "_operands", "_scope", "_unseen", "op")

    def __init__(self, op: Op, operands: Sequence[Abstract], scope: Scope) -> None:
        self.op, self._operands, self._scope = op, operands, scope
        self._before, self._inquiries = (scope.stamp, clock.now, scope.epoch), scope.inquiries
        self._unseen = [
            (position, each.data, each.data.uses)
            for position, each in enumerate(operands)
            if isinstance(each, Tensor) and each.data and _is_left_out(each.data)
        ]

    def answer(
        self, records: list[Record], results: Sequence[Abstract], step: Step, *, is_pure: bool
    ) -> Answer | None:
        """None if the call has done more than the answer could do again."""
        scope = self._scope
        is_of_epoch = scope.inquiries > self._inquiries
        if self._before != (
            scope.stamp,
            clock.now,
            scope.epoch if is_of_epoch else self._before[2],
        ):
            return None
        if any(each.is_personal for each in records) or not all(map(_is_impersonal, results)):
            return None
        if not may_share(self._operands, results, is_pure=is_pure):
            return None
        holds_any = not all(map(_has_no_elements, results))
        tied = [(at, data) for at, data, uses in self._unseen if holds_any or data.uses > uses]
        return Answer(
            self.op,
            [each for each in records if each.says_more],
            results,
            not all(is_immutable(each.type) for each in self.op.results),
            step.checks,
            step if len(tied) == len(self._unseen) else None,
            tied,
            scope.epoch,
            is_of_epoch,
        )


class Answers:
    def __init__(self) -> None:
        self._known: dict[Key, Answer] = {}

    def find(self, key: Key, operands: Sequence[Abstract], epoch: int) -> Answer | None:
        found = self._known.get(key)
        for position, data in found.tied if found else ():
            if operands[position].data is not data:  # type: ignore[attr-defined]
                found = self._tied_to(key, operands)
                break
        return None if found is None or (found.is_of_epoch and found.epoch != epoch) else found

    def _tied_to(self, key: Key, operands: Sequence[Any]) -> Answer | None:
        """An earlier answer than the last, for ops that take turns among a few weights."""
        tied = [(position, operands[position].data) for position, _ in self._known[key].tied]
        return self._known.get((key, *tied))

    def keep(self, key: Key, answer: Answer | None) -> None:
        if len(self._known) >= limits.REMEMBERED_CALLS:
            self._known.clear()
        if answer and limits.REMEMBERED_CALLS:
            self._known[key] = answer
            if answer.tied:
                self._known[(key, *answer.tied)] = answer


def key_of(
    op: Op, operands: Sequence[Abstract], stamp: int, function: Function | None
) -> Key | None:
    """None if the call is not worth remembering, or has a part that no key can hold."""
    attrs = op.attrs
    if op.regions or type(attrs) is UnreadAttributes:
        return None
    key: list[object] = [op.name, op.version]
    if operands:
        key += stamp, function and function.enforced
    if attrs:  # the readers make equal attributes one object, as they do types
        key += attrs
        key += map(id, attrs.values())
    for result in op.results:
        key += id(result.type), result.trust
    objects: dict[Ref, int] = {}  # numbered, since one list twice is not two equal lists
    for each in operands:
        if isinstance(each, Tensor):
            data = each.data
            key += (
                each.shape,
                each.dtype,
                each.bounds,
                each.cause,
                data and (_is_left_out(data) or data),
            )
        elif (part := _part(each, 2, objects)) is not None:
            key.append(part)
        else:
            return None
    return tuple(key)


def _is_left_out(data: Data) -> bool:
    if data.symbolic or data.unknown:
        return False
    return not data.dtype.is_integer or len(data.shape) > 1 or sum(data.shape) > FEW_ITEMS


def _part(value: Abstract, depth: int, objects: dict[Ref, int]) -> Key | None:
    if isinstance(value, Scalar):
        number = value.value  # 0.0 is not -0.0
        exact = repr(number) if isinstance(number, float | complex) else number
        return value.kind, exact, value.dtype, value.cause
    if isinstance(value, Constant):
        return (value.value,) if isinstance(value.value, str | None) else None
    if isinstance(value, Tensor):
        return value.shape, value.dtype, value.bounds, value.cause, value.data
    if isinstance(value, Ref):
        inner = None if value.escaped else _part(value.contents, depth, objects)
        return inner and (Ref, objects.setdefault(value, len(objects)), inner)
    if isinstance(value, Items | Tuple) and value.items is not None:
        if depth and len(value.items) <= FEW_ITEMS:
            parts = [_part(item, depth - 1, objects) for item in value.items]
            return None if None in parts else (type(value), *parts)
    return None


def _is_impersonal(value: Abstract) -> bool:
    """Whether another op could have it as its result: it names no op, and is no mutable object."""
    if isinstance(value, Items | Tuple):
        items = value.items
        return items is not None and len(items) <= FEW_ITEMS and all(map(_is_impersonal, items))
    return isinstance(value, Tensor | Scalar | Constant) and value.cause is None


def may_share(operands: Sequence[Abstract], results: Sequence[Abstract], *, is_pure: bool) -> bool:
    """Whether the bounds of these results are right for any call with operands that look alike."""
    has_any = any(map(has_own_bounds, results))
    return not has_any or (is_pure and all(map(_is_identified, operands)))


def _is_identified(value: Abstract) -> bool:
    """Whether operands that are alike in the key have the same contents, too."""
    if isinstance(value, Ref):
        return _is_identified(value.contents)
    if isinstance(value, Items | Tuple):
        return all(map(_is_identified, value.items or ()))
    if isinstance(value, Tensor):
        return value.data is not None or has_own_bounds(value)
    return not isinstance(value, Scalar) or value.value is not None


def _has_no_elements(value: Abstract) -> bool:
    if isinstance(value, Tensor):
        return value.data is None and value.bounds is None
    return isinstance(value, Scalar | Constant)
