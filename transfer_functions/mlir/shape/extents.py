"""Shapes and sizes as values.

A `!shape.shape` is held as a vector of `index`, and a `!shape.size` as a number. Either type can
also hold an error, which stops no run. So where an op may give one, its result is unknown.
"""

from collections.abc import Callable, Sequence
from functools import reduce
from itertools import combinations

from shapeinfer.dialects import Retyper, Route, ir
from shapeinfer.rules import Abstract, Context, Dim, Ranked, Scalar, Tensor, Tuple, dims, dtypes
from transfer_functions.common.broadcasting import broadcast_shapes, with_rank
from transfer_functions.common.overflow import wrapped
from transfer_functions.mlir import SHAPE
from transfer_functions.mlir.op_parts import extents
from transfer_functions.mlir.tensor.elements import chosen

Extents = Sequence[Dim]


def vector(sizes: Extents) -> Tensor:
    return Tensor.of(sizes, dtypes.INDEX)


def _of_length(length: Dim) -> Tensor:
    return Tensor([length], dtypes.INDEX)


def _length(cx: Context, shape: Tensor) -> Dim:
    return shape.shape[0] if shape.shape else cx.unknown_size()


def _may_be_error(cx: Context) -> bool:
    return isinstance(cx.result_types[0], ir.OtherType)


def _require_valid(cx: Context, flag: Dim, what: str) -> None:
    if _may_be_error(cx) and not cx.proves(flag):
        cx.give_up(f"the result is an error unless {what}")
    cx.require(flag, f"`{cx.op_name}` is undefined unless {what}")


def are_equal(shapes: Sequence[Extents]) -> Dim:
    if len({len(shape) for shape in shapes}) > 1:
        return 0
    return dims.all_of(*(dims.equals(a, b) for a, *rest in zip(*shapes) for b in rest))


def are_broadcastable(shapes: Sequence[Extents]) -> Dim:
    rank = max(map(len, shapes), default=0)
    axes = zip(*(with_rank(shape, rank) for shape in shapes))
    pairs = (pair for sizes in axes for pair in combinations(dict.fromkeys(sizes), 2))
    return dims.all_of(
        *(dims.any_of(dims.equals(a, 1), dims.equals(b, 1), dims.equals(a, b)) for a, b in pairs)
    )


# Making shapes


@SHAPE.rule("shape.const_shape")
def const_shape(cx: Context, *, shape: Extents) -> Tensor:
    return vector(shape)


@SHAPE.rule("shape.const_size")
def const_size(cx: Context, *, value: int) -> Dim:
    return value


@SHAPE.rule("shape.shape_of")
def shape_of(cx: Context, arg: Abstract) -> Abstract:
    """The operand may also be a memref or a vector, of which we know nothing."""
    known = cx.read(arg)
    if isinstance(known, Tuple):
        return known.items[1]
    if isinstance(known, Ranked):
        return vector(known.shape)
    return _of_length(cx.unknown_size()) if isinstance(known, Tensor) else cx.unknown()


@SHAPE.rule("shape.from_extents")
def from_extents(cx: Context, *sizes: Dim) -> Tensor:
    return vector(sizes)


@SHAPE.rule("shape.value_as_shape", "shape.from_extent_tensor", "shape.to_extent_tensor")
def as_shape(cx: Context, input: Tensor) -> Tensor:
    return _of_length(_length(cx, input)).moved(lambda array: array, input)


@SHAPE.rule("shape.index_to_size", "shape.size_to_index", "shape.debug_print")
def unchanged(cx: Context, arg: Abstract) -> Abstract:
    if cx.op_name == "shape.debug_print":
        cx.may_fail_on_contents()  # so that it stays
    return arg


@SHAPE.rule("shape.with_shape")
def with_shape(cx: Context, operand: Ranked, shape: Extents) -> Abstract:
    _require_valid(cx, are_equal([operand.shape, shape]), "the value has this shape")
    return Tuple((operand, vector(shape)))


@SHAPE.rule("shape.value_of")
def value_of(cx: Context, arg: Tuple) -> Abstract:
    return arg.items[0]


# Questions


@SHAPE.rule("shape.rank")
def rank(cx: Context, shape: Tensor) -> Dim:
    return _length(cx, shape)


@SHAPE.rule("shape.num_elements")
def num_elements(cx: Context, shape: Extents) -> Dim:
    return wrapped(cx, dims.product(shape), dtypes.INDEX)


@SHAPE.rule("shape.get_extent")
def get_extent(cx: Context, shape: Extents, dim: Dim) -> Dim:
    if _may_be_error(cx):
        _require_valid(cx, dims.at_least(dim, 0) * dims.less(dim, len(shape)), "the dim exists")
    return chosen(cx, shape, dim, "dim")


@SHAPE.rule("shape.dim")
def dim(cx: Context, value: Ranked, index: Dim) -> Dim:
    return get_extent(cx, value.shape, index)


