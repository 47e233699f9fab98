"""Join: what holds of a value that is one of two."""

from __future__ import annotations

from collections.abc import Callable
from functools import reduce
from math import inf, prod
from typing import Any

from shapeinfer import limits
from shapeinfer.domain.bounds import Bounds
from shapeinfer.domain.data import Data
from shapeinfer.domain.heap import Heap, Ref, Snapshot
from shapeinfer.domain.values import (
    NONE,
    Abstract,
    Items,
    Maybe,
    Ranked,
    Scalar,
    Tensor,
    Tuple,
    Unknown,
    is_varying,
)
from shapeinfer.ir import Cause
from shapeinfer.symbolic import Dim, Shape, dims


class Join:
    """One join of many values, which keeps relations: `[a, a]` with `[b, b]` is `[k, k]`.

    `left` and `right` hold the contents that mutable objects have on the two sides.
    """

    def __init__(self, cause: Cause, heap: Heap | None = None) -> None:
        self.cause, self.heap = cause, heap or Heap()
        self.left: Snapshot = {}
        self.right: Snapshot = {}
        self.lost = False  # whether a result says less than its left side did
        self._symbols: dict[tuple[Dim, Dim], Dim] = {}

    def sizes(self, a: Dim, b: Dim) -> Dim:
        if a == b:
            return a
        self.lost = True
        if (a, b) not in self._symbols:
            (a_low, a_high), (b_low, b_high) = dims.bounds(a), dims.bounds(b)
            low, high = min(a_low, b_low), max(a_high, b_high)
            self._symbols[a, b] = dims.symbol(None, low, high, self.cause)
        return self._symbols[a, b]

    def refs(self, a: Ref, b: Ref) -> Abstract:
        if a is b:
            return a
        self.lost = True
        merged = self.heap.allocate(self.contents(a, b))
        self.heap.link(merged, a)
        self.heap.link(merged, b)
        return merged

    def contents(self, a: Ref, b: Ref) -> Abstract:
        return self.values(self.left.get(a, a.contents), self.right.get(b, b.contents))

    def values(self, a: Abstract, b: Abstract) -> Abstract:
        if isinstance(a, Tensor) and isinstance(b, Tensor):
            return self._tensors(a, b)
        if isinstance(a, Scalar) and isinstance(b, Scalar):
            return self._scalars(a, b)
        if isinstance(a, Ref) and isinstance(b, Ref):
            return self.refs(a, b)
        if isinstance(a, Items) and isinstance(b, Items):
            return self._items(a, b)
        if isinstance(a, Tuple) and isinstance(b, Tuple) and len(a.items) == len(b.items):
            return Tuple(tuple(map(self.values, a.items, b.items)))
        if a == b and not isinstance(a, Maybe):
            return a
        if any(isinstance(side, Maybe) or side == NONE for side in (a, b)):
            return self._optionals(a, b)
        self.lost |= not isinstance(a, Unknown)
        self.heap.escape(Tuple((a, b)), self.cause)
        return Unknown(a.cause or b.cause or self.cause)

    def _optionals(self, a: Abstract, b: Abstract) -> Abstract:
        if isinstance(a, Unknown):
            self.heap.escape(b, self.cause)
            return a
        self.lost |= not isinstance(a, Maybe)
        left, right = (side.value if isinstance(side, Maybe) else side for side in (a, b))
        if NONE in (left, right):
            return Maybe(self.one_sided(right if left == NONE else left))
        joined = self.values(left, right)
        return joined if isinstance(joined, Unknown) else Maybe(joined)

    def one_sided(self, value: Abstract) -> Abstract:
        """The join of a value with nothing: with None, or with the items of an empty list."""
        return value

    def _tensors(self, a: Tensor, b: Tensor) -> Tensor:
        dtype = a.dtype if a.dtype is b.dtype else None
        shape = None
        if a.shape is not None and b.shape is not None and len(a.shape) == len(b.shape):
            shape = tuple(map(self.sizes, a.shape, b.shape))
        data = self.elements(a.data, b.data) if a.data and b.data and dtype else None
        self.lost |= dtype is not a.dtype or (data is None) != (a.data is None)
        self.lost |= (shape is None) != (a.shape is None)
        bounds = self.bounds(a.bounds) if a.bounds is b.bounds and dtype else None
        self.lost |= bounds is not a.bounds
        complete = shape is not None and dtype is not None
        cause = None if complete else a.cause or b.cause or self.cause
        return Tensor(shape, dtype, data, cause, bounds)

    def bounds(self, shared: Bounds | None) -> Bounds | None:
        return shared

    def elements(self, a: Data, b: Data) -> Data | None:
        if a is b:
            return a
        return self._each_element(a, b)

    def _each_element(self, a: Data, b: Data) -> Data | None:
        if a.shape != b.shape or prod(a.shape) > limits.SYMBOLIC_ELEMENTS:
            return None
        xs, ys = a.listed, b.listed
        if xs is None or ys is None:
            left, right = a.at_hand(), b.at_hand()
            if left is None or right is None:
                return None
            if a.dtype.kind not in ("bool", "int", "uint"):
                return a if left.dtype != object and left.tobytes() == right.tobytes() else None
            xs, ys = list(left.ravel().tolist()), list(right.ravel().tolist())
        # Adding 0 makes an int of a bool.
        joined = Data.of(a.shape, a.dtype, [self.sizes(x + 0, y + 0) for x, y in zip(xs, ys)])
        joined.unknown = a.unknown or b.unknown
        return joined

    def _scalars(self, a: Scalar, b: Scalar) -> Scalar:
        kind = a.kind if a.kind == b.kind else "number"
        left: Any = a.value
        right: Any = b.value
        if kind in ("int", "bool"):
            return Scalar(kind, self.sizes(left, right), a.dtype)
        if a == b and not dims.is_symbolic(left):
            return a
        self.lost |= left is not None or kind != a.kind
        return Scalar(kind, None, a.dtype, a.cause or b.cause or self.cause)

    def _items(self, a: Items, b: Items) -> Items:
        if a.items is not None and b.items is not None and a.length == b.length:
            return Items.of(map(self.values, a.items, b.items))
        self.lost |= a.items is not None or a.indexed is not None
        element, totals = self.summary().of_lists(a, b, self.sizes)
        self.lost |= a.items is None and element != a.element
        self.lost |= a.totals is not None and totals is None
        return Items(None, self.sizes(a.length, b.length), element, None, totals)

    def summary(self) -> Summary:
        summary = Summary(self.cause, self.heap)
        summary.left = self.left | self.right
        return summary


