"""Views that keep every element where it is, and at most add axes or stretch them."""

from collections.abc import Callable, Sequence

from shapeinfer.rules import Context, Dim, Items, Ranked, Tensor, dims
from transfer_functions.common.broadcasting import broadcast_shapes, require_stretchable
from transfer_functions.common.reshaping import in_shape, stretched
from transfer_functions.common.unchecked import UNKNOWN_ITEMS, UNRANKED
from transfer_functions.torch import TORCH
from transfer_functions.torch.movement.lists import for_each, tensors_in
from transfer_functions.torch.movement.partial import one_axis_for_each_size


@TORCH.rule("aten.lift", "aten.lift_fresh", views="self", may_return="self")
@TORCH.rule(
    "aten.alias", "aten.detach", "aten.data", "aten._fw_primal", "prims.view_of", views="self"
)
def alias(cx: Context, self: Tensor) -> Tensor:
    return self


def _expanded_size(cx: Context, size: Dim | None, target: Dim, axis: int) -> Dim:
    """A target of -1 keeps the size, which is None if the rank is unknown."""
    keeps = cx.equal(target, -1)
    if size is None:
        cx.may_fail(UNRANKED)
        return target if keeps is False else cx.unknown_size()
    if keeps is False:
        require_stretchable(cx, size, target, f"dim {axis}")
        return target
    if keeps is None:
        choices = dims.equals(target, -1), dims.equals(size, target), dims.equals(size, 1)
        cx.require_at_least(target, -1, f"the size to which dim {axis} is expanded")
        cx.require_one_of(*choices, what=f"dim {axis} must be 1, or keep its size")
    if keeps or cx.equal(size, 1) is False:
        return size
    return dims.select(dims.at_least(target, 0), target, size)


@TORCH.rule(
    "aten.expand", "aten.broadcast_to",
    dtype_from="self", otherwise=one_axis_for_each_size, views="self",
)  # fmt: skip
def expand(cx: Context, self: Tensor, size: Sequence[Dim]) -> Tensor:
    old = [None] * len(size) if self.shape is None else self.shape
    cx.require_at_least(len(size), len(old), "the number of sizes to expand to")
    added = len(size) - len(old)
    if self.shape is None:
        cx.may_fail(UNRANKED)
    sizes = [_expanded_size(cx, have, size[at], at) for at, have in enumerate(old, added)]
    return stretched(self, (*size[:added], *sizes))


@TORCH.rule("aten.expand_as", dtype_from="self", views="self")
def expand_as(cx: Context, self: Tensor, other: Ranked) -> Tensor:
    return expand(cx, self, other.shape)


@TORCH.rule("prims.broadcast_in_dim", dtype_from="a", otherwise=one_axis_for_each_size, views="a")
def broadcast_in_dim(
    cx: Context, a: Ranked, shape: Sequence[Dim], broadcast_dimensions: Sequence[int]
) -> Tensor:
    cx.require_equal(len(broadcast_dimensions), a.rank, "the number of dims and the rank")
    places = cx.normalize_axes(broadcast_dimensions, len(shape))
    cx.require(int(places == sorted(places)), "`broadcast_dimensions` must ascend")
    for size in shape:
        cx.require_at_least(size, 0, "a size of the new shape")
    own = dict(zip(places, a.shape))
    return expand(cx, in_shape(a, [own.get(axis, 1) for axis in range(len(shape))]), shape)


@TORCH.rule("aten.broadcast_tensors", views="tensors", may_return="tensors")
def broadcast_tensors(cx: Context, tensors: Items) -> Items:
    shape = broadcast_shapes(cx, *(each.shape for each in tensors_in(cx, tensors)))
    if tensors.items is None and shape is not None:
        cx.may_fail(UNKNOWN_ITEMS)
        some = tensors.element.shape if isinstance(tensors.element, Ranked) else ()
        shape = tuple(size if size == one else cx.unknown_size() for size, one in zip(shape, some))
    return for_each(tensors, lambda each: stretched(each, shape))


def at_least_1d(tensor: Tensor) -> Tensor:
    return in_shape(tensor, [1]) if tensor.rank == 0 else tensor


def at_least_2d(tensor: Tensor) -> Tensor:
    if tensor.shape is None or len(tensor.shape) >= 2:
        return tensor
    return in_shape(tensor, [1, dims.product(tensor.shape)])


def at_least_3d(tensor: Tensor) -> Tensor:
    """The first new axis goes in front, and the second behind."""
    tensor = at_least_2d(tensor)
    return in_shape(tensor, [*tensor.shape, 1]) if tensor.shape and tensor.rank == 2 else tensor


def _declare_at_least(name: str, raised: Callable[[Tensor], Tensor]) -> None:
    @TORCH.rule(name, views="self", may_return="self")
    def one(cx: Context, self: Tensor) -> Tensor:
        return raised(self)

    @TORCH.rule(f"{name}.Sequence", views="tensors", may_return="tensors")
    def several(cx: Context, tensors: Items) -> Items:
        return for_each(tensors, raised)


_declare_at_least("aten.atleast_1d", at_least_1d)
_declare_at_least("aten.atleast_2d", at_least_2d)
_declare_at_least("aten.atleast_3d", at_least_3d)
