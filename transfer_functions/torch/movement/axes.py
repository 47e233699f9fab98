"""Most of PyTorch's ops accept the dims 0 and -1 of a tensor of rank 0."""

from collections.abc import Iterable

from shapeinfer.rules import Context, Dim, Ranked


def wrapped_axis(cx: Context, dim: int, rank: int) -> int:
    return cx.normalize_axis(dim, rank or 1)


def wrapped_axes(cx: Context, dims: Iterable[int], rank: int) -> list[int]:
    return cx.normalize_axes(dims, rank or 1)


def size_along(cx: Context, tensor: Ranked, dim: int) -> Dim:
    return (tensor.shape or (1,))[wrapped_axis(cx, dim, tensor.rank)]
