"""Convolutions, and the unfolding of an image into the patches that they see."""

from collections.abc import Callable, Sequence

from shapeinfer.rules import Abstract, Context, Dim, DType, Ranked, Shape, Tensor, dims
from transfer_functions.common import windows
from transfer_functions.common.costs import count_convolution
from transfer_functions.common.emptiness import require_filled
from transfer_functions.common.ranks import shape_at_rank
from transfer_functions.torch import TORCH
from transfer_functions.torch.requirements import (
    repeated,
    require_min_rank,
    require_rank,
    require_shape,
    shared_dtype,
    widened_dtype,
)

Sizes = Sequence[Dim]


def fitting_windows(
    cx: Context, sizes: Sizes, kernel: Sizes, stride: Sizes, padding: Sizes, dilation: Sizes
) -> Shape:
    """How many windows there are along each axis. The kernel must fit the padded input."""
    count, counts = len(sizes), []
    steps, pads = repeated(cx, stride, count, "stride"), repeated(cx, padding, count, "padding")
    gaps = repeated(cx, dilation, count, "dilation")
    for size, width, step, pad, gap in zip(sizes, kernel, steps, pads, gaps):
        cx.require_at_least(pad, 0, "the padding")
        extent = windows.window_extent(width, gap)
        cx.require_at_least(size + 2 * pad, extent, "the padded size under the kernel")
        counts.append(windows.window_count(cx, size, width, step, pad, pad, gap))
    return tuple(counts)


def convolved(
    cx: Context,
    input: Shape,
    weight: Shape,
    stride: Sizes,
    padding: Sizes | str,
    dilation: Sizes,
    groups: Dim = 1,
    output_padding: Sizes | None = None,
) -> Shape:
    """The input may lack its batch axis. An `output_padding` makes the convolution transposed."""
    count = len(weight) - 2
    *batch, channels = input[:-count]
    sizes, kernel, transposed = input[-count:], weight[2:], output_padding is not None
    made = windows.convolved_channels(cx, channels, weight, groups, transposed=transposed)
    if 0 in weight or any(map(dims.is_symbolic, weight)):
        cx.may_fail("its weight may be empty")
    some = dims.at_least(channels, 1)
    if not (transposed or cx.provided_filled(some, "the input of a convolution has channels")):
        made = dims.select(cx.simplify(some), made, 0)  # PyTorch makes no channels from none
    if padding == "same":
        for step in stride:
            cx.require_exactly(step, 1, "the stride, with the padding `same`,")
        require_filled(cx, sizes, "a side of the input")
        count_convolution(cx, batch, sizes, weight)
        return (*batch, made, *sizes)
    if isinstance(padding, str):
        if padding != "valid":
            cx.fail(f"the padding must be `same` or `valid`, but is `{padding}`")
        padding = (0,)
    if output_padding is None:
        places = fitting_windows(cx, sizes, kernel, stride, padding, dilation)
        require_filled(cx, sizes, "a side of the input", unless_empty=(*batch, channels))
        count_convolution(cx, batch, places, weight)
        return (*batch, made, *places)
    count_convolution(cx, batch, sizes, weight)
    require_filled(cx, sizes, "a side of the input", unless_empty=(*batch, channels))
    pads = repeated(cx, padding, count, "padding")
    steps, gaps = repeated(cx, stride, count, "stride"), repeated(cx, dilation, count, "dilation")
    extras = repeated(cx, output_padding, count, "output_padding")
    grown = (*map(windows.transposed_size, sizes, kernel, steps, pads, pads, gaps, extras),)
    for size, side in zip(sizes, grown):
        if not cx.implies(dims.less(0, size), filled := dims.less(0, side)):
            cx.may_fail("its kernels differ on a result that is empty", unless=filled)
    cx.may_fail_on_contents()
    return (*batch, made, *grown)


def _dtype(cx: Context, input: Tensor, weight: Tensor) -> DType | None:
    if widened := widened_dtype(cx, input, weight):
        return widened
    if input.dtype is not weight.dtype:
        shared_dtype(cx, input, weight, lenient=True)
    return None if input.dtype and input.dtype.kind == "quantized" else input.dtype


def _layer(
    cx: Context,
    count: int,
    input: Ranked,
    weight: Tensor,
    bias: Tensor | None,
    stride: Sizes,
    padding: Sizes | str,
    dilation: Sizes,
    groups: Dim,
    output_padding: Sizes | None = None,
) -> Tensor:
    require_rank(cx, input, "input", count + 1, count + 2)
    kernel = shape_at_rank(cx, weight, count + 2, "`weight`")
    shape = convolved(cx, input.shape, kernel, stride, padding, dilation, groups, output_padding)
    outputs = kernel[0] if output_padding is None else kernel[1] * groups
    require_shape(cx, bias, (outputs,), "bias")
    return Tensor(shape, _dtype(cx, input, weight))


def _outline(cx: Context, input: Tensor, weight: Tensor) -> Tensor:
    shape = None if input.rank is None else cx.unknown_shape(input.rank)
    return Tensor(shape, _dtype(cx, input, weight))


def _plain(count: int) -> Callable[..., Tensor]:
    def conv(
        cx: Context,
        input: Ranked,
        weight: Tensor,
        bias: Tensor | None = None,
        stride: Sizes = (1,),
        padding: Sizes | str = (0,),
        dilation: Sizes = (1,),
        groups: Dim = 1,
    ) -> Tensor:
        return _layer(cx, count, input, weight, bias, stride, padding, dilation, groups)

    return conv


