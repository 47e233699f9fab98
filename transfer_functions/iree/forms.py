"""Pieces of syntax that IREE's dialects share."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from shapeinfer.dialects import ir
from shapeinfer.rules import Op, Value
from shapeinfer.syntax import ParseError, Parser, pieces, spell, token
from transfer_functions.iree.shaped import dynamic_count

ATTRIBUTES = "(?attributes {}?)"  # in a format, the dictionary after its keyword
TIES = "tied_operands"  # for each result, the argument whose storage it takes over, or -1
VISIBILITY = token(r"(?:private|public|nested)\b")
_SIZES = token(r"(?=\{\s*+%[^\s,}]++\s*+[,}])\{")  # and not a region or a dictionary
_WORD = token(r"[A-Za-z_]\w*+")


def read_properties(parser: Parser, op: Op) -> str:
    """The optional `<name = value, flag>`. Returns its text, with the space before it."""
    start = parser.pos
    for _ in parser.separated("<", ">") if parser.peek("<") else ():
        name = parser.need(_WORD, "the name of a property")
        op.attrs[name] = parser.whole_attribute() if parser.accept("=") else True
    return parser.text[start : parser.pos]


def read_sizes(parser: Parser) -> list[Value]:
    """The optional `{%a, %b}` after a type."""
    if not parser.match(_SIZES):
        return []
    sizes = parser.operands()
    parser.expect("}")
    return sizes


def sizes_text(type: ir.Type, sizes: Iterator[Value]) -> str:
    own = list(islice(sizes, dynamic_count(type)))
    return f"{{{pieces.names(own)}}}" if own else ""


def sized(type: ir.Type, sizes: Iterator[Value]) -> str:
    """`tensor<?x4xf32>{%n}`"""
    return spell(type) + sizes_text(type, sizes)


class Signature(NamedTuple):
    argument_sizes: list[Value]
    results: list[ir.Type]
    result_sizes: list[Value]


def read_signature(parser: Parser, op: Op, arguments: Sequence[Value]) -> Signature:
    """`(A{%n}, B) -> (C{%n}, %b as D)`"""
    types, sizes = [], []
    for _ in parser.separated("(", ")"):
        types.append(parser.type())
        sizes += read_sizes(parser)
    parser.typed(arguments, types)
    parser.expect("->")
    return Signature(sizes, *read_results(parser, op, arguments))


def read_results(
    parser: Parser, op: Op, arguments: Sequence[Value]
) -> tuple[list[ir.Type], list[Value]]:
    """A result that names an argument is tied to it, and has its type unless another follows."""
    types, sizes, ties = [], [], []
    for _ in parser.separated("(", ")") if parser.peek("(") else [None]:
        tied = parser.operand() if parser.peek("%") else None
        if tied and tied not in arguments:
            raise ParseError(f"expected an argument, but `{tied.name}` is not one", parser.pos)
        ties.append(arguments.index(tied) if tied else -1)
        types.append(tied.type if tied and not parser.accept("as") else parser.type())
        sizes += read_sizes(parser)
    op.attrs[TIES] = ties
    return types, sizes


def ties_of(op: Op) -> list[int | None]:
    """For each result, the position among the arguments of the one that it is tied to."""
    stated = op.attrs.get(TIES)
    ties = [*(stated if isinstance(stated, list) else ()), *[-1] * len(op.results)]
    return [at if type(at) is int and at >= 0 else None for at in ties[: len(op.results)]]


def signature_text(
    op: Op, arguments: Sequence[Value], sizes: Sequence[Value], result_sizes: Sequence[Value]
) -> str:
    rest = iter(sizes)
    listed = ", ".join(sized(argument.type, rest) for argument in arguments)
    results = results_text(op, arguments, result_sizes)
    return f"({listed}) -> {results if len(op.results) == 1 else f'({results})'}"


def results_text(op: Op, arguments: Sequence[Value], sizes: Sequence[Value]) -> str:
    rest, texts = iter(sizes), []
    for result, at in zip(op.results, ties_of(op)):
        text = spell(result.type)
        if at is not None:
            text = tied_text(arguments[at].name, arguments[at].type, result.type)
        texts.append(text + sizes_text(result.type, rest))
    return ", ".join(texts)


def tied_text(name: str, of_argument: ir.Type, of_result: ir.Type) -> str:
    return name if of_argument == of_result else f"{name} as {spell(of_result)}"
