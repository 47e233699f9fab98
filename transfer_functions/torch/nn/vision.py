"""The ops of torchvision."""

from shapeinfer.rules import Abstract, Context, Dim, Tensor, dims, dtypes
from transfer_functions.common.costs import count_convolution
from transfer_functions.common.ranks import shape_at_rank
from transfer_functions.common.unchecked import OTHER_OPERANDS
from transfer_functions.torch import TORCH
from transfer_functions.torch.nn.convolution import fitting_windows
from transfer_functions.torch.requirements import require_shape


@TORCH.rule("torchvision.nms")
def nms(cx: Context, dets: Tensor, scores: Tensor) -> Tensor:
    """The best box is always kept."""
    boxes, corners = shape_at_rank(cx, dets, 2, "`dets`")
    cx.require_exactly(corners, 4, "the last dim of `dets`")
    require_shape(cx, scores, (boxes,), "scores")
    return Tensor((cx.data_dependent(dims.minimum(boxes, 1), boxes),), dtypes.INT64)


@TORCH.rule("torchvision.roi_align", "torchvision.roi_pool", dtype_from=("input", dtypes.INT32))
def roi_pool(
    cx: Context,
    input: Tensor,
    rois: Tensor,
    spatial_scale: Abstract,
    pooled_height: Dim,
    pooled_width: Dim,
) -> tuple[Tensor, Tensor]:
    channels = shape_at_rank(cx, input, 4, "`input`")[1]
    regions, numbers = shape_at_rank(cx, rois, 2, "`rois`")
    cx.require_exactly(numbers, 5, "the last dim of `rois`")
    shape = (regions, channels, pooled_height, pooled_width)
    return input.with_shape(shape), Tensor(shape, dtypes.INT32)


@TORCH.rule(
    "torchvision.ps_roi_align", "torchvision.ps_roi_pool", dtype_from=("input", dtypes.INT32)
)
def position_sensitive_roi_pool(
    cx: Context,
    input: Tensor,
    rois: Tensor,
    spatial_scale: Abstract,
    pooled_height: Dim,
    pooled_width: Dim,
) -> tuple[Tensor, Tensor]:
    """Each cell of a region is pooled from channels of its own."""
    batch, channels, *image = shape_at_rank(cx, input, 4, "`input`")
    each = cx.require_divisible(channels, pooled_height * pooled_width, "the number of channels")
    share = input.with_shape((batch, each, *image))
    return roi_pool(cx, share, rois, spatial_scale, pooled_height, pooled_width)


@TORCH.rule("torchvision.deform_conv2d", dtype_from="input")
def deform_conv2d(
    cx: Context,
    input: Tensor,
    weight: Tensor,
    offset: Tensor,
    mask: Abstract,
    bias: Abstract,
    stride_h: Dim,
    stride_w: Dim,
    pad_h: Dim,
    pad_w: Dim,
    dilation_h: Dim,
    dilation_w: Dim,
    groups: Dim,
    offset_groups: Dim,
) -> Tensor:
    batch, channels, *image = shape_at_rank(cx, input, 4, "`input`")
    made, taken, *kernel = shape_at_rank(cx, weight, 4, "`weight`")
    cx.require_equal(channels, taken * groups, "the channels of the input and of the weight")
    geometry = (stride_h, stride_w), (pad_h, pad_w), (dilation_h, dilation_w)
    sizes = fitting_windows(cx, image, kernel, *geometry)
    require_shape(cx, offset, (batch, 2 * offset_groups * dims.product(kernel), *sizes), "offset")
    cx.may_fail(OTHER_OPERANDS)
    count_convolution(cx, [batch], sizes, [made, taken, *kernel])
    return input.with_shape((batch, made, *sizes))