@SHAPE.rule("shape.shape_eq")
def shape_eq(cx: Context, *shapes: Extents) -> Scalar:
    return Scalar.flag(cx.simplify(are_equal(shapes)))


@SHAPE.rule("shape.is_broadcastable")
def is_broadcastable(cx: Context, *shapes: Extents) -> Scalar:
    return Scalar.flag(cx.simplify(are_broadcastable(shapes)))


# Arithmetic


@SHAPE.rule("shape.add")
def add(cx: Context, lhs: Dim, rhs: Dim) -> Dim:
    return wrapped(cx, lhs + rhs, dtypes.INDEX)


@SHAPE.rule("shape.mul")
def mul(cx: Context, lhs: Dim, rhs: Dim) -> Dim:
    return wrapped(cx, lhs * rhs, dtypes.INDEX)


@SHAPE.rule("shape.div")
def div(cx: Context, lhs: Dim, rhs: Dim) -> Dim:
    _require_valid(cx, dims.differs(rhs, 0), "the divisor is not 0")
    return wrapped(cx, lhs // rhs, dtypes.INDEX)


def _pairwise(name: str, combine: Callable[[Context, Dim, Dim], Dim]) -> None:
    @SHAPE.rule(name)
    def of_sizes_or_shapes(cx: Context, lhs: Extents | Dim, rhs: Extents | Dim) -> Abstract | Dim:
        if isinstance(lhs, Sequence) and isinstance(rhs, Sequence):
            _require_valid(cx, int(len(lhs) == len(rhs)), "the ranks are equal")
            return vector([combine(cx, a, b) for a, b in zip(lhs, rhs)])
        if isinstance(lhs, Sequence) or isinstance(rhs, Sequence):
            cx.fail(f"`{name}` takes two shapes or two sizes")
        return combine(cx, lhs, rhs)


def _meet(cx: Context, a: Dim, b: Dim) -> Dim:
    _require_valid(cx, dims.equals(a, b), f"{a} is {b}")
    return cx.simplify(b if isinstance(b, int) else a)


_pairwise("shape.max", lambda cx, a, b: dims.maximum(a, b))
_pairwise("shape.min", lambda cx, a, b: dims.minimum(a, b))
_pairwise("shape.meet", _meet)


def _broadcast_rank(cx: Context, *shapes: Tensor) -> Tensor:
    if _may_be_error(cx):
        cx.give_up("the result may be an error")
    return _of_length(reduce(dims.maximum, [0, *(_length(cx, shape) for shape in shapes)]))


@SHAPE.rule("shape.broadcast", otherwise=_broadcast_rank)
def broadcast(cx: Context, *shapes: Extents) -> Tensor:
    if _may_be_error(cx):
        _require_valid(cx, are_broadcastable(shapes), "the shapes can be broadcast")
    return vector(broadcast_shapes(cx, *map(tuple, shapes)) or ())


@SHAPE.rule("shape.any")
def any_(cx: Context, *inputs: Tensor) -> Tensor:
    """The operands are one shape, of which each may say a different part."""
    known = [each.elements for each in inputs if each.elements is not None]
    if not known:
        return inputs[0]
    return vector([min(sizes, key=dims.is_symbolic) for sizes in zip(*known)])


@SHAPE.rule("shape.concat")
def concat(cx: Context, lhs: Tensor, rhs: Tensor) -> Tensor:
    if lhs.static_shape is None or rhs.static_shape is None:
        return _of_length(_length(cx, lhs) + _length(cx, rhs))
    return vector([*extents(cx, lhs), *extents(cx, rhs)])


@SHAPE.rule("shape.split_at")
def split_at(cx: Context, operand: Extents, index: int) -> tuple[Tensor, Tensor]:
    """A negative index counts from the end."""
    _require_valid(cx, int(abs(index) <= len(operand)), "the index is within the rank")
    return vector(operand[:index]), vector(operand[index:])


@SHAPE.rule("shape.reduce", routes=Route(operands=1, args=2, yields=0, results=0))
def reduce_(cx: Context, shape: Abstract, *initial: Abstract) -> tuple[Abstract, ...]:
    known = cx.read(shape)
    sizes = known.elements if isinstance(known, Tensor) else None
    args = cx.op.regions[0].blocks[0].args

    def body(number: Dim, carried: Sequence[Abstract]) -> tuple[Dim, Sequence[Abstract]]:
        size = chosen(cx, sizes, number, "dim") if sizes else cx.unknown(args[1].type)
        return 1, cx.run(0, [number, size, *carried])

    trips = _length(cx, known) if isinstance(known, Tensor) else cx.unknown_size()
    return cx.loop(body, initial, trips=trips)[0]


# Their results must have the types of their operands, or of each other.
SHAPE.retype("shape.max", "shape.min", "shape.meet", "shape.debug_print")(Retyper.keep)
