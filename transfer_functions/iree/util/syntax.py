"""The custom forms of `util`."""

from collections.abc import Sequence

from shapeinfer.dialects import ir
from shapeinfer.rules import Op
from shapeinfer.syntax import (
    FUNCTION,
    TERMINATOR,
    Argument,
    ParseError,
    Parser,
    Parts,
    Syntax,
    always,
    formats,
    like_operand,
    pieces,
    spell,
    spell_symbol,
)
from transfer_functions.iree import UTIL
from transfer_functions.iree.forms import (
    ATTRIBUTES,
    VISIBILITY,
    read_properties,
    read_signature,
    signature_text,
    tied_text,
)


def _read_result(parser: Parser, args: Sequence[Argument]) -> Argument:
    """It has a name if it is tied to the argument of that name."""
    name = parser.value_name() if parser.peek("%") else ""
    if not name or parser.accept("as"):
        return Argument(name, parser.type())
    for arg in args:
        if arg.name == name:
            return Argument(name, arg.type)
    raise ParseError(f"expected an argument, but `{name}` is not one", parser.pos)


def _read_function(parser: Parser, op: Op) -> Sequence[ir.Type]:
    if visibility := parser.match(VISIBILITY):
        op.attrs["sym_visibility"] = visibility
    op.attrs["sym_name"] = parser.symbol_name()
    args = [
        parser.argument() if parser.peek("%") else parser.annotated("", parser.type())
        for _ in parser.separated("(", ")")
    ]
    results: list[Argument] = []
    if parser.accept("->"):
        if parser.peek("("):
            listed = parser.separated("(", ")")
            results = [parser.annotated(*_read_result(parser, args)[:2]) for _ in listed]
        else:
            results = [_read_result(parser, args)]
    op.attrs["arg_attrs"] = [arg.attrs or {} for arg in args]
    types = (tuple(each.type for each in group) for group in (args, results))
    op.attrs["function_type"] = ir.FunctionType(ir.BUILTIN, *types)
    op.source.extra = args, results
    parser.attr_dict(op, "attributes")
    if parser.peek("{") and not parser.peek("{-#"):
        parser.region(op, [arg for arg in args if arg.name], isolated=True)
    return ()


def _write_function(op: Op) -> Parts:
    (args, results), signature = op.source.extra, op.attrs["function_type"]
    if not any(result.name for result in results):
        return FUNCTION.write(op)
    types = {arg.name: type for arg, type in zip(args, signature.inputs)}
    listed = (f"{arg.name}: {spell(types[arg.name])}{arg.suffix}" for arg in args)
    returned = (
        (tied_text(each.name, types[each.name], type) if each.name in types else spell(type))
        + each.suffix
        for each, type in zip(results, signature.results)
    )
    text = pieces.spaced(op.attrs.get("sym_visibility", ""))
    text += f" {spell_symbol(op.attrs['sym_name'])}({', '.join(listed)})"
    text += f" -> ({', '.join(returned)}){pieces.attr_dict(op, keyword='attributes')}"
    return [text + " ", op.regions[0]] if op.regions else text


TIED_FUNCTION = Syntax(_read_function, _write_function, FUNCTION.finish, isolated=True)


def _read_call(parser: Parser, op: Op) -> Sequence[ir.Type]:
    op.attrs["callee"] = ir.SymbolRef(parser.symbol_name())
    op.operands = parser.operands_in("()")
    op.source.extra = read_properties(parser, op)
    parser.attr_dict(op)
    parser.expect(":")
    return read_signature(parser, op, op.operands).results


def _write_call(op: Op) -> Parts:
    text = f" {spell_symbol(op.attrs['callee'].name)}({pieces.names(op.operands)})"
    signature = signature_text(op, op.operands, (), ())
    return f"{text}{op.source.extra}{pieces.attr_dict(op)} : {signature}"


def _read_initializer(parser: Parser, op: Op) -> Sequence[ir.Type]:
    parser.attr_dict(op, "attributes")
    parser.region(op, isolated=True)
    return ()


def _write_initializer(op: Op) -> Parts:
    return [f"{pieces.attr_dict(op, keyword='attributes')} ", op.regions[0]]


def _finish_initializer(parser: Parser, op: Op) -> None:
    """It is analysed as a function, and gets its lasting name when the module is linked."""
    op.isolated = True
    parser.add_function(ir.Function(f"{op.name} {op.start}", op, [], False, can_be_entry=False))


def _read_value(parser: Parser) -> tuple[object, ir.Type | None]:
    """A parameter, or any tensor that a dialect spells, is a constant of unknown elements."""
    value, type = parser.typed_attribute()
    if isinstance(value, ir.Raw) and isinstance(type, ir.TensorType) and type.is_static:
        return ir.Literal(type, lambda: None), type
    return value, type


