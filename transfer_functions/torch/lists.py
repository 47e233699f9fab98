"""Lists, tuples and optionals."""

from shapeinfer.dialects import ir
from shapeinfer.rules import (
    NONE,
    Abstract,
    Context,
    Dim,
    Items,
    Maybe,
    Scalar,
    Tuple,
    Unknown,
    dims,
)
from transfer_functions.common.slicing import checked_index, slice_length
from transfer_functions.torch import TORCH


@TORCH.rule("prim.ListConstruct")
def list_construct(cx: Context, *elements: Abstract) -> Items:
    return Items.of(elements)


@TORCH.rule("prim.TupleConstruct")
def tuple_construct(cx: Context, *elements: Abstract) -> Tuple:
    return Tuple(elements)


@TORCH.rule("prim.ListUnpack")
def list_unpack(cx: Context, operand: Abstract) -> tuple[Abstract, ...]:
    items = cx.items(operand)
    cx.require_exactly(items.length, len(cx.result_types), "the length of the unpacked list")
    if items.items is not None:
        return items.items
    return tuple(cx.item_at(items, index) for index in range(len(cx.result_types)))


def _tuple_items(cx: Context, tup: Abstract) -> tuple[Abstract, ...]:
    return tup.items if isinstance(tup, Tuple) else cx.give_up("the tuple's items are not known")


@TORCH.rule("prim.TupleUnpack")
def tuple_unpack(cx: Context, tup: Abstract) -> tuple[Abstract, ...]:
    items = _tuple_items(cx, tup)
    cx.require_exactly(len(items), len(cx.result_types), "the length of the unpacked tuple")
    return items


def _item(cx: Context, items: Items, index: Dim) -> Abstract:
    return cx.item_at(items, checked_index(cx, index, items.length))


@TORCH.rule("prim.TupleIndex")
def tuple_index(cx: Context, tup: Abstract, i: Dim) -> Abstract:
    return _item(cx, Items.of(_tuple_items(cx, tup)), i)


@TORCH.rule("aten.__getitem__.t")
def getitem(cx: Context, list: Abstract, idx: Dim) -> Abstract:
    return _item(cx, cx.items(list), idx)


@TORCH.rule("aten.len.t")
def length(cx: Context, a: Items) -> Dim:
    return a.length


@TORCH.rule("aten.add.t")
def add(cx: Context, a: Abstract, b: Abstract) -> Items:
    return cx.concatenated(cx.items(a), cx.items(b))


@TORCH.rule("aten.list.t", "aten.copy.t")
def copy(cx: Context, list: Abstract) -> Items:
    return cx.items(list)


def _summary(cx: Context, items: Items, length: Dim, *more: Abstract) -> Items:
    """The list with another length, and its items in an order that we do not know."""
    described = [*([items.element] if items.element else items.items or ()), *more]
    return Items.alike(cx.summarized(described), length) if described else items


@TORCH.rule("aten.mul.left_t")
def repeat(cx: Context, list: Abstract, n: Dim) -> Items:
    items = cx.items(list)
    if items.items is not None and isinstance(n, int):
        return cx.repeated(items, n)
    return _summary(cx, items, items.length * dims.maximum(n, 0))


@TORCH.rule("aten.slice.t")
def slice_(
    cx: Context, list: Abstract, start: Dim | None = None, end: Dim | None = None, step: Dim = 1
) -> Items:
    items = cx.items(list)
    cx.require_nonzero(step, "the step")
    if isinstance(start, int | None) and isinstance(end, int | None) and isinstance(step, int):
        if items.items is not None:
            return cx.joined((items, slice(start, end, step)))
    if cx.proves(dims.less(0, step)):
        return _summary(cx, items, slice_length(cx, items.length, start, end, step))
    return _summary(cx, items, cx.unknown_size(0, items.length))


@TORCH.rule("aten.append.t", writes="self")
def append(cx: Context, self: Abstract, el: Abstract) -> Abstract:
    cx.update(self, cx.concatenated(cx.items(self), Items.of([el])))
    return self


