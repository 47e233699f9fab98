"""New tensors, and new types for old ones."""

from collections.abc import Sequence
from typing import Any

from shapeinfer.dialects import Retyper, ir
from shapeinfer.rules import (
    Abstract,
    Context,
    Dim,
    FoldContext,
    Op,
    Ranked,
    Scalar,
    Tensor,
    Value,
    dims,
)
from transfer_functions.common.joining import joined
from transfer_functions.common.padding import padded
from transfer_functions.mlir import TENSOR
from transfer_functions.mlir.arith.evaluation import deferred, elementwise
from transfer_functions.mlir.bodies import Body, Point, by_point, element_at, solve_body
from transfer_functions.mlir.op_parts import dtype_of, filled, mixed, result_dtype, shape_of
from transfer_functions.mlir.size_lists import fold_sizes
from transfer_functions.mlir.type_steps import (
    MixedLists,
    best_sizes,
    give_shape,
    keep_operands,
    one_shape,
)


@TENSOR.rule("tensor.cast", casts=True)
def cast(cx: Context, source: Tensor) -> Tensor:
    return source


@TENSOR.rule("tensor.bitcast")
def bitcast(cx: Context, source: Tensor) -> Tensor:
    result = source.with_dtype(result_dtype(cx))
    if not (source.dtype and result.dtype):
        return result
    cx.require_equal(source.dtype.bits, result.dtype.bits, "the width of the elements")
    return elementwise(result, deferred(cx, "arith.bitcast", source.dtype, result.dtype), source)


@TENSOR.retype("tensor.cast")
def retype_cast(rx: Retyper, op: Op) -> None:
    """Where no run goes, a type that cannot be true is reached in two steps. They stay two."""
    source, target = rx.best(op.operands[0]), op.results[0].type
    if isinstance(source, ir.TensorType) and isinstance(target, ir.TensorType):
        if source.is_compatible(target):
            rx.freely(op)


TENSOR.retype("tensor.from_elements")(Retyper.keep)
TENSOR.retype("tensor.bitcast")(one_shape)


@TENSOR.rule("tensor.empty")
def empty(cx: Context, *sizes: Dim) -> Tensor:
    """The static sizes are those of the result's type."""
    declared = shape_of(cx.op.results[0])
    if declared is None:
        cx.fail(f"the result of `{cx.op.name}` must have a rank")
    cx.require_exactly(len(sizes), declared.count(None), "the number of dynamic sizes")
    return Tensor(mixed(cx, declared, iter(sizes)), result_dtype(cx))


def require_element(cx: Context, *elements: Value) -> None:
    """These operands must be of the type of the result's elements."""
    kinds = map(dtype_of, (*elements, *cx.op.results))
    cx.require_same_dtype(*kinds, what=f"the elements and the result of `{cx.op.name}`")


@TENSOR.rule("tensor.splat")
def splat(cx: Context, input: Abstract, *sizes: Dim) -> Tensor:
    require_element(cx, cx.op.operands[0])
    return filled(empty(cx, *sizes), cx.read(input))


def _solve_yielding_body(cx: Context, result: Tensor) -> None:
    for block in (block for region in cx.op.regions for block in region.blocks if block.ops):
        require_element(cx, *block.ops[-1].operands)
    solve_body(cx, result.shape or ())


@TENSOR.rule("tensor.generate")
def generate(cx: Context, *sizes: Dim) -> Tensor:
    result = empty(cx, *sizes)
    _solve_yielding_body(cx, result)
    return by_point(cx, result, lambda body, point: body(point, point)[0])


@TENSOR.rule("tensor.yield", terminator=True)
def yield_(cx: Context) -> None:
    """The solver hands the operand to the op around it."""


@TENSOR.retype("tensor.empty", "tensor.splat", "tensor.generate")
def retype_sized(rx: Retyper, op: Op) -> None:
    """A size that becomes static loses its operand."""
    old, new = shape_of(op.results[0]), best_sizes(rx, op.results[0])
    if old is not None and new is not None and rx.rewriter.is_solved(op):
        dynamic = [after for before, after in zip(old, new) if before is None]
        first = len(op.operands) - len(dynamic)
        still = [at for at, size in enumerate(dynamic, first) if size is None]
        keep_operands(rx.rewriter, op, [*range(first), *still])
        give_shape(rx, op.results[0], new)


@TENSOR.rule("tensor.from_elements")
def from_elements(cx: Context, *elements: Abstract) -> Tensor:
    require_element(cx, *cx.op.operands)
    result = empty(cx)
    assert isinstance(result, Ranked)
    cx.require_exactly(len(elements), result.numel, "the number of elements")
    values = [each.value if isinstance(each, Scalar) else None for each in map(cx.read, elements)]
    if result.dtype is None or any(value is None for value in values):
        return result
    return Tensor.of(values, result.dtype, result.static_shape)


@TENSOR.rule("tensor.concat")
def concat(cx: Context, *inputs: Tensor, dim: int) -> Tensor:
    cx.require_at_least(dim, 0, "`dim`")
    return joined(cx, inputs, dim)


@TENSOR.fold("tensor.concat")
def fold_concat(cx: FoldContext, *inputs: Ranked, dim: int) -> Value | None:
    """All inputs but one are empty."""
    full = [value for value, known in zip(cx.operands, inputs) if known.shape[dim] != 0]
    return full[0] if len(full) == 1 and not cx.may_fail else None


@TENSOR.rule("tensor.pad", dtype_from="source")
def pad(
    cx: Context,
    source: Ranked,
    *amounts: Dim,
    static_low: Sequence[int],
    static_high: Sequence[int],
) -> Tensor:
    operands = iter(amounts)
    low, high = mixed(cx, static_low, operands), mixed(cx, static_high, operands)
    for side in (low, high):
        cx.require_exactly(len(side), source.rank, "the number of padded dims")
    result = source.with_shape(padded(cx, source.shape, zip(range(source.rank), low, high)))
    _solve_yielding_body(cx, result)
    offsets = dims.numbers(low)
    if offsets is None:
        return result

    def element(body: Body, point: Point, array: Any) -> Any:
        inner = [at - before for at, before in zip(point, offsets)]
        inside = all(0 <= at < size for at, size in zip(inner, array.shape))
        return element_at(array, inner) if inside else body(point, point)[0]

    return by_point(cx, result, element, source)


@TENSOR.retype("tensor.pad")
def retype_pad(rx: Retyper, op: Op) -> None:
    if rx.rewriter.is_solved(op):
        lists = MixedLists(rx, op, 1, "static_low", "static_high")
        lists.make_static(*lists.numbers)
        rx.freely(op)


@TENSOR.fold("tensor.pad")
def fold_pad(
    cx: FoldContext, *, static_low: Sequence[int], static_high: Sequence[int], nofold: bool = False
) -> Value | None:
    changes = nofold or any(static_low) or any(static_high)
    return None if changes or cx.may_fail or not same_encoding(cx) else cx.operands[0]


def same_encoding(cx: FoldContext) -> bool:
    """Whether a cast can lead from the first operand to the result."""
    source, result = (getattr(v.type, "encoding", None) for v in (cx.operands[0], cx.op.results[0]))
    return source == result


TENSOR.fold("tensor.*")(fold_sizes)
