"""Casts and constants. XLA knows neither `tensor.cast` nor `arith`, so they are StableHLO's own."""

from collections.abc import Sequence

from shapeinfer.dialects import Retyper, Rewriter, ir
from shapeinfer.rules import Abstract, FoldContext, Op, Tensor, Value, dtypes
from transfer_functions.common.constants import numbers_in
from transfer_functions.common.libraries import np
from transfer_functions.stablehlo import HLO, contents
from transfer_functions.stablehlo.operands import is_opaque

_AT_HOME = ("stablehlo.", "chlo.", "sdy.", "func.")


def _is_plain(type: ir.Type) -> bool:
    """Whether `convert` and `constant` take it."""
    if not isinstance(type, ir.TensorType) or type.shape is None:
        return False
    if type.encoding and not isinstance(type.encoding, ir.Bounds):
        return False
    return not (type.dtype in (None, dtypes.INDEX) or is_opaque(type.dtype))


@HLO.builds_casts
def build_cast(
    rewriter: Rewriter, before: Op | ir.Block, value: Value, type: ir.Type
) -> Value | None:
    ops = (each for each in (before, value.op) if isinstance(each, Op))
    if not (
        _is_plain(type)
        and _is_plain(value.type)
        and all(op.name.startswith(_AT_HOME) for op in ops)
    ):
        return None
    made = rewriter.build(before, "stablehlo.convert", [value], [type], hint="cast", checks=False)
    return made.results[0]


def integer_literal(numbers: Sequence[int], type: ir.TensorType) -> ir.Literal:
    name, shape = str(type.dtype and type.dtype.numpy_name), [int(n or 0) for n in type.shape or ()]
    return ir.Literal(
        type, lambda: np.array(numbers, name).reshape(shape), integers=lambda: numbers
    )


@HLO.builds_constants
def build_constant(
    rewriter: Rewriter, before: Op | ir.Block, known: Abstract, type: ir.Type
) -> Value | None:
    if not (isinstance(known, Tensor) and isinstance(type, ir.TensorType) and _is_plain(type)):
        return None
    if type.shape != known.shape:
        return None
    is_exact = type.dtype is known.dtype and type.dtype and type.dtype.numpy_name
    if is_exact and (numbers := contents.numbers(known)) is not None:
        attrs = {"value": integer_literal(numbers, type)}
    elif (array := numbers_in(known)) is not None:
        attrs = {"value": ir.Literal(type, lambda: array)}
    else:
        return None
    made = rewriter.build(before, "stablehlo.constant", [], [type], attrs, hint="c", checks=False)
    return made.results[0]


def _is_cast(op: Op | None) -> bool:
    if not (op and op.name == "stablehlo.convert" and len(op.operands) == len(op.results) == 1):
        return False
    old, new = op.operands[0].type, op.results[0].type
    if not (isinstance(old, ir.TensorType) and isinstance(new, ir.TensorType)):
        return False
    return (old.dtype, old.element) == (new.dtype, new.element)


@HLO.retype("stablehlo.convert")
def retype_convert(retyper: Retyper, op: Op) -> None:
    (retyper.as_cast if _is_cast(op) else retyper.freely)(op)


@HLO.fold("stablehlo.convert")
def needless_cast(cx: FoldContext) -> Value | None:
    """One that changes nothing, or undoes another. One with attributes may carry a sharding."""
    if not _is_cast(cx.op) or cx.may_fail or cx.op.attrs:
        return None
    source, wanted = cx.operands[0], cx.op.results[0].type
    if source.type == wanted:
        return source
    inner = source.op
    step = cx.rewriter.step(inner) if inner and _is_cast(inner) and not inner.attrs else None
    if inner and step and not step.checks and inner.operands[0].type == wanted:
        return inner.operands[0]
    return None


HLO.retype("stablehlo.constant")(Retyper.keep)
