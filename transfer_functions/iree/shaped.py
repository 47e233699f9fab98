"""Ops that take an operand for each `?` of their tensors, as in `tensor<?x4xf32>{%n}`.

Such an operand is a promise of that size. It goes when the size becomes a number.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, pairwise

from shapeinfer.dialects import Retyper, ir
from shapeinfer.rules import Abstract, Context, Dim, Op, Ranked, Scalar, Tensor, Value
from transfer_functions.mlir.op_parts import SEGMENTS, segment_sizes, shape_of
from transfer_functions.mlir.type_steps import keep_operands, merged


@dataclass(frozen=True)
class Layout:
    """An op's operands in groups, in the order of the generic form."""

    groups: str  # for each, `1` for one operand or `*` for any number
    sizes_of: Mapping[int, int] = field(default_factory=dict)  # a group's group of sizes
    result_sizes: int | None = None
    like: int | None = None  # the group whose one tensor has the type of the result

    def spans(self, op: Op) -> list[range]:
        """The positions of each group's operands. Empty if the op has no such groups."""
        spare = len(op.operands) - self.groups.count("1")
        counts = [1 if group == "1" else spare for group in self.groups]
        if self.groups.count("*") > 1:
            counts = segment_sizes(op)
            counts = [*counts, *[0] * (len(self.groups) - len(counts))]  # as older releases have it
        singles = all(count == 1 for count, group in zip(counts, self.groups) if group == "1")
        if not singles or min(counts, default=0) < 0 or sum(counts) != len(op.operands):
            return []
        return [range(start, end) for start, end in pairwise([0, *accumulate(counts)])]

    def values(self, op: Op) -> list[list[Value]]:
        return [[op.operands[at] for at in span] for span in self.spans(op)]

    def retype(self, rx: Retyper, op: Op) -> None:
        if rx.rewriter.is_solved(op):
            NewTypes(rx, op, self).write()


EMPTY = Layout("*", result_sizes=0)
SAME = Layout("1*", {0: 1}, like=0)
CONVERTED = Layout("1**", {0: 1}, result_sizes=2)


def dynamic_count(type: ir.Type) -> int:
    return (type.shape or ()).count(None) if isinstance(type, ir.TensorType) else 0


def as_size(cx: Context, operand: Abstract) -> Dim:
    value = operand.value if isinstance(operand, Scalar) and operand.kind == "int" else None
    return cx.unknown_int() if value is None else value  # type: ignore[return-value]


def with_sizes(cx: Context, type: ir.TensorType, sizes: Iterator[Dim]) -> Tensor:
    """A tensor of this type, which takes the next size for each `?`."""
    if type.shape is None:
        return Tensor(None, type.dtype)
    shape = [size if isinstance(size, int) else next(sizes) for size in type.shape]
    for size in shape:
        cx.require_at_least(size, 0, "a size")
    return Tensor(shape, type.dtype)


def as_stated(cx: Context, known: Ranked, stated: Ranked, what: str) -> Tensor:
    """They must agree. Nothing checks that, and it is the stated sizes that IREE goes by."""
    cx.require_same_shape(stated.shape, known.shape, what)
    return Tensor(stated.shape, stated.dtype, known.data if known.shape == stated.shape else None)


