"""Reading and spelling attributes."""

from __future__ import annotations

import re
from contextlib import suppress
from typing import Any

from shapeinfer import ir
from shapeinfer.frontends.mlir import dense
from shapeinfer.frontends.mlir.scanner import (
    IDENTIFIER,
    INTEGER,
    NUMBER,
    STRING,
    SUFFIX,
    ParseError,
    quote,
    token,
    unescape,
)
from shapeinfer.frontends.mlir.syntax import Dialects
from shapeinfer.frontends.mlir.types import TypeParser, spell
from shapeinfer.ir import dtypes
from shapeinfer.ir.attributes import AffineExpr

ATTRIBUTE_NAME = token(rf"#{SUFFIX}")
_SYMBOL_NAME = token(rf"@{SUFFIX}")
_SYMBOLS = re.compile(rf"{STRING}|//[^\n]*+|@({SUFFIX})|@({STRING})")
_AFFINE_PRODUCT = token(r"\*|(?:floordiv|ceildiv|mod)\b")
_AFFINE_SUM = token(r"\+|-(?!>)")
_AFFINE_NAME = token(r"%?[\w$.]++(?:#\d+)?")
_BARE = re.compile(r"[A-Za-z_][\w$.]*", re.ASCII)
# An item of a list that is plain enough to be read at one go with its neighbours, and its comma.
_PLAIN_ITEM = re.compile(
    r" ?(?:(-?[0-9]{1,19}+)(\.[0-9]*+(?:[eE][-+]?[0-9]++)?|)(?: : (?:[su]?i|(f))(?:32|64))?"
    r'|"([^"\\\n]{0,999}+)"),'
)
_SHORT = 1_000  # characters of a literal that is compared with the others
_KEYWORDS = {"true": True, "false": False, "unit": True}
_OPAQUE = ("affine_set", "distinct", "loc", "opaque", "sparse", "strided")


def symbols_in(text: str) -> list[str]:
    """The names after each `@` of a text that is not parsed."""
    found = _SYMBOLS.findall(text) if "@" in text else ()
    return [bare or unescape(quoted[1:-1]) for bare, quoted in found if bare or quoted]


