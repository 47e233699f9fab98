"""Ops that run a graph: If, the loops, and calls of the model's own functions."""

from collections.abc import Sequence

from shapeinfer.dialects import Route, ir
from shapeinfer.rules import (
    NONE,
    Abstract,
    Context,
    Dim,
    Items,
    Ranked,
    Tensor,
    Value,
    dims,
    dtypes,
)
from transfer_functions.common.reshaping import with_size
from transfer_functions.onnx import ONNX
from transfer_functions.onnx.sequences import as_tensor, stack

Values = Sequence[Abstract]
NO_ROUND = "there may be no round to give this output a shape"
RUNS_ONCE = "a Loop with scan outputs runs at least once; else runtimes make up their sizes"


def _run(cx: Context, region: int, args: Values = ()) -> list[Abstract]:
    """In MLIR a sequence has the type of a mutable list, but only what it holds matters."""
    if region >= len(cx.op.regions):
        cx.fail("a graph that the op needs is missing")
    wanted = sum(len(block.args) for block in cx.op.regions[region].blocks[:1])
    cx.require_exactly(wanted, len(args), "the number of the graph's inputs")
    return [cx.read(value) for value in cx.run(region, args)]


@ONNX.rule("onnx.call", calls="callee")
def call(cx: Context, *inputs: Abstract, callee: ir.SymbolRef) -> tuple[Abstract, ...]:
    return cx.call(callee.name, inputs)


@ONNX.rule("onnx.If", routes=Route(yields=0, results=0))
def if_(cx: Context, cond: Abstract, *, then_first: bool = False) -> tuple[Abstract, ...]:
    """The regions are in the order of their attributes' names, except in onnx-mlir."""
    then, otherwise = (0, 1) if then_first else (1, 0)
    return cx.branch(cx.flag(cond), lambda: _run(cx, then), lambda: _run(cx, otherwise))


def _gathered(cx: Context, so_far: Values, outputs: Values) -> list[Abstract]:
    """Each round adds an item to the sequence behind each scan output."""
    cx.require_exactly(len(outputs), len(so_far), "the number of the body's scan outputs")
    return [
        cx.concatenated(items, Items.of([output])) if isinstance(items, Items) else items
        for items, output in zip(so_far, outputs)
    ]


def _stacked(cx: Context, items: Abstract, rounds: Dim, axis: int = 0) -> Abstract:
    if not isinstance(items, Items):
        return items
    if items.items == ():
        return Tensor(cause=cx.cause("data-dependent", NO_ROUND))
    return stack(cx, Items.alike(items.element, rounds) if items.element else items, axis)


def _scan_output(cx: Context, items: Abstract, rounds: Dim, yielded: Value) -> Abstract:
    """After no round, a runtime has only the type that the body declares, and makes up the rest."""
    stacked = _stacked(cx, items, rounds)
    if not isinstance(stacked, Ranked):
        return stacked
    stated = yielded.type.shape if isinstance(yielded.type, ir.TensorType) else None
    if stated == stacked.shape[1:] or cx.provided_filled(dims.at_least(rounds, 1), RUNS_ONCE):
        return stacked
    if stated is None or len(stated) != stacked.rank - 1:
        return Tensor(None, stacked.dtype, None, cx.cause("data-dependent", NO_ROUND))
    pairs = zip(stacked.shape[1:], stated)
    kept = (size if size == said else cx.data_dependent() for size, said in pairs)
    return stacked.with_shape([rounds, *kept])


def _like_declared(arg: Value) -> tuple[int, ...]:
    """Runtimes hand the body its counter and condition as vectors of one, if it asks for that."""
    is_vector = isinstance(arg.type, ir.TensorType) and len(arg.type.shape or ()) == 1
    return (1,) if is_vector else ()


@ONNX.rule("onnx.Loop", routes=Route(operands=2, args=2, yields=1, results=0))
def loop(
    cx: Context, trips: Dim | Tensor | None = None, cond: Abstract = NONE, *initial: Abstract
) -> tuple[Abstract, ...]:
    """The body takes a counter, the condition and the state. It adds scan outputs to the two."""
    args = [arg for region in cx.op.regions for block in region.blocks for arg in block.args]
    count = len(initial)
    cx.require_exactly(len(args), count + 2, "the number of the body's inputs")

    def body(number: Dim, carried: Values) -> tuple[Dim, Values]:
        held = as_tensor(carried[0]).with_dtype(dtypes.BOOL)
        if held.shape in ((), (1,)):
            held = Tensor.of([True], dtypes.BOOL, held.static_shape)
        counter = Tensor.of([number], dtypes.INT64, _like_declared(args[0]))
        outputs = _run(cx, 0, [counter, held, *carried[1 : count + 1]])
        cx.require_at_least(len(outputs), count + 1, "the number of the body's outputs")
        go_on = cx.flag(outputs[0])
        if cond == NONE and not cx.proves(go_on):
            go_on = cx.data_dependent(0, 1)  # the specification goes on, and onnxruntime stops
        scans = _gathered(cx, carried[count + 1 :], outputs[count + 1 :])
        return go_on, [as_tensor(outputs[0]).without_data(), *outputs[1 : count + 1], *scans]

    scans = [Items.of([])] * (len(cx.result_types) - count)
    first = [Tensor(_like_declared(args[1]), dtypes.BOOL), *map(cx.read, initial), *scans]
    most = cx.unknown_int() if isinstance(trips, Tensor) else trips
    last, rounds = cx.loop(body, first, trips=most, start=1 if cond == NONE else cx.flag(cond))
    gathered = zip(last[count + 1 :], cx.op.regions[0].blocks[0].ops[-1].operands[count + 1 :])
    return *last[1 : count + 1], *(_scan_output(cx, each, rounds, at) for each, at in gathered)


