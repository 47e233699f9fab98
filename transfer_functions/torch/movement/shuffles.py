"""Elements traded between the channels and the pixels of an image."""

from collections.abc import Sequence

from shapeinfer.rules import Context, Dim, Ranked, Shape, Tensor, dims
from transfer_functions.common.reshaping import in_shape, transposed
from transfer_functions.torch import TORCH
from transfer_functions.torch.movement.partial import same_type
from transfer_functions.torch.requirements import has_elements


def _shuffled(
    cx: Context, image: Ranked, parts: Shape, order: Sequence[int], shape: Shape
) -> Tensor:
    """The image cut into axes of the sizes `parts`, which are reordered and merged to `shape`."""
    cut = in_shape(image, parts)
    assert isinstance(cut, Ranked)
    return in_shape(transposed(cx, cut, order), shape)


def _images(cx: Context, self: Ranked, factor: Dim) -> tuple[Shape, Dim, Dim, Dim]:
    cx.require_at_least(self.rank, 3, "the rank")
    cx.require_at_least(factor, 1, "the factor")
    return self.shape[:-3], self.shape[-3], self.shape[-2], self.shape[-1]


@TORCH.rule("aten.pixel_shuffle", dtype_from="self", rank_from="self")
def pixel_shuffle(cx: Context, self: Ranked, upscale_factor: Dim) -> Tensor:
    r = upscale_factor
    batch, channels, height, width = _images(cx, self, r)
    channels = cx.require_divisible(channels, r * r, "the number of channels")
    parts = (dims.product(batch), channels, r, r, height, width)
    shape = (*batch, channels, height * r, width * r)
    return _shuffled(cx, self, parts, (0, 1, 4, 2, 5, 3), shape)


@TORCH.rule("aten.pixel_unshuffle", dtype_from="self", rank_from="self")
def pixel_unshuffle(cx: Context, self: Ranked, downscale_factor: Dim) -> Tensor:
    r = downscale_factor
    batch, channels, height, width = _images(cx, self, r)
    height = cx.require_divisible(height, r, "the height")
    width = cx.require_divisible(width, r, "the width")
    if r != 1 and not has_elements(cx, self):
        cx.give_up("the CPU leaves an empty image as it is, and other devices do not")
    parts = (dims.product(batch), channels, height, r, width, r)
    shape = (*batch, channels * r * r, height, width)
    return _shuffled(cx, self, parts, (0, 1, 3, 5, 2, 4), shape)


@TORCH.rule("aten.channel_shuffle", "aten.native_channel_shuffle", otherwise=same_type)
def channel_shuffle(cx: Context, self: Ranked, groups: Dim) -> Tensor:
    cx.require_at_least(self.rank, 3, "the rank")
    cx.require_at_least(groups, 1, "the number of groups")
    each = cx.require_divisible(self.shape[1], groups, "the number of channels")
    parts = (self.shape[0], groups, each, dims.product(self.shape[2:]))
    return _shuffled(cx, self, parts, (0, 2, 1, 3), self.shape)
