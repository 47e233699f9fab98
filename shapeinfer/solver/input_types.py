"""The type of an input, as a user writes it."""

from __future__ import annotations

import keyword
import re
from collections.abc import Iterator

from shapeinfer import ir
from shapeinfer.ir import dtypes
from shapeinfer.symbolic import dims
from shapeinfer.symbolic.parsing import SizeSyntaxError, parse_size

_SPECIFICATION = re.compile(r"\s*([^\W\d]\w*|)\s*(?:\[(.*)\])?\s*", re.S)
_RESERVED = ("min", "max")


def is_symbol_name(text: str) -> bool:
    usable = text.isidentifier() and not keyword.iskeyword(text) and text not in _RESERVED
    return usable and (text.isascii() or _survives_parsing(text))


def _survives_parsing(name: str) -> bool:
    import unicodedata

    return unicodedata.normalize("NFKC", name) == name


def parse_input(name: str, text: str) -> ir.TensorType:
    """`[batch, 128]`, `f32[batch, ?]` or `f32`."""
    found = _SPECIFICATION.fullmatch(text)
    if not found or not (found[1] or found[2] is not None):
        raise ir.InputError(f"input `{name}`: `{text}` is not a type such as `f32[batch, 128]`")
    dtype = dtypes.find(found[1])
    if found[1] and dtype is None:
        raise ir.InputError(f"input `{name}`: `{found[1]}` is not a dtype such as `f32` or `int64`")
    if found[2] is None or found[2].strip() == "*":
        return ir.TensorType("", None, dtype)
    shape = tuple(None if size == "?" else size for size in _split_sizes(found[2]))
    for size in filter(None, shape):
        try:
            least, most = dims.bounds(parse_size(size, dims.symbol))
        except SizeSyntaxError as error:
            raise ir.InputError(f"input `{name}`: `{size}` is not a size: {error}") from error
        if least > dims.INT64_MAX:
            raise ir.InputError(f"input `{name}`: `{size}` does not fit 64 bits")
        if most < 0:
            raise ir.InputError(f"input `{name}`: `{size}` is negative; write `?` for any size")
    if "" in shape:
        raise ir.InputError(f"input `{name}`: a size is missing in `{text}`")
    return ir.TensorType("", shape, dtype)


def _split_sizes(text: str) -> Iterator[str]:
    depth = start = 0
    for at, character in enumerate(text):
        depth += (character == "(") - (character == ")")
        if character == "," and depth == 0:
            yield text[start:at].strip()
            start = at + 1
    if text[start:].strip():
        yield text[start:].strip()
