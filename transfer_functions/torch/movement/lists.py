"""Operands that are lists of tensors, whose items we may or may not tell apart."""

from collections.abc import Callable

from shapeinfer.rules import Abstract, Context, Items, Tensor


def _tensor(item: Abstract | None) -> Tensor:
    return item if isinstance(item, Tensor) else Tensor(cause=item.cause if item else None)


def tensors_in(cx: Context, tensors: Items) -> list[Tensor]:
    """Each item; or, of a list whose items we do not tell apart, any one."""
    items = [cx.any_item(tensors)] if tensors.items is None else tensors.items
    return list(map(_tensor, items))


def for_each(tensors: Items, change: Callable[[Tensor], Tensor]) -> Items:
    """`change` may be given sizes that vary from item to item, so it must ask nothing of them."""
    if tensors.items is None:
        return Items.alike(change(_tensor(tensors.element)), tensors.length)
    return Items.of(change(_tensor(item)) for item in tensors.items)
