"""What the elementwise ops do to integers and sizes."""

from collections.abc import Callable
from functools import partial

from shapeinfer.rules import Context, Dim, DType, Tensor, dims, dtypes
from transfer_functions.common import elements
from transfer_functions.common.elements import Kernel, compute
from transfer_functions.stablehlo import contents

_KERNELS = {
    "add": elements.ADD,
    "subtract": elements.SUB,
    "multiply": elements.MUL,
    "maximum": elements.MAXIMUM,
    "minimum": elements.MINIMUM,
    "power": elements.POW,
    "negate": elements.NEG,
    "abs": elements.ABS,
    "sign": elements.SIGN,
    "and": elements.BIT_AND,
    "or": elements.BIT_OR,
    "xor": elements.BIT_XOR,
    "not": elements.BIT_NOT,
    "shift_left": elements.SHIFT_LEFT,
    "EQ": elements.EQ,
    "NE": elements.NE,
    "LT": elements.LT,
    "LE": elements.LE,
    "GT": elements.GT,
    "GE": elements.GE,
}
_DIVISIONS = {"divide": elements.TRUNC_DIV, "remainder": elements.TRUNC_MOD}
# Those whose result IEEE 754 fixes. torch-mlir computes the length of an `arange` with them.
_ON_FLOATS = {
    **{name: _KERNELS[name] for name in ("add", "subtract", "multiply", "negate", "abs")},
    "divide": elements.TRUE_DIV,
    "floor": elements.FLOOR,
    "ceil": elements.CEIL,
}


def is_followed_float(tensor: Tensor) -> bool:
    """A single number, which may become a size."""
    return tensor.dtype in (dtypes.FLOAT32, dtypes.FLOAT64) and tensor.shape in ((), (1,))


def rounded_up(cx: Context, a: Dim, b: Dim) -> Dim | None:
    """Whether `a / b`, cut toward 0, is above its floor. None unless `b` is proved positive."""
    if cx.bounds(b)[0] <= 0:
        return None
    if cx.bounds(a)[0] >= 0:
        return 0
    return cx.simplify(dims.all_of(dims.less(a, 0), dims.differs(a % b, 0)))


def _kernel(cx: Context, name: str, dtype: DType, values: tuple[Dim, ...]) -> Kernel | None:
    """None where implementations may differ."""
    if name in _DIVISIONS:
        return _DIVISIONS[name] if cx.equal(values[1], 0) is False else None
    if name.startswith("shift_right"):  # the two agree unless the highest bit is set
        is_clear = cx.fits(values[0], 0, (1 << dtype.bits - 1) - 1)
        is_natural = name.endswith("logical") == (dtype.kind == "uint")
        return elements.SHIFT_RIGHT if is_clear or is_natural else None
    return elements.NOT if name == "not" and dtype.kind == "bool" else _KERNELS.get(name)


def element(cx: Context, name: str, dtype: DType, result: DType, *values: Dim) -> Dim | None:
    """`name` is that of an op, or the direction of a comparison."""
    values = tuple(map(cx.simplify, values))
    if name in _DIVISIONS and (up := rounded_up(cx, *values)) is not None:
        a, b = values
        return cx.simplify(a // b + up if name == "divide" else a % b - b * up)
    kernel = _kernel(cx, name, dtype, values)
    found = compute(cx, kernel, dtype, *values, result=result) if kernel else None
    return None if found is None else cx.simplify(found)


def computed(cx: Context, name: str, result: Tensor, *operands: Tensor) -> Tensor:
    dtype = operands[0].dtype
    if operands[0].data is None or dtype is None or result.dtype is None:
        return result
    if is_followed_float(result):
        is_known = name in _ON_FLOATS and all(x.data and is_followed_float(x) for x in operands)
        return elements.mapped(cx, _ON_FLOATS[name], result, *operands) if is_known else result
    function: Callable[..., Dim | None] = partial(element, cx, name, dtype, result.dtype)
    return contents.mapped(result, function, *operands)


def selected(cx: Context, result: Tensor, pred: Tensor, yes: Tensor, no: Tensor) -> Tensor:
    def choose(flag: Dim, a: Dim, b: Dim) -> Dim:
        flag, step = cx.simplify(flag), cx.simplify(a - b)
        if isinstance(step, int) and not isinstance(b, int):  # a correction, which may cancel
            return cx.simplify(b + step * flag)
        return cx.simplify(dims.select(flag, a, b))

    return contents.mapped(result, choose, pred, yes, no)