@TORCH.rule("aten.extend.t", "aten.add_.t", writes="self")
def extend(cx: Context, self: Abstract, other: Abstract) -> Abstract:
    cx.update(self, cx.concatenated(cx.items(self), cx.items(other)))
    return self


@TORCH.rule("aten.insert.t", writes="self")
def insert(cx: Context, self: Abstract, idx: Dim, el: Abstract) -> None:
    items = cx.items(self)
    if items.items is not None and isinstance(idx, int):
        cx.update(self, cx.spliced(items, idx, idx, el))
    else:
        cx.update(self, _summary(cx, items, items.length + 1, el))


@TORCH.rule("aten._set_item.t", writes="list")
def set_item(cx: Context, list: Abstract, idx: Dim, el: Abstract) -> Abstract:
    items = cx.items(list)
    at = checked_index(cx, idx, items.length)
    if items.items is None:
        cx.update(list, _summary(cx, items, items.length, el))
    elif isinstance(at, int):
        cx.update(list, cx.spliced(items, at, at + 1, el))
    else:
        pairs = enumerate(items.items)
        cx.update(list, Items.of(cx.either(dims.equals(at, i), el, old) for i, old in pairs))
    return list


@TORCH.rule("aten.pop.t", "aten.Delete.t", writes="self")
def pop(cx: Context, self: Abstract, idx: Dim = -1) -> Abstract:
    items = cx.items(self)
    at = checked_index(cx, idx, items.length)
    if items.items is not None and isinstance(at, int):
        cx.update(self, cx.spliced(items, at, at + 1))
    else:
        cx.update(self, _summary(cx, items, items.length - 1))
    return cx.item_at(items, at)


@TORCH.rule("aten.clear.t", writes="self")
def clear(cx: Context, self: Abstract) -> None:
    cx.update(self, Items.of([]))


@TORCH.rule("aten.reverse.t", writes="self")
def reverse(cx: Context, self: Abstract) -> None:
    items = cx.items(self)
    if items.items is None:
        cx.update(self, _summary(cx, items, items.length))
    else:
        cx.update(self, cx.joined((items, slice(None, None, -1))))


@TORCH.rule("aten.sort.int", writes="self")
def sort(cx: Context, self: Abstract, reverse: bool = False) -> None:
    items = cx.items(self)
    numbers = [item.value for item in items.items or () if isinstance(item, Scalar)]
    known = [number for number in numbers if isinstance(number, int)]
    if len(known) == items.length:
        cx.update(self, Items.of(Scalar("int", n) for n in sorted(known, reverse=reverse)))
    else:
        cx.update(self, _summary(cx, items, items.length))


def _is(cx: Context, a: Abstract, b: Abstract) -> Dim:
    if a == NONE and b == NONE:
        return 1
    if NONE in (a, b) and not any(isinstance(side, Maybe | Unknown) for side in (a, b)):
        return 0
    if isinstance(a, Scalar) and isinstance(b, Scalar) and a.kind == b.kind == "bool":
        return dims.equals(cx.flag(a), cx.flag(b))
    plain = (not isinstance(v.type, ir.OptionalType | ir.OtherType) for v in cx.op.operands)
    return 0 if NONE in (a, b) and any(plain) else cx.data_dependent(0, 1)


@TORCH.rule("aten.__is__")
def is_(cx: Context, self: Abstract, obj: Abstract) -> Scalar:
    return Scalar.flag(_is(cx, self, obj))


@TORCH.rule("aten.__isnot__")
def is_not(cx: Context, self: Abstract, obj: Abstract) -> Scalar:
    return Scalar.flag(1 - _is(cx, self, obj))


@TORCH.rule("aten._unwrap_optional")
def unwrap_optional(cx: Context, optional: Abstract) -> Abstract:
    if optional == NONE:
        cx.fail("the optional is None")
    cx.may_fail_on_contents()
    return optional.value if isinstance(optional, Maybe) else optional
