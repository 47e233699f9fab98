"""Sliding windows: convolutions and pools, along one axis."""

from collections.abc import Sequence

from shapeinfer.rules import Context, Dim, dims


def per_axis(cx: Context, values: Sequence[Dim], count: int, what: str) -> Sequence[Dim]:
    """A list that must have one entry for each of `count` axes."""
    if len(values) != count:
        cx.fail(f"{what} must have {count} entries, but has {len(values)}")
    return values


def window_extent(kernel: Dim, dilation: Dim) -> Dim:
    return dilation * (kernel - 1) + 1


def window_count(
    cx: Context,
    size: Dim,
    kernel: Dim,
    stride: Dim = 1,
    before: Dim = 0,
    after: Dim = 0,
    dilation: Dim = 1,
    *,
    ceil: bool = False,
) -> Dim:
    """How many windows fit. It does not require that any does: the dialects differ on that.

    With `ceil`, a last window may hang over the end, unless it would start in the padding.
    """
    cx.require_at_least(stride, 1, "the stride")
    slack = after - window_extent(kernel, dilation)
    if not ceil:
        return (size + before + slack) // stride + 1
    # Rounding up gives `ceil((size + before + slack + stride) / stride)` windows, of which
    # `ceil((size + before) / stride)` start before the padding. At most one is dropped. Choosing
    # inside the division keeps `min` and `max` away from the size, which is often a symbol.
    reach = dims.maximum(slack, cx.simplify(dims.minimum(slack + stride, 0)))
    return (size + before + cx.simplify(reach) + stride - 1) // stride


def same_count(cx: Context, size: Dim, stride: Dim) -> Dim:
    """How many windows there are when the padding is whatever lets them cover the axis."""
    cx.require_at_least(stride, 1, "the stride")
    return (size + stride - 1) // stride


def transposed_size(
    size: Dim, kernel: Dim, stride: Dim, before: Dim, after: Dim, dilation: Dim, extra: Dim = 0
) -> Dim:
    """The size that a transposed convolution makes; `extra` is its output padding."""
    return (size - 1) * stride - before - after + window_extent(kernel, dilation) + extra


def convolved_channels(
    cx: Context, channels: Dim, weight: Sequence[Dim], groups: Dim, *, transposed: bool = False
) -> Dim:
    """The channels of the result.

    The weight starts with `[out, in / groups]`, or if transposed with `[in, out / groups]`.
    """
    cx.require_at_least(groups, 1, "the number of groups")
    taken = weight[0] if transposed else weight[1] * groups
    cx.require_equal(channels, taken, "the channels of the input and of the weight")
    if groups != 1:
        cx.require_divisible(weight[0], groups, "dim 0 of the weight")
    return weight[1] * groups if transposed else weight[0]
