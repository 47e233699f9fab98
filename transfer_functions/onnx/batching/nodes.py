"""An op with a live operand, as its rule sees it."""

from collections.abc import Callable
from typing import Any

from shapeinfer.rules import NONE, Op, Shape, Tensor, Value
from transfer_functions.onnx.batching.building import Builder
from transfer_functions.onnx.batching.layouts import Layout, Live, UnprovedError, in_front


class Node:
    """Operands go by position. Shapes and elements are those of the model for one sample."""

    def __init__(self, op: Op, build: Builder, forms: dict[Value, Live]) -> None:
        self.op, self.build, self.rewriter = op, build, build.rewriter
        self.operands, self._forms = list(op.operands), forms
        self.live = {at: forms[each] for at, each in enumerate(op.operands) if each in forms}

    def is_live(self, value: Value) -> bool:
        return value in self._forms

    def has(self, index: int) -> bool:
        return index < len(self.operands) and self.rewriter.known(self.operands[index]) is not NONE

    def shape(self, index: int = 0) -> Shape:
        return self._shape_of(self.operands[index])

    def result_shape(self, index: int = 0) -> Shape:
        return self._shape_of(self.op.results[index])

    def _shape_of(self, value: Value) -> Shape:
        known = self.rewriter.known(value)
        if not isinstance(known, Tensor) or known.shape is None:
            raise UnprovedError(f"`{value.name}` is not known to be a tensor of one rank")
        return known.shape

    @property
    def rank(self) -> int:
        return len(self.shape())

    def attr(self, name: str, default: Any = None) -> Any:
        return self.op.attrs.get(name, default)

    def axis(self, default: int) -> int:
        """The attribute `axis`, of the first operand."""
        axis: int = self.attr("axis", default)
        return axis + self.rank if axis < 0 else axis

    def elements(self, index: int) -> list[Any] | None:
        known = self.rewriter.known(self.operands[index])
        return known.elements if isinstance(known, Tensor) else None

    def listed(self, name: str, index: int) -> list[Any] | None:
        """What is an attribute in old opsets and an operand in new ones. None if it is left out."""
        if name in self.op.attrs:
            return list(self.attr(name))
        if not self.has(index):
            return None
        if (elements := self.elements(index)) is None:
            raise UnprovedError(f"its `{name}` is not known")
        return elements

    def axes(self, index: int, rank: int, name: str = "axes") -> list[int] | None:
        axes = self.listed(name, index)
        if axes and not all(isinstance(axis, int) for axis in axes):
            raise UnprovedError(f"its `{name}` is not known")
        return axes and [axis % rank for axis in axes]

    def require_shared(self, *indices: int) -> None:
        for index in self.live.keys() & indices:
            name = self.operands[index].name
            raise UnprovedError(f"it takes one `{name}` for all samples, but each has its own")

    def stacked(self, index: int) -> Value:
        """An operand with the batch as an axis of its own in front."""
        if index in self.live:
            return self.build.stacked(self.live[index])
        shape = (1, *self.shape(index))
        one = self.build.reshaped(self.operands[index], shape, None)
        return self.build.repeated(one, shape, in_front(shape)).value

    # What the rule decides

    def use(self, index: int, value: Value) -> None:
        if self.op.operands[index] is not value:
            self.rewriter.set_operand(self.op, index, value)

    def gives(self, layout: Layout, index: int = 0) -> None:
        result = self.op.results[index]
        self._forms[result] = Live(result, self.result_shape(index), layout)

    def becomes(self, live: Live) -> None:
        """Other nodes compute the op's one result."""
        self._forms[self.op.results[0]] = live
        self.rewriter.erase(self.op)

    def becomes_shared(self, value: Value) -> None:
        value.type = self.op.results[0].type
        self.rewriter.replace(self.op.results[0], value, before=self.op)
        self.rewriter.erase(self.op)


Rule = Callable[[Node], object]
RULES: dict[str, Rule] = {}


def batches(*names: str) -> Callable[[Rule], Rule]:
    """Declare how these ops take a batch. A rule that cannot prove it raises `UnprovedError`."""

    def declare(rule: Rule) -> Rule:
        RULES.update(dict.fromkeys(names, rule))
        return rule

    return declare
