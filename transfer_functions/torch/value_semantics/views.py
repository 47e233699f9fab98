"""The kinds of views that the pass understands."""

from shapeinfer.rules import Op
from transfer_functions.torch import known
from transfer_functions.torch.variants.names import without_underscore


def _aten(names: str) -> frozenset[str]:
    return frozenset(f"aten.{name}" for name in names.split())


# Whether these share memory depends on the strides, the dtype, or the mode.
BY_LAYOUT = _aten("reshape reshape_as flatten.using_ints ravel contiguous")
CONVERTING = _aten("""
    to.dtype to.dtype_layout to.device to.other to.prim_dtype type_as
    dequantize.self dequantize.tensor
""")  # fmt: skip
DROPPING = _aten("dropout feature_dropout alpha_dropout feature_alpha_dropout")

_ALIASING = _aten("alias detach lift_fresh") | {"prims.view_of"}
_VIEWING = _aten("""
    view view_as _unsafe_view unflatten.int unsqueeze squeeze squeeze.dim squeeze.dims
""") | {"prims.squeeze", "prims.split_dim", "prims.collapse_view"}  # fmt: skip

# What a view does with the elements, where it is one.
IDENTICAL = _ALIASING | CONVERTING | DROPPING | _aten("contiguous")
REGROUPING = _VIEWING | BY_LAYOUT - IDENTICAL
SWAPPING = known.SWAPPING
PERMUTING = _aten("permute movedim.int movedim.intlist")
PARTIAL = _aten("select.int slice.Tensor narrow")
STRETCHING = _aten("expand expand_as broadcast_to")

CERTAIN = (
    _ALIASING | _VIEWING | SWAPPING | PERMUTING | PARTIAL | STRETCHING | _aten("diagonal unfold")
)
# No element stands at two places of these, unless it did in their operand.
ONE_TO_ONE = (
    IDENTICAL | REGROUPING | SWAPPING | PERMUTING | PARTIAL
    | _aten("diagonal narrow.Tensor chunk unbind.int split.Tensor split.sizes split_with_sizes")
)  # fmt: skip
# These fail, or copy, for some strides.
SHOWING_LAYOUT = BY_LAYOUT | _aten("""
    view view_as _unsafe_view view.dtype view_as_complex to.dtype to.dtype_layout to.device
""")  # fmt: skip


def name_of(op: Op) -> str:
    """`t_` makes the view that `t` does."""
    return (without_underscore(op.name) or known.short_name(op)).removeprefix("torch.")
