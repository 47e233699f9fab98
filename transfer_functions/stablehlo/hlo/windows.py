"""Convolutions, and reductions over sliding windows."""

import re
from collections.abc import Sequence
from functools import lru_cache

from shapeinfer.dialects import ir
from shapeinfer.rules import Context, Dim, Ranked, Shape, Tensor, dims
from transfer_functions.common.windows import window_count
from transfer_functions.stablehlo import HLO, contents
from transfer_functions.stablehlo.attributes import fields_in, integers
from transfer_functions.stablehlo.bodies import keep_bodies, run_bodies
from transfer_functions.stablehlo.operands import (
    declared_dtype,
    dilated,
    one_shape,
    require_axes,
    require_count,
    require_scalar,
)

# The axes of a tensor: its two named ones, such as batch and feature, and then those of space.
Layout = tuple[int, ...]
_ROLES = (
    ("bf", "input_batch_dimension input_feature_dimension input_spatial_dimensions"),
    (
        "io",
        "kernel_input_feature_dimension kernel_output_feature_dimension kernel_spatial_dimensions",
    ),
    ("bf", "output_batch_dimension output_feature_dimension output_spatial_dimensions"),
)


def windows(
    cx: Context,
    shape: Sequence[Dim],
    window: Sequence[Dim],
    strides: Sequence[Dim],
    base_dilations: Sequence[Dim],
    window_dilations: Sequence[Dim],
    padding: Sequence[Dim],
) -> Shape:
    """How many windows fit along each axis. One that is too large is no error: there are none."""
    for each in (window, strides, base_dilations, window_dilations):
        require_count(cx, each, len(shape), "each list that describes the window")
    require_count(cx, padding, 2 * len(shape), "the padding")
    counts = []
    for axis, size in enumerate(shape):
        for dilation in (base_dilations[axis], window_dilations[axis]):
            cx.require_at_least(dilation, 1, "a dilation")
        length = dilated(cx, size, base_dilations[axis]) + padding[2 * axis] + padding[2 * axis + 1]
        extent = dilated(cx, window[axis], window_dilations[axis])
        count = cx.simplify(dims.maximum(window_count(cx, length, extent, strides[axis]), 0))
        counts.append(count if cx.bounds(extent)[0] > 0 else count * dims.differs(length, 0))
    return tuple(counts)


def _each_axis(cx: Context, name: str, rank: int) -> Sequence[int]:
    """An empty list means what a missing one does."""
    default = (0, 0) * rank if name == "padding" else (1,) * rank
    return integers(cx, name, ()) or default


def padding_in(cx: Context, padding: Tensor) -> Sequence[Dim]:
    """The elements of an operand of the shape [rank, 2]."""
    count = padding.static_shape and dims.product(padding.static_shape)
    if not isinstance(count, int) or count > contents.FEW:
        cx.give_up("the shape of the padding is not known")
    elements = contents.listed(padding)
    return [cx.unknown_int() for _ in range(count)] if elements is None else elements


@lru_cache(256)
def _layouts(text: str) -> list[Layout] | None:
    """Of `[b, 0, f]x[0, i, o]->[b, 0, f]`, or of the form that names each field."""
    if named := fields_in(text):
        return [
            (*named.get(first, (0,)), *named.get(second, (0,)), *named.get(space, ()))
            for first, second, space in (names.split() for _, names in _ROLES)
        ]
    lists = [re.findall(r"[\w?]+", each) for each in re.findall(r"\[([^\]]*)\]", text)]
    orders = [
        [*letters, *map(str, range(len(axes) - 2))] for (letters, _), axes in zip(_ROLES, lists)
    ]
    if len(lists) != 3 or any(sorted(a) != sorted(b) for a, b in zip(orders, lists)):
        return None
    return [tuple(map(axes.index, order)) for order, axes in zip(orders, lists)]


@HLO.rule("stablehlo.convolution", "stablehlo.dynamic_conv")
def convolution(
    cx: Context,
    lhs: Ranked,
    rhs: Ranked,
    *padding: Tensor,
    dimension_numbers: ir.Raw,
    feature_group_count: int = 1,
    batch_group_count: int = 1,
) -> Tensor:
    layouts = _layouts(dimension_numbers.text) or cx.give_up("the dimension numbers cannot be read")
    cx.require_equal(lhs.rank, rhs.rank, "the rank of the input and of the kernel")
    for layout in layouts:
        require_count(cx, layout, lhs.rank, "each list of dimension numbers")
        require_axes(cx, layout, lhs.rank)
    batch, features, *space = (lhs.shape[axis] for axis in layouts[0])
    taken, made, *kernel = (rhs.shape[axis] for axis in layouts[1])
    for groups in (feature_group_count, batch_group_count):
        cx.require_at_least(groups, 1, "a number of groups")
        cx.require_divisible(made, groups, "the output features of the kernel")
    what = "the features of the input and of the kernel"
    cx.require_equal(features, taken * feature_group_count, what)
    batch = cx.require_divisible(batch, batch_group_count, "the batch")
    names = "window_strides", "lhs_dilation", "rhs_dilation"
    strides, base, dilations = (_each_axis(cx, name, len(space)) for name in names)
    edges = padding_in(cx, padding[0]) if padding else _each_axis(cx, "padding", len(space))
    sizes = (batch, made, *windows(cx, space, kernel, strides, base, dilations, edges))
    cx.multiply_adds(*sizes, taken, *kernel)
    by_axis = dict(zip(layouts[2], sizes))
    return Tensor([by_axis[axis] for axis in range(lhs.rank)], declared_dtype(cx) or lhs.dtype)


def reduced_windows(
    cx: Context, operands: Sequence[Ranked], window: Sequence[Dim], *others: Sequence[Dim]
) -> tuple[Tensor, ...]:
    """`operands` are the inputs and their initial values."""
    count = len(cx.result_types)
    require_count(cx, operands, 2 * count, "the list of inputs and initial values")
    for size in window:
        cx.require_at_least(size, 1, "a size of the window")
    shape = windows(cx, one_shape(cx, operands[:count], "the inputs"), window, *others)
    inputs = enumerate(operands[:count])
    return tuple(Tensor(shape, declared_dtype(cx, at) or x.dtype) for at, x in inputs)


def _window_attributes(cx: Context, rank: int) -> list[Sequence[int]]:
    names = "window_dimensions window_strides base_dilations window_dilations padding"
    return [_each_axis(cx, name, rank) for name in names.split()]


@HLO.rule("stablehlo.reduce_window")
def reduce_window(cx: Context, first: Ranked, *others: Ranked) -> tuple[Tensor, ...]:
    results = reduced_windows(cx, (first, *others), *_window_attributes(cx, first.rank))
    run_bodies(cx)
    return results


@HLO.rule("stablehlo.select_and_scatter")
def select_and_scatter(cx: Context, x: Ranked, source: Ranked, init_value: Tensor) -> Tensor:
    require_scalar(cx, init_value, "the initial value")
    counts = windows(cx, x.shape, *_window_attributes(cx, x.rank))
    cx.require_same_shape(source.shape, counts, "the source and the windows")
    run_bodies(cx)
    return Tensor(x.shape, declared_dtype(cx) or x.dtype)


HLO.retype("stablehlo.reduce_window", "stablehlo.select_and_scatter")(keep_bodies)
