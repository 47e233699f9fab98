"""Reading and spelling types."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache

from shapeinfer import ir, limits
from shapeinfer.frontends.mlir.scanner import ParseError, Scanner, token
from shapeinfer.frontends.mlir.sharing import Pool
from shapeinfer.frontends.mlir.spellings import normal_form
from shapeinfer.frontends.mlir.syntax import Dialects
from shapeinfer.ir import DType, dtypes

_NAME = r"[!A-Za-z_][\w$.]*+"
_TYPE_NAME = token(_NAME)
_ANGLES = r'<[^<>"(\n]*+(?:<[^<>"(\n]*+(?:<[^<>"(\n]*+>[^<>"(\n]*+)*+>[^<>"(\n]*+)*+>'
_PLAIN = rf"{_NAME}(?:{_ANGLES})?+(?![ \t]*<)"
# Most lists of types have been seen before, so each is looked up whole before it is parsed.
_PLAIN_LIST = token(rf"{_PLAIN}(?:, {_PLAIN})*+(?!\s*[,<]|\s*//)")
_PLAIN_TYPE = token(rf"{_NAME}(?:{_ANGLES}|(?=[,)]| ->))")
_BUILTIN_SIZE = token(r"(?:[0-9]{1,19}+|\?|\*)(?=\s*x)")
_CROSS = token("x")
_INTEGER_TYPE = re.compile(r"(s|u|)i([0-9]{1,8})")
_BUILTIN_NAME = re.compile(
    r"(?:[su]?i|t?f|bf)[0-9]\w*|index|none|tensor|memref|vector|complex|tuple"
)

_SPELLED: dict[str, DType] = {
    "i1": dtypes.BOOL,
    "index": dtypes.INDEX,
    "f16": dtypes.FLOAT16,
    "bf16": dtypes.BFLOAT16,
    "f32": dtypes.FLOAT32,
    "f64": dtypes.FLOAT64,
    "f8E4M3FN": dtypes.FLOAT8_E4M3FN,
    "f8E4M3FNUZ": dtypes.FLOAT8_E4M3FNUZ,
    "f8E5M2": dtypes.FLOAT8_E5M2,
    "f8E5M2FNUZ": dtypes.FLOAT8_E5M2FNUZ,
    "f8E8M0FNU": dtypes.FLOAT8_E8M0FNU,
    "f8E3M4": dtypes.FLOAT8_E3M4,
    "f8E4M3": dtypes.FLOAT8_E4M3,
    "f8E4M3B11FNUZ": dtypes.FLOAT8_E4M3B11FNUZ,
    "f6E2M3FN": dtypes.FLOAT6_E2M3FN,
    "f6E3M2FN": dtypes.FLOAT6_E3M2FN,
    "f4E2M1FN": dtypes.FLOAT4_E2M1FN,
    "complex<f16>": dtypes.COMPLEX32,
    "complex<f32>": dtypes.COMPLEX64,
    "complex<f64>": dtypes.COMPLEX128,
}
_SPELLING = {dtype: text for text, dtype in _SPELLED.items()}


def dtype_of(text: str) -> DType:
    if found := _SPELLED.get(text):
        return found
    if integer := _INTEGER_TYPE.fullmatch(text):
        return dtypes.integer(int(integer[2]), signed=integer[1] != "u")
    return dtypes.named(text, "float" if re.fullmatch(r"t?f[0-9]\w*", text) else "other")


def spell_dtype(dtype: DType) -> str | None:
    """None if MLIR has no such type."""
    if dtype in _SPELLING:
        return _SPELLING[dtype]
    if dtype.is_integer:
        return f"{'u' * (dtype.kind == 'uint')}i{dtype.bits}"
    return dtype.name if dtype.kind == "other" or dtype.bits == 0 else None


@lru_cache(4096)
def spell(type: ir.Type) -> str:
    if type.family.spell:
        return type.family.spell(type)
    if isinstance(type, ir.TensorType):
        return f"tensor{spell_shaped(type)}"
    if isinstance(type, ir.FunctionType):
        return f"({spell_all(type.inputs)}) -> {spell_results(type.results)}"
    return type.text if isinstance(type, ir.ScalarType | ir.OtherType) else repr(type)


def spell_shaped(type: ir.TensorType) -> str:
    """`<2x?xf32>`, which `Parser.shaped` reads."""
    sizes = [str(size) if isinstance(size, int) else "?" for size in type.shape or ()]
    element = type.element or (type.dtype and spell_dtype(type.dtype)) or "unk"
    body = "x".join([*(["*"] if type.shape is None else sizes), element])
    return f"<{body}, {type.encoding}>" if type.encoding else f"<{body}>"


def spell_all(types: Iterable[ir.Type]) -> str:
    return ", ".join(map(spell, types))


def spell_results(types: Iterable[ir.Type]) -> str:
    listed = list(types)
    bare = len(listed) == 1 and not isinstance(listed[0], ir.FunctionType)
    return spell(listed[0]) if bare else f"({spell_all(listed)})"


def _writable(type: ir.Type, name: str) -> ir.Type:
    """What a dialect has read. If it cannot be spelled, say so before any output is begun."""
    family = type.family
    if not isinstance(family, ir.Family):
        raise ir.InputError(f"the family of a `{name}` must be its `Dialect`, not {family!r}")
    if isinstance(type, ir.TensorType) and not isinstance(type.shape, tuple | None):
        raise ir.InputError(f"the shape of a `{name}` must be a tuple or None")
    if not (family.spell or family is ir.BUILTIN or isinstance(type, ir.ScalarType | ir.OtherType)):
        raise ir.InputError(f"the dialect `{family}` reads `{name}`, but has no `spells_types`")
    spell(type)
    return type


class TypeParser(Scanner):
    def __init__(
        self, text: str, start: int = 0, end: int | None = None, dialects: Dialects | None = None
    ) -> None:
        super().__init__(text, start, end)
        self.dialects = dialects  # without them, it reads only MLIR's own types
        self.type_aliases: dict[str, ir.Type] = {}
        self._lists: dict[str, tuple[ir.Type, ...]] = {}
        self._spellings: dict[str, str] = {}
        self._pool = Pool()
        self._depth = 0

    @contextmanager
    def nested(self) -> Iterator[None]:
        self._depth += 1
        try:
            if self._depth > limits.NESTING:
                message = f"this is nested deeper than the limit of {limits.NESTING}"
                raise ParseError(message, self.next_offset(), "limit")
            yield
        finally:
            self._depth -= 1

    def types(self) -> tuple[ir.Type, ...]:
        """One or more, with commas."""
        found = _PLAIN_LIST.match(self.text, self.pos, self.end)
        if found and (known := self._lists.get(found[1])):
            self.pos = found.end()
            return known
        listed = [self.type()]
        while self.accept(","):
            listed.append(self.type())
        if found and found.end() == self.pos:
            self._lists[found[1]] = tuple(listed)
        return tuple(listed)

    def types_in_parentheses(self) -> tuple[ir.Type, ...]:
        self.expect("(")
        if self.accept(")"):
            return ()
        types = self.types()
        self.expect(")")
        return types

    def result_types(self) -> tuple[ir.Type, ...]:
        """What follows an arrow: one type, or several in parentheses."""
        return self.types_in_parentheses() if self.peek("(") else (self.type(),)

    def function_type(self) -> ir.FunctionType:
        inputs = self.types_in_parentheses()
        self.expect("->")
        return ir.FunctionType(ir.BUILTIN, inputs, self.result_types())

    def type(self) -> ir.Type:
        found = _PLAIN_TYPE.match(self.text, self.pos, self.end)
        if found and (known := self._lists.get(found[1])):
            self.pos = found.end()
            return known[0]
        type = self._pool.type(self._type())
        if found and found.end() == self.pos:
            self._lists[found[1]] = (type,)
        return type

    def _type(self) -> ir.Type:
        before = self.pos
        name = self.match(_TYPE_NAME)
        if name is None and self.peek("("):
            with self.nested():
                return self.function_type()
        if name is None or not (name[0] == "!" or _BUILTIN_NAME.fullmatch(name)):
            self.pos = before
            self.expected("a type")
        if name == "tensor":
            return self.shaped(ir.BUILTIN)
        if name in self.type_aliases:
            return self.type_aliases[name]
        family = ir.BUILTIN
        if name[0] == "!":
            owner, dot, own_name = name[1:].partition(".")
            family = (self.dialects.family(owner) if dot and self.dialects else None) or ir.FOREIGN
            if read := dot and self.dialects and self.dialects.type_reader(owner):
                return _writable(read(self, own_name), name)
        elif self.dialects and self.text.startswith("<", self.pos, self.end):
            if read := self.dialects.type_reader(name):  # one of MLIR's own, of the same name
                return _writable(read(self, name), name)
        text = self._as_first_spelled(name + self.parameters())
        dtype = dtype_of(text) if _BUILTIN_NAME.fullmatch(name) else None
        if dtype and dtype.kind != "other":
            kind: ir.types.ScalarKind = "int" if dtype.is_integer else dtype.kind  # type: ignore[assignment]
            return ir.ScalarType(ir.BUILTIN, kind, text, dtype)
        return (ir.NoneType if text == "none" else ir.OtherType)(family, text)

    def _as_first_spelled(self, text: str) -> str:
        """Types are compared by their text, so each must have only one."""
        if "<" not in text:
            return text
        if text not in self._spellings:
            aliases = self.type_aliases
            form = normal_form(text, lambda word: spell(aliases[word]) if word in aliases else word)
            first = form if form in _SPELLED else text
            self._spellings[text] = self._spellings.setdefault(form, first)
        return self._spellings[text]

    def parameters(self) -> str:
        """The `<...>` of a type as it is written, or nothing."""
        return self.skip_brackets() if self.text.startswith("<", self.pos, self.end) else ""

    def element(self) -> tuple[DType, str]:
        """The element type of a tensor, and its text."""
        with self.nested():
            text = spell(type := self.type())
        meant = type.dtype if isinstance(type, ir.OtherType) else None
        return meant or dtype_of(text), text

    def encoding(self) -> str | None:
        """The rest of a tensor type, up to its `>`."""
        if not self.accept(","):
            self.expect(">")
            return None
        start = self.next_offset()
        while not self.accept(">"):
            if self.next_character() in tuple("<([{"):
                self.skip_brackets()
            elif self.peek('"'):
                self.skip_string()
            else:
                self.need(_ENCODING_WORD, "`>`")
        return self.text[start : self.pos - 1].strip()

    def shaped(self, family: ir.Family) -> ir.TensorType:
        """`<2x?xf32>`, as it follows the word `tensor`."""
        self.expect("<")
        sizes: list[str] = []
        while size := self.match(_BUILTIN_SIZE):
            sizes.append(size)
            self.match(_CROSS)
        if "*" in sizes and len(sizes) > 1:
            self.expected("`*` to stand alone")
        shape = None if sizes == ["*"] else tuple(None if s == "?" else int(s) for s in sizes)
        dtype, text = self.element()
        element = None if spell_dtype(dtype) == text else text
        encoding = self.encoding()
        bounds = self._bounds(self._unaliased(encoding)) if encoding else None
        is_bounded = bounds and shape is not None and len(bounds.highest) == len(shape)
        return ir.TensorType(
            family, shape, dtype, False, element, bounds if is_bounded else encoding
        )

    def _unaliased(self, text: str) -> str:
        return text

    def _bounds(self, encoding: str) -> ir.Bounds | None:
        owner, dot, _ = encoding.removeprefix("#").partition(".")
        read = self.dialects.bounds_reader(owner) if dot and self.dialects else None
        return read(encoding) if read else None


_ENCODING_WORD = token(r'[^\s<>(){}\[\]"]++')


@lru_cache(256)
def element_type(type: ir.Type) -> ir.Type:
    if not isinstance(type, ir.TensorType) or type.dtype is None:
        return ir.UNSTATED
    return TypeParser(type.element or spell_dtype(type.dtype) or "none").type()