class Operands:
    """What a rule knows of the groups. Each tensor has been held against its sizes."""

    def __init__(self, cx: Context, layout: Layout, operands: Sequence[Abstract]) -> None:
        self._cx, self._layout = cx, layout
        spans = layout.spans(cx.op)
        if not spans:
            cx.fail(f"the operands of `{cx.op.name}` do not fall into its groups")
        self.groups = [[cx.read(operands[at]) for at in span] for span in spans]
        for group, sizes in layout.sizes_of.items():
            values = [cx.op.operands[at] for at in spans[group]]
            if self.groups[sizes]:
                triples = zip(values, self.groups[group], self._stated(values, sizes))
                self.groups[group] = [self._promised(*triple) for triple in triples]

    def sizes(self, group: int) -> list[Dim]:
        return [as_size(self._cx, each) for each in self.groups[group]]

    def tensor(self, group: int) -> Ranked:
        [found] = self.groups[group]
        if not isinstance(found, Ranked):
            self._cx.give_up("an operand is no tensor with a rank")
        return found

    def results(self) -> list[Abstract]:
        """As their types and their sizes have them."""
        assert self._layout.result_sizes is not None
        return self._stated(self._cx.op.results, self._layout.result_sizes)

    def result(self) -> Ranked:
        found = self.results()
        if len(found) != 1 or not isinstance(found[0], Ranked):
            self._cx.fail(f"the result of `{self._cx.op.name}` must be one tensor with a rank")
        return found[0]

    def _stated(self, values: Sequence[Value], group: int) -> list[Abstract]:
        cx, sizes = self._cx, self.sizes(group)
        wanted = sum(dynamic_count(value.type) for value in values)
        cx.require_exactly(len(sizes), wanted, "the number of dynamic sizes")
        rest = iter(sizes)
        return [
            with_sizes(cx, type, rest) if isinstance(type, ir.TensorType) else cx.unknown(type)
            for type in (value.type for value in values)
        ]

    def _promised(self, value: Value, known: Abstract, stated: Abstract) -> Abstract:
        if not isinstance(stated, Ranked):
            return known
        if not isinstance(known, Ranked):
            return stated
        return as_stated(self._cx, known, stated, f"`{value.name}` and its stated sizes")


class NewTypes:
    """The types that such an op is to have. They may be changed before they are written.

    An operand is taken as it comes, since no cast may stand between dispatches.
    """

    def __init__(self, rx: Retyper, op: Op, layout: Layout) -> None:
        self._rx, self._op, self._layout, self._spans = rx, op, layout, layout.spans(op)
        self.operands = [as_it_comes(rx, operand) for operand in op.operands]
        self.results = [rx.best(result) for result in op.results]
        if layout.like is not None:
            self.results = [self.operands[self._spans[layout.like][0]]]

    def write(self) -> None:
        rx, op, layout, spans = self._rx, self._op, self._layout, self._spans
        gone: set[int] = set()
        for group, sizes in layout.sizes_of.items():
            pairs = [(op.operands[at], self.operands[at]) for at in spans[group]]
            gone.update(_now_static(rx.before, pairs, spans[sizes]))
        if layout.result_sizes is not None:
            pairs = list(zip(op.results, self.results))
            gone.update(_now_static(rx.before, pairs, spans[layout.result_sizes]))
        kept = [at for at in range(len(op.operands)) if at not in gone]
        if gone and layout.groups.count("*") > 1:
            counts = [len(set(span) - gone) for span in spans]
            op.attrs |= {SEGMENTS: counts[: len(segment_sizes(op))]}
        keep_operands(rx.rewriter, op, kept)
        for index, at in enumerate(kept):
            if isinstance(self.operands[at], ir.TensorType):
                rx.demand(op, index, self.operands[at])
        for result, type in zip(op.results, self.results):
            rx.give(result, type)


def as_it_comes(rx: Retyper, operand: Value) -> ir.Type:
    """Its new type, with any size that only the old one has."""
    old, new = rx.before(operand), shape_of(operand)
    if not isinstance(old, ir.TensorType) or old.shape is None or new is None:
        return old
    return old.with_shape(merged(old.shape, new))  # type: ignore[arg-type]


def _now_static(
    before: Callable[[Value], ir.Type], pairs: Sequence[tuple[Value, ir.Type]], sizes: range
) -> Iterator[int]:
    """The positions of the sizes that the new types of these values state themselves."""
    shapes = ([getattr(t, "shape", None) or () for t in (before(v), new)] for v, new in pairs)
    dynamic = (now for old, new in shapes for was, now in zip(old, new) if was is None)
    return (at for at, size in zip(sizes, dynamic) if size is not None)
