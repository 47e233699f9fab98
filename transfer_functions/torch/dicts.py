"""Dicts. The reader gives one the type of a list of pairs, so it lives on the heap as lists do."""

from collections.abc import Callable

from shapeinfer.rules import NONE, Abstract, Constant, Context, Items, Scalar, Tuple
from transfer_functions.torch import TORCH


def keyed(*patterns: str) -> list[str]:
    """TorchScript has an overload for each type of key."""
    return [f"aten.{each.format(key)}" for each in patterns for key in ("str", "int")]


def _part(cx: Context, pair: Abstract, index: int) -> Abstract:
    return pair.items[index] if isinstance(pair, Tuple) else cx.give_up("the dict is not known")


def _is_known(key: Abstract) -> bool:
    return isinstance(key, Constant) or (isinstance(key, Scalar) and isinstance(key.value, int))


def _entries(cx: Context, pairs: Items, key: Abstract) -> dict[Abstract, Abstract] | None:
    """The dict, if we can tell whether it has this key."""
    if pairs.items is None or not all(_is_known(_part(cx, pair, 0)) for pair in pairs.items):
        return None
    if not _is_known(key):
        return None
    return {_part(cx, pair, 0): _part(cx, pair, 1) for pair in pairs.items}


def _pairs(entries: dict[Abstract, Abstract]) -> Items:
    return Items.of(map(Tuple, entries.items()))


def _with_entry(cx: Context, pairs: Items, key: Abstract, value: Abstract) -> Items:
    if (entries := _entries(cx, pairs, key)) is not None:
        return _pairs(entries | {key: value})
    described = [pairs.element] if pairs.element else pairs.items or ()
    element = cx.summarized([*described, Tuple((key, value))])
    return Items.alike(element, cx.unknown_size(pairs.length, pairs.length + 1))


@TORCH.rule("prim.DictConstruct", "aten.dict")
def construct(cx: Context, *operands: Abstract) -> Items:
    """All the keys come first, and then all the values."""
    pairs = Items.of([])
    for key, value in zip(operands, operands[len(operands) // 2 :]):
        pairs = _with_entry(cx, pairs, key, value)
    return pairs


@TORCH.rule(*keyed("__getitem__.Dict_{}"))
def getitem(cx: Context, self: Abstract, key: Abstract) -> Abstract:
    pairs = cx.items(self)
    entries = _entries(cx, pairs, key)
    if entries is None:
        cx.may_fail_on_contents()
        return _part(cx, cx.any_item(pairs), 1)
    return entries[key] if key in entries else cx.fail("the dict does not have this key")


@TORCH.rule(*keyed("get.{}", "get.default_{}"))
def get(cx: Context, self: Abstract, key: Abstract, default_value: Abstract = NONE) -> Abstract:
    pairs = cx.items(self)
    if (entries := _entries(cx, pairs, key)) is not None:
        return entries.get(key, default_value)
    if pairs.length == 0:
        return default_value
    return cx.either(cx.data_dependent(0, 1), _part(cx, cx.any_item(pairs), 1), default_value)


@TORCH.rule(*keyed("__contains__.{}"))
def contains(cx: Context, dict: Items, key: Abstract) -> Scalar:
    entries = _entries(cx, dict, key)
    return Scalar.flag(cx.data_dependent(0, 1) if entries is None else key in entries)


@TORCH.rule(*keyed("_set_item.{}"), writes="self")
def set_item(cx: Context, self: Abstract, key: Abstract, value: Abstract) -> None:
    cx.update(self, _with_entry(cx, cx.items(self), key, value))


@TORCH.rule(*keyed("Delete.Dict_{}"), writes="self")
def delete(cx: Context, self: Abstract, key: Abstract) -> None:
    pairs = cx.items(self)
    getitem(cx, self, key)
    if (entries := _entries(cx, pairs, key)) is not None:
        cx.update(self, _pairs({each: entries[each] for each in entries if each != key}))
    else:
        element = pairs.element or cx.summarized(pairs.items or ())
        cx.update(self, Items.alike(element, pairs.length - 1))


@TORCH.rule(*keyed("len.Dict_{}"))
def length(cx: Context, self: Items) -> Scalar:
    return Scalar("int", self.length)


@TORCH.rule(*keyed("items.{}"))
def items(cx: Context, self: Abstract) -> Items:
    return cx.items(self)


def column(index: int) -> Callable[[Context, Abstract], Items]:
    def infer(cx: Context, self: Abstract) -> Items:
        pairs = cx.items(self)
        if pairs.element:
            return Items.alike(_part(cx, pairs.element, index), pairs.length)
        return Items.of(_part(cx, pair, index) for pair in pairs.items or ())

    return infer


TORCH.rule(*keyed("keys.{}"))(column(0))
TORCH.rule(*keyed("values.{}"))(column(1))
