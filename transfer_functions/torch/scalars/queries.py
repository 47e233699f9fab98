"""What a program asks about a tensor: its sizes, its dtype, and the numbers in it."""

from collections.abc import Callable, Sequence
from typing import Any

from shapeinfer.dialects import ir
from shapeinfer.rules import (
    Abstract,
    Context,
    Dim,
    DType,
    Items,
    Ranked,
    Scalar,
    Tensor,
    dims,
    dtypes,
)
from transfer_functions.common.broadcasting import broadcast_shapes
from transfer_functions.common.elements import cast, is_whole
from transfer_functions.common.unchecked import MAYBE_EMPTY, UNRANKED
from transfer_functions.torch import TORCH
from transfer_functions.torch.arguments import aten
from transfer_functions.torch.promotion import (
    code_of,
    dtype_of_code,
    integer_as_declared,
    promote_types,
    result_type,
)
from transfer_functions.torch.scalars.arithmetic import number

# Sizes


def _some_size(cx: Context) -> Dim:
    return cx.unknown_size()


def _some_sizes(cx: Context) -> Items:
    return Items.alike(Scalar("int", Items.varies()), cx.unknown_size())


@TORCH.rule("aten.size", "aten.sym_size", "prim.shape", otherwise=_some_sizes)
def size(cx: Context, self: Ranked) -> list[Dim]:
    return list(self.shape)


@TORCH.rule("aten.size.int", "aten.sym_size.int", otherwise=_some_size)
def size_at(cx: Context, self: Ranked, dim: Dim) -> Dim:
    if isinstance(dim, int):
        return self.shape[cx.normalize_axis(dim, self.rank)]
    cx.require_at_least(dim, -self.rank, "`dim`")
    cx.require_at_most(dim, self.rank - 1, "`dim`")
    found = self.shape[-1]
    for axis, each in enumerate(self.shape[:-1]):
        found = dims.select(dims.equals(dim % self.rank, axis), each, found)
    return found


@TORCH.rule("aten.len.Tensor", otherwise=_some_size)
def length(cx: Context, t: Ranked) -> Dim:
    return size_at(cx, t, 0)


@TORCH.rule("aten.dim", otherwise=_some_size)
def rank(cx: Context, self: Ranked) -> int:
    return self.rank


@TORCH.rule("aten.numel", "aten.sym_numel", otherwise=_some_size)
def numel(cx: Context, self: Ranked) -> Dim:
    return self.numel


def _some_shape(cx: Context) -> Tensor:
    return Tensor([cx.unknown_size()], integer_as_declared(cx, dtypes.INT64))


@TORCH.rule("aten._shape_as_tensor", otherwise=_some_shape)
def shape_as_tensor(cx: Context, self: Ranked) -> Tensor:
    return cast(cx, Tensor.of(self.shape, dtypes.INT64), integer_as_declared(cx, dtypes.INT64))


@TORCH.rule("aten.is_same_size")
def is_same_size(cx: Context, self: Ranked, other: Ranked) -> Scalar:
    same = self.rank == other.rank and dims.all_of(*map(dims.equals, self.shape, other.shape))
    return Scalar.flag(same)


@TORCH.rule("aten.stride", "aten.sym_stride")
def strides(cx: Context, self: Ranked) -> list[Dim]:
    return [cx.data_dependent() for _ in self.shape]


# Dtypes


def _code(cx: Context, dtype: DType | None) -> Dim:
    code = code_of(dtype)
    return cx.give_up("the dtype is not known") if code is None else code


@TORCH.rule("prim.dtype")
def dtype(cx: Context, a: Tensor) -> Dim:
    return _code(cx, a.dtype)


@TORCH.rule(
    *(f"aten.result_type.{o}" for o in ("Tensor", "Scalar", "Scalar_Tensor", "Scalar_Scalar"))
)
def result_type_(cx: Context, tensor: Tensor | Scalar, other: Tensor | Scalar) -> Dim:
    return _code(cx, result_type(tensor, other))


@TORCH.rule("aten.promote_types")
def promote_types_(cx: Context, type1: int, type2: int) -> Dim:
    return _code(cx, promote_types(dtype_of_code(cx, type1), dtype_of_code(cx, type2)))


@TORCH.rule("promote_dtypes")
def promote_dtypes(cx: Context, ranks: Sequence[int | None], codes: Sequence[int]) -> Dim:
    """A rank of None stands for a scalar, of whose dtype only the kind counts."""
    operands: list[Tensor | Scalar] = []
    for rank, code in zip(ranks, codes):
        each = dtype_of_code(cx, code)
        operands.append(Scalar(_kind(each), None) if rank is None else Tensor([1][:rank], each))
    return _code(cx, result_type(*operands) if operands else None)