def _scan(
    cx: Context,
    state: Sequence[Tensor],
    inputs: Sequence[Tensor],
    input_axes: Sequence[int] = (),
    output_axes: Sequence[int] = (),
) -> list[Abstract]:
    trips: Dim | None = None
    slices = []
    for tensor, axis in zip(inputs, [*input_axes, *[0] * len(inputs)]):
        if isinstance(tensor, Ranked):
            axis = cx.normalize_axis(axis, tensor.rank)
            size = tensor.shape[axis]
            trips = size if trips is None else cx.require_equal(trips, size, "the scanned size")
            tensor = tensor.with_shape(with_size(tensor.shape, axis))
        slices.append(tensor)

    def body(number: Dim, carried: Values) -> tuple[Dim, Values]:
        outputs = _run(cx, 0, [*carried[: len(state)], *slices])
        cx.require_at_least(len(outputs), len(state), "the number of the body's outputs")
        scans = _gathered(cx, carried[len(state) :], outputs[len(state) :])
        return 1, [*outputs[: len(state)], *scans]

    scans = [Items.of([])] * (len(cx.result_types) - len(state))
    last, rounds = cx.loop(
        body, [*state, *scans], trips=cx.unknown_size() if trips is None else trips
    )
    if not cx.proves(dims.at_least(rounds, 1)):
        cx.require_at_least(rounds, 1, "the length of what is scanned")
    axes = zip(last[len(state) :], [*output_axes, *[0] * len(scans)])
    return [*last[: len(state)], *(_stacked(cx, each, rounds, axis) for each, axis in axes)]


def _state_count(cx: Context, inputs: Sequence[Tensor], num_scan_inputs: int) -> int:
    cx.require_at_least(num_scan_inputs, 1, "`num_scan_inputs`")
    cx.require_at_most(num_scan_inputs, len(inputs), "`num_scan_inputs`")
    return len(inputs) - num_scan_inputs


@ONNX.rule("onnx.Scan", since=9)
def scan(
    cx: Context,
    *inputs: Tensor,
    num_scan_inputs: int,
    scan_input_axes: Sequence[int] = (),
    scan_output_axes: Sequence[int] = (),
) -> tuple[Abstract, ...]:
    count = _state_count(cx, inputs, num_scan_inputs)
    return tuple(_scan(cx, inputs[:count], inputs[count:], scan_input_axes, scan_output_axes))


@ONNX.rule("onnx.Scan")
def scan_batches(
    cx: Context, sequence_lens: Tensor | None, *inputs: Ranked, num_scan_inputs: int
) -> tuple[Abstract, ...]:
    """In opset 8 every input and output has a batch axis first. Short sequences are padded."""
    count = _state_count(cx, inputs, num_scan_inputs)
    for each in inputs:
        cx.require_at_least(each.rank, 1, "the rank of an input")
        batch = cx.require_equal(inputs[0].shape[0], each.shape[0], "the batch size")
    cx.may_fail("the lengths of its sequences are not followed")
    rows = [each.with_shape(each.shape[1:]) for each in inputs]
    return tuple(
        each.with_shape([batch, *each.shape]) if isinstance(each, Ranked) else each
        for each in _scan(cx, rows[:count], rows[count:])
    )


@ONNX.rule("onnx.SequenceMap")
def sequence_map(cx: Context, first: Items, *others: Items | Tensor) -> tuple[Abstract, ...]:
    """The body gets an item of each sequence, and each tensor whole."""
    for other in others:
        if isinstance(other, Items):
            cx.require_equal(first.length, other.length, "the length of the sequences")

    def body(number: Dim, so_far: Values) -> tuple[Dim, Values]:
        inputs = (first, *others)
        args = [cx.item_at(each, number) if isinstance(each, Items) else each for each in inputs]
        return 1, _gathered(cx, so_far, _run(cx, 0, args))

    return cx.loop(body, [Items.of([])] * len(cx.result_types), trips=first.length)[0]
