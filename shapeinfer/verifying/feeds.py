"""Makes up the contents of inputs."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from math import prod
from typing import Any

from shapeinfer.diagnostics import Analysis
from shapeinfer.domain import Tensor
from shapeinfer.domain.data import Array
from shapeinfer.ir import DType, InputError, Value, dtypes
from shapeinfer.lazy import np

Feeds = dict[str, Array]
_MOST_ELEMENTS = 1 << 28


def made_up(analysis: Analysis, args: list[Value], count: int, seed: int) -> Iterator[list[Feeds]]:
    """So many samples: random ones first, then tamer ones, for inputs such as indices."""
    types = {arg.name: _type_of(analysis, arg) for arg in args}
    if count * sum(prod(shape) for shape, _ in types.values()) <= _MOST_ELEMENTS:
        random = np.random.default_rng(seed)
        for least, most in ((0, 1), (1, 1), (0, 0)):
            yield [
                {name: _contents(random, *type, least, most) for name, type in types.items()}
                for _ in range(count)
            ]


def joined(parts: Sequence[Any]) -> Any:
    """What samples have, as a batch has it. A scalar is one for all."""
    is_batched = len(parts) > 1 and np.ndim(parts[0]) > 0
    return np.concatenate(parts) if is_batched else parts[0]


def _type_of(analysis: Analysis, arg: Value) -> tuple[tuple[int, ...], DType]:
    known = analysis.known(arg)
    if not isinstance(known, Tensor):
        raise InputError(f"`--verify` makes up only tensors, and `{arg.name}` is not one")
    if known.static_shape is None or known.dtype is None:
        raise InputError(f"`--verify` needs the type of `{arg.name}`: give it with `--input`")
    if not (known.dtype.numpy_name or known.dtype is dtypes.STRING):
        raise InputError(f"`--verify` cannot make up `{arg.name}`, which is {known.dtype.short}")
    return known.static_shape, known.dtype


def _contents(
    random: np.random.Generator, shape: tuple[int, ...], dtype: DType, least: int, most: int
) -> Array:
    if dtype.is_float or dtype.is_complex:
        return np.asarray(random.uniform(-1 if least < most else 1, 2, shape), dtype.name)
    numbers = np.asarray(random.integers(least, most + 1, shape))
    return numbers.astype(str if dtype is dtypes.STRING else dtype.name).astype(dtype.name)


def described(feeds: Mapping[str, Array]) -> str:
    return ", ".join(f"{name}={list(each.shape)}" for name, each in feeds.items()) or "no inputs"
