"""The kernels of single backends, which a trace below PyTorch's dispatcher shows."""

from collections.abc import Callable, Sequence

from shapeinfer.rules import Abstract, Context, Dim, Tensor, dims, dtypes
from transfer_functions.common.costs import count_recurrence
from transfer_functions.common.ranks import shape_at_rank
from transfer_functions.common.unchecked import UNFOLLOWED
from transfer_functions.torch import TORCH
from transfer_functions.torch.arguments import aten
from transfer_functions.torch.nn.convolution import convolution, convolved
from transfer_functions.torch.nn.normalization import STATISTICS
from transfer_functions.torch.requirements import accumulator, require_shape

Sizes = Sequence[Dim]
Results = tuple[Tensor, ...]


@TORCH.rule(
    "aten.mkldnn_convolution", "aten.miopen_convolution", dtype_from="self", rank_from="self"
)
def vendor_convolution(
    cx: Context,
    self: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    padding: Sizes,
    stride: Sizes,
    dilation: Sizes,
    groups: Dim,
) -> Tensor:
    return convolution(cx, self, weight, bias, stride, padding, dilation, False, (), groups)


@TORCH.rule("aten.cudnn_convolution", dtype_from="self", rank_from="self")
def cudnn_convolution(
    cx: Context,
    self: Tensor,
    weight: Tensor,
    padding: Sizes,
    stride: Sizes,
    dilation: Sizes,
    groups: Dim,
) -> Tensor:
    return vendor_convolution(cx, self, weight, None, padding, stride, dilation, groups)


def _slow(*, transposed: bool) -> Callable[..., Tensor]:
    def slow_convolution(
        cx: Context,
        self: Tensor,
        weight: Tensor,
        kernel_size: Sizes,
        bias: Abstract,
        stride: Sizes,
        padding: Sizes,
        *options: Sizes,
    ) -> Tensor:
        """The options are the output padding, if it is transposed, and then any dilation."""
        if self.shape is None or len(self.shape) - len(kernel_size) not in (1, 2):
            cx.give_up("the rank of the input is not known")
        kernel = shape_at_rank(cx, weight, len(kernel_size) + 2, "`weight`")
        extra, dilation = options[0] if transposed else None, options[-1] if options else (1,)
        cx.may_fail(UNFOLLOWED)
        return self.with_shape(
            convolved(cx, self.shape, kernel, stride, padding, dilation, 1, extra)
        )

    return slow_convolution


TORCH.rule(
    *aten("thnn_conv2d slow_conv_dilated2d slow_conv_dilated3d"),
    dtype_from="self",
    rank_from="self",
)(_slow(transposed=False))
TORCH.rule(
    *aten("slow_conv_transpose2d slow_conv_transpose3d"), dtype_from="self", rank_from="self"
)(_slow(transposed=True))


@TORCH.rule("aten.cudnn_batch_norm", "aten.miopen_batch_norm", writes=STATISTICS)
def vendor_batch_norm(
    cx: Context,
    input: Tensor,
    weight: Tensor,
    bias: Abstract,
    running_mean: Abstract,
    running_var: Abstract,
    training: Dim,
) -> Results:
    """The result, the statistics of the batch in training, and cuDNN's scratch space."""
    cx.may_fail(UNFOLLOWED)
    channels = shape_at_rank(cx, weight, 1, "`weight`")[0]
    saved = Tensor((dims.select(training, channels, 0),), accumulator(weight.dtype))
    return input.with_shape(input.shape), saved, saved, Tensor(cx.unknown_shape(1), dtypes.UINT8)


@TORCH.rule("aten._batch_norm_impl_index", writes=STATISTICS)
def any_batch_norm(
    cx: Context,
    input: Tensor,
    weight: Abstract,
    bias: Abstract,
    running_mean: Abstract,
    running_var: Abstract,
) -> tuple[Tensor | Dim, ...]:
    """The last result tells which backend ran, and the statistics are that backend's."""
    cx.may_fail(UNFOLLOWED)
    saved = (Tensor(cx.unknown_shape(1)) for _ in STATISTICS)
    scratch = Tensor(cx.unknown_shape(1), dtypes.UINT8)
    return input.with_shape(input.shape), *saved, scratch, cx.unknown_size(0, 2)


@TORCH.rule("aten.mkldnn_rnn_layer")
def mkldnn_rnn_layer(
    cx: Context,
    input: Tensor,
    weight0: Abstract,
    weight1: Abstract,
    weight2: Abstract,
    weight3: Abstract,
    hx: Tensor,
    cell: Tensor,
) -> Results:
    """One direction of one layer of an LSTM. Its scratch space comes last."""
    *steps, features = shape_at_rank(cx, input, 3, "`input`")
    size = hx.shape[-1] if hx.shape else cx.unknown_size()
    cx.may_fail(UNFOLLOWED)
    count_recurrence(cx, steps, 4, features, size)
    states = hx.with_shape(hx.shape), cell.with_shape(cell.shape)
    return input.with_shape((*steps, size)), *states, Tensor(cx.unknown_shape(1), dtypes.UINT8)


def _fused_cell(*, states: int, gates: int, kept: int) -> Callable[..., Results]:
    def fused_cell(
        cx: Context, input_gates: Tensor, hidden_gates: Tensor, state: Tensor
    ) -> Results:
        """The new states, and what is kept for the backward pass."""
        batch, size = shape_at_rank(cx, state, 2, "`the state`")
        require_shape(cx, input_gates, (batch, gates * size), "input_gates")
        cx.may_fail(UNFOLLOWED)
        return *[state.with_shape((batch, size))] * states, state.with_shape((batch, kept * size))

    return fused_cell


TORCH.rule("aten._thnn_fused_lstm_cell")(_fused_cell(states=2, gates=4, kept=4))
TORCH.rule("aten._thnn_fused_gru_cell")(_fused_cell(states=1, gates=3, kept=5))
