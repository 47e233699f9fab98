"""The custom forms of the ops without regions. Those that are not here have only the generic."""

import re

from shapeinfer.dialects import ir
from shapeinfer.rules import Op
from shapeinfer.syntax import (
    TERMINATOR,
    ParseError,
    Parser,
    Parts,
    Syntax,
    pieces,
    quote,
    spell,
    spell_symbol,
    token,
)
from transfer_functions.stablehlo import HLO
from transfer_functions.stablehlo.attributes import fields_in
from transfer_functions.stablehlo.forms import (
    CONSTANT,
    WORD,
    Types,
    functional,
    plain,
    read_keyword,
    read_types,
    read_value,
    result_only,
    same,
    spell_value,
)
from transfer_functions.stablehlo.hlo.elementwise import BINARY, UNARY

_LAYOUTS = token(r"\[[^\]]*+\]\s*+x\s*+\[[^\]]*+\]\s*+->\s*+\[[^\]]*+\]")
_CROSS = token("x")
_BOUNDS = re.compile(
    r"#stablehlo\.(?:bounds<|type_extensions<\s*bounds\s*=\s*\[)([-\d\s,?]{1,2000})\]?\s*>"
)
_WINDOW = {
    "stride": "window_strides",
    "pad": "padding",
    "lhs_dilate": "lhs_dilation",
    "rhs_dilate": "rhs_dilation",
    "reverse": "window_reversal",
}
_SLICE = ("start_indices", "limit_indices", "strides")


def declare(form: Syntax, names: str) -> None:
    HLO.syntax(form, *(f"stablehlo.{name}" for name in names.split()))


def _ending(op: Op) -> str:
    return f"{pieces.attr_dict(op, op.attrs)} : {pieces.signature(op)}"


def _select_types(op: Op) -> str:
    type = op.results[0].type
    if len(op.operands) == 3 and all(each.type == type for each in op.operands[1:]):
        return f"{spell(op.operands[0].type)}, {spell(type)}"
    return functional(op)


for _names, _form in {
    f"{UNARY} {BINARY} abs real imag convert clamp after_all": plain(same),
    "uniform_quantize uniform_dequantize": plain(same),
    "is_finite complex bitcast_convert reshape dynamic_reshape dynamic_pad": plain(functional),
    "dynamic_update_slice real_dynamic_slice": plain(functional),
    "create_token replica_id partition_id tuple": plain(result_only),
    "select": plain(_select_types),
    "iota": plain(result_only, dim="iota_dimension"),
    "dynamic_iota": plain(functional, dim="iota_dimension"),
    "broadcast": plain(functional, sizes="broadcast_sizes"),
    "broadcast_in_dim dynamic_broadcast_in_dim": plain(functional, dims="broadcast_dimensions"),
    "concatenate get_dimension_size set_dimension_size": plain(functional, dim="dimension"),
    "transpose": plain(functional, dims="permutation"),
    "reverse": plain(same, dims="dimensions"),
    "dynamic_slice": plain(functional, sizes="slice_sizes"),
    "pad": plain(
        functional, low="edge_padding_low", high="edge_padding_high", interior="interior_padding"
    ),
    "dot": plain(functional, precision="precision_config"),
    "einsum unary_einsum": plain(functional, config="einsum_config"),
    "cholesky": plain(same, lower="lower"),
    "fft": plain(functional, type="fft_type", length="fft_length"),
    "reduce_precision": plain(same, format="format"),
    "rng": plain(functional, distribution="rng_distribution"),
    "rng_bit_generator": plain(functional, algorithm="rng_algorithm"),
    "constant": CONSTANT,
    "return": TERMINATOR,
}.items():
    declare(_form, _names)


def _read_compare(parser: Parser, op: Op) -> Types:
    op.attrs["comparison_direction"] = ir.Raw(parser.need(WORD, "a direction such as `EQ`"))
    parser.expect(",")
    op.operands = parser.operands()
    if parser.accept(","):
        op.attrs["compare_type"] = ir.Raw(parser.need(WORD, "a kind such as `SIGNED`"))
    return read_types(parser, op)


def _write_compare(op: Op) -> Parts:
    has_kind = "compare_type" in op.attrs and "compare_type" not in (op.source.attributes or ())
    kind = f", {op.attrs['compare_type'].text}" if has_kind else ""
    return (
        f" {op.attrs['comparison_direction'].text}, {pieces.names(op.operands)}{kind}{_ending(op)}"
    )


def _read_slice(parser: Parser, op: Op) -> Types:
    op.operands, ranges = [parser.operand()], []
    for _ in parser.separated("[", "]"):
        start = parser.integer()
        parser.expect(":")
        ranges.append((start, parser.integer(), parser.integer() if parser.accept(":") else 1))
    op.attrs |= {name: [each[at] for each in ranges] for at, name in enumerate(_SLICE)}
    return read_types(parser, op)


def _write_slice(op: Op) -> Parts:
    ranges = zip(*(op.attrs[name] for name in _SLICE))
    listed = (f"{start}:{limit}" + f":{step}" * (step != 1) for start, limit, step in ranges)
    return f" {op.operands[0].name} [{', '.join(listed)}]{_ending(op)}"


