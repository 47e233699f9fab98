"""The contents of an input as a user gives them, held to the input's type."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from math import isfinite
from typing import Any

from shapeinfer import ir
from shapeinfer.domain import NONE, Abstract, Items, Scalar, Tensor
from shapeinfer.domain.data import Array
from shapeinfer.ir import dtypes
from shapeinfer.lazy import np
from shapeinfer.solver import Options
from shapeinfer.solver.input_types import parse_input
from shapeinfer.solver.inputs import matches

_WORDS = {"true": True, "false": False, "none": None, "null": None}
_WORDS_OF_FLOATS = ("inf", "infinity", "nan")
_SCALAR_DTYPES = {"bool": dtypes.BOOL, "int": dtypes.INT64, "float": dtypes.FLOAT64}


@contextmanager
def _naming(arg: ir.Value) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ir.InputError(f"the value of `{arg.name}`: {error}") from None


def tensor_for(
    arg: ir.Value, literal: object, options: Options, bounds: Sequence[ir.TensorType] = ()
) -> tuple[Array, ir.DType]:
    """The elements of a tensor. They must fit all that the user and the file say of its type."""
    with _naming(arg):
        if not isinstance(arg.type, ir.TensorType):
            raise ValueError("the input is not a tensor")
        given = [parse_input(n, text) for n, text in options.inputs.items() if matches(n, arg)]
        stated = [*given, *bounds, arg.type]
        dtype = next((each.dtype for each in stated if each.dtype), None)
        if dtype is None:
            raise ValueError("the input has no dtype; give one with `--input`")
        array = _array(_plain(literal), dtype)
        shapes = [each.shape for each in stated if each.shape is not None]
        for shape in shapes[:1] if arg.trust == "default" else shapes:
            array = _shaped(array, shape)
        if arg.trust != "default" and arg.type.dtype not in (None, dtype):
            raise ValueError(f"the input is {arg.type.dtype}, but is given as {dtype}")
        return array, dtype


def constant_for(
    arg: ir.Value, literal: object, options: Options, bounds: Sequence[ir.TensorType]
) -> tuple[Abstract, ir.Type]:
    """What the argument holds, and the narrowest type of that."""
    if isinstance(arg.type, ir.TensorType):
        array, dtype = tensor_for(arg, literal, options, bounds)
        type = ir.TensorType(
            arg.type.family, array.shape, dtype, arg.type.mutable, arg.type.element
        )
        return Tensor.of(array.ravel().tolist(), dtype, array.shape), type
    with _naming(arg):
        return _other(_plain(literal), arg.type)


def _other(plain: Any, type: ir.Type) -> tuple[Abstract, ir.Type]:
    if isinstance(type, ir.OptionalType):
        return (NONE, type) if plain is None else _other(plain, type.element)
    if isinstance(type, ir.ListType):
        if not isinstance(plain, list):
            raise ValueError(f"`{plain}` is not a list")
        return Items.of(_other(each, type.element)[0] for each in plain), type
    if not isinstance(type, ir.ScalarType) or type.kind not in _SCALAR_DTYPES:
        raise ValueError("only a tensor, a number or a list of numbers can be given")
    number = _shaped(_array(plain, type.dtype or _SCALAR_DTYPES[type.kind]), ()).item()
    return Scalar(type.kind, int(number) if type.kind == "bool" else number, type.dtype), type


def _plain(literal: Any) -> Any:
    """Numbers and nested lists, from a text, a numpy array, or Python's own values."""
    if not isinstance(literal, str):
        if isinstance(literal, list | tuple):
            return [_plain(each) for each in literal]
        is_empty = getattr(literal, "size", None) == 0  # a list would lose its shape
        return literal.tolist() if hasattr(literal, "tolist") and not is_empty else literal
    try:
        if not re.fullmatch(r"[\w\s.,+\-\[\]()]+", literal):
            raise ValueError
        return _evaluated(ast.parse(literal.strip(), mode="eval").body)
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        examples = "`16000`, `0.5`, `true` or `[4, 6]`"
        raise ValueError(f"`{literal}` is not a literal such as {examples}") from None


def _evaluated(node: ast.expr) -> Any:
    match node:
        case ast.List(elts=items) | ast.Tuple(elts=items):
            return [_evaluated(each) for each in items]
        case ast.Name(id=word) if word.lower() in _WORDS:
            return _WORDS[word.lower()]
        case ast.Name(id=word) if word.lower() in _WORDS_OF_FLOATS:
            return float(word)
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            return -_evaluated(operand)
    return ast.literal_eval(node)


def _array(plain: Any, dtype: ir.DType) -> Array:
    if dtype.numpy_name is None:
        raise ValueError(f"the contents of {dtype.short} cannot be given")
    items = np.array(plain, object)
    for item in items.ravel():
        _check(item, dtype)
    return items.astype(dtype.numpy_name)


def _check(item: Any, dtype: ir.DType) -> None:
    """A float may be rounded. Nothing else may change on its way into the dtype."""
    if isinstance(item, list):
        raise ValueError("its rows differ in length")
    if not isinstance(item, int | float | complex):
        raise ValueError(f"`{item}` is not a number")
    if isinstance(item, bool) and dtype is not dtypes.BOOL:
        raise ValueError(f"`{str(item).lower()}` is a bool, but the input is {dtype.short}")
    if dtype.is_float or dtype.is_complex:
        most = float(np.finfo(dtype.name).max)
        is_finite = isinstance(item, int) or isfinite(abs(item))
        fits = not (is_finite and abs(item) > most)
        fits &= dtype.is_complex or not isinstance(item, complex)
    else:
        least, most = dtype.limits
        is_whole = isinstance(item, int) or (isinstance(item, float) and item.is_integer())
        fits = is_whole and least <= item.real <= most
    if not fits:
        raise ValueError(f"`{item}` does not fit {dtype.short}")


def _shaped(array: Array, shape: Sequence[int | str | None]) -> Array:
    """A bare number serves for a tensor of one element, and `[]` for any that is empty."""
    numbers = [int(str(size)) if str(size).isdigit() else None for size in shape]
    if array.ndim == 0 and set(numbers) <= {1}:
        return array.reshape([1] * len(shape))
    if array.shape == (0,) and 0 in numbers and None not in numbers:
        return array.reshape([size or 0 for size in numbers])
    named: dict[object, int] = {}
    fits = len(shape) == array.ndim and all(
        size is None or found == (named.setdefault(size, found) if number is None else number)
        for size, number, found in zip(shape, numbers, array.shape)
    )
    if not fits:
        wanted = ", ".join("?" if size is None else str(size) for size in shape)
        raise ValueError(f"its shape is {list(array.shape)}, but the input's is [{wanted}]")
    return array
