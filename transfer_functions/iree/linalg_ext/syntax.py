"""The custom forms of `iree_linalg_ext`. Attributes stay as they are written."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from shapeinfer.dialects import ir
from shapeinfer.rules import Op, Value
from shapeinfer.syntax import TERMINATOR, Parser, Parts, Syntax, formats, pieces, spell, token
from transfer_functions.iree import LINALG_EXT
from transfer_functions.iree.forms import read_properties
from transfer_functions.iree.linalg_ext.axes import AXES, MAPPINGS
from transfer_functions.mlir.op_parts import read_group

_OPTION = token(r"(?!(?:ins|outs|loc)\b)[a-z_]\w*+(?![\w.])")
_VALUE_NAME = re.compile(r'"(?:[^"\\]|\\.)*"|//.*|(%[\w$.#-]+)')  # but not in a string or a comment


class Written(NamedTuple):
    """The operands are the inputs, the outputs, and then those that the two texts name."""

    head: str
    inputs: int
    outputs: int
    tail: str


def _read_entry(parser: Parser, values: list[Value]) -> Any:
    """An attribute, in which values may stand for numbers. Each is None then."""
    if parser.peek("["):
        return [_read_entry(parser, values) for _ in parser.separated("[", "]")]
    if not parser.peek("%"):
        return parser.attribute()
    values.append(parser.operand())
    if parser.accept(":"):
        parser.typed(values[-1:], [parser.type()])
    return None


def _read_options(parser: Parser, op: Op, values: list[Value]) -> str:
    """Any of `{dictionary}`, `<properties>`, `flag`, `name(value)` and `name = value`."""
    start = parser.pos
    while True:
        if parser.peek("{"):
            op.attrs |= parser.dictionary()
        elif parser.peek("<"):
            read_properties(parser, op)
        elif (name := parser.match(_OPTION)) is None:
            return parser.text[start : parser.pos]
        elif parser.accept("("):
            op.attrs[name] = _read_entry(parser, values)
            parser.expect(")")
        else:
            op.attrs[name] = _read_entry(parser, values) if parser.accept("=") else True
            if parser.accept("*"):  # the strides of an offset, in older releases
                _read_entry(parser, values)


def _read(parser: Parser, op: Op) -> Sequence[ir.Type]:
    others: list[Value] = []
    head = _read_options(parser, op, others)
    inputs, outputs = read_group(parser, "ins"), read_group(parser, "outs")
    start = parser.pos
    others += read_group(parser, "index_base")
    op.source.extra = Written(head, len(inputs), len(outputs), parser.text[start : parser.pos])
    op.operands = [*inputs, *outputs, *others]
    if parser.peek("{"):
        parser.region(op)
    return parser.types() if parser.accept("->") or parser.accept(":") else ()


def _write(op: Op) -> Parts:
    head, inputs, outputs, tail = op.source.extra
    others = iter(op.operands[inputs + outputs :])

    def with_operands(text: str) -> str:
        return _VALUE_NAME.sub(lambda found: next(others).name if found[1] else found[0], text)

    text = with_operands(head)
    for keyword, values in (
        ("ins", op.operands[:inputs]),
        ("outs", op.operands[inputs:][:outputs]),
    ):
        text += f" {keyword}({pieces.typed(values)})" * bool(values)
    parts: list[str | ir.Region] = [text + with_operands(tail)]
    for region in op.regions:
        parts += [" ", region]
    arrow = ":" if op.name.endswith(".fft") else "->"
    return [*parts, f" {arrow} {pieces.types(op.results)}" * bool(op.results)]


def _read_mapping(parser: Parser, op: Op) -> Sequence[ir.Type]:
    """`%source into %output { ... } : A into B -> B`"""
    parser.attr_dict(op)
    op.operands = [parser.operand()]
    parser.expect("into")
    op.operands.append(parser.operand())
    parser.region(op)
    parser.expect(":")
    source = parser.type()
    parser.expect("into")
    parser.typed(op.operands, [source, parser.type()])
    return parser.types() if parser.accept("->") else ()


def _write_mapping(op: Op) -> Parts:
    source, output = op.operands
    types = f" : {spell(source.type)} into {spell(output.type)}"
    results = f" -> {pieces.types(op.results)}" * bool(op.results)
    head = f"{pieces.attr_dict(op)} {source.name} into {output.name} "
    return [head, op.regions[0], types + results]


LINALG_EXT.syntax(Syntax(_read, _write), *(AXES.keys() - set(MAPPINGS)))
LINALG_EXT.syntax(Syntax(_read_mapping, _write_mapping), *MAPPINGS)
LINALG_EXT.syntax(TERMINATOR, "iree_linalg_ext.yield")
formats(LINALG_EXT, "iree_linalg_ext", {"index": "#dim:int {} : <results>"})