def _read_global(parser: Parser, op: Op) -> Sequence[ir.Type]:
    """`private mutable @name : type = value`, where the value's own type may stand for both."""
    start = parser.pos
    op.attrs["sym_visibility"] = parser.match(VISIBILITY) or "public"
    if parser.accept("mutable"):
        op.attrs["is_mutable"] = True
    op.attrs["sym_name"] = parser.symbol_name()
    read_properties(parser, op)
    parser.attr_dict(op)
    if parser.accept(":"):
        op.attrs["type"] = parser.type()
    if parser.accept("="):
        op.attrs["initial_value"] = _read_value(parser)[0]
    op.source.extra = parser.text, start, parser.pos  # a weight is not copied unless it must be
    return ()


def _as_it_was(op: Op) -> Parts:
    text, start, end = op.source.extra
    return str(text[start:end])


def read_constant(parser: Parser, op: Op) -> Sequence[ir.Type]:
    """`{attributes} value : type`, and `-> type` if the result is to hide some sizes."""
    start = parser.pos
    parser.attr_dict(op)
    op.attrs["value"], type = _read_value(parser)
    if parser.accept("->"):
        type = parser.type()
    elif type is None:
        type = ir.I1 if isinstance(op.attrs["value"], bool) else parser.expected("`:` and a type")
    op.source.extra = parser.text, start, parser.pos
    return (type,)


CONSTANT = Syntax(read_constant, _as_it_was)


def _read_bytes(parser: Parser, op: Op) -> Sequence[ir.Type]:
    """`"name" {attributes} : !util.buffer = value`"""
    start = parser.pos
    if parser.peek('"'):
        parser.skip_string()
    read_properties(parser, op)
    parser.attr_dict(op)
    parser.expect(":")
    type = parser.type()
    parser.expect("=")
    op.attrs["value"] = parser.whole_attribute()
    op.source.extra = parser.text, start, parser.pos
    return (type,)


def _read_assumptions(parser: Parser, op: Op) -> Sequence[ir.Type]:
    """`%a<umin = 1>, %b[<udiv = 2>, <udiv = 3>] : index, index`"""
    rows: list[list[ir.Raw]] = []
    texts = []
    while not rows or parser.accept(","):
        op.operands.append(parser.operand())
        start, row = parser.pos, []
        for _ in parser.separated("[", "]") if parser.peek("[") else [None]:
            if not parser.peek("<"):
                parser.expected("`<`")
            row.append(ir.Raw(parser.skip_brackets()))
        rows.append(row)
        texts.append(parser.text[start : parser.pos])
    parser.expect(":")
    types = parser.types()
    parser.typed(op.operands, types)
    parser.attr_dict(op)
    op.attrs["assumptions"], op.source.extra = rows, texts
    return types


def _write_assumptions(op: Op) -> Parts:
    listed = ", ".join(value.name + text for value, text in zip(op.operands, op.source.extra))
    return f" {listed} : {pieces.types(op.operands)}{pieces.attr_dict(op)}"


def _read_narrowing(parser: Parser, op: Op) -> Sequence[ir.Type]:
    """`%x : type as ui7 <range>`"""
    op.operands = parser.typed_operands()[:1] or parser.expected("a value such as `%0`")
    start = parser.pos
    parser.expect("as")
    parser.type()
    read_properties(parser, op)
    parser.attr_dict(op)
    op.source.extra = parser.text[start : parser.pos]
    return (op.operands[0].type,)


def _write_narrowing(op: Op) -> Parts:
    return f" {pieces.typed(op.operands)}{op.source.extra}"


def _like_operands(op: Op, stated: Sequence[ir.Type]) -> Sequence[ir.Type]:
    return [operand.type for operand in op.operands]


UTIL.syntax(TIED_FUNCTION, "util.func")
UTIL.syntax(TERMINATOR, "util.return")
UTIL.syntax(Syntax(_read_call, _write_call), "util.call")
UTIL.syntax(
    Syntax(_read_initializer, _write_initializer, _finish_initializer, isolated=True),
    "util.initializer",
)
UTIL.syntax(Syntax(_read_global, _as_it_was), "util.global")
UTIL.syntax(Syntax(_read_bytes, _as_it_was), "util.buffer.constant")
UTIL.syntax(CONSTANT, "util.unfoldable_constant")
UTIL.syntax(Syntax(_read_assumptions, _write_assumptions), "util.assume.int")
UTIL.syntax(Syntax(_read_narrowing, _write_narrowing), "util.numeric.optional_narrow")
formats(UTIL, "util", {
    "global.load global.address": "<options> #global {} : <results>",
    "global.store": "%0, #global {} : $0",
    "global.load.indirect": "<options> %0 {} : $0 -> <results>",
    "global.store.indirect": "%0, %1 {} : $0 -> $1",
    "optimization_barrier": ("{} (?%0* : $0?)", _like_operands),
    "null": "{} : <results>",
    "cast": "%0 {} : $0 to <results>",
    "cmp.eq cmp.ne": ("%0, %1 {} : $0", always(ir.I1)),
    "align": "%0, %1 {} : <same>",
    "range.min range.max": "%0* {} : <same>",
    "switch": ("#type from [%2*] at %0 else %1 {} : $1", like_operand(1)),
    "sizeof": (f"#sizedType {ATTRIBUTES}", always(ir.INDEX)),
    "status.check_ok": "%0(?, #message:str?) {}",
    "unreachable scf.unreachable": '#message:str {}',
})  # fmt: skip
