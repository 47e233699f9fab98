"""Tells whether two texts spell one type, where the type is only its text to us."""

from __future__ import annotations

import re
from collections.abc import Callable

from shapeinfer.frontends.mlir import dense
from shapeinfer.frontends.mlir.scanner import STRING, SUFFIX
from shapeinfer.ir import dtypes

_ALIASES = re.compile(rf"{STRING}|![\w$\-]++(?![.<])")
_GAPS = re.compile(rf"({STRING})|(?<=\w)(\s++)(?=\w)|\s++")
_SIZE = re.compile(r"(?<=[\d?\]]) ?x ?")
_LONG_FORM = re.compile(rf"(!\w+)<({SUFFIX}<.*>)>", re.S)
_STORAGE = re.compile(r"(?<=<)(si|ui|i|u)(\d+)(?:<(-?\d+):(-?\d+)>)?")
_SCALE = re.compile(r"(0x[\da-fA-F]++|\d++\.\d*+(?:[eE][-+]?\d++)?)(?::0(?![\d.]))?")


def normal_form(text: str, expand: Callable[[str], str]) -> str:
    """`expand` gives the text that an alias stands for, and any other word as it is."""
    text = _ALIASES.sub(lambda found: expand(found[0]), text)
    text = _GAPS.sub(lambda found: found[1] or " " * bool(found[2]), text)
    if long := _LONG_FORM.fullmatch(text):
        text = f"{long[1]}.{long[2]}"
    if text.startswith("!quant."):
        return _SCALE.sub(_scale, _STORAGE.sub(_storage, text, 1))
    return _SIZE.sub("x", text) if text.startswith(("vector<", "memref<")) else text


def _storage(found: re.Match[str]) -> str:
    """The range of the stored integers is left out if it is the whole."""
    signed, count = found[1] in ("si", "i"), 2 ** min(int(found[2][:3]), 64)
    whole = (str(-count // 2), str(count // 2 - 1)) if signed else ("0", str(count - 1))
    limits = "" if found.group(3, 4) in (whole, (None, None)) else f"<{found[3]}:{found[4]}>"
    return found[1] + found[2] + limits


def _scale(found: re.Match[str]) -> str:
    """A zero point of 0 is left out."""
    text = found[1]
    return str(dense.float_from_bits(int(text, 16), dtypes.FLOAT64) if "x" in text else float(text))
