"""Chains of shape ops that come to a constant, or to a size that the program already has."""

from collections.abc import Iterator, Sequence

from shapeinfer.dialects import ir
from shapeinfer.rules import Abstract, FoldContext, Items, Op, Scalar, Tensor, Value, dims, dtypes
from transfer_functions.common.constants import LONGEST_LIST, known_literal, most_in_text
from transfer_functions.torch import TORCH, known
from transfer_functions.torch.arguments import aten
from transfer_functions.torch.building import Builder
from transfer_functions.torch.types import INT, INTS

SEARCHED = 48  # values that are looked at for one size
_STARTS = aten("_shape_as_tensor tensor tensor.int prim.NumToTensor.Scalar")
_RANGES = aten("arange arange.start arange.start_step prims.iota")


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


def _existing(cx: FoldContext, number: Abstract) -> Value | tuple[Value, int] | int | None:
    """A constant, a value, or the axis of a tensor, that is this number."""
    size = number.value if isinstance(number, Scalar) else None
    if not dims.is_symbolic(size):
        return size if isinstance(size, int) else None
    axis = None
    for value in _sources(cx.op):
        contents = cx.rewriter.known(value)
        if value.type == INT and contents == number:
            return value
        shape = known.as_tensor(contents).shape
        if not axis and shape and size in shape and known.is_value_tensor(value):
            axis = value, shape.index(size)
    return axis


def _rebuilt(cx: FoldContext, numbers: Sequence[Abstract]) -> list[Value] | None:
    places = [place for number in numbers if (place := _existing(cx, number)) is not None]
    if len(places) != len(numbers):
        return None
    build = Builder(cx.rewriter, cx.op)
    return [build.value(build.size(*p) if isinstance(p, tuple) else p) for p in places]


@TORCH.fold(
    *aten("""
    item Int.Tensor IntImplicit ScalarImplicit _local_scalar_dense Int.Scalar __getitem__.t numel
    sym_numel add.int sub.int mul.int floordiv.int remainder.int neg.int
    prim.ListUnpack prim.min.int prim.max.int
    """)
)
def existing_size(cx: FoldContext) -> list[Value] | None:
    numbers = [cx.rewriter.known(result) for result in cx.op.results]
    if any(result.type != INT for result in cx.op.results) or not _is_harmless(cx):
        return None
    if all(known.as_int(number) is not None for number in numbers):
        return None  # the engine replaces constants, and leaves alone what was unused before
    return _rebuilt(cx, numbers)


@TORCH.fold(*aten("add.t slice.t list.t mul.left_t"))
def list_of_sizes(cx: FoldContext) -> Value | None:
    """Backends take sizes only from a `ListConstruct`.

    Each of these ops makes a new list, so it does not matter who changes that later.
    """
    if not _is_harmless(cx) or cx.op.results[0].type != INTS or not isinstance(cx.result, Items):
        return None
    items = cx.result.items
    if items is None or len(items) > LONGEST_LIST or not cx.rewriter.is_used(cx.op.results[0]):
        return None
    sizes = _rebuilt(cx, items)
    return None if sizes is None else Builder(cx.rewriter, cx.op).value(sizes)


@TORCH.fold(*aten("size sym_size prim.shape"))
def constant_shape(cx: FoldContext) -> Value | None:
    is_static = cx.op.results and known.as_ints(cx.result) is not None
    return list_of_sizes(cx) if is_static else None


def _continues_a_chain(op: Op) -> bool:
    """Whether it starts from sizes, or all the tensors that it reads are literals."""
    listed = (known.made_by(value, "prim.ListConstruct") for value in op.operands)
    read = [*op.operands, *(item for made in listed if made for item in made.operands)]
    tensors = [value for value in read if isinstance(value.type, ir.TensorType)]
    are_literals = bool(tensors) and all(known.made_by(v, "vtensor.literal") for v in tensors)
    return are_literals or known.short_name(op) in (*_STARTS, *_RANGES)


@TORCH.fold("aten.*", "prim.NumToTensor.Scalar", "prims.iota")
def constant_tensor(cx: FoldContext) -> Value | None:
    """Arithmetic on floats is left to the backend, which may round otherwise."""
    result = cx.result if len(cx.results) == 1 else None
    if not isinstance(result, Tensor) or not result.data or (dtype := result.dtype) is None:
        return None
    op = cx.op
    is_given = dtype in (dtypes.FLOAT32, dtypes.FLOAT64) and known.short_name(op) in _STARTS
    if not (dtype.kind in ("bool", "int") or is_given) or not known.is_value_tensor(op.results[0]):
        return None
    if not (_is_harmless(cx) and _continues_a_chain(op)):
        return None
    if known.short_name(op) in _RANGES and result.static_shape == (1,) and cx.rewriter.input_sizes:
        return None  # a dynamic model keeps its other ranges, and one number is not worth numpy
    if (literal := known_literal(result, most_in_text(cx), signed=True)) is None:
        return None
    type = ir.TensorType(TORCH, literal.type.shape, dtype)
    return cx.build("torch.vtensor.literal", [], type, {"value": literal}, hint="cst")
