"""Values of the type `!tosa.shape`, each a tuple of sizes."""

import operator
from collections.abc import Callable, Iterable, Sequence

from shapeinfer.rules import Abstract, Context, Dim, Tensor, Tuple, dims
from transfer_functions.common.broadcasting import broadcast_shapes
from transfer_functions.mlir import TOSA

Dims = Sequence[Dim]

_DIVISIONS: dict[str, Callable[[Dim, Dim], Dim]] = {
    "tosa.div_ceil_shape": dims.ceil_div,
    "tosa.div_floor_shape": operator.floordiv,
    "tosa.mod_shape": operator.mod,
}
_BINARY: dict[str, Callable[[Dim, Dim], Dim]] = {
    "tosa.add_shape": operator.add,
    "tosa.sub_shape": operator.sub,
    "tosa.mul_shape": operator.mul,
    "tosa.max_shape": dims.maximum,
    "tosa.min_shape": dims.minimum,
    **_DIVISIONS,
}
# Each with the least number that it takes.
_UNARY: dict[str, tuple[int, Callable[[int], int]]] = {
    "tosa.exp2_shape": (0, lambda n: 1 << min(n, 63)),
    "tosa.log2_floor_shape": (1, lambda n: n.bit_length() - 1),
    "tosa.log2_ceil_shape": (1, lambda n: (n - 1).bit_length()),
}


def _shape(sizes: Iterable[Dim]) -> Tuple:
    return Tuple(tuple(map(Abstract.from_python, sizes)))


@TOSA.rule("tosa.const_shape")
def const_shape(cx: Context, *, values: Dims | None = None, value: Dims = ()) -> Tuple:
    """The empty shape is written with one element, which means nothing."""
    is_empty = getattr(cx.result_types[0], "text", "").replace(" ", "").endswith("<0>")
    return _shape(() if is_empty else value if values is None else values)


@TOSA.rule("tosa.dim")
def dim(cx: Context, input: Tensor, *, axis: int) -> Tuple:
    if input.shape is None:
        return _shape([cx.unknown_size()])
    return _shape([input.shape[cx.normalize_axis(axis, len(input.shape))]])


@TOSA.rule(*_BINARY)
def binary(cx: Context, input1: Dims, input2: Dims) -> Tuple:
    cx.require_equal(len(input1), len(input2), "the length of the shapes")
    for divisor in input2 if cx.op_name in _DIVISIONS else ():
        cx.require_at_least(divisor, 1, "the divisor")
    return _shape(map(_BINARY[cx.op_name], input1, input2))


@TOSA.rule(*_UNARY)
def unary(cx: Context, input: Dims) -> Tuple:
    least, function = _UNARY[cx.op_name]
    for size in input:
        cx.require_at_least(size, least, "the operand")
    return _shape(function(n) if isinstance(n, int) else cx.unknown_size() for n in input)


@TOSA.rule("tosa.concat_shape")
def concat_shape(cx: Context, *inputs: Dims) -> Tuple:
    return _shape(size for shape in inputs for size in shape)


@TOSA.rule("tosa.slice_shape")
def slice_shape(cx: Context, input: Dims, start: int, size: int) -> Tuple:
    cx.require_at_least(start, 0, "the start")
    cx.require_at_most(start + size, len(input), "the end of the slice")
    return _shape(input[start : start + size])


@TOSA.rule("tosa.assert_equal_shape", effects=True)
def assert_equal_shape(
    cx: Context, input1: Dims, input2: Dims, *, allow_broadcast: bool = False
) -> None:
    cx.require_equal(len(input1), len(input2), "the length of the shapes")
    if allow_broadcast:
        broadcast_shapes(cx, tuple(input1), tuple(input2))
    else:
        cx.require_same_shape(tuple(input1), tuple(input2), "the shapes")
