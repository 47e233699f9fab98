"""A `Reshape` that needs no computed target, or no `Reshape` before it."""

from __future__ import annotations

from collections.abc import Sequence

from shapeinfer.rules import (
    Dim,
    FoldContext,
    Op,
    Ranked,
    dims,
    dtypes,
)
from transfer_functions.onnx import ONNX
from transfer_functions.onnx.folds.building import (
    can_hold,
    integers,
    is_written_back,
)
from transfer_functions.onnx.node_inputs import in_mlir, onnx

COPY, FREE = 0, -1  # as entries of a target
RESHAPES = frozenset(onnx("Reshape Flatten Squeeze Unsqueeze"))


@ONNX.fold("onnx.Reshape", since=5)
def constant_target(
    cx: FoldContext, data: Ranked, shape: Sequence[Dim], *, allowzero: bool = False
) -> Op | None:
    result = cx.result
    if dims.numbers(shape) is not None or not isinstance(result, Ranked):
        return None
    if result.shape == data.shape and not cx.may_fail:
        return None
    if not (is_written_back(cx) and can_hold(cx, dtypes.INT64)):
        return None
    entries = None if allowzero else _with_copies(data, shape)
    checks_as_before = entries is not None
    if entries is None and not in_mlir(cx.rewriter) and not _checks_another_input(cx, data, shape):
        entries = _spelled(cx, data, result.shape)
    if entries is None:
        return None
    cx.rewriter.set_operands(cx.op, [cx.operands[0], integers(cx, entries, "shape")])
    if allowzero:
        cx.op.attrs = {key: each for key, each in cx.op.attrs.items() if key != "allowzero"}
    if cx.may_fail and not checks_as_before:
        cx.rewriter.solve_again()  # which may show that it no longer checks anything
    return cx.op


def _with_copies(data: Ranked, shape: Sequence[Dim]) -> list[int] | None:
    """The target with "copy" for each computed size, if that is the input's own on its axis."""
    entries = list(shape)
    for axis, (own, entry) in enumerate(zip(data.shape, shape)):
        if dims.is_symbolic(entry) and entry == own:
            entries[axis] = COPY
    return dims.numbers(entries)


def _checks_another_input(cx: FoldContext, data: Ranked, shape: Sequence[Dim]) -> bool:
    own = {symbol for size in data.shape for symbol in dims.symbols_in(size)}
    return cx.may_fail and not all(dims.symbols_in(entry) <= own for entry in shape)


def _spelled(cx: FoldContext, data: Ranked, sizes: Sequence[Dim]) -> list[int] | None:
    """A target that gives these sizes. A free one cannot be worked out beside a size of 0."""
    entries: list[int] = []
    for axis, size in enumerate(sizes):
        is_copy = data.shape[axis : axis + 1] == (size,)
        entries.append(size if isinstance(size, int) and size else COPY if is_copy else FREE)
    others = (size for size, entry in zip(sizes, entries) if entry != FREE)
    if FREE in entries and (entries.count(FREE) > 1 or any(cx.bounds(n)[0] < 1 for n in others)):
        return None
    return entries


@ONNX.fold("onnx.Reshape", since=5)
def twice(cx: FoldContext, data: Ranked, shape: Sequence[Dim]) -> Op | None:
    """The first only matters to the second through the sizes that it copies."""
    rewriter, first = cx.rewriter, cx.operands[0].op
    if not (first and first.name in RESHAPES and is_written_back(cx)) or in_mlir(rewriter):
        return None
    step = rewriter.step(first)
    if step is None or step.checks or len(rewriter.uses(first.results[0])) > 1:
        return None
    source = getattr(step.operands[0], "shape", None) or ()
    for axis, entry in enumerate(shape):
        low, high = cx.bounds(entry)
        if low <= COPY <= high:
            if cx.op.attrs.get("allowzero"):
                return None  # a free size beside a 0 depends on where the input has its own
            if source[axis : axis + 1] != data.shape[axis : axis + 1]:
                return None
    if source and FREE in shape and dims.product(source) != data.numel:
        rewriter.solve_again()  # the free size now has another expression
    rewriter.set_operands(cx.op, [first.operands[0], cx.operands[1]])
    return cx.op
