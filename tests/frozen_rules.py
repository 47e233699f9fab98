"""A user's rules, as written against release 0.1. Never edit this file to make a test pass."""

from collections.abc import Sequence

from shapeinfer.rules import (
    Abstract,
    Context,
    Dim,
    DType,
    FoldContext,
    Op,
    Ranked,
    Scalar,
    Shape,
    Tensor,
    TensorType,
    Value,
    contract,
    dims,
    dtypes,
    fold,
    rule,
)

INDICES: DType = dtypes.INT64


def with_size(shape: Shape, axis: int, size: Dim) -> Shape:
    return (*shape[:axis], size, *shape[axis + 1 :])


@rule("frozen.top", dtype_from="x", rank_from="x")
def top(cx: Context, x: Ranked, k: Dim, *, axis: int = -1) -> tuple[Tensor, Tensor]:
    axis = cx.normalize_axis(axis, x.rank)
    cx.require_at_least(k, 0, what="`k`")
    values = x.with_shape(with_size(x.shape, axis, dims.minimum(k, x.shape[axis])))
    return values, values.with_dtype(INDICES)


@rule("frozen.blocks")
def blocks(cx: Context, x: Ranked, block: Sequence[Dim], fill: Scalar | None = None) -> Tensor:
    return Tensor([cx.require_divisible(x.numel, dims.product(block), "the size"), *block], x.dtype)


@rule("frozen.scale", dtype_from="x")
def scale(cx: Context, x: Tensor, factor: float) -> Tensor:
    return x.computed(lambda array: array * factor, x)


@rule("frozen.log", effects=True)
def log(cx: Context, anything: Abstract) -> None:
    pass


@fold("frozen.scale")
def scaled_by_one(cx: FoldContext, x: Tensor, factor: float) -> Value | None:
    source = cx.operands[0]
    return source if factor == 1 and not (cx.may_fail or source.type.mutable) else None


@contract("frozen", extends="ranked")
def has_no_indices(type: TensorType) -> str | None:
    return "indices" if type.dtype is INDICES else None


@contract("frozen")
def is_quiet(op: Op) -> str | None:
    return "logging" if op.name == "torch.frozen.log" else None
