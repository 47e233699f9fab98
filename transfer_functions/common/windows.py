"""Sliding windows: convolutions and pools, along one axis."""

from shapeinfer.rules import Context, Dim, dims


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
    room = size + before + after - window_extent(kernel, dilation)
    if not ceil:
        return room // stride + 1
    count = (room + stride - 1) // stride + 1
    starts_inside = (size + before + stride - 1) // stride
    return cx.simplify(dims.maximum(count - 1, cx.simplify(dims.minimum(count, starts_inside))))


def transposed_size(
    size: Dim, kernel: Dim, stride: Dim, before: Dim, after: Dim, dilation: Dim, extra: Dim = 0
) -> Dim:
    """The size that a transposed convolution makes; `extra` is its output padding."""
    return (size - 1) * stride - before - after + window_extent(kernel, dilation) + extra
