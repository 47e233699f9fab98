"""Where the samples lie in a tensor that holds them all."""

from collections.abc import Iterator
from typing import NamedTuple

from shapeinfer.rules import Dim, Shape, Value, dims


class UnprovedError(Exception):
    """Why it is not proved that the op at hand keeps the samples apart."""


class Layout(NamedTuple):
    """The axis has `outer * inner` places for one sample, and `[outer, batch, inner]` for all."""

    axis: int
    outer: Dim
    inner: Dim

    def on(self, axis: int) -> "Layout":
        return self._replace(axis=axis)

    def before(self, shape: Shape) -> Dim:
        """With `after`: all elements, in their order, form an array `[before, batch, after]`."""
        return dims.product([*shape[: self.axis], self.outer])

    def after(self, shape: Shape) -> Dim:
        return dims.product([self.inner, *shape[self.axis + 1 :]])


class Live(NamedTuple):
    """A value that holds all samples. `shape` is that of one."""

    value: Value
    shape: Shape
    layout: Layout

    @property
    def before(self) -> Dim:
        return self.layout.before(self.shape)


def in_front(shape: Shape) -> Layout:
    """One sample after another, as in the model's inputs and outputs."""
    if not shape:
        raise UnprovedError("it has a scalar for each sample, which has no axis to hold the batch")
    return Layout(0, 1, shape[0])


def layouts_after(before: Dim, shape: Shape) -> Iterator[Layout]:
    """Those that have `before` elements outside the batch, and so differ only by a Reshape."""
    passed: Dim = 1
    for axis, size in enumerate(shape):
        if passed == before:
            yield Layout(axis, 1, size)
        elif passed * size == before:
            yield Layout(axis, size, 1)
        elif isinstance(before, int) and isinstance(passed, int) and isinstance(size, int):
            if passed and before and before % passed == 0 and size % (before // passed) == 0:
                yield Layout(axis, before // passed, size * passed // before)
        passed = passed * size


def likeliest_after(before: Dim, shape: Shape) -> Layout | None:
    """Any is right. This one is the least likely to be in the way of the next op."""

    def awkwardness(layout: Layout) -> tuple[bool, bool, bool]:
        return shape[layout.axis] != 1, layout.axis == len(shape) - 1, layout.outer != 1

    return min(layouts_after(before, shape), key=awkwardness, default=None)