class Summary(Join):
    """Joins the items of one list, in which a symbol would wrongly say that they are all equal."""

    since: float = inf  # symbols made later differ from round to round
    blurred = False  # whether the items of `of_all` differ in more than their elements

    def of_all(self, items: list[Abstract]) -> Abstract:
        each = [self.values(item, item) for item in map(self._read_out, items)]
        element = reduce(self.values, each)
        self.blurred = isinstance(element, Unknown) or any(item != element for item in each)
        return element

    def of_lists(
        self, a: Items, b: Items, combine: Callable[[Dim, Dim], Dim]
    ) -> tuple[Abstract, Shape | None]:
        """The `element` of both lists; and their `totals` combined, where it does not give them."""
        element = self.of_all([*_described(a), *_described(b)])
        if not isinstance(element, Ranked) or not any(map(is_varying, element.shape)):
            return element, None
        left, right = self._totals(a, element.rank), self._totals(b, element.rank)
        if left is None or right is None:
            return element, None
        return element, tuple(map(combine, left, right))

    def _totals(self, items: Items, rank: int) -> Shape | None:
        if items.items is None:
            totals = tuple(size for axis in range(rank) if (size := items.total(axis)) is not None)
            return totals if len(totals) == rank else None
        shapes = [
            item.shape for item in map(self._read_out, items.items) if isinstance(item, Ranked)
        ]
        return tuple(sum(shape[axis] for shape in shapes) for axis in range(rank))

    def _read_out(self, item: Abstract) -> Abstract:
        """A mutable tensor gives way to what it holds, and is untracked from here on."""
        if isinstance(item, Ref):
            contents = self.left.get(item, item.contents)
            if isinstance(contents, Tensor):
                self.heap.lose_track(item)
                stale = item.escaped or item.reshaped
                return Tensor(None, contents.dtype, None, stale) if stale else contents
        return item

    def sizes(self, a: Dim, b: Dim) -> Dim:
        fresh = any(symbol.birth > self.since for symbol in dims.symbols_in(a))
        return a if a == b and not fresh else Items.varies()

    def refs(self, a: Ref, b: Ref) -> Abstract:
        self.heap.escape(Tuple((a, b)), self.cause)
        return Unknown(self.cause)

    def elements(self, a: Data, b: Data) -> None:
        return None

    def bounds(self, shared: Bounds | None) -> None:
        return None


def _described(items: Items) -> tuple[Abstract, ...]:
    if items.items is not None:
        return items.items
    assert items.element
    return (items.element,)
