"""Chains of shape ops that come to a constant, or to a size that the program already has."""

from collections.abc import Iterator

from shapeinfer.rules import (
    Dim,
    FoldContext,
    Items,
    Op,
    Scalar,
    Tensor,
    Value,
    dims,
    dtypes,
    fold,
    ir,
)
from transfer_functions.torch import known
from transfer_functions.torch.arguments import aten
from transfer_functions.torch.building import INT, INTS, Builder

LONGEST_VECTOR = 128  # as long as the pads of a tensor of the highest rank
SEARCHED = 48  # values that are looked at for one size
_STARTS = aten("_shape_as_tensor tensor tensor.int prim.NumToTensor.Scalar")


def _is_harmless(cx: FoldContext) -> bool:
    rule = cx.rewriter.rule(cx.op)
    return bool(rule and rule.is_pure and cx.op.results) and not cx.may_fail


def _sources(op: Op) -> Iterator[Value]:
    """What the op's operands are computed from, nearest first. All of it dominates the op."""
    found = list(op.operands[:SEARCHED])
    for value in found:
        yield value
        if value.op and len(found) < SEARCHED:
            found += [each for each in value.op.operands[:SEARCHED] if each not in found]


def _existing(cx: FoldContext, size: Dim) -> Value | tuple[Value, int] | None:
    """A number, or the axis of a tensor, that is this size."""
    axis = None
    for value in _sources(cx.op):
        contents = cx.rewriter.known(value)
        if value.type == INT and contents == Scalar("int", size):
            return value
        shape = known.as_tensor(contents).shape
        if not axis and shape and size in shape and known.is_value_tensor(value):
            axis = value, shape.index(size)
    return axis


@fold(
    *aten("""
    item Int.Tensor IntImplicit ScalarImplicit _local_scalar_dense Int.Scalar __getitem__.t numel
    sym_numel add.int sub.int mul.int floordiv.int remainder.int neg.int
    prim.ListUnpack prim.min.int prim.max.int
    """)
)
def existing_size(cx: FoldContext) -> list[Value] | None:
    places: list[Value | tuple[Value, int] | int] = []
    for result in cx.op.results:
        number = cx.rewriter.known(result)
        size = number.value if isinstance(number, Scalar) and result.type == INT else None
        if not (isinstance(size, int) or dims.is_symbolic(size)) or not _is_harmless(cx):
            return None
        place = size if isinstance(size, int) else _existing(cx, size)  # type: ignore[arg-type]
        if place is None:
            return None
        places.append(place)
    if all(isinstance(place, int) for place in places):
        return None  # the engine replaces constants, and leaves alone what was unused before
    build = Builder(cx.rewriter, cx.op)
    return [build.value(build.size(*p) if isinstance(p, tuple) else p) for p in places]


@fold(*aten("size sym_size prim.shape add.t slice.t list.t mul.left_t"))
def constant_list(cx: FoldContext) -> Value | None:
    """Each of these makes a new list, so it does not matter who changes that later."""
    if not _is_harmless(cx) or cx.op.results[0].type != INTS or not isinstance(cx.result, Items):
        return None
    numbers = known.as_ints(cx.result)
    if numbers is None or len(numbers) > LONGEST_VECTOR:
        return None
    return Builder(cx.rewriter, cx.op).value(numbers)


def _continues_a_chain(op: Op) -> bool:
    """Whether it starts from sizes, or all the tensors that it reads are literals."""
    listed = (known.made_by(value, "prim.ListConstruct") for value in op.operands)
    read = [*op.operands, *(item for made in listed if made for item in made.operands)]
    tensors = [value for value in read if isinstance(value.type, ir.TensorType)]
    are_literals = bool(tensors) and all(known.made_by(v, "vtensor.literal") for v in tensors)
    return are_literals or known.short_name(op) in _STARTS


@fold("aten.*", "prim.NumToTensor.Scalar")
def constant_vector(cx: FoldContext) -> Value | None:
    """Arithmetic on floats is left to the backend, which may round otherwise."""
    op = cx.op
    result = cx.result if len(op.results) == 1 else None
    data = result.data if isinstance(result, Tensor) else None
    if data is None or data.unknown or len(data.shape) > 1 or sum(data.shape) > LONGEST_VECTOR:
        return None
    dtype = data.dtype
    is_given = dtype in (dtypes.FLOAT32, dtypes.FLOAT64) and known.short_name(op) in _STARTS
    if not (dtype.kind in ("bool", "int") or is_given) or not known.is_value_tensor(op.results[0]):
        return None
    array = data.get() if _is_harmless(cx) and _continues_a_chain(op) else None
    if array is None or array.dtype == object:
        return None
    element = f"si{dtype.bits}" if dtype.kind == "int" else None
    literal = ir.Literal(
        ir.TensorType("builtin", data.shape, dtype, element=element), lambda: array
    )
    type = ir.TensorType("torch", data.shape, dtype)
    return cx.build("torch.vtensor.literal", [], type, {"value": literal}, hint="cst")
