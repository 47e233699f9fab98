"""Slices, and their updates."""

from collections.abc import Sequence

from shapeinfer.rules import Context, Dim, Ranked, Tensor, dims
from transfer_functions.stablehlo import HLO, contents
from transfer_functions.stablehlo.attributes import integers
from transfer_functions.stablehlo.operands import like, one_dtype, require_count, require_scalar


def _sliced(
    cx: Context, x: Ranked, starts: Sequence[Dim], spans: Sequence[Dim], strides: Sequence[Dim]
) -> Tensor:
    for each in (starts, spans, strides):
        require_count(cx, each, x.rank, "each list of indices")
    shape = []
    for axis, (size, start, span, stride) in enumerate(zip(x.shape, starts, spans, strides)):
        cx.require_at_least(stride, 1, "a stride")
        cx.require_at_least(span, 0, f"the length of the slice in dim {axis}")
        if all(symbol.name for symbol in dims.symbols_in(start)):
            cx.require_at_least(start, 0, f"the start in dim {axis}")
            cx.require_at_most(start + span, size, f"the limit in dim {axis}")
        else:  # a number that only a run gives
            cx.may_fail_on_contents()
            cx.require_at_most(span, size, f"the length of the slice in dim {axis}")
        shape.append(span if stride == 1 else (span + stride - 1) // stride)
    result, firsts, steps = like(cx, x, shape), dims.numbers(starts), dims.numbers(strides)
    if firsts is None or steps is None:
        return result
    return contents.picked(
        result,
        x,
        lambda index: [first + at * step for first, at, step in zip(firsts, index, steps)],
    )


@HLO.rule("stablehlo.slice")
def slice_(cx: Context, x: Ranked) -> Tensor:
    starts, limits = integers(cx, "start_indices"), integers(cx, "limit_indices")
    require_count(cx, limits, x.rank, "each list of indices")
    spans = [limit - start for start, limit in zip(starts, limits)]
    return _sliced(cx, x, starts, spans, integers(cx, "strides"))


def _added_to_start(cx: Context) -> Sequence[Dim] | None:
    """The `n` of a limit `start + n`. It is the span whatever the start, even if the sum wraps."""
    _, start, limit, _ = cx.op.operands[:4]
    if not (limit.op and limit.op.name == "stablehlo.add" and start in limit.op.operands):
        return None
    added = cx.current(limit.op.operands[limit.op.operands[0] is start])
    elements = contents.listed(added) if isinstance(added, Tensor) else None
    return None if elements is None else [cx.simplify(each) for each in elements]


@HLO.rule("stablehlo.real_dynamic_slice")
def real_dynamic_slice(
    cx: Context, x: Ranked, starts: Sequence[Dim], limits: Sequence[Dim], strides: Sequence[Dim]
) -> Tensor:
    require_count(cx, limits, x.rank, "each list of indices")
    spans = _added_to_start(cx) or [limit - start for start, limit in zip(starts, limits)]
    return _sliced(cx, x, starts, spans, strides)


def _require_window(cx: Context, x: Ranked, sizes: Sequence[Dim], starts: Sequence[Tensor]) -> None:
    """The starts are clamped, so any will do."""
    require_count(cx, starts, x.rank, "the list of start indices")
    require_count(cx, sizes, x.rank, "the shape of the slice")
    for axis, (size, room, start) in enumerate(zip(sizes, x.shape, starts)):
        require_scalar(cx, start, "a start index")
        cx.require_at_least(size, 0, f"dim {axis} of the slice")
        cx.require_at_most(size, room, f"dim {axis} of the slice")


@HLO.rule("stablehlo.dynamic_slice")
def dynamic_slice(cx: Context, x: Ranked, *starts: Tensor) -> Tensor:
    sizes = integers(cx, "slice_sizes")
    _require_window(cx, x, sizes, starts)
    result, known = like(cx, x, sizes), [contents.numbers(start) for start in starts]
    if not (x.data and all(known)):
        return result
    rooms = zip(filter(None, known), sizes, x.static_shape or ())
    firsts = [min(max(start, 0), room - size) for [start], size, room in rooms]
    return contents.picked(result, x, lambda index: list(map(int.__add__, firsts, index)))


@HLO.rule("stablehlo.dynamic_update_slice")
def dynamic_update_slice(cx: Context, x: Ranked, update: Ranked, *starts: Tensor) -> Tensor:
    _require_window(cx, x, update.shape, starts)
    return Tensor(x.shape, one_dtype(cx, x, update))
