"""Copies of a tensor, and conversions to another dtype or device."""

from collections.abc import Callable

from shapeinfer.rules import Abstract, Context, DType, Ranked, Tensor, dtypes
from transfer_functions.common import elements as el
from transfer_functions.common.broadcasting import require_broadcastable
from transfer_functions.common.elements import cast
from transfer_functions.torch import TORCH
from transfer_functions.torch.arguments import Code, aten
from transfer_functions.torch.pointwise.combining import Operand, as_tensor
from transfer_functions.torch.pointwise.ternary import require_single
from transfer_functions.torch.promotion import chosen_dtype
from transfer_functions.torch.requirements import require_numel


@TORCH.rule(*aten("clone _lazy_clone _pin_memory prims.clone prims.device_put"))
def clone(cx: Context, self: Tensor) -> Tensor:
    return self


@TORCH.rule("prims.copy_strided")
def copy_strided(cx: Context, a: Tensor) -> Tensor:
    cx.may_fail("its strides may give two elements one place")
    return a.without_data()  # and then one overwrites the other


@TORCH.rule(
    *aten("contiguous cpu cuda pin_memory to.prim_other resolve_conj resolve_neg positive"),
    may_return="self",
)
def contiguous(cx: Context, self: Tensor) -> Tensor:
    return self


@TORCH.rule("aten._to_copy", "aten._to_dense", "prims.convert_element_type")
@TORCH.rule(*aten("to.dtype to.dtype_layout to.prim_dtype as_tensor to_dense"), may_return="self")
def to_dtype(cx: Context, self: Tensor, dtype: Code = None) -> Tensor:
    return cast(cx, self, chosen_dtype(cx, dtype, self.dtype))


@TORCH.rule("aten.to.device", "aten.to.prim_Device", may_return="self")
def to_device(cx: Context, self: Tensor, device: Abstract, dtype: Code = None) -> Tensor:
    return to_dtype(cx, self, dtype)


@TORCH.rule("aten.to.other", "aten.type_as", may_return="self")
def type_as(cx: Context, self: Tensor, other: Tensor) -> Tensor:
    return cast(cx, self, other.dtype)


CASTS = {
    "_cast_Byte": dtypes.UINT8,
    "_cast_Char": dtypes.INT8,
    "_cast_Short": dtypes.INT16,
    "_cast_Int": dtypes.INT32,
    "_cast_Long": dtypes.INT64,
    "_cast_Half": dtypes.FLOAT16,
    "_cast_Float": dtypes.FLOAT32,
    "_cast_Double": dtypes.FLOAT64,
    "chalf": dtypes.COMPLEX32,
}


def casting(dtype: DType) -> Callable[[Context, Tensor], Tensor]:
    def infer(cx: Context, self: Tensor) -> Tensor:
        return cast(cx, self, dtype)

    return infer


for _name, _dtype in CASTS.items():
    TORCH.rule(f"aten.{_name}", may_return="self")(casting(_dtype))


@TORCH.rule(
    "aten._autocast_to_full_precision", "aten._autocast_to_reduced_precision", may_return="self"
)
def autocast(cx: Context, self: Tensor) -> Tensor:
    """Whether a short float is converted depends on the device."""
    depends = self.dtype in (dtypes.FLOAT16, dtypes.BFLOAT16, dtypes.FLOAT32)
    return self.with_dtype(None) if depends else self


# New contents for the shape and dtype of `self`


def _overwritten(cx: Context, self: Tensor, source: Operand) -> Tensor:
    return el.mapped(cx, el.IDENTITY, self.without_data(), as_tensor(cx, source, self.dtype))


@TORCH.rule(*aten("copy copy.Tensor copy.int copy.float"))
def copy(cx: Context, self: Tensor, src: Operand) -> Tensor:
    if isinstance(src, Tensor):
        require_broadcastable(cx, src.shape, self.shape, "the source")
    return _overwritten(cx, self, src)


@TORCH.rule("prims.copy_to", writes="a")
def copy_to(cx: Context, a: Tensor, b: Tensor) -> Tensor:
    if isinstance(a, Ranked):
        require_numel(cx, b, a.numel, "b")
    return copy(cx, a, b).without_data()


@TORCH.rule("aten.fill.Scalar", "aten.fill.Tensor", "prims.fill")
def fill(cx: Context, self: Tensor, value: Operand) -> Tensor:
    require_single(cx, value)
    return _overwritten(cx, self, value)


@TORCH.rule("aten.zero")
def zero(cx: Context, self: Tensor) -> Tensor:
    return el.filled(cx, self.without_data(), 0)
