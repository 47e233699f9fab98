"""Other shapes for the same memory. Most have the sizes of their kin in `tensor`."""

from collections.abc import Sequence
from dataclasses import replace

from shapeinfer.dialects import Retyper, ir
from shapeinfer.rules import Context, Dim, Op, Ranked, Tensor, TensorType, dims
from transfer_functions.common.reshaping import reshaped
from transfer_functions.mlir import MEMREF
from transfer_functions.mlir.linalg.maps import loop_of
from transfer_functions.mlir.memref.contents import contents
from transfer_functions.mlir.memref.layouts import Layout
from transfer_functions.mlir.memref.memory import retype_sized
from transfer_functions.mlir.memref.types import layout_and_space
from transfer_functions.mlir.op_parts import DYNAMIC, extents, mixed, result_dtype, shape_of
from transfer_functions.mlir.tensor import reshaping, slices
from transfer_functions.mlir.tensor.making import empty
from transfer_functions.mlir.type_steps import (
    MixedLists,
    Sizes,
    best_sizes,
    demand_shape,
    merged,
    seen,
    static_sizes,
)

_LISTS = ("static_offsets", "static_sizes", "static_strides")

MEMREF.rule("memref.subview", dtype_from="source", views="source")(slices.extract_slice)
MEMREF.rule("memref.collapse_shape", dtype_from="src", views="src")(reshaping.collapse_shape)
MEMREF.rule("memref.expand_shape", dtype_from="src", views="src")(reshaping.expand_shape)


@MEMREF.rule("memref.transpose", dtype_from="source", views="source")
def transpose(cx: Context, source: Ranked) -> Tensor:
    order = _permutation(cx.op)
    if sorted(order) != list(range(source.rank)):
        cx.fail(f"the map must name each of {source.rank} dims once")
    return source.with_shape([source.shape[axis] for axis in order])


def _permutation(op: Op) -> list[int]:
    map = op.attrs.get("permutation")
    axes = [loop_of(each) for each in map.results] if isinstance(map, ir.AffineMap) else [None]
    return [-1 if axis is None else axis for axis in axes]


@MEMREF.rule("memref.reinterpret_cast", dtype_from="source", views="source")
def reinterpret_cast(
    cx: Context,
    source: Tensor,
    *operands: Dim,
    static_offsets: Sequence[int],
    static_sizes: Sequence[int],
    static_strides: Sequence[int],
) -> Tensor:
    """It starts from the whole allocation, whose size no type tells."""
    rest = iter(operands)
    _, sizes, strides = (mixed(cx, n, rest) for n in (static_offsets, static_sizes, static_strides))
    cx.require_exactly(len(strides), len(sizes), "the number of strides")
    return source.with_shape(sizes)


