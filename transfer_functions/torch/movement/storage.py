"""Ops that read a tensor's memory anew: as another dtype, with other strides, or resized."""

from collections.abc import Sequence

from shapeinfer.rules import Abstract, Context, Dim, DType, Items, Ranked, Tensor, dtypes
from transfer_functions.common.libraries import np
from transfer_functions.common.unchecked import UNKNOWN_ARGUMENT
from transfer_functions.torch import TORCH
from transfer_functions.torch.movement.partial import of_rank, one_axis_for_each_size, same_type
from transfer_functions.torch.promotion import dtype_of_code, to_complex, to_real


def _bytes(dtype: DType) -> int:
    return max(dtype.bits // 8, 1)


@TORCH.rule("aten.view.dtype", "prims.view_of_dtype", rank_from="self", views="self")
def view_dtype(cx: Context, self: Tensor, dtype: int) -> Tensor:
    """The last axis grows or shrinks, so that it spans the same bytes."""
    target = dtype_of_code(cx, dtype)
    old, new = (_bytes(each) if each and each.bits else None for each in (self.dtype, target))
    shape = self.shape
    if old is None or old != new:
        cx.may_fail("strides and storage are not followed")
    if shape is not None and old and new and old != new:
        cx.require_at_least(len(shape), 1, "the rank, when the size of an element changes,")
        if old > new:
            shape = (*shape[:-1], shape[-1] * (old // new))
        else:
            shape = (*shape[:-1], cx.require_divisible(shape[-1], new // old, "the last dim"))
    elif shape and not (old and new):
        shape = (*shape[:-1], cx.unknown_size())
    result = Tensor(shape, target)
    name = target.numpy_name if target and target is not dtypes.BOOL else None
    if name is None:  # a bool whose byte is neither 0 nor 1 has no certain value
        return result
    return result.computed(lambda x: x.reshape(-1).copy().view(name).reshape(shape), self)


def _part_dtype(cx: Context, self: Tensor) -> DType | None:
    if self.dtype is None:
        cx.may_fail_on_contents()
    elif not self.dtype.is_complex:
        cx.fail(f"the dtype must be complex, but is {self.dtype.short}", self.dtype)
    return to_real(self.dtype)


@TORCH.rule("aten.view_as_real", views="self")
def view_as_real(cx: Context, self: Tensor) -> Tensor:
    result = Tensor(None if self.shape is None else (*self.shape, 2), _part_dtype(cx, self))
    return result.computed(lambda array: np.stack([array.real, array.imag], -1), self)


@TORCH.rule("aten.view_as_complex", views="self")
def view_as_complex(cx: Context, self: Tensor) -> Tensor:
    cx.may_fail("strides and storage are not followed")
    if self.dtype and not self.dtype.is_float:
        cx.fail(f"no complex dtype is made of two {self.dtype.short}", self.dtype)
    if self.shape is not None:
        cx.require_at_least(len(self.shape), 1, "the rank")
        cx.require_exactly(self.shape[-1], 2, "the last dim")
    dtype = None if self.dtype is dtypes.BFLOAT16 else to_complex(self.dtype)
    result = Tensor(None if self.shape is None else self.shape[:-1], dtype)
    if dtype is None or dtype.numpy_name is None:
        return result
    return result.computed(lambda array: array.copy().view(dtype.numpy_name)[..., 0], self)


@TORCH.rule("aten.real", "prims.real", views="self", may_return="self")
def real(cx: Context, self: Tensor) -> Tensor:
    if self.dtype and not self.dtype.is_complex:
        return self
    return self.with_dtype(to_real(self.dtype)).mapped(lambda array: array.real, self)


@TORCH.rule("aten.imag", "prims.imag", views="self")
def imag(cx: Context, self: Tensor) -> Tensor:
    return self.with_dtype(_part_dtype(cx, self)).mapped(lambda array: array.imag, self)


@TORCH.rule("aten.conj", "aten._conj", "prims.conj", views="self", may_return="self")
def conjugate(cx: Context, self: Tensor) -> Tensor:
    if self.dtype and not self.dtype.is_complex:
        return self
    return self.mapped(lambda array: array.conj(), self)


@TORCH.rule("aten._neg_view", views="self")
def negated_view(cx: Context, self: Tensor) -> Tensor:
    return self.without_data()


@TORCH.rule(
    "aten.as_strided", "aten._reshape_alias", "prims.as_strided",
    dtype_from="self", otherwise=one_axis_for_each_size, views="self",
)  # fmt: skip
def as_strided(cx: Context, self: Tensor, size: Sequence[Dim], stride: Items) -> Tensor:
    """It reads the storage, which may be larger than `self`: the elements are never known."""
    cx.require_equal(len(size), stride.length, "the number of sizes and of strides")
    cx.may_fail("strides and storage are not followed")
    return self.with_shape(size)


@TORCH.rule("aten.as_strided_scatter", "prims.as_strided_scatter", otherwise=same_type)
def as_strided_scatter(cx: Context, self: Tensor, src: Ranked, size: Sequence[Dim]) -> Tensor:
    cx.require_same_shape(src.shape, tuple(size), "`src` and the part that it replaces")
    cx.may_fail("strides and storage are not followed")
    return self.without_data()


@TORCH.rule("aten.resize", "aten._resize_output")
def resize(cx: Context, self: Tensor, size: Sequence[Dim] | Items | Abstract) -> Tensor:
    if isinstance(size, Abstract):
        cx.may_fail(UNKNOWN_ARGUMENT)
        return of_rank(cx, self, size.length) if isinstance(size, Items) else self.with_shape(None)
    for each in size:
        cx.require_at_least(each, 0, "a size of the new shape")
    return self.with_shape(size)


@TORCH.rule("aten.resize_as")
def resize_as(cx: Context, self: Tensor, the_template: Tensor) -> Tensor:
    return self.with_shape(the_template.shape)


@TORCH.rule("aten.set")
def emptied(cx: Context, self: Tensor) -> Tensor:
    return self.with_shape([0])


@TORCH.rule("aten.set.source_Tensor", views="source")
def set_to(cx: Context, self: Tensor, source: Tensor) -> Tensor:
    dtype = cx.require_same_dtype(self.dtype, source.dtype, what="`self` and `source`")
    return Tensor(source.shape, dtype)


def _become(cx: Context, self: Abstract, new: Tensor) -> Abstract:
    cx.update(self, new)
    return new if isinstance(self, Tensor) else self


def _now(cx: Context, self: Abstract) -> Tensor:
    now = cx.read(self)
    return now if isinstance(now, Tensor) else Tensor()


@TORCH.rule("aten.resize_", "aten._resize_output_", "prims.resize", writes="self")
def resize_(cx: Context, self: Abstract, size: Sequence[Dim] | Items | Abstract) -> Abstract:
    return _become(cx, self, resize(cx, _now(cx, self), size))


@TORCH.rule("aten.resize_as_", writes="self")
def resize_as_(cx: Context, self: Abstract, the_template: Tensor) -> Abstract:
    return _become(cx, self, resize_as(cx, _now(cx, self), the_template))


@TORCH.rule("aten.set_", writes="self")
def empty_(cx: Context, self: Abstract) -> Abstract:
    return _become(cx, self, emptied(cx, _now(cx, self)))


@TORCH.rule("aten.set_.source_Tensor", writes="self", views="source")
def set_to_(cx: Context, self: Abstract, source: Tensor) -> Abstract:
    return _become(cx, self, set_to(cx, _now(cx, self), source))


@TORCH.rule("aten.set_data", writes="self", views="new_data")
def set_data(cx: Context, self: Abstract, new_data: Tensor) -> None:
    cx.may_fail_on_contents()
    cx.update(self, new_data)


@TORCH.rule("aten.set_.source_Storage", writes="self", views="source")
def set_storage_(cx: Context, self: Abstract, source: Abstract) -> Abstract:
    return _become(cx, self, _now(cx, self).with_shape([cx.unknown_size()]))


@TORCH.rule(
    "aten.set_.source_Storage_storage_offset", "aten.set_.source_Tensor_storage_offset",
    writes="self", views="source",
)  # fmt: skip
def set_strided_(
    cx: Context,
    self: Abstract,
    source: Abstract,
    storage_offset: Abstract,
    size: Sequence[Dim] | Items | Abstract,
) -> Abstract:
    cx.may_fail("strides and storage are not followed")
    return resize_(cx, self, size)
