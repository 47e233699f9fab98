"""Whether the source of a write may overlap its target in part.

PyTorch then raises, or reads elements that it has just written. An op on values would do neither.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from shapeinfer.dialects import Rewriter
from shapeinfer.rules import NONE, Abstract, Dim, Op, Scalar, Value, dims
from transfer_functions.torch import known
from transfer_functions.torch.arguments import aten
from transfer_functions.torch.value_semantics import views
from transfer_functions.torch.value_semantics.memory import View

_SPLITS = aten("chunk unbind.int split.Tensor split.sizes split_with_sizes")


class Span(NamedTuple):
    """The indices along one axis, as in a Python slice."""

    start: Dim
    end: Dim
    step: Dim

    def is_before(self, other: "Span") -> bool:
        if isinstance(self.end, int) and isinstance(other.start, int):
            return self.end <= other.start and (self.end < 0) == (other.start < 0)
        return self.end == other.start

    def is_apart_from(self, other: "Span") -> bool:
        numbers = dims.numbers([self.start, other.start, self.step, other.step])
        if numbers and min(numbers) >= 0 and numbers[2] == numbers[3] > 1:
            if (numbers[0] - numbers[1]) % numbers[2]:
                return True
        return self.is_before(other) or other.is_before(self)


def are_pieces_of_one_split(a: View, b: View) -> bool:
    def pieces(view: View) -> Value | None:
        taken = known.made_by(view.memory.value, "prim.ListUnpack", "aten.__getitem__.t")
        return taken.operands[0] if taken and view.parent is None else None

    listed = pieces(a)
    return bool(listed and listed is pieces(b) and known.made_by(listed, *_SPLITS))


def may_overlap_in_part(rewriter: Rewriter, a: View, b: View) -> bool:
    """For two views of one memory."""
    first, second = _ops_to(a), _ops_to(b)
    while first and second and _are_alike(rewriter, first[0], second[0]):
        del first[0], second[0]
    # Two rows are one and the same, or else share nothing.
    if len(first) == len(second):
        if all(_are_alike(rewriter, *pair, any_index=True) for pair in zip(first, second)):
            return False
    mine, theirs = dict(_spans(rewriter, first)), dict(_spans(rewriter, second))
    return not any(mine[axis].is_apart_from(theirs[axis]) for axis in mine.keys() & theirs)


def _ops_to(view: View) -> list[Op]:
    """From the root down, without those that leave each element in its place."""
    ops = []
    while view.op and view.parent:
        ops += [view.op] if views.name_of(view.op) not in views.IDENTICAL else []
        view = view.parent
    return ops[::-1]


def _are_alike(rewriter: Rewriter, a: Op, b: Op, *, any_index: bool = False) -> bool:
    def is_same(at: int) -> bool:
        mine, theirs = known.operand(rewriter, a, at), known.operand(rewriter, b, at)
        is_exact = mine == NONE or _number(mine) is not None or known.as_ints(mine) is not None
        return a.operands[at] is b.operands[at] or (is_exact and mine == theirs)

    name = views.name_of(a)
    count = len(a.operands) - (any_index and name == "aten.select.int")
    same_kind = (name, len(a.operands)) == (views.name_of(b), len(b.operands))
    return same_kind and all(map(is_same, range(1, count)))


def _number(value: Abstract) -> Dim | None:
    return value.value if isinstance(value, Scalar) and value.kind == "int" else None  # type: ignore[return-value]


def _spans(rewriter: Rewriter, ops: Sequence[Op]) -> Iterator[tuple[int, Span]]:
    """The first cut along each axis of the tensor that the ops start from. The rest narrow it."""
    axes: list[int | None] = []  # None for one that has been cut
    for op in ops:
        name, shape = views.name_of(op), known.as_tensor(known.operand(rewriter, op, 0)).shape
        axes = axes if op is not ops[0] else list(range(len(shape or ())))
        if shape is None or len(shape) != len(axes):
            return
        if order := known.axis_order(rewriter, op, name):
            axes = [axes[at] for at in order]
            continue
        at = known.as_int(known.operand(rewriter, op, 1))
        if name not in views.PARTIAL or at is None or not -len(axes) <= at < len(axes):
            return
        if (axis := axes[at]) is not None and (span := _span(rewriter, op, name, shape[at])):
            yield axis, span
        axes[at] = None
        if name == "aten.select.int":
            del axes[at]


def _span(rewriter: Rewriter, op: Op, name: str, size: Dim) -> Span | None:
    given = [known.operand(rewriter, op, at) for at in (2, 3, 4)]
    start, end, step = map(_number, given)
    if name == "aten.slice.Tensor":
        start = 0 if given[0] == NONE else start
        end = dims.INT64_MAX if given[1] == NONE else end
    else:
        length = end if name == "aten.narrow" else 1
        if not (isinstance(start, int) and isinstance(length, int)):
            return None
        end, step = (start + length if start >= 0 else start + length or dims.INT64_MAX), 1
    if start is None or end is None or step is None:
        return None
    if isinstance(start, int) and isinstance(end, int) and isinstance(size, int):
        start, end, _ = slice(start, end).indices(size)
    return Span(start, end, step)