def _read_dot_general(parser: Parser, op: Op) -> Types:
    op.operands, numbers = parser.operands(), []
    while keyword := read_keyword(parser):
        if keyword in ("batching_dims", "contracting_dims"):
            kind = keyword.removesuffix("_dims")
            numbers.append(f"lhs_{kind}_dimensions = {spell_value(read_value(parser))}")
            parser.need(_CROSS, "`x`")
            numbers.append(f"rhs_{kind}_dimensions = {spell_value(read_value(parser))}")
        elif keyword in ("precision", "algorithm"):
            op.attrs[keyword] = read_value(parser)
        else:
            raise ParseError(f"`{op.name}` has no `{keyword}`", parser.pos)
    op.attrs["dot_dimension_numbers"] = ir.Raw(f"#stablehlo.dot<{', '.join(numbers)}>")
    return read_types(parser, op)


def _write_dot_general(op: Op) -> Parts:
    numbers, items = fields_in(op.attrs["dot_dimension_numbers"].text), [pieces.names(op.operands)]
    for kind in ("batching", "contracting"):
        if f"lhs_{kind}_dimensions" in numbers:
            sides = (spell_value(numbers[f"{side}_{kind}_dimensions"]) for side in ("lhs", "rhs"))
            items.append(f"{kind}_dims = {' x '.join(sides)}")
    for name in ("precision", "algorithm"):
        if name in op.attrs and name not in (op.source.attributes or ()):
            items.append(f"{name} = {spell_value(op.attrs[name])}")
    return f" {', '.join(items)}{_ending(op)}"


def _read_convolution(parser: Parser, op: Op) -> Types:
    op.operands = parser.operands_in("()")
    parser.expect("dim_numbers", "=")
    op.attrs["dimension_numbers"] = ir.Raw(
        parser.need(_LAYOUTS, "`[b, 0, f]x[0, i, o]->[b, 0, f]`")
    )
    parser.expect(",", "window", "=", "{")
    while keyword := read_keyword(parser):
        if keyword not in _WINDOW:
            raise ParseError(f"a window has no `{keyword}`", parser.pos)
        op.attrs[_WINDOW[keyword]] = read_value(parser)
    parser.accept(",")
    parser.expect("}")
    return read_types(parser, op)


def _write_convolution(op: Op) -> Parts:
    own = op.attrs.keys() - (op.source.attributes or {}).keys()
    window = (f"{k} = {spell_value(op.attrs[name])}" for k, name in _WINDOW.items() if name in own)
    head = f"({pieces.names(op.operands)}) dim_numbers = {op.attrs['dimension_numbers'].text}"
    return f"{head}, window = {{{', '.join(window)}}}{_ending(op)}"


def _read_custom_call(parser: Parser, op: Op) -> Types:
    op.attrs["call_target_name"] = parser.symbol_name()
    op.operands = parser.operands_in("()")
    return read_types(parser, op)


def _write_custom_call(op: Op) -> Parts:
    return (
        f" {spell_symbol(op.attrs['call_target_name'])}({pieces.names(op.operands)}){_ending(op)}"
    )


def _read_composite(parser: Parser, op: Op) -> Types:
    op.attrs["name"] = parser.string()
    op.operands = parser.operands()
    for _ in parser.separated("(", ")") if parser.peek("(") else ():
        parser.region(op)
    return read_types(parser, op)


def _write_composite(op: Op) -> Parts:
    parts: list[str | ir.Region] = [
        f" {quote(op.attrs['name'])}{pieces.spaced(pieces.names(op.operands))}"
    ]
    for index, region in enumerate(op.regions):
        parts += [", " if index else " (", region]
    return [*parts, ")" * bool(op.regions) + _ending(op)]


def _read_tuple_element(parser: Parser, op: Op) -> Types:
    op.operands = [parser.operand()]
    parser.expect("[")
    op.attrs["index"] = parser.integer()
    parser.expect("]")
    return read_types(parser, op)


def _write_tuple_element(op: Op) -> Parts:
    return f" {op.operands[0].name}[{op.attrs['index']}]{_ending(op)}"


def _read_barrier(parser: Parser, op: Op) -> Types:
    parser.attr_dict(op)
    if parser.accept("("):
        parser.expect(")")
        return ()
    op.operands = parser.operands()
    parser.expect(":")
    parser.typed(op.operands, types := parser.types())
    return types


def _write_barrier(op: Op) -> Parts:
    return pieces.attr_dict(op) + (pieces.spaced(pieces.typed(op.operands)) or "()")


declare(Syntax(_read_compare, _write_compare), "compare")
declare(Syntax(_read_slice, _write_slice), "slice")
declare(Syntax(_read_dot_general, _write_dot_general), "dot_general")
declare(Syntax(_read_convolution, _write_convolution), "convolution")
declare(Syntax(_read_custom_call, _write_custom_call), "custom_call")
declare(Syntax(_read_composite, _write_composite), "composite")
declare(Syntax(_read_tuple_element, _write_tuple_element), "get_tuple_element")
declare(Syntax(_read_barrier, _write_barrier), "optimization_barrier")


def _spell_bounds(highest: tuple[int | None, ...]) -> str:
    return f"#stablehlo.bounds<{', '.join('?' if n is None else str(n) for n in highest)}>"


@HLO.reads_bounds
def read_bounds(text: str) -> ir.Bounds | None:
    found = _BOUNDS.fullmatch(text)
    if found is None:
        return None
    sizes = re.findall(r"-?\d+|\?", found[1])
    return ir.Bounds(tuple(None if each == "?" else int(each) for each in sizes), _spell_bounds)
