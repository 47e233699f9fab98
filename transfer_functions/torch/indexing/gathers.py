"""Elements picked by one tensor of indices."""

from shapeinfer.rules import Context, Dim, Ranked, Tensor, dims, dtypes
from transfer_functions.common.broadcasting import broadcast_shapes
from transfer_functions.common.emptiness import require_unless_empty
from transfer_functions.common.gathering import (
    may_leave_range,
    require_in_range,
    taken,
    taken_along,
)
from transfer_functions.common.libraries import np
from transfer_functions.common.reshaping import in_shape, with_size
from transfer_functions.common.unchecked import MAYBE_EMPTY, UNRANKED
from transfer_functions.torch import TORCH
from transfer_functions.torch.indexing.checks import (
    count_of,
    has_elements,
    numbers_in,
    require_integers,
)
from transfer_functions.torch.movement.axes import size_along, wrapped_axis
from transfer_functions.torch.movement.compiler_uses import declared_shape
from transfer_functions.torch.movement.reshapes import ravel


def from_the_start(index: Ranked) -> Ranked:
    """The indices of an op that refuses negative ones: if there are any, it has no elements."""
    checked = index.computed(lambda array: None if (array < 0).any() else array, index)
    return checked.with_bounds(index.bounds)


def require_inside(cx: Context, index: Tensor, outer: Tensor, what: str, skip: int = -1) -> None:
    """The indices must not reach beyond the other tensor on any axis but `skip`."""
    if index.shape is None or outer.shape is None:
        cx.may_fail(UNRANKED)
        return
    inner, limits = index.shape or (1,), outer.shape or (1,)
    if has_elements(cx, inner):
        cx.require_equal(len(inner), len(limits), f"the rank of the indices and of {what}")
    elif len(inner) != len(limits):
        cx.may_fail(MAYBE_EMPTY)
        return
    for axis, (size, limit) in enumerate(zip(inner, limits)):
        if axis == skip:
            continue
        name = f"dim {axis} of the indices into {what}"
        if has_elements(cx, inner):
            cx.require_at_most(size, limit, name)
        else:
            require_unless_empty(cx, dims.at_least(limit, size), inner, f"{name} must fit")


def _shaped_as_index(cx: Context, self: Tensor, dim: Dim, index: Tensor) -> Tensor:
    return self.with_shape(index.shape)


@TORCH.rule("aten.gather", otherwise=_shaped_as_index)
def gather(cx: Context, self: Ranked, dim: int, index: Ranked) -> Tensor:
    axis = wrapped_axis(cx, dim, self.rank)
    require_integers(cx, index)
    require_inside(cx, index, self, "`self`", axis)
    require_in_range(cx, index, size_along(cx, self, dim), wrap=False)
    if self.data is None or not (self.rank and index.rank):
        return self.with_shape(index.shape).picked_from(self)
    return taken_along(self, from_the_start(index), axis)


def index_select(cx: Context, self: Ranked, dim: int, index: Tensor) -> Tensor:
    """PyTorch refuses a negative index, but torch-mlir counts it from the end."""
    axis, size = wrapped_axis(cx, dim, self.rank), size_along(cx, self, dim)
    if index.rank is None:
        cx.may_fail(UNRANKED)
    cx.require_at_most(index.rank or 0, 1, "the rank of the indices")
    require_integers(cx, index)
    count = count_of(cx, index)
    shape = with_size(self.shape, axis, count) if self.rank else ()
    require_in_range(cx, index, size, unless_empty=shape)
    if not self.rank:
        cx.require_exactly(count, 1, "the number of indices into a tensor of rank 0")
        return self
    return taken(self, in_shape(index, [count]), axis)


@TORCH.rule("aten.index_select", dtype_from="self", rank_from="self")
def index_select_as_declared(cx: Context, self: Ranked, dim: int, index: Tensor) -> Tensor:
    """torch-mlir's own passes let an index of rank 0 drop the axis."""
    result, declared = index_select(cx, self, dim, index), declared_shape(cx)
    if index.rank == 0 and declared is not None and len(declared) == self.rank - 1:
        return in_shape(result, with_size(self.shape, dim % self.rank))
    return result


@TORCH.rule("aten.take")
def take(cx: Context, self: Tensor, index: Tensor) -> Tensor:
    require_integers(cx, index)
    flat = ravel(cx, self)
    require_in_range(cx, index, flat.numel)
    return taken(flat, index, 0) if isinstance(index, Ranked) else self.with_shape(None)


def _ranked_as_either(cx: Context, self: Tensor, indices: Tensor, dim: Dim) -> Tensor:
    rank = indices.rank if self.rank is None else self.rank
    return self.with_shape(None if rank is None else cx.unknown_shape(rank))


@TORCH.rule("aten.take_along_dim", dtype_from="self", otherwise=_ranked_as_either)
def take_along_dim(cx: Context, self: Tensor, indices: Tensor, dim: int | None = None) -> Tensor:
    """The two are broadcast on the other axes. Without a `dim`, they are taken flat."""
    if dim is None:
        return gather(cx, ravel(cx, self), 0, ravel(cx, indices))
    if not (isinstance(self, Ranked) and isinstance(indices, Ranked)):
        cx.give_up("a rank is not known")
    cx.require_equal(self.rank, indices.rank, "the rank of `self` and of the indices")
    axis = cx.normalize_axis(dim, self.rank)
    require_integers(cx, indices)
    shape = broadcast_shapes(cx, with_size(self.shape, axis, 1), indices.shape)
    cx.may_fail_on_contents()
    may_leave_range(cx, indices, self.shape[axis])  # some releases take the remainder
    result = self.with_shape(shape)
    return result.moved(
        lambda array, at: np.take_along_axis(array, at, axis), self, indices, sources=1
    )


@TORCH.rule("aten.one_hot", dtype_from=dtypes.INT64)
def one_hot(cx: Context, self: Ranked, num_classes: Dim = -1) -> Tensor:
    """With -1 classes, the largest index gives their number."""
    require_integers(cx, self)
    classes, counted = num_classes, cx.equal(num_classes, -1)
    if counted is False:
        cx.require_at_least(num_classes, 1, "the number of classes")
        require_in_range(cx, self, num_classes, wrap=False)
    else:
        cx.may_fail_on_contents()
        known = numbers_in(self)
        if counted:
            cx.require_at_least(self.numel, 1, "the number of indices from which classes are told")
        seen = cx.data_dependent(1) if known is None or not known.size else int(known.max()) + 1
        classes = dims.select(dims.less(num_classes, 0), seen, num_classes)
    result = Tensor((*self.shape, classes), dtypes.INT64)
    if not isinstance(classes, int):
        return result
    return result.computed(lambda at: at[..., None] == np.arange(classes), from_the_start(self))
