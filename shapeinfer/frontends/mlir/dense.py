"""The elements of `dense` and `dense_resource` attributes, decoded only on demand."""

from __future__ import annotations

import re
import struct
from math import isfinite, prod
from typing import TYPE_CHECKING, Any

from shapeinfer.frontends.mlir.blobs import whole
from shapeinfer.ir import DType, Literal, TensorType, dtypes
from shapeinfer.lazy import np

if TYPE_CHECKING:
    from numpy.typing import NDArray

_WORDS = re.compile(r"[^\s,()\[\]]+")
_COMMENTS = re.compile(r"//[^\n]*")
_INTEGERS = re.compile(r"(?:[\s,\[\]]|(?:-?[0-9]{1,20}+|true|false)(?![\w-]))*+")
_BOOLS = {"true": "1", "false": "0"}
_FEW = 256
_FLOAT_FORMATS = {16: "<e", 32: "<f", 64: "<d"}


def float_from_bits(bits: int, dtype: DType) -> float | None:
    if dtype is dtypes.BFLOAT16:
        bits, dtype = bits << 16, dtypes.FLOAT32
    if dtype.bits not in _FLOAT_FORMATS or not 0 <= bits < 1 << dtype.bits:
        return None
    packed = bits.to_bytes(dtype.bits // 8, "little")
    return float(struct.unpack(_FLOAT_FORMATS[dtype.bits], packed)[0])


def spell_float(value: float, dtype: DType = dtypes.FLOAT64) -> str:
    if isfinite(value):
        mantissa, e, exponent = repr(float(value)).partition("e")
        return f"{mantissa if '.' in mantissa else mantissa + '.0'}{e}{exponent}"
    packed = struct.pack(_FLOAT_FORMATS[32 if dtype is dtypes.BFLOAT16 else dtype.bits], value)
    return "0x" + packed[::-1].hex().upper()[: dtype.bits // 4]


def from_hex(digits: str, type: TensorType, *, header: int = 0) -> NDArray[Any] | None:
    """Little-endian bytes, after a resource's `header` that gives its alignment."""
    name = type.dtype and type.dtype.numpy_name
    if not name or not type.is_static:
        return None
    shape: Any = type.shape
    try:
        raw = bytes.fromhex(whole(digits))[header:]
        if name == "bool" and len(raw) != prod(shape):  # older versions pack eight into a byte
            if len(raw) == 1 and raw[0] in (0, 255):
                return np.broadcast_to(raw[0] != 0, shape)
            bits = np.unpackbits(np.frombuffer(raw, "uint8"), bitorder="little")
            return bits[: prod(shape)].astype(bool).reshape(shape)
        array = np.frombuffer(raw, np.dtype("uint8" if name == "bool" else name).newbyteorder("<"))
    except ValueError:
        return None
    return _shaped(array.astype(name), shape) if not header or array.size == prod(shape) else None


def from_text(text: str, type: TensorType) -> NDArray[Any] | None:
    dtype = type.dtype
    if dtype is None or not dtype.numpy_name or not type.is_static:
        return None
    try:
        numbers = [_number(word, dtype) for word in _WORDS.findall(_COMMENTS.sub("", text))]
        if dtype.is_complex:
            numbers = list(map(complex, numbers[::2], numbers[1::2]))
        # A signless integer may be written with either sign, so it wraps.
        wide = [number % 2**64 for number in numbers] if dtype.is_integer else numbers
        with np.errstate(all="ignore"):
            array = np.array(wide, "uint64" if dtype.is_integer else None).astype(dtype.numpy_name)
    except (ValueError, TypeError, OverflowError):
        return None
    return _shaped(array, type.shape)


def few_integers(text: str, start: int, end: int, type: TensorType) -> list[int] | None:
    """As `from_text`, for a short list of plain integers or bools."""
    shape: Any = type.shape
    if not (type.is_static and prod(shape) <= _FEW and _INTEGERS.fullmatch(text, start, end)):
        return None
    numbers = [int(_BOOLS.get(word, word)) for word in _WORDS.findall(text, start, end)]
    return numbers * prod(shape) if len(numbers) == 1 else numbers


def _number(word: str, dtype: DType) -> Any:
    if word in ("true", "false"):
        return word == "true"
    if not (dtype.is_float or dtype.is_complex):
        return int(word, 16 if "x" in word else 10)
    if "x" not in word:
        return float(word)
    part = dtype if dtype.is_float else dtypes.named(f"float{dtype.bits // 2}")
    value = float_from_bits(int(word, 16), part)
    if value is None:
        raise ValueError(word)
    return value


def _shaped(array: NDArray[Any], shape: Any) -> NDArray[Any] | None:
    try:
        return np.broadcast_to(array[0], shape) if array.size == 1 else array.reshape(shape)
    except ValueError:
        return None


def spell_few_integers(literal: Literal) -> str | None:
    """As `spell_elements`, if that can be done without numpy."""
    shape: Any = literal.type.shape
    dtype, numbers = literal.type.dtype, literal.integers and literal.integers()
    if not (numbers and dtype and (dtype.is_integer or dtype.kind == "bool")):
        return None
    low, high = dtype.limits
    if len(numbers) != prod(shape) or min(numbers) < low or max(numbers) > high:
        return None
    items = [str(int(each) if dtype.is_integer else bool(each)).lower() for each in numbers]
    if len(set(items)) == 1:
        return items[0]
    for size in reversed(shape):
        items = [f"[{', '.join(items[at : at + size])}]" for at in range(0, len(items), size)]
    return items[0]


def spell_elements(array: NDArray[Any], dtype: DType) -> str:
    """What stands between the angle brackets of `dense`."""

    def text(item: Any) -> str:
        if isinstance(item, list):
            return f"[{', '.join(map(text, item))}]"
        if isinstance(item, complex):
            part = dtypes.named(f"float{dtype.bits // 2}")
            return f"({spell_float(item.real, part)},{spell_float(item.imag, part)})"
        return spell_float(item, dtype) if isinstance(item, float) else str(item).lower()

    if array.size == 0:
        return ""
    stored = array[tuple(slice(None) if stride else slice(1) for stride in array.strides)]
    first = np.asarray(stored).ravel()[:1]
    same = np.asarray(stored).tobytes() == first.tobytes() * stored.size
    return text(first.item() if same else array.tolist())
