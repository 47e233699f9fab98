"""What the elementwise ops do to integers and sizes."""

from collections.abc import Callable
from functools import partial

from shapeinfer.rules import Context, Dim, DType, Tensor, dims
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
_DIVISIONS = {
    "divide": (elements.FLOOR_DIV, elements.TRUNC_DIV),
    "remainder": (elements.FLOOR_MOD, elements.TRUNC_MOD),
}


def _kernel(cx: Context, name: str, dtype: DType, values: tuple[Dim, ...]) -> Kernel | None:
    """None where implementations may differ."""
    if name in _DIVISIONS:
        (a, b), (floored, truncated) = values, _DIVISIONS[name]
        if cx.bounds(a)[0] >= 0 and cx.bounds(b)[0] > 0:
            return floored
        return truncated if cx.equal(b, 0) is False else None
    if name.startswith("shift_right"):  # the two agree unless the highest bit is set
        is_clear = cx.fits(values[0], 0, (1 << dtype.bits - 1) - 1)
        is_natural = name.endswith("logical") == (dtype.kind == "uint")
        return elements.SHIFT_RIGHT if is_clear or is_natural else None
    return elements.NOT if name == "not" and dtype.kind == "bool" else _KERNELS.get(name)


def element(cx: Context, name: str, dtype: DType, result: DType, *values: Dim) -> Dim | None:
    """`name` is that of an op, or the direction of a comparison."""
    values = tuple(map(cx.simplify, values))
    kernel = _kernel(cx, name, dtype, values)
    found = compute(cx, kernel, dtype, *values, result=result) if kernel else None
    return None if found is None else cx.simplify(found)


def computed(cx: Context, name: str, result: Tensor, *operands: Tensor) -> Tensor:
    dtype = operands[0].dtype
    if operands[0].data is None or dtype is None or result.dtype is None:
        return result
    function: Callable[..., Dim | None] = partial(element, cx, name, dtype, result.dtype)
    return contents.mapped(result, function, *operands)


def selected(cx: Context, result: Tensor, pred: Tensor, yes: Tensor, no: Tensor) -> Tensor:
    def choose(flag: Dim, a: Dim, b: Dim) -> Dim:
        return cx.simplify(dims.select(cx.simplify(flag), a, b))

    return contents.mapped(result, choose, pred, yes, no)
