"""The same elements in another shape."""

from collections.abc import Sequence
from math import prod
from typing import Any

from shapeinfer.dialects import Retyper
from shapeinfer.rules import Context, Dim, FoldContext, Op, Ranked, Scalar, Tensor, Value, dims
from transfer_functions.common.reshaping import in_shape, reshaped
from transfer_functions.mlir import TENSOR
from transfer_functions.mlir.op_parts import DYNAMIC, INDEX, extents, mixed, shape_of
from transfer_functions.mlir.tensor.making import same_encoding
from transfer_functions.mlir.type_steps import (
    MixedLists,
    Sizes,
    best_sizes,
    demand_shape,
    give_shape,
    merged,
    seen,
    static_sizes,
)

Groups = Sequence[Sequence[int]]


@TENSOR.rule("tensor.reshape", dtype_from="source")
def reshape(cx: Context, source: Tensor, shape: Tensor) -> Tensor:
    declared = shape_of(cx.op.results[0])
    sizes = extents(cx, shape, None if declared is None else len(declared))
    for size in sizes:
        cx.require_at_least(size, 0, "a size of the new shape")
    return in_shape(source, reshaped(cx, source.shape, sizes))


@TENSOR.retype("tensor.reshape")
def retype_reshape(rx: Retyper, op: Op) -> None:
    """A ranked result needs a list of sizes whose length is static."""
    rx.freely(op)
    if (shape := shape_of(op.results[0])) is not None:
        demand_shape(rx, op, 1, [len(shape)])


def _collapsed(cx: Context, shape: Sequence[Dim], groups: Groups) -> list[Dim]:
    """With no groups, all dims are 1 and go."""
    if not groups:
        for axis, size in enumerate(shape):
            cx.require_exactly(size, 1, f"dim {axis}")
    elif [axis for group in groups for axis in group] != list(range(len(shape))):
        cx.fail(f"the groups of `{cx.op.name}` must name each of {len(shape)} dims, in order")
    return [dims.product(shape[axis] for axis in group) for group in groups]


@TENSOR.rule("tensor.collapse_shape", dtype_from="src")
def collapse_shape(cx: Context, src: Ranked, *, reassociation: Groups) -> Tensor:
    return in_shape(src, _collapsed(cx, src.shape, reassociation))


@TENSOR.rule("tensor.expand_shape", dtype_from="src")
def expand_shape(
    cx: Context,
    src: Ranked,
    *operands: Dim,
    reassociation: Groups,
    static_output_shape: Sequence[int] | None = None,
) -> Tensor:
    """Once there was no `output_shape`, and the one dynamic size of a group took what was left."""
    sizes: list[Any] = list(shape_of(cx.op.results[0]) or ())
    if static_output_shape is not None:
        sizes = mixed(cx, static_output_shape, iter(operands))
    _collapsed(cx, [1] * len(sizes), reassociation)
    cx.require_exactly(src.rank, len(reassociation), "the rank of the source")
    for axis, group in enumerate(reassociation):
        given = [sizes[at] for at in group]
        for size in given:
            if size is not None:
                cx.require_at_least(size, 0, "a size of the new shape")
        found = reshaped(cx, [src.shape[axis]], [-1 if size is None else size for size in given])
        sizes[group[0] : group[-1] + 1] = found
    _collapsed(cx, sizes, reassociation)
    return in_shape(src, sizes)


def collapsed_type(shape: Sizes, groups: Groups) -> list[int | None]:
    """The verifier wants exactly this: a group is dynamic if any of its dims is."""
    parts: list[Any] = [[shape[axis] for axis in group] for group in groups]
    return [None if None in part else prod(part) for part in parts]


@TENSOR.retype("tensor.collapse_shape")
def retype_collapse_shape(rx: Retyper, op: Op) -> None:
    source = static_sizes(seen(rx, op)[0], op.operands[0])
    if rx.rewriter.is_solved(op) and source is not None:
        demand_shape(rx, op, 0, source)
        give_shape(rx, op.results[0], collapsed_type(source, op.attrs["reassociation"]))


@TENSOR.retype("tensor.expand_shape")
def retype_expand_shape(rx: Retyper, op: Op) -> None:
    shape, groups = best_sizes(rx, op.results[0]), op.attrs.get("reassociation", ())
    if not rx.rewriter.is_solved(op) or shape is None:
        return
    if "static_output_shape" in op.attrs:
        lists = MixedLists(rx, op, 1, "static_output_shape")
        lists.make_static(shape := merged(shape, lists.numbers[0]))
    else:
        _add_output_shape(rx, op, shape, groups)
    demand_shape(rx, op, 0, collapsed_type(shape, groups))
    give_shape(rx, op.results[0], shape)


def _add_output_shape(rx: Retyper, op: Op, shape: Sizes, groups: Groups) -> None:
    """Today's form has an operand for each dynamic size."""
    rewriter, source, operands = rx.rewriter, op.operands[0], []

    def index(number: int) -> Value:
        made = rewriter.constant(op, Scalar("int", number), INDEX)
        assert made
        return made

    def build(name: str, *operands: Value) -> Value:
        made = rewriter.build(op, name, operands, [INDEX], hint="size", checks=False)
        rx.accept(made)
        return made.results[0]

    for axis, group in enumerate(groups):
        if any(shape[at] is None for at in group):
            size, others = build("tensor.dim", source, index(axis)), [shape[at] for at in group]
            divisor = prod(each for each in others if each is not None)
            operands.append(size if divisor == 1 else build("arith.divui", size, index(divisor)))
    op.attrs |= {"static_output_shape": [DYNAMIC if size is None else size for size in shape]}
    rewriter.set_operands(op, [source, *operands])


_RESHAPES = ("tensor.reshape", "tensor.collapse_shape", "tensor.expand_shape")


@TENSOR.fold(*_RESHAPES)
def fold_reshape(cx: FoldContext) -> Value | None:
    """A reshape that changes nothing, or that undoes those before it."""
    return unreshaped(cx, _RESHAPES) if same_encoding(cx) else None


def unreshaped(cx: FoldContext, names: Sequence[str]) -> Value | None:
    result, op = cx.result, cx.op
    for _ in range(4):
        step = cx.rewriter.step(op)
        if step is None or step.checks or not isinstance(result, Ranked):
            break
        source, known = op.operands[0], step.operands[0]
        if op is not cx.op and getattr(source.type, "encoding", None):
            break
        if isinstance(known, Ranked) and known.shape == result.shape:
            return source
        if source.op is None or source.op.name not in names:
            break
        op = source.op
    return None
