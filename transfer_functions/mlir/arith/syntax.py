"""The custom forms of `arith`, `math` and `index`, and of `affine.apply`, `min` and `max`."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

from shapeinfer.dialects import ir
from shapeinfer.rules import Op, dtypes
from shapeinfer.syntax import (
    Format,
    ParseError,
    Parser,
    Parts,
    Syntax,
    always,
    formats,
    pieces,
    spell,
    spell_attribute,
    spell_float,
    token,
)
from transfer_functions.mlir import ARITH

_WORD = token(r"\w++")
Types = Sequence[ir.Type]
_UNTYPED: dict[type, ir.Type] = {  # the type of a number that is written without one
    bool: ir.I1,
    int: ir.ScalarType(ir.BUILTIN, "int", "i64", dtypes.INT64),
    float: ir.ScalarType(ir.BUILTIN, "float", "f64", dtypes.FLOAT64),
}
_INTEGER_PREDICATES = "eq ne slt sle sgt sge ult ule ugt uge"
_FLOAT_PREDICATES = "false oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno true"


def _of_bits(type: ir.Type) -> ir.Type:
    """The type of a comparison of two of these."""
    if isinstance(type, ir.TensorType):
        return replace(type, dtype=dtypes.BOOL, element=None)
    if isinstance(type, ir.OtherType) and (sizes := re.match(r"vector<(\[?\d+\]?x)*", type.text)):
        return ir.OtherType(type.family, f"{sizes[0]}i1>")
    return ir.I1


def _bits(op: Op, stated: Types) -> Types:
    return (_of_bits(op.operands[0].type),)


def _first(op: Op, stated: Types) -> Types:
    return (op.operands[0].type,)


def _twice(op: Op, stated: Types) -> Types:
    return (*stated, *stated)


_ALIKE = "%0* <options> {} : <same>"
_CAST = "%0* <options> {} : $0 to <results>"

formats(ARITH, "arith", {
    "addi subi muli divsi divui ceildivsi ceildivui floordivsi remsi remui andi ori xori shli "
    "shrsi shrui maxsi maxui minsi minui addf subf mulf divf remf negf maximumf minimumf maxnumf "
    "minnumf maximumnumf minimumnumf flush_denormals": _ALIKE,
    "extsi extui trunci extf truncf convertf sitofp uitofp fptosi fptoui index_cast index_castui "
    "bitcast scaling_extf scaling_truncf": _CAST,
    "addui_extended subui_extended": "%0* {} : <results>",
    "mulsi_extended mului_extended": ("%0* {} : <same>", _twice),
})  # fmt: skip
formats(ARITH, "math", {
    "absf absi acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh ctlz ctpop cttz "
    "erf erfc exp exp2 expm1 floor fma ipowi log log10 log1p log2 powf round roundeven rsqrt sin "
    "sinh sqrt tan tanh trunc": _ALIKE,
    "isfinite isinf isnan isnormal": ("%0 <options> {} : $0", _bits),
    "fpowi": ("%0* <options> {} : $0", _first),
    "sincos": (_ALIKE, _twice),
    "clampf": "%0 to [%1, %2] <options> {} : <same>",
})  # fmt: skip
formats(ARITH, "index", {
    "add sub mul divs divu ceildivs ceildivu floordivs rems remu maxs maxu mins minu shl shrs shru "
    "and or xor": ("%0, %1 {}", always(ir.INDEX)),
    "casts castu": _CAST,
    "sizeof": ("{}", always(ir.INDEX)),
    "constant": ("{} #value:int", always(ir.INDEX)),
    "bool.constant": ("{} #value", always(ir.I1)),
})  # fmt: skip


def _read_constant(parser: Parser, op: Op) -> Types:
    parser.attr_dict(op)
    start = parser.next_offset()
    value, type = parser.typed_attribute()
    op.attrs["value"], op.source.extra = value, (parser.text, start, parser.pos)
    if type is None and not isinstance(value, int | float):
        raise ParseError("expected a number or a tensor, with its type", start)
    return (type or _UNTYPED[value.__class__],)


def _write_constant(op: Op) -> Parts:
    value, type = op.attrs["value"], op.results[0].type
    if op.source:
        text, start, end = op.source.extra
        spelled = text[start:end]
    elif isinstance(value, bool) or not isinstance(type, ir.ScalarType):
        spelled = spell_attribute(value)
    else:
        is_float = isinstance(value, float)
        number = spell_float(value, type.dtype or dtypes.FLOAT64) if is_float else value
        spelled = f"{number} : {type.text}"
    return f"{pieces.attr_dict(op, ['value'])} {spelled}"


ARITH.syntax(Syntax(_read_constant, _write_constant), "arith.constant")


def _read_predicate(parser: Parser, known: str) -> str:
    start = parser.next_offset()
    word = parser.string() if parser.peek('"') else parser.need(_WORD, "a predicate")
    if word not in known.split():
        raise ParseError(f"expected a predicate such as `ult`, but found `{word[:40]}`", start)
    return word


def _comparison(predicates: str) -> Syntax:
    rest = Format("%0, %1 <options> {} : $0", _bits)

    def read(parser: Parser, op: Op) -> Types:
        op.attrs["predicate"] = predicates.split().index(_read_predicate(parser, predicates))
        parser.expect(",")
        return rest.read(parser, op)

    def write(op: Op) -> Parts:
        return [f" {predicates.split()[op.attrs['predicate']]},", *rest.write(op)]

    return Syntax(read, write)


ARITH.syntax(_comparison(_INTEGER_PREDICATES), "arith.cmpi")
ARITH.syntax(_comparison(_FLOAT_PREDICATES), "arith.cmpf")


def _read_index_comparison(parser: Parser, op: Op) -> Types:
    op.source.extra = word = _read_predicate(parser, _INTEGER_PREDICATES)
    op.attrs["pred"] = ir.Raw(f"#index<cmp_predicate {word}>")
    op.operands = parser.operands_in("()")
    parser.attr_dict(op)
    return (ir.I1,)


def _write_index_comparison(op: Op) -> Parts:
    return f" {op.source.extra}({pieces.names(op.operands)}){pieces.attr_dict(op)}"


ARITH.syntax(Syntax(_read_index_comparison, _write_index_comparison), "index.cmp")


def _read_select(parser: Parser, op: Op) -> Types:
    op.operands = parser.operands()
    parser.attr_dict(op)
    parser.expect(":")
    *condition, result = parser.types()
    parser.typed(op.operands, [*(condition or [ir.I1]), result, result])
    return (result,)


def _write_select(op: Op) -> Parts:
    condition = op.operands[0].type
    types = f"{spell(condition)}, " * (condition != ir.I1) + pieces.types(op.results)
    return f" {pieces.names(op.operands)}{pieces.attr_dict(op)} : {types}"


ARITH.syntax(Syntax(_read_select, _write_select), "arith.select")


def _read_affine(parser: Parser, op: Op) -> Types:
    start = parser.next_offset()
    op.attrs["map"] = parser.attribute()
    written = parser.text[start : parser.pos]
    op.operands = parser.operands_in("()")
    op.source.extra = written, len(op.operands)
    op.operands += parser.operands_in("[]") if parser.peek("[") else []
    parser.typed(op.operands, [ir.INDEX] * len(op.operands))
    parser.attr_dict(op)
    return (ir.INDEX,)


def _write_affine(op: Op) -> Parts:
    written, count = op.source.extra
    symbols = f"[{pieces.names(op.operands[count:])}]" if op.operands[count:] else ""
    return f" {written}({pieces.names(op.operands[:count])}){symbols}{pieces.attr_dict(op)}"


ARITH.syntax(Syntax(_read_affine, _write_affine), "affine.apply", "affine.min", "affine.max")