@MEMREF.rule("memref.view", views="source")
def view(cx: Context, source: Ranked, byte_shift: Dim, *sizes: Dim) -> Tensor:
    cx.require_exactly(source.rank, 1, "the rank of the source")
    result, dtype = empty(cx, *sizes), result_dtype(cx)
    cx.require_at_least(byte_shift, 0, "the shift")
    if dtype and dtype.bits and dtype.bits % 8 == 0 and dtype is not ir.INDEX.dtype:
        needed = byte_shift + dims.product(result.shape or ()) * (dtype.bits // 8)
        cx.require_at_least(source.shape[0], needed, "the number of bytes in the source")
    else:
        cx.may_fail("the view must fit its source, and the target decides its elements' size")
    return result


@MEMREF.rule("memref.reshape", dtype_from="source", views="source")
def reshape(cx: Context, source: Tensor, shape: Tensor) -> Tensor:
    declared = shape_of(cx.op.results[0])
    sizes = extents(cx, shape, None if declared is None else len(declared))
    held = contents(cx, cx.op.operands[1])
    for axis, size in enumerate(sizes):
        stated = None if held is None else held[axis]
        stated = declared[axis] if stated is None and declared else stated
        sizes[axis] = size if stated is None else cx.simplify(stated)
        cx.require_at_least(sizes[axis], 0, "a size of the new shape")
    return source.with_shape(reshaped(cx, source.shape, sizes))


# New types. Where the layout of a view cannot be derived, the op keeps those that it had.


def _types(rx: Retyper, op: Op) -> tuple[TensorType, TensorType] | None:
    """Of the source, with the sizes that are known at the op; and of the result."""
    source, result = op.operands[0].type, op.results[0].type
    if not (isinstance(source, TensorType) and isinstance(result, TensorType)):
        return None
    if not rx.rewriter.is_solved(op) or source.shape is None or result.shape is None:
        return None
    return source.with_shape(static_sizes(seen(rx, op)[0], op.operands[0])), result


def _give(rx: Retyper, op: Op, source: TensorType, result: TensorType | None) -> bool:
    if result:
        rx.demand(op, 0, source)
        rx.give(op.results[0], result)
    return result is not None


def _stated(layout: Layout | None, type: TensorType, shape: Sizes) -> TensorType | None:
    return layout.stated_in(type.with_shape(tuple(shape))) if layout else None


def _regrouped(
    source: TensorType, layout: Layout | None, type: TensorType, shape: Sizes
) -> TensorType | None:
    """In the default layout if the source is, as `strided<[1]>` is taken to be."""
    if layout_and_space(source)[0] not in ("", "strided<[1]>"):
        return _stated(layout, type, shape)
    (text, space), new = layout_and_space(type), type.with_shape(tuple(shape))
    plain = replace(new, encoding=space or None)
    return plain if not text or _stated(Layout.of(plain), type, shape) else None


def _written(op: Op, name: str) -> list[int | None]:
    return [None if entry == DYNAMIC else entry for entry in op.attrs[name]]


def _kept_axes(rx: Retyper, op: Op) -> list[int] | None:
    """Among the dims of size 1, the strides tell which a subview drops."""
    whole, part = Layout.of(rx.before(op.operands[0])), Layout.of(op.results[0].type)
    if whole is None or part is None:
        return None
    offsets, sizes, steps = (_written(op, name) for name in _LISTS)
    if len(part.strides) == len(sizes):
        return list(range(len(sizes)))
    return whole.sliced(offsets, steps).kept_in(part, sizes)


@MEMREF.retype("memref.subview")
def retype_subview(rx: Retyper, op: Op) -> None:
    if (types := _types(rx, op)) is None or (kept := _kept_axes(rx, op)) is None:
        return
    (source, result), value = types, op.results[0]
    whole = static_sizes(seen(rx, op)[0], op.operands[0]) or ()
    static = slices.StaticSlice(rx, op, 1, whole, value, best_sizes(rx, value) or ())
    (offsets, sizes, steps), old = static.numbers, rx.before(op.operands[0])
    if not isinstance(old, TensorType) or [sizes[axis] for axis in kept] != static.part:
        return
    # Where the new strides would hide which dims are dropped, the old ones may not.
    for each in (type.with_shape(tuple(static.whole)) for type in (source, old)):
        layout = Layout.of(each)
        layout = layout and layout.subview(offsets, sizes, steps, kept)
        if _give(rx, op, each, _stated(layout, result, static.part)):
            static.write()
            return


@MEMREF.retype("memref.transpose")
def retype_transpose(rx: Retyper, op: Op) -> None:
    if types := _types(rx, op):
        (source, result), order = types, _permutation(op)
        shape, layout = static_sizes(seen(rx, op)[0], op.operands[0]) or (), Layout.of(source)
        turned = [shape[axis] for axis in order]
        _give(rx, op, source, _stated(layout and layout.picked(order), result, turned))


@MEMREF.retype("memref.collapse_shape")
def retype_collapse_shape(rx: Retyper, op: Op) -> None:
    if types := _types(rx, op):
        (source, result), groups = types, op.attrs["reassociation"]
        whole, layout = static_sizes(seen(rx, op)[0], op.operands[0]) or (), Layout.of(source)
        shape = reshaping.collapsed_type(whole, groups)
        layout = layout and layout.collapsed(whole, groups)
        _give(rx, op, source, _regrouped(source, layout, result, shape))


@MEMREF.retype("memref.expand_shape")
def retype_expand_shape(rx: Retyper, op: Op) -> None:
    if (types := _types(rx, op)) is None or "static_output_shape" not in op.attrs:
        return
    (source, result), groups = types, op.attrs["reassociation"]
    lists = MixedLists(rx, op, 1, "static_output_shape")
    shape = merged(best_sizes(rx, op.results[0]) or (), lists.numbers[0])
    source = source.with_shape(tuple(reshaping.collapsed_type(shape, groups)))
    layout = Layout.of(source)
    layout = layout and layout.expanded(shape, groups)
    if _give(rx, op, source, _regrouped(source, layout, result, shape)):
        lists.make_static(shape)


@MEMREF.retype("memref.reinterpret_cast")
def retype_reinterpret_cast(rx: Retyper, op: Op) -> None:
    result = op.results[0]
    if not (rx.rewriter.is_solved(op) and isinstance(result.type, TensorType)):
        return
    rx.accept(op)
    lists = MixedLists(rx, op, 1, *_LISTS)
    offsets, sizes, strides = lists.numbers
    sizes = list(merged(sizes, best_sizes(rx, result) or ()))
    if len(offsets) == 1 and len(sizes) == len(strides):
        if new := _stated(Layout(tuple(strides), offsets[0]), result.type, sizes):
            lists.make_static(offsets, sizes, strides)
            rx.give(result, new)


MEMREF.retype("memref.view")(lambda rx, op: retype_sized(rx, op, 2))


@MEMREF.retype("memref.reshape")
def retype_reshape(rx: Retyper, op: Op) -> None:
    rx.freely(op)
    if (shape := shape_of(op.results[0])) is not None:
        demand_shape(rx, op, 1, [len(shape)])