def _transposed(count: int) -> Callable[..., Tensor]:
    def conv_transpose(
        cx: Context,
        input: Ranked,
        weight: Tensor,
        bias: Tensor | None = None,
        stride: Sizes = (1,),
        padding: Sizes = (0,),
        output_padding: Sizes = (0,),
        groups: Dim = 1,
        dilation: Sizes = (1,),
    ) -> Tensor:
        geometry = (stride, padding, dilation, groups, output_padding)
        return _layer(cx, count, input, weight, bias, *geometry)

    return conv_transpose


for _count, _suffix in ((1, ""), (2, ".input"), (3, ".input")):
    _names = (f"aten.conv{_count}d", f"aten.conv{_count}d.padding")
    TORCH.rule(*_names, otherwise=_outline)(_plain(_count))
    TORCH.rule(f"aten.conv_transpose{_count}d{_suffix}", otherwise=_outline)(_transposed(_count))


def _batched(cx: Context, input: Tensor, weight: Tensor) -> Ranked:
    """An input that has a batch axis, and so the rank of its weight."""
    rank = weight.rank if input.rank is None else input.rank
    if rank is None:
        cx.give_up("the ranks of the input and the weight are not known")
    batched = input.with_shape(shape_at_rank(cx, input, rank, "`input`"))
    assert isinstance(batched, Ranked)
    require_min_rank(cx, batched, "input", 3)
    return batched


def _batched_outline(cx: Context, input: Tensor, weight: Tensor) -> Tensor:
    if input.shape is None and weight.shape is None:
        return _outline(cx, input, weight)
    batch, *others = _batched(cx, input, weight).shape
    return Tensor((batch, *cx.unknown_shape(len(others))), _dtype(cx, input, weight))


@TORCH.rule(
    "aten.convolution",
    "aten.convolution_overrideable",
    "aten._convolution",
    "aten._convolution.deprecated",
    otherwise=_batched_outline,
)
def convolution(
    cx: Context,
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    stride: Sizes,
    padding: Sizes,
    dilation: Sizes,
    transposed: bool,
    output_padding: Sizes,
    groups: Dim,
) -> Tensor:
    batched = _batched(cx, input, weight)
    geometry = (stride, padding, dilation, groups, output_padding if transposed else None)
    return _layer(cx, batched.rank - 2, batched, weight, bias, *geometry)


@TORCH.rule("aten._convolution_mode", otherwise=_outline)
def convolution_mode(
    cx: Context,
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    stride: Sizes,
    padding: str,
    dilation: Sizes,
    groups: Dim,
) -> Tensor:
    batched = _batched(cx, input, weight)
    return _layer(cx, batched.rank - 2, batched, weight, bias, stride, padding, dilation, groups)


@TORCH.rule("aten.conv_tbc", dtype_from="self")
def conv_tbc(cx: Context, self: Tensor, weight: Tensor, bias: Tensor, pad: Dim = 0) -> Tensor:
    """The input is `[time, batch, in]`, and the weight `[kernel, in, out]`."""
    time, batch, channels = shape_at_rank(cx, self, 3, "`self`")
    kernel, taken, made = shape_at_rank(cx, weight, 3, "`weight`")
    cx.require_equal(channels, taken, "the channels of the input and of the weight")
    require_shape(cx, bias, (made,), "bias")
    places = time + 2 * pad - kernel + 1
    count_convolution(cx, [batch], [places], [kernel, taken, made])
    return self.with_shape((places, batch, made))


def _pair(cx: Context, values: Sizes, name: str) -> Sizes:
    for value in values:
        cx.require_at_least(value, 1, f"an entry of `{name}`")
    return windows.per_axis(cx, values, 2, f"`{name}`")


def _patches_outline(change: int) -> Callable[..., Tensor]:
    def outline(cx: Context, self: Ranked, *others: Abstract) -> Tensor:
        return self.with_shape(cx.unknown_shape(max(self.rank + change, 0)))

    return outline


@TORCH.rule("aten.im2col", dtype_from="self", otherwise=_patches_outline(-1))
def im2col(
    cx: Context, self: Ranked, kernel_size: Sizes, dilation: Sizes, padding: Sizes, stride: Sizes
) -> Tensor:
    require_rank(cx, self, "self", 3, 4)
    *batch, channels, height, width = self.shape
    kernel = _pair(cx, kernel_size, "kernel_size")
    rows, columns = fitting_windows(cx, (height, width), kernel, stride, padding, dilation)
    require_filled(cx, (channels, height, width), "a size of the image")
    return self.with_shape((*batch, channels * dims.product(kernel), rows * columns))


@TORCH.rule("aten.col2im", dtype_from="self", otherwise=_patches_outline(1))
def col2im(
    cx: Context,
    self: Ranked,
    output_size: Sizes,
    kernel_size: Sizes,
    dilation: Sizes,
    padding: Sizes,
    stride: Sizes,
) -> Tensor:
    require_rank(cx, self, "self", 2, 3)
    *batch, values, patches = self.shape
    image = windows.per_axis(cx, output_size, 2, "`output_size`")
    kernel = _pair(cx, kernel_size, "kernel_size")
    rows, columns = fitting_windows(cx, image, kernel, stride, padding, dilation)
    cx.require_exactly(patches, rows * columns, "the number of patches")
    cx.require_at_least(values, 1, "the size of a patch")
    channels = cx.require_divisible(values, dims.product(kernel), "the size of a patch")
    return self.with_shape((*batch, channels, *image))
