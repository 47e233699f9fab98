"""Custom forms that are declared in a line, which serves both to read and to write them.

    "tensor.extract_slice": "%0<static_offsets 1> <static_sizes 2> ... {} : $0 to <results>"

| In a format     | Stands for                                                                  |
|-----------------|-----------------------------------------------------------------------------|
| `%0`, `%1*`     | an operand, or any number of them; numbered in the generic form's order     |
| `$0`, `$*`      | the types of those operands, or of all                                      |
| `<results>`     | the types of the results                                                    |
| `<same>`        | one type, for the operands and the result                                   |
| `<signature>`   | `(A, B) -> C`                                                               |
| `#name`         | an attribute; `#name:int` and `#name:str` have no type after them           |
| `<name 1>`      | `[4, %n]`: the numbers go to this attribute, and the values to `%1*`        |
| `<options>`     | any of `exact`, `fastmath<fast>`, `axis(2)` and `dimensions = [1]`          |
| `<region>`, `{}`| the next region, and the optional dictionary of attributes                  |
| `(?` ... `?)`   | a part that may be left out                                                 |

All else is literal. An op gets the same operands and attributes as from its generic form.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

from shapeinfer import ir
from shapeinfer.frontends.mlir import pieces
from shapeinfer.frontends.mlir.attributes import spell_attribute
from shapeinfer.frontends.mlir.scanner import ParseError, token
from shapeinfer.frontends.mlir.syntax import Parts, Syntax
from shapeinfer.ir import Op, Region, Value
from shapeinfer.ir.user_code import guarded

if TYPE_CHECKING:
    from shapeinfer.frontends.mlir.parser import Parser

DYNAMIC = -(2**63)  # in a list of numbers, the place of an operand
SEGMENTS = "operandSegmentSizes"

# Gives the types of the results from the op and those that the text states.
Results = Callable[[Op, Sequence[ir.Type]], Sequence[ir.Type]]

_TOKENS = r"\(\?|\?\)|%\d\*?|\$[\d*]|<[\w ]+>|#\w+(?::int|:str)?|\{\}|->|\w+|."
_GROUPS = re.compile(r"(?:%|<\w+ )(\d)([*>]?)")
_ANGLED = re.compile(r"<(?:results|same|signature|options|region|\w+ \d)>")
_OPTION = token(r"(?!(?:ins|outs|low|loc|into|inner_tiles)\b)[A-Za-z_]\w*+(?!\.)")
_OPTION_NAMES = {"overflow": "overflowFlags", "exact": "isExact"}
_ROUNDING_MODES = ("to_nearest_even", "downward", "upward", "toward_zero", "to_nearest_away")


def read_options(parser: Parser, op: Op) -> str:
    """Attributes that stand outside the dictionary. Returns their text."""
    start = parser.pos
    while word := parser.match(_OPTION):
        name, first = _OPTION_NAMES.get(word, word), parser.next_character()
        if first == "<":
            op.attrs[name] = ir.Raw(parser.skip_brackets())
        elif parser.accept("("):
            op.attrs[name] = parser.attribute()
            parser.expect(")")
        elif parser.accept("="):
            op.attrs[name] = parser.attribute()
        elif word in _ROUNDING_MODES:
            op.attrs["roundingmode"] = _ROUNDING_MODES.index(word)
        else:
            op.attrs[name] = True
    return parser.text[start : parser.pos]


def read_mixed(parser: Parser, brackets: str = "[]") -> tuple[list[int], list[Value]]:
    numbers, values = [], []
    for _ in parser.separated(*brackets):
        if parser.next_character() == "%":
            values.append(parser.operand())
            numbers.append(DYNAMIC)
        else:
            numbers.append(parser.integer())
    return numbers, values


def write_mixed(numbers: Sequence[int], values: Iterator[Value]) -> str:
    return ", ".join(next(values).name if n == DYNAMIC else str(n) for n in numbers)


class _State:
    """An op that is being read or written."""

    def __init__(self, op: Op, groups: list[list[Value]]) -> None:
        self.op, self.groups = op, groups
        self.results: Sequence[ir.Type] = ()

    @property
    def operands(self) -> list[Value]:
        return [value for group in self.groups for value in group]


class _Piece(NamedTuple):
    read: Callable[[Parser, _State], object]
    write: Callable[[_State], str | Region]
    literal: str | None = None


def _operands(group: int, *, many: bool) -> _Piece:
    def read(parser: Parser, state: _State) -> None:
        state.groups[group] = parser.operands() if many else [parser.operand()]

    return _Piece(read, lambda state: pieces.names(state.groups[group]))


def _types(group: int | None) -> _Piece:
    def values(state: _State) -> list[Value]:
        return state.operands if group is None else state.groups[group]

    def read(parser: Parser, state: _State) -> None:
        if typed := values(state):
            parser.typed(typed, parser.types())

    return _Piece(read, lambda state: pieces.types(values(state)))


def _attribute(name: str, kind: str = "") -> _Piece:
    def read(parser: Parser, state: _State) -> None:
        start = parser.next_offset()
        state.op.attrs[name] = {"int": parser.integer, "str": parser.string, "": parser.attribute}[
            kind
        ]()
        state.op.source.extra[name] = parser.text[start : parser.pos]

    def write(state: _State) -> str:
        op = state.op
        if op.source and name in op.source.extra:
            return str(op.source.extra[name])
        return _untyped(op.attrs[name]) if name in op.attrs else ""

    return _Piece(read, write)


def _untyped(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_untyped, value))}]"
    return str(value) if type(value) is int else spell_attribute(value)


def _mixed(name: str, group: int) -> _Piece:
    def read(parser: Parser, state: _State) -> None:
        state.op.attrs[name], state.groups[group] = read_mixed(parser)

    def write(state: _State) -> str:
        numbers = state.op.attrs.get(name)
        return "" if numbers is None else f"[{write_mixed(numbers, iter(state.groups[group]))}]"

    return _Piece(read, write)


def _options(key: str) -> _Piece:
    def read(parser: Parser, state: _State) -> None:
        state.op.source.extra[key] = read_options(parser, state.op).strip()

    return _Piece(read, lambda state: state.op.source.extra.get(key, "") if state.op.source else "")


def _optional(inner: list[_Piece]) -> _Piece:
    def read(parser: Parser, state: _State) -> None:
        if parser.peek(inner[0].literal or "%"):
            for piece in inner:
                piece.read(parser, state)

    def write(state: _State) -> str:
        present = any(piece.write(state) for piece in inner if piece.literal is None)
        return "".join(str(piece.write(state)) for piece in inner) if present else ""

    return _Piece(read, write)


def _read_results(parser: Parser, state: _State) -> None:
    state.results = parser.types()


def _read_same(parser: Parser, state: _State) -> None:
    state.results = (parser.type(),)
    operands = state.operands
    parser.typed(operands, [*state.results] * len(operands))


def _read_signature(parser: Parser, state: _State) -> None:
    signature = parser.function_type()
    parser.typed(state.operands, signature.inputs)
    state.results = signature.results


_SPACE = _Piece(lambda parser, state: None, lambda state: " ", " ")
_FIXED = {
    " ": _SPACE,
    "<results>": _Piece(_read_results, lambda state: pieces.types(state.op.results)),
    "<same>": _Piece(_read_same, lambda state: pieces.types(state.op.results[:1])),
    "<signature>": _Piece(_read_signature, lambda state: pieces.signature(state.op)),
}


def _region(index: int) -> _Piece:
    return _Piece(lambda parser, state: parser.region(state.op), lambda s: s.op.regions[index])


def _mistake_in(text: str) -> str | None:
    """Why this is no format. It is asked at once, while the line that declares it can be named."""
    groups = sorted(int(number) for number, _ in _GROUPS.findall(text))
    if groups != list(range(len(groups))):
        return "the operands must be numbered from 0, each once"
    if found := re.search(r"#\w+:(?!int\b|str\b)\w+", text):
        return f"the kind in `{found[0]}` must be `int` or `str`"
    if re.search(r"\{\} *<region>", text):
        return "a region after `{}` would be read as the attributes"
    depth, read = 0, set[str]()
    words = re.findall(_TOKENS, text)
    for word, following in zip(words, [*words[1:], ""]):
        depth += (word == "(?") - (word == "?)")
        read.update(number for number, _ in _GROUPS.findall(word))
        if depth < 0:
            return "`?)` closes nothing"
        if word in ("%", "$", "#"):
            return f"`{word}{following}` stands for nothing"
        if word[0] == "<" and word != "<" and not _ANGLED.fullmatch(word):
            return f"`{word}` stands for nothing"
        if word[0] == "$" and word != "$*" and word[1] not in read:
            return f"`{word}` must follow the operand `%{word[1]}`"
        if word == "<region>" and depth:
            return "a region cannot be optional"
        if word == "(?" and re.match(r"[ $#]|<\w|\{\}|\(\?|\?\)", following):
            return "an optional part must start with a literal or an operand"
    return "`(?` is not closed" if depth else None


class Format(Syntax):
    """`results` is for an op whose text does not state the types of its results."""

    def __init__(self, text: str, results: Results | None = None) -> None:
        super().__init__(self._read, self._write)
        if mistake := _mistake_in(text):
            raise ValueError(f"in the format `{text}`, {mistake}")
        self._text = text
        self._results = results and guarded(results, list | tuple, "a list of types", (ValueError,))

    @cached_property
    def _variadic(self) -> list[bool]:
        """For each group of operands, whether its length can vary."""
        return [bool(mark) for _, mark in sorted(_GROUPS.findall(self._text))]

    @cached_property
    def _pieces(self) -> list[_Piece]:
        nested: list[list[_Piece]] = [[]]
        for word in re.finditer(_TOKENS, self._text):
            if word[0] == "(?":
                nested.append([])
            else:
                piece = _optional(nested.pop()) if word[0] == "?)" else self._piece(word)
                nested[-1].append(piece)
        return nested[0]

    @cached_property
    def _readers(self) -> list[Callable[[Parser, _State], object]]:
        return [piece.read for piece in self._pieces if piece is not _SPACE]

    def _piece(self, found: re.Match[str]) -> _Piece:
        word = found[0]
        if word in _FIXED:
            return _FIXED[word]
        if word == "{}":
            spelled = [*re.findall(r"[#<](\w+)", self._text), SEGMENTS]
            return _Piece(
                lambda parser, state: parser.attr_dict(state.op),
                lambda state: pieces.attr_dict(state.op, spelled).lstrip(),
            )
        if word == "<options>":
            return _options(f"options at {found.start()}")
        if word == "<region>":
            return _region(self._text.count(word, 0, found.start()))
        match word[0]:
            case "%":
                return _operands(int(word[1]), many=word.endswith("*"))
            case "$":
                return _types(None if word == "$*" else int(word[1]))
            case "#":
                return _attribute(*word[1:].split(":"))
            case "<" if word != "<":
                return _mixed(word[1:-3], int(word[-2]))
        return _Piece(lambda parser, state: parser.expect(word), lambda state: word, word)

    def _read(self, parser: Parser, op: Op) -> Sequence[ir.Type]:
        state, op.source.extra = _State(op, [[] for _ in self._variadic]), {}
        for read in self._readers:
            read(parser, state)
        op.operands = state.operands
        if sum(self._variadic) > 1:
            op.attrs[SEGMENTS] = [len(group) for group in state.groups]
        try:
            return self._results(op, state.results) if self._results else state.results
        except ValueError as error:
            raise ParseError(str(error), op.start) from None

    def _write(self, op: Op) -> Parts:
        spare = len(op.operands) - self._variadic.count(False)
        sizes = [spare if many else 1 for many in self._variadic]
        bounds = pairwise(
            [0, *accumulate(op.attrs[SEGMENTS] if sum(self._variadic) > 1 else sizes)]
        )
        state = _State(op, [op.operands[start:end] for start, end in bounds])
        parts: list[str | Region] = []
        gap = "" if self._text.startswith("(%") else " "
        for piece in self._pieces:
            if piece is _SPACE:
                gap = " "
            elif written := piece.write(state):
                parts += [gap, written]
                gap = ""
        return parts


def formats(dialect: Any, namespace: str, table: Mapping[str, str | tuple[str, Results]]) -> None:
    """Declare on a `Dialect` the formats of its ops. A key holds any number of names."""
    for names, entry in table.items():
        made = Format(entry) if isinstance(entry, str) else Format(*entry)
        dialect.syntax(made, *(f"{namespace}.{name}" for name in names.split()))


def always(type: ir.Type) -> Results:
    return lambda op, stated: (type,)


def like_operand(index: int) -> Results:
    return lambda op, stated: (op.operands[index].type,)