OF_DTYPE: dict[str, Callable[[DType], int]] = {
    "is_floating_point": lambda dtype: dtype.is_float,
    "is_complex": lambda dtype: dtype.is_complex,
    "is_signed": lambda dtype: dtype.kind not in ("bool", "uint") and "e8m0" not in dtype.name,
    "prim.is_quantized": lambda dtype: dtype.kind == "quantized",
    "element_size prim.itemsize": lambda dtype: -(-dtype.bits // 8),
}


def property_of(answer: Callable[[DType], int]) -> Callable[[Context, Tensor], int]:
    def infer(cx: Context, self: Tensor) -> int:
        known = self.dtype and self.dtype.bits
        return answer(self.dtype) if self.dtype and known else cx.give_up("the dtype is not known")

    return infer


for _names, _answer in OF_DTYPE.items():
    TORCH.rule(*aten(_names))(property_of(_answer))


# Elements


def _kind(dtype: DType | None) -> Any:
    if dtype and dtype.kind in ("bool", "float", "complex"):
        return dtype.kind
    return "int" if dtype and dtype.is_integer else "number"


def _only_element(cx: Context, tensor: Tensor) -> Any:
    if tensor.shape is None:
        cx.may_fail(UNRANKED)
    for each in tensor.shape or ():
        cx.require_exactly(each, 1, "each size of a tensor that is read as one number")
    return (tensor.elements or [None])[0]


@TORCH.rule("aten.item", "aten.ScalarImplicit", "prims.item")
def item(cx: Context, self: Tensor) -> Scalar:
    return number(cx, _kind(self.dtype), _only_element(cx, self))


@TORCH.rule("aten._local_scalar_dense")
def first_item(cx: Context, self: Tensor) -> Scalar:
    if self.shape is None or any(each != 1 for each in self.shape):
        cx.may_fail(MAYBE_EMPTY)
        return number(cx, _kind(self.dtype), None)
    return item(cx, self)


def reading_as(kind: str) -> Callable[[Context, Tensor], Scalar]:
    def infer(cx: Context, a: Tensor) -> Scalar:
        result = number(cx, kind, _only_element(cx, a))
        if kind == "int" and not (result.is_constant or (a.dtype and is_whole(a.dtype))):
            cx.may_fail_on_contents()  # an infinity has no int
        return result

    return infer


TORCH.rule("aten.Int.Tensor", "aten.IntImplicit")(reading_as("int"))
TORCH.rule("aten.Float.Tensor", "aten.FloatImplicit")(reading_as("float"))
TORCH.rule("aten.Bool.Tensor", "aten.is_nonzero")(reading_as("bool"))


@TORCH.rule("aten.equal")
def equal(cx: Context, self: Tensor, other: Tensor) -> Scalar:
    """Tensors of different shapes are not equal, whatever they hold."""
    same_shape: Dim = 1
    if isinstance(self, Ranked) and isinstance(other, Ranked):
        same_shape = cx.flag(is_same_size(cx, self, other))
    return Scalar.flag(dims.all_of(same_shape, cx.data_dependent(0, 1)))


@TORCH.rule("aten.allclose")
def allclose(cx: Context, self: Tensor, other: Tensor) -> Scalar:
    broadcast_shapes(cx, self.shape, other.shape)
    return number(cx, "bool", None)


@TORCH.rule("prim.tolist", "aten._tensor_to_list")
def to_list(cx: Context, self: Ranked) -> Abstract:
    """The declared type says how deep the list must be, and of what."""
    cx.may_fail_on_contents()
    leaf = cx.result_types[0]
    while isinstance(leaf, ir.ListType):
        leaf = leaf.element
    kind = leaf.kind if isinstance(leaf, ir.ScalarType) else _kind(self.dtype)
    if self.rank == 1 and (elements := self.elements) is not None:
        return Abstract.from_python([number(cx, kind, element) for element in elements])
    found: Abstract = Scalar(kind, Items.varies() if kind in ("bool", "int") else None)
    for each in reversed(self.shape):
        found = Items.alike(found, each)
    return found if self.shape else item(cx, self)


@TORCH.rule(
    *aten("""
    prim.device prim.layout prim.requires_grad prim.is_cpu prim.is_cuda prim.is_meta prim.is_mps
    prim.is_sparse prim.is_nested prim.is_mkldnn prim.type get_device is_conj is_neg is_leaf
    is_contiguous is_contiguous.memory_format sym_is_contiguous storage_offset sym_storage_offset
    """)
)
def placement(cx: Context) -> Abstract:
    """Where and how a tensor is stored is known only at run time."""
    return cx.unknown()


@TORCH.rule("aten.stride.int", "aten.sym_stride.int")
def stride(cx: Context, self: Ranked, dim: int) -> Abstract:
    cx.normalize_axis(dim, self.rank)
    return cx.unknown()


@TORCH.rule(
    *aten("""
    device device.with_index is_grad_enabled is_autocast_enabled is_autocast_cpu_enabled
    """)
)
def checked_at_run_time(cx: Context) -> Abstract:
    cx.may_fail_on_contents()
    return cx.unknown()
