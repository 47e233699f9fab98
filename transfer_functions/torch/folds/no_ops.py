"""Ops on values that change nothing.

A view of a mutable tensor is another object, which `t_` can reshape by itself, so it always stays.
"""

from collections.abc import Sequence

from shapeinfer.rules import NONE, FoldContext, Ranked, Tensor, Value
from transfer_functions.torch import TORCH, known
from transfer_functions.torch.arguments import aten
from transfer_functions.torch.variants.names import parts

_REGROUPING = aten("""
    view reshape _unsafe_view view_as reshape_as view_copy flatten.using_ints unflatten.int ravel
    unsqueeze squeeze squeeze.dim squeeze.dims prims.squeeze
""")


def _operand(cx: FoldContext) -> Value | None:
    """The first operand, for an op that is known to return it unless it fails."""
    ends = [*cx.operands[:1], *cx.op.results]
    on_values = len(ends) == 2 and all(map(known.is_value_tensor, ends))
    return cx.operands[0] if on_values and not cx.may_fail else None


@TORCH.fold(*aten("alias detach lift_fresh prims.view_of"))
def alias(cx: FoldContext, self: Tensor) -> Value | None:
    return _operand(cx)


@TORCH.fold(*_REGROUPING, *aten("expand expand_as broadcast_to slice.Tensor narrow repeat tile"))
def same_shape(cx: FoldContext, self: Ranked) -> Value | None:
    """None of these can move an element without changing the shape."""
    is_same = [known.as_tensor(each).shape for each in cx.results] == [self.shape]
    return _operand(cx) if is_same else None


@TORCH.fold(*_REGROUPING)
def there_and_back(cx: FoldContext) -> Value | None:
    source = _operand(cx)
    inner = source and known.made_by(source, *_REGROUPING)
    if not (inner and inner.operands and known.is_value_tensor(inner.operands[0])):
        return None
    shape = known.as_tensor(known.operand(cx.rewriter, inner, 0)).shape
    same = shape is not None and shape == known.as_tensor(cx.result).shape
    return inner.operands[0] if same else None


@TORCH.fold(*aten("permute transpose.int swapaxes swapdims t numpy_T"))
def same_order(cx: FoldContext, self: Ranked) -> Value | None:
    """Axes of size 1 may change places among themselves."""
    order = known.axis_order(cx.rewriter, cx.op, known.short_name(cx.op))
    if order is None or len(order) != self.rank:
        return None
    stays = (a == b or self.shape[a] == self.shape[b] == 1 for a, b in enumerate(order))
    return _operand(cx) if all(stays) else None


@TORCH.fold("aten.constant_pad_nd")
def no_padding(cx: FoldContext, self: Ranked, pad: Sequence[int]) -> Value | None:
    return None if any(pad) else _operand(cx)


@TORCH.fold(*aten("to.dtype to.prim_dtype type_as prims.convert_element_type"))
def same_dtype(cx: FoldContext, self: Tensor) -> Value | None:
    source = _operand(cx)
    return (
        source if source and self.dtype and known.as_tensor(cx.result).dtype is self.dtype else None
    )


@TORCH.fold("aten.to.dtype_layout", "aten._to_copy")
def same_dtype_and_place(cx: FoldContext, self: Tensor) -> Value | None:
    layout, device, pinned = (known.operand(cx.rewriter, cx.op, index) for index in (2, 3, 4))
    stays = layout == device == NONE and (pinned == NONE or known.as_int(pinned) == 0)
    return same_dtype(cx, self) if stays else None


@TORCH.fold("aten.copy")
def copy_over_an_operand(cx: FoldContext, self: Ranked, src: Ranked) -> Value | None:
    """What is left of a write in place, once its result proves to fit."""
    maker = cx.operands[1].op
    alike = self.dtype and (self.shape, self.dtype) == (src.shape, src.dtype)
    if not (alike and maker and _operand(cx) in maker.operands[:1]):
        return None
    stays = parts(maker.name)[0] not in (
        "to",
        "_to_copy",
        "type_as",
        "cpu",
        "cuda",
    )  # on its device
    return cx.operands[1] if stays and known.is_value_tensor(cx.operands[1]) else None