class AttributeParser(TypeParser):
    def __init__(self, text: str, start: int, end: int, dialects: Dialects | None) -> None:
        super().__init__(text, start, end, dialects)
        self.attribute_aliases: dict[str, Any] = {}
        self.resources: dict[str, tuple[int, int]] = {}  # filled in after the ops that use them
        self.mentioned: set[str] = set()  # symbols inside raw attributes, or of other modules
        self._stated: ir.Type | None = None  # the type that the last attribute gave itself

    def _unaliased(self, text: str) -> str:
        found = self.attribute_aliases.get(text)
        return found.text if isinstance(found, ir.Raw) else text

    def key(self) -> str:
        return self.string() if self.peek('"') else self.need(IDENTIFIER, "an attribute's name")

    def symbol_name(self) -> str:
        if name := self.match(_SYMBOL_NAME):
            return name[1:]
        if not self.accept("@"):
            self.expected("a name that starts with `@`")
        return self.string()

    def dictionary(self, texts: dict[str, str] | None = None) -> dict[str, Any]:
        """`texts` is given each entry as it is written."""
        entries = {}
        for _ in self.separated("{", "}"):
            start = self.next_offset()
            key = self.key()
            entries[key] = self.whole_attribute() if self.accept("=") else True
            if texts is not None:
                texts[key] = self.text[start : self.pos]
        return entries

    def attribute(self) -> Any:
        first = self.next_character()
        if first == '"':
            text = self.string()
            self._suffix_type()
            return text
        if first.isdigit() or first == "-":
            return self.number()
        if first == "@":
            names = [self.symbol_name()]
            while self.accept("::"):
                names.append(self.symbol_name())
            self.mentioned.update(names[1:])
            return ir.SymbolRef("::".join(names))
        if first == "#":
            name = self.need(ATTRIBUTE_NAME, "an attribute")
            if name in self.attribute_aliases:
                return self.attribute_aliases[name]
            return self._raw(name + self.parameters())
        with self.nested():
            if first == "[":
                items = []
                for _ in self.separated("[", "]"):
                    items += [*self._plain_items(typed=True), self.whole_attribute()]
                return items
            return self.dictionary() if first == "{" else self._keyword_attribute()

    def _plain_items(self, *, typed: bool) -> list[Any]:
        """Any number of them. Only a `typed` list may have strings, or numbers with a type."""
        items: list[Any] = []
        while found := _PLAIN_ITEM.match(self.text, self.pos, self.end):
            digits, fraction, is_float, string = found.groups()
            if not typed and (digits is None or ":" in found[0]):
                break
            if digits is None:
                items.append(string)
            else:
                items.append(float(digits + fraction) if fraction or is_float else int(digits))
            self.pos = found.end()
        return items

    def whole_attribute(self) -> Any:
        """Where a `:` cannot be the op's own, it starts the type of a dialect's attribute."""
        value = self.attribute()
        if isinstance(value, ir.Raw):
            self._suffix_type()
        return value

    def _raw(self, text: str) -> ir.Raw:
        self.mentioned.update(symbols_in(text))
        return ir.Raw(text)

    def typed_attribute(self) -> tuple[Any, ir.Type | None]:
        """An attribute, and the type that is written after it."""
        self._stated = None
        value = self.whole_attribute()
        return value, self._stated or (value.type if isinstance(value, ir.Literal) else None)

    def _suffix_type(self) -> ir.Type | None:
        self._stated = self.type() if self.accept(":") else None
        return self._stated

    def number(self, *, typed: bool = True) -> Any:
        text = self.need(NUMBER, "a number")
        type = self._suffix_type() if typed else None
        dtype = type.dtype if isinstance(type, ir.ScalarType) else None
        if "x" in text:
            return (
                dense.float_from_bits(int(text, 16), dtype)
                if dtype and dtype.is_float
                else int(text, 16)
            )
        if text.lstrip("-").isdigit() and not (dtype and dtype.is_float):
            return int(text)
        return float(text)

    def _keyword_attribute(self) -> Any:
        start = self.next_offset()
        word = self.match(IDENTIFIER)
        if word in _KEYWORDS:
            return _KEYWORDS[word]
        if word in ("dense", "dense_resource"):
            literal = self._dense() if word == "dense" else self._resource()
            if self.pos - start > _SHORT:
                return literal
            return self._pool.first((self.text[start : self.pos], literal.type), literal)
        if word == "array":
            return self._array()
        if word == "affine_map":
            self.expect("<")
            found = self.affine_map()
            self.expect(">")
            return found
        if word in _OPAQUE:
            while self.next_character() in tuple("<(["):
                self.skip_brackets()
            type = self._suffix_type() if word in ("opaque", "sparse") else None
            if isinstance(type, ir.TensorType):
                return ir.Literal(type, lambda: None)
            return self._raw(self.text[start : self.pos])
        if word and word.isupper():  # a case of one of TOSA's enumerations
            return ir.Raw(word)
        self.pos = start
        if word is None and self.next_character() not in ("!", "("):
            self.expected("an attribute")
        return self.type()

    def _array(self) -> list[Any]:
        self.expect("<")
        self.type()
        items = []
        while self.accept(",") or self.accept(":"):
            items += self._plain_items(typed=False)
            word = self.match(IDENTIFIER)
            items.append(word == "true" if word else self.number(typed=False))
        self.expect(">")
        return items

    def _literal_type(self) -> ir.TensorType:
        self.expect(":")
        type = self._stated = self.type()
        if isinstance(type, ir.OtherType) and type.text.startswith("vector<"):
            with suppress(ParseError):
                type = TypeParser(type.text.replace("vector", "tensor", 1)).type()
        return type if isinstance(type, ir.TensorType) else ir.TensorType(ir.BUILTIN, None, None)

    def _dense(self) -> ir.Literal:
        text, opening = self.text, self.next_offset()
        self.expect("<")
        if self.peek('"'):
            start, end = self.skip_string()
            self.expect(">")
            type = self._literal_type()
            is_hex = text.startswith("0x", start)
            return ir.Literal(
                type,
                lambda: dense.from_hex(text[start + 2 : end], type) if is_hex else None,
                end - start <= 2 + (type.dtype.bits // 4 if type.dtype else 0),
            )
        is_splat = not self.peek("[")
        closing = text.find(">", self.pos, self.end)
        if closing < 0 or any(text.find(mark, self.pos, closing) >= 0 for mark in '"/<'):
            self.pos = opening
            closing = opening + len(self.skip_brackets()) - 1
        self.pos = closing + 1
        type = self._literal_type()
        return ir.Literal(
            type,
            lambda: dense.from_text(text[opening + 1 : closing], type),
            is_splat,
            integers=lambda: dense.few_integers(text, opening + 1, closing, type),
        )

    def _resource(self) -> ir.Literal:
        self.expect("<")
        name = self.key()
        self.expect(">")
        type, text, resources = self._literal_type(), self.text, self.resources

        def load() -> Any:
            start, end = resources.get(name, (0, 0))
            return dense.from_hex(text[start + 2 : end], type, header=4) if end else None

        return ir.Literal(type, load)

    def resource_section(self) -> None:
        """What stands between `{-#` and `#-}`."""
        while not self.accept("#-}"):
            self._resource_entry()
            self.accept(",")

    def _resource_entry(self) -> None:
        name = self.key()
        self.expect(":")
        if self.peek('"'):
            self.resources[name] = self.skip_string()
        elif self.peek("{"):
            with self.nested():
                for _ in self.separated("{", "}"):
                    self._resource_entry()
        else:
            self.attribute()

    def affine_map(self) -> ir.AffineMap:
        """`(d0)[s0] -> (d0 + s0)`"""
        dims = [self.need(IDENTIFIER, "a name") for _ in self.separated("(", ")")]
        brackets = self.separated("[", "]") if self.peek("[") else ()
        symbols = [self.need(IDENTIFIER, "a name") for _ in brackets]
        names: dict[str, AffineExpr] = {name: ("d", at) for at, name in enumerate(dims)}
        names |= {name: ("s", at) for at, name in enumerate(symbols)}
        self.expect("->")
        results = [self._affine_sum(names) for _ in self.separated("(", ")")]
        return ir.AffineMap(len(dims), len(symbols), tuple(results))

    def _affine_sum(self, names: dict[str, AffineExpr]) -> AffineExpr:
        left = self._affine_product(names)
        while operator := self.match(_AFFINE_SUM):
            left = operator, left, self._affine_product(names)
        return left

    def _affine_product(self, names: dict[str, AffineExpr]) -> AffineExpr:
        left = self._affine_operand(names)
        while operator := self.match(_AFFINE_PRODUCT):
            left = operator, left, self._affine_operand(names)
        return left

    def _affine_operand(self, names: dict[str, AffineExpr]) -> AffineExpr:
        if INTEGER.match(self.text, self.pos, self.end):
            return self.integer()
        with self.nested():
            if self.accept("-"):
                return "-", 0, self._affine_operand(names)
            if self.accept("("):
                inner = self._affine_sum(names)
                self.expect(")")
                return inner
        before = self.pos
        name = self.match(_AFFINE_NAME)
        if name not in names:
            self.pos = before
            self.expected("one of the map's dimensions or symbols")
        return names[name]


def attribute_from(text: str, offset: int = 0) -> Any:
    """What the whole of this text spells. A syntax error is said to be at `offset`."""
    parser = AttributeParser(text, 0, len(text), None)
    try:
        found = parser.whole_attribute()
        if parser.next_character():
            parser.expected("the end of the attribute")
    except ParseError as error:
        raise ParseError(error.message, offset, error.kind) from None
    return found


def spell_symbol(name: str) -> str:
    return "@" + (name if _BARE.fullmatch(name) else quote(name))


def spell_entry(key: str, value: Any) -> str:
    return f"{key if _BARE.fullmatch(key) else quote(key)} = {spell_attribute(value)}"


def spell_attribute(value: Any) -> str:
    """An int is spelled as an i64, and a float as an f64; use `Raw` for anything else."""
    match value:
        case bool():
            return str(value).lower()
        case int():
            return f"{value} : i64"
        case float():
            return f"{dense.spell_float(value)} : f64"
        case str():
            return quote(value)
        case list() | tuple():
            return f"[{', '.join(map(spell_attribute, value))}]"
        case dict():
            return f"{{{', '.join(spell_entry(*entry) for entry in value.items())}}}"
        case ir.Raw(text):
            return text
        case ir.SymbolRef(name):
            return "::".join(map(spell_symbol, name.split("::")))
        case ir.AffineMap(dims, symbols, results):
            head = f"({', '.join(f'd{i}' for i in range(dims))})"
            head += f"[{', '.join(f's{i}' for i in range(symbols))}]" if symbols else ""
            return f"affine_map<{head} -> ({', '.join(map(_spell_affine, results))})>"
        case ir.Literal(type=type, load=load):
            if listed := dense.spell_few_integers(value):
                return f"dense<{listed}> : {spell(type)}"
            array = load()
            assert array is not None
            return (
                f"dense<{dense.spell_elements(array, type.dtype or dtypes.INT64)}> : {spell(type)}"
            )
    return spell(value)


def _spell_affine(expr: AffineExpr, *, inner: bool = False) -> str:
    if isinstance(expr, int):
        return str(expr)
    if len(expr) == 2:
        return f"{expr[0]}{expr[1]}"
    additive = expr[0] in ("+", "-")
    left = _spell_affine(expr[1], inner=not additive)
    text = f"{left} {expr[0]} {_spell_affine(expr[2], inner=expr[0] != '+')}"
    return f"({text})" if inner else text
