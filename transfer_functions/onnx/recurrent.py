"""Recurrent layers."""

from shapeinfer.rules import Context, Dim, Tensor
from transfer_functions.common.costs import NOT_COUNTED, count_recurrence
from transfer_functions.common.emptiness import require_filled
from transfer_functions.common.ranks import shape_at_rank
from transfer_functions.common.unchecked import OTHER_OPERANDS
from transfer_functions.onnx import ONNX
from transfer_functions.onnx.node_inputs import onnx, size_at

_GATES = {"onnx.RNN": 1, "onnx.GRU": 3}  # an LSTM has 4


@ONNX.rule(*onnx("RNN GRU LSTM"), dtype_from="x")
def recurrent(
    cx: Context,
    x: Tensor,
    w: Tensor,
    r: Tensor,
    b: Tensor | None = None,
    sequence_lens: Tensor | None = None,
    initial_h: Tensor | None = None,
    initial_c: Tensor | None = None,
    p: Tensor | None = None,
    *,
    hidden_size: int | None = None,
    direction: str = "forward",
    layout: bool = False,
) -> tuple[Tensor, Tensor, Tensor]:
    """Each step's output, the last state and the last cell. `layout` puts the batch first."""
    cx.require_equal(size_at(cx, x, 2), size_at(cx, w, 2), "the size of the input and its weight")
    hidden = size_at(cx, r, 2) if hidden_size is None else hidden_size
    results = _states(cx, x, hidden, direction, layout)
    state = results[1].shape or ()
    directions, batch = state[1::-1] if layout else state[:2]
    if cx.op_name == "onnx.GRU":  # onnxruntime aborts on an empty one
        require_filled(cx, (size_at(cx, x, 0), size_at(cx, x, 1)), "a size of the input")
    elif cx.op_name == "onnx.LSTM":  # and on this one if it has no samples
        require_filled(cx, (batch,), "the batch")
    rows = _GATES.get(cx.op_name, 4) * hidden
    for name, given, wanted in (
        ("W", w, (directions, rows, size_at(cx, w, 2))),
        ("R", r, (directions, rows, hidden)),
        ("B", b, (directions, 2 * rows)),
        ("sequence_lens", sequence_lens, (batch,)),
        ("initial_h", initial_h, state),
        ("initial_c", initial_c, state),
        ("P", p, (directions, 3 * hidden)),
    ):
        if given:
            shape = shape_at_rank(cx, given, len(wanted), f"`{name}`")
            cx.require_same_shape(shape, wanted, f"`{name}` and what the layer takes")
    return results


@ONNX.rule("com.microsoft.DynamicQuantizeLSTM", "com.microsoft.AttnLSTM", dtype_from="x")
def contributed_lstm(
    cx: Context, x: Tensor, *, hidden_size: int, direction: str = "forward"
) -> tuple[Tensor, Tensor, Tensor]:
    if cx.op_name.endswith("AttnLSTM"):
        cx.multiply_adds_unknown(NOT_COUNTED)
    cx.may_fail(OTHER_OPERANDS)
    return _states(cx, x, hidden_size, direction, False)


def _states(
    cx: Context, x: Tensor, hidden: Dim, direction: str, batch_first: bool
) -> tuple[Tensor, Tensor, Tensor]:
    directions = 2 if direction == "bidirectional" else 1
    first, second, features = shape_at_rank(cx, x, 3, "the input")
    count_recurrence(cx, (first, second, directions), _GATES.get(cx.op_name, 4), features, hidden)
    state = (first, directions, hidden) if batch_first else (directions, second, hidden)
    steps = (first, second, directions, hidden) if batch_first else (first, *state)
    cx.may_fail_on_contents()
    return x.with_shape(steps), x.with_shape(state), x.with_shape(state)
