"""Ops between devices, or with the host, and random numbers. What they hold only a run gives."""

import re
from collections.abc import Sequence
from math import prod

from shapeinfer.dialects import Retyper, ir
from shapeinfer.rules import Abstract, Context, Dim, Op, Ranked, Tensor, Tuple, dtypes
from transfer_functions.common.reshaping import with_size
from transfer_functions.stablehlo import HLO
from transfer_functions.stablehlo.attributes import fields
from transfer_functions.stablehlo.bodies import keep_bodies, run_bodies
from transfer_functions.stablehlo.hlo.elementwise import named
from transfer_functions.stablehlo.meshes import axes_of
from transfer_functions.stablehlo.operands import (
    declared_dtype,
    declared_sizes,
    like,
    one_dtype,
    require_axes,
    require_scalar,
    require_sizes,
)

_AXIS_REFERENCE = re.compile(r'axis_ref<\s*name\s*=\s*"([^"]*)"(?:[^>]*\(\d+\)(\d{1,18}))?')


def _devices(cx: Context, kind: str) -> int | None:
    """How many replicas or partitions the module says that there are."""
    region = cx.module.body.region
    count = region.op.attrs.get(f"mhlo.num_{kind}") if region and region.op else None
    return count if isinstance(count, int) and count > 0 else None


def _listed_in_a_group(cx: Context) -> int | None:
    groups = cx.attrs.get("replica_groups")
    if isinstance(groups, ir.Raw):
        mesh, named_axes = axes_of(cx.module, groups.text), _AXIS_REFERENCE.findall(groups.text)
        sizes = [int(part) if part else mesh.get(name, 0) for name, part in named_axes]
        return prod(sizes) or None if sizes else None
    match groups.type.shape if isinstance(groups, ir.Literal) else None:
        case (int(count), int(size)) if count and size:
            return size
    return _devices(cx, "replicas")


def _group_size(cx: Context) -> Dim:
    """With a channel, but without global ids, a group has all the partitions of its replicas."""
    size, channel = _listed_in_a_group(cx), cx.attrs.get("channel_handle")
    [handle] = fields(channel, "handle") if isinstance(channel, ir.Raw) else [()]
    if size and handle > (0,) and not cx.attrs.get("use_global_device_ids"):
        partitions = _devices(cx, "partitions")
        return size * (partitions or cx.unknown_size(1))
    return size or cx.unknown_size(1)


@HLO.rule(*named("all_reduce collective_reduce cross-replica-sum"), effects=True)
def all_reduce(cx: Context, *operands: Tensor) -> tuple[Tensor, ...]:
    run_bodies(cx)
    return tuple(x.with_dtype(declared_dtype(cx, at) or x.dtype) for at, x in enumerate(operands))


@HLO.rule(*named("collective_permute collective_broadcast"), effects=True)
def exchange(cx: Context, *operands: Tensor) -> tuple[Tensor, ...]:
    return tuple(like(cx, x, x.shape, at) for at, x in enumerate(operands))


@HLO.rule("stablehlo.all_gather", effects=True)
def all_gather(cx: Context, *operands: Ranked, all_gather_dim: int) -> tuple[Tensor, ...]:
    count, results = _group_size(cx), []
    for at, x in enumerate(operands):
        require_axes(cx, [all_gather_dim], x.rank)
        size = x.shape[all_gather_dim] * count
        results.append(like(cx, x, with_size(x.shape, all_gather_dim, size), at))
    return tuple(results)


@HLO.rule("stablehlo.reduce_scatter", effects=True)
def reduce_scatter(cx: Context, x: Ranked, *, scatter_dimension: int) -> Tensor:
    require_axes(cx, [scatter_dimension], x.rank)
    size = cx.require_divisible(x.shape[scatter_dimension], _group_size(cx), "the scattered size")
    run_bodies(cx)
    return Tensor(with_size(x.shape, scatter_dimension, size), declared_dtype(cx) or x.dtype)


@HLO.rule("stablehlo.all_to_all", effects=True)
def all_to_all(
    cx: Context, *operands: Ranked, split_dimension: int, concat_dimension: int, split_count: int
) -> tuple[Tensor, ...]:
    cx.require_at_least(split_count, 1, "`split_count`")
    results = []
    for at, x in enumerate(operands):
        for axis in (split_dimension, concat_dimension):
            require_axes(cx, [axis], x.rank)
        sizes = list(x.shape)
        whole = sizes[split_dimension]
        sizes[split_dimension] = cx.require_divisible(whole, split_count, "the split size")
        sizes[concat_dimension] *= split_count
        results.append(like(cx, x, sizes, at))
    return tuple(results)


HLO.retype(*named("all_reduce collective_reduce reduce_scatter"))(keep_bodies)


@HLO.rule(*named("replica_id partition_id"))
def device_id(cx: Context) -> Tensor:
    return Tensor((), dtypes.UINT32)


@HLO.rule(*named("infeed outfeed send recv create_token after_all"), effects=True)
def transfer(cx: Context) -> tuple[Abstract, ...]:
    return tuple(cx.unknown(result.type) for result in cx.op.results)


@HLO.rule("stablehlo.async_start", effects=True)
def async_start(cx: Context, *operands: Abstract) -> Abstract:
    """A future stands for the values that it will give."""
    return Tuple(tuple(cx.run(0, operands)))


@HLO.rule("stablehlo.async_done", effects=True)
def async_done(cx: Context, future: Abstract) -> tuple[Abstract, ...]:
    if isinstance(future, Tuple):
        return future.items
    return tuple(cx.unknown(result.type) for result in cx.op.results)


@HLO.retype(*named("async_start async_done"))
def keep_future(retyper: Retyper, op: Op) -> None:
    """The type of a future spells those of its tensors."""


@HLO.rule("stablehlo.rng", effects=True)
def rng(cx: Context, a: Tensor, b: Tensor, shape: Sequence[Dim]) -> Tensor:
    for bound in (a, b):
        require_scalar(cx, bound, "a parameter of the distribution")
    return Tensor(require_sizes(cx, shape), one_dtype(cx, a, b))


@HLO.rule("stablehlo.rng_bit_generator")
def rng_bit_generator(cx: Context, state: Tensor) -> tuple[Tensor, Tensor]:
    return state.without_data(), Tensor(declared_sizes(cx, 1), declared_dtype(cx, 1))
