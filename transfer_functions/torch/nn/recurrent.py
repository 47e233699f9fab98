"""Recurrent layers, their cells, and packed sequences."""

from collections.abc import Sequence

from shapeinfer.rules import Abstract, Context, Dim, Ranked, Shape, Tensor, dims, dtypes
from transfer_functions.common.broadcasting import require_stretchable
from transfer_functions.common.costs import NOT_COUNTED, UNRANKED, count_recurrence
from transfer_functions.common.ranks import shape_at_rank
from transfer_functions.common.unchecked import OTHER_OPERANDS, UNFOLLOWED
from transfer_functions.torch import TORCH
from transfer_functions.torch.requirements import require_min_rank

LAYERS = ("lstm", "gru", "rnn_tanh", "rnn_relu", "quantized_lstm", "quantized_gru")
State = Sequence[Tensor] | Tensor  # an LSTM's is its hidden state and its cell


def _states(hx: State) -> Sequence[Tensor]:
    return [hx] if isinstance(hx, Tensor) else hx


def _count(cx: Context, steps: Shape, params: Sequence[Tensor] | Abstract) -> None:
    """Each matrix is used once at each step. Quantized ones are packed out of sight."""
    if "quantized" in cx.op_name or not isinstance(params, Sequence):
        cx.multiply_adds_unknown(NOT_COUNTED)
        return
    for each in params:
        if each.shape is None:
            cx.multiply_adds_unknown(UNRANKED)
        elif each.rank == 2:
            cx.multiply_adds(*steps, *each.shape)


def _run(
    cx: Context,
    input: Tensor,
    steps: Shape,
    batch: Dim | None,
    hx: State,
    layers: Dim,
    bidirectional: Dim,
) -> tuple[Tensor, ...]:
    """The output at each of the steps, and the last states."""
    directions, last = 1 + bidirectional, []
    if not _states(hx):
        cx.fail("`hx` must hold the initial states")
    for state in _states(hx):
        stacked, rows, size = shape_at_rank(cx, state, 3, "`hx`")
        cx.require_exactly(stacked, layers * directions, "dim 0 of `hx`")
        # The CPU broadcasts a state of one row, which nothing else does.
        if batch is None:
            cx.may_fail("the lengths of its sequences are not followed")
        elif "lstm" not in cx.op_name:
            require_stretchable(cx, rows, batch, "dim 1 of `hx`")
        elif not cx.equal(rows, batch):  # one of its kernels does not look, and reads past the end
            cx.may_fail("its states may be for another batch", unless=dims.equals(rows, batch))
        last.append((layers * directions, rows if batch is None else batch, size))
    cx.may_fail_on_contents()
    return tuple(map(input.with_shape, [(*steps, directions * last[0][2]), *last]))


def _outline(cx: Context, input: Tensor, *others: Abstract) -> tuple[Tensor, ...]:
    return tuple(input.with_shape(cx.unknown_shape(3)) for _ in cx.result_types)


@TORCH.rule(*(f"aten.{layer}.input" for layer in LAYERS), otherwise=_outline)
def recurrent_layer(
    cx: Context,
    input: Tensor,
    hx: State,
    params: Sequence[Tensor] | Abstract,
    has_biases: Abstract,
    num_layers: Dim,
    dropout: Abstract,
    train: Abstract,
    bidirectional: Dim,
    batch_first: Dim,
) -> tuple[Tensor, ...]:
    first, second, features = shape_at_rank(cx, input, 3, "`input`")
    if isinstance(params, Sequence) and params and params[0].rank == 2:
        taken = shape_at_rank(cx, params[0], 2, "`params`")[1]
        cx.require_equal(features, taken, "the features of the input and of the first weight")
    _count(cx, (first, second), params)
    batch = dims.select(batch_first, first, second)
    cx.require_at_least(dims.select(batch_first, second, first), 1, "the length of the sequence")
    return _run(cx, input, (first, second), batch, hx, num_layers, bidirectional)


@TORCH.rule(*(f"aten.{layer}.data" for layer in LAYERS), dtype_from="data")
def packed_recurrent_layer(
    cx: Context,
    data: Tensor,
    batch_sizes: Tensor,
    hx: State,
    params: Sequence[Tensor] | Abstract,
    has_biases: Abstract,
    num_layers: Dim,
    dropout: Abstract,
    train: Abstract,
    bidirectional: Dim,
) -> tuple[Tensor, ...]:
    steps = shape_at_rank(cx, data, 2, "`data`")[:1]
    _count(cx, steps, params)
    return _run(cx, data, steps, None, hx, num_layers, bidirectional)


@TORCH.rule(
    *(f"aten.{prefix}{cell}_cell" for prefix in ("", "quantized_") for cell in LAYERS[:4]),
    *(f"quantized.quantized_{cell}_cell_dynamic" for cell in LAYERS[:4]),
    dtype_from="input",
)
def recurrent_cell(cx: Context, input: Tensor, hx: State) -> tuple[Tensor, ...]:
    batch, features = shape_at_rank(cx, input, 2, "`input`")
    cx.may_fail(OTHER_OPERANDS)
    sizes = [shape_at_rank(cx, state, 2, "`hx`")[1] for state in _states(hx)]
    gates = 4 if "lstm" in cx.op_name else 3 if "gru" in cx.op_name else 1
    for hidden in sizes[:1]:
        count_recurrence(cx, [batch], gates, features, hidden)
    return tuple(input.with_shape((batch, size)) for size in sizes)


@TORCH.rule("aten._pack_padded_sequence", dtype_from=("input", dtypes.INT64))
def pack_padded_sequence(
    cx: Context, input: Ranked, lengths: Tensor, batch_first: bool
) -> tuple[Tensor, Tensor]:
    """The steps of all sequences in one axis; and how many sequences reach each step."""
    require_min_rank(cx, input, "input", 2)
    time, batch = input.shape[1::-1] if batch_first else input.shape[:2]
    cx.require_exactly(
        shape_at_rank(cx, lengths, 1, "`lengths`")[0], batch, "the number of lengths"
    )
    cx.may_fail_on_contents()
    longest = cx.data_dependent(1)  # PyTorch does not check it against the padded length
    total = cx.data_dependent(0, time * batch)
    return input.with_shape((total, *input.shape[2:])), Tensor((longest,), dtypes.INT64)


@TORCH.rule("aten._pad_packed_sequence", dtype_from=("data", dtypes.INT64))
def pad_packed_sequence(
    cx: Context,
    data: Ranked,
    batch_sizes: Tensor,
    batch_first: bool,
    padding_value: Abstract,
    total_length: Dim,
) -> tuple[Tensor, Tensor]:
    longest = shape_at_rank(cx, batch_sizes, 1, "`batch_sizes`")[0]
    time = dims.select(dims.at_least(total_length, 1), total_length, longest)
    cx.require_at_least(time, longest, "`total_length`")
    cx.may_fail(UNFOLLOWED)
    batch = cx.data_dependent()
    steps = (batch, time) if batch_first else (time, batch)
    return data.with_shape((*steps, *data.shape[1:])), Tensor((batch,), dtypes.INT64)
