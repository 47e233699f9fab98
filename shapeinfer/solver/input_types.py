"""The type of an input, as a user writes it."""

from __future__ import annotations

import keyword
import re
from collections.abc import Iterator

from shapeinfer import ir
from shapeinfer.ir import dtypes
from shapeinfer.symbolic import Dim, dims
from shapeinfer.symbolic.parsing import SizeSyntaxError, parse_size

_BRACKETED = re.compile(r"([^\W\d]\w*|)\s*(?:\[(.*)\]|\((.*)\))", re.S)
_ANY_SIZE = r"\?|_|-1|(?i:null|none)"
# Between `x`s a name is in capitals: `max_lenx3` could be cut in more ways than one.
_CROSSED_SIZE = rf"(?:\d+|{_ANY_SIZE}|[A-WYZ]+)"
_CROSS = r"\s*[xX\N{MULTIPLICATION SIGN}]\s*"
_CROSSED = re.compile(
    rf"(?=.*[\d?])({_CROSSED_SIZE}(?:{_CROSS}{_CROSSED_SIZE})*)(?:x([a-z]+\d+|bool|index))?"
)
_RESERVED = ("min", "max")


def is_symbol_name(text: str) -> bool:
    usable = text.isidentifier() and not keyword.iskeyword(text) and text not in _RESERVED
    return usable and (text.isascii() or _survives_parsing(text))


def _survives_parsing(name: str) -> bool:
    import unicodedata

    return unicodedata.normalize("NFKC", name) == name


def parse_input(name: str, text: str) -> ir.TensorType:
    """`f32[batch, ?]`, `[batch, 128]` or `f32`; or `(1, 3)`, `1,3` or `1x3`, as other tools say."""
    try:
        word, sizes = _parts(text.strip())
        dtype = dtypes.find(word) if word else None
        if word and dtype is None:
            raise ValueError(f"`{word}` is not a dtype such as `f32` or `int64`")
        if sizes is not None and "" in sizes:
            raise ValueError(f"a size is missing in `{text}`")
        shape = None if sizes in (None, ["*"]) else tuple(map(_size, sizes or ()))
    except ValueError as error:
        raise ir.InputError(f"input `{name}`: {error}") from error
    return ir.TensorType(ir.FOREIGN, shape, dtype)


def _parts(text: str) -> tuple[str, list[str] | None]:
    """The dtype and the sizes, as they are written."""
    if re.fullmatch(_ANY_SIZE, text):
        return "", [text]
    if crossed := _CROSSED.fullmatch(re.sub(r"^tensor<(.*)>$", r"\1", text)):
        return crossed[2] or "", re.split(_CROSS, crossed[1])
    if text.isidentifier() and not re.search(r"x\d+x|\dx\d", text):
        return text, None
    items = list(_split_sizes(text))
    if len(items) > 1 or text.endswith(","):
        if not any(map(dtypes.find, items)) and not re.search(r"[\[\]]", text):
            return "", items
    elif found := _BRACKETED.fullmatch(text):
        inside = (found[2] or found[3] or "").strip()
        crossed = None if inside.isidentifier() else _CROSSED.fullmatch(inside)
        if crossed and not crossed[2]:
            return found[1], re.split(_CROSS, inside)
        return found[1], list(_split_sizes(inside))
    raise ValueError(f"`{text}` is not a type such as `f32[batch, 128]`")


def _size(text: str) -> str | None:
    """None stands for any size. A name may be in quotes, as Python and JSON print it."""
    if quoted := re.fullmatch(r"""(["'])(.+)\1""", text):
        text = quoted[2]
    if re.fullmatch(_ANY_SIZE, text):
        return None

    def symbol(name: str) -> Dim:
        if re.fullmatch(_ANY_SIZE, name):
            raise SizeSyntaxError(f"`{name}` means any size, and stands alone")
        return dims.symbol(name)

    try:
        least, most = dims.bounds(parse_size(text, symbol))
    except SizeSyntaxError as error:
        raise ValueError(f"`{text}` is not a size: {error}") from error
    if least > dims.INT64_MAX:
        raise ValueError(f"`{text}` does not fit 64 bits")
    if most < 0:
        raise ValueError(f"`{text}` is negative; write `?` for any size")
    return text


def _split_sizes(text: str) -> Iterator[str]:
    depth = start = 0
    for at, character in enumerate(text):
        depth += (character in "([") - (character in ")]")
        if character == "," and depth == 0:
            yield text[start:at].strip()
            start = at + 1
    if text[start:].strip():
        yield text[start:].strip()
