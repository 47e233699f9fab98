"""Ops that pick or replace elements by index, by a mask or by their order."""

from typing import Any

from shapeinfer.rules import Abstract, Context, Dim, Op, Ranked, Shape, Tensor, Value, dims, dtypes
from transfer_functions.common.gathering import (
    gathered_nd,
    positions_along,
    require_coordinates,
    require_in_range,
    taken,
    taken_along,
)
from transfer_functions.common.libraries import np
from transfer_functions.common.reshaping import with_size
from transfer_functions.common.spans import coordinates, counting
from transfer_functions.common.unchecked import OTHER_OPERANDS, UNRANKED
from transfer_functions.onnx import ONNX
from transfer_functions.onnx.node_inputs import one_dtype, size_in

INDEX = dtypes.INT64


@ONNX.rule("onnx.Gather", dtype_from="data")
def gather(cx: Context, data: Ranked, indices: Ranked, *, axis: int = 0) -> Tensor:
    axis = cx.normalize_axis(axis, data.rank)
    if data.shape[axis] == 0 and cx.proves(dims.less(0, indices.numel)):
        cx.fail(f"no index is in range, as dim {axis} is 0", 0)
    require_in_range(cx, indices, data.shape[axis])
    return taken(data, indices, axis)


@ONNX.rule("onnx.GatherElements", dtype_from="data", rank_from="data")
def gather_elements(cx: Context, data: Tensor, indices: Ranked, *, axis: int = 0) -> Tensor:
    axis = cx.normalize_axis(axis, indices.rank)
    _require_places(cx, data, indices, axis)
    return taken_along(data, indices, axis)


def _require_places(cx: Context, data: Tensor, indices: Tensor, axis: int) -> None:
    """Each index stands for one coordinate, and its own place for the others."""
    if data.shape is None or indices.shape is None:
        cx.may_fail(UNRANKED)
        return
    cx.require_equal(len(data.shape), len(indices.shape), "the rank of the data and of the indices")
    for at, (size, room) in enumerate(zip(indices.shape, data.shape)):
        if at != axis:
            cx.require_at_most(size, room, f"dim {at} of the indices")
    require_in_range(cx, indices, data.shape[axis])


def _require_coordinates(
    cx: Context, data: Ranked, indices: Ranked, picked: Shape | None, batch: int = 0
) -> None:
    depth = cx.simplify(indices.shape[-1])
    if picked is None or not isinstance(depth, int):
        cx.may_fail("the number of coordinates in an index is not known")
        return
    if not all(map(cx.equal, data.shape[:batch], indices.shape)):
        cx.may_fail("the batches of the data and of the indices may differ")
    require_coordinates(cx, indices, data.shape[batch : batch + depth], unless_empty=picked)


@ONNX.rule("onnx.GatherND", "com.microsoft.GatherND", dtype_from="data")
def gather_nd(cx: Context, data: Ranked, indices: Ranked, *, batch_dims: int = 0) -> Tensor:
    result = data.with_shape(gathered_nd(cx, data.shape, indices.shape, batch_dims))
    _require_coordinates(cx, data, indices, result.shape, batch_dims)
    if batch_dims:
        return result.picked_from(data)
    return result.moved(lambda array, at: array[_coordinates(at)], data, indices, sources=1)


def _coordinates(indices: Any) -> tuple[Any, ...]:
    return tuple(np.moveaxis(indices, -1, 0))


def _scattered(array: Any, places: tuple[Any, ...], updates: Any) -> Any:
    """None if a place is written twice: the order of the writes is not defined."""
    writes = np.zeros(array.shape, int)
    np.add.at(writes, places, 1)
    if np.any(writes > 1):
        return None
    result = np.array(array, np.result_type(array, updates))
    result[places] = updates
    return result


@ONNX.rule("onnx.ScatterElements", "onnx.Scatter", dtype_from="data", rank_from="indices")
def scatter_elements(
    cx: Context,
    data: Ranked,
    indices: Tensor,
    updates: Tensor,
    *,
    axis: int = 0,
    reduction: str = "none",
) -> Tensor:
    axis, result = cx.normalize_axis(axis, data.rank), data.with_dtype(one_dtype(cx, data, updates))
    if indices.shape is not None and updates.shape is not None:
        cx.require_same_shape(indices.shape, updates.shape, "the indices and the updates")
    if updates.shape is None:
        cx.may_fail(UNRANKED)
    _require_places(cx, data, indices, axis)
    if reduction != "none":
        return result
    return result.moved(
        lambda array, new, at: _scattered(array, positions_along(at, axis), new),
        data,
        updates,
        indices,
        sources=2,
    )


@ONNX.rule("onnx.ScatterND", dtype_from="data")
def scatter_nd(
    cx: Context, data: Ranked, indices: Tensor, updates: Tensor, *, reduction: str = "none"
) -> Tensor:
    result = data.with_dtype(one_dtype(cx, data, updates))
    if isinstance(indices, Ranked):
        places = gathered_nd(cx, data.shape, indices.shape)
        if places is not None and updates.shape is not None:
            cx.require_same_shape(places, updates.shape, "the indexed slices and the updates")
        _require_coordinates(cx, data, indices, places)
    if indices.shape is None or updates.shape is None:
        cx.may_fail(UNRANKED)
    if reduction != "none":
        return result
    return result.moved(
        lambda array, new, at: _scattered(array, _coordinates(at), new),
        data,
        updates,
        indices,
        sources=2,
    )


@ONNX.rule("onnx.TensorScatter", "onnx.ReverseSequence", dtype_from="data")
def rearranged(cx: Context, data: Tensor) -> Tensor:
    cx.may_fail(OTHER_OPERANDS)
    return data.without_data()


@ONNX.rule("onnx.Trilu", "com.microsoft.Trilu", dtype_from="input")
def trilu(cx: Context, input: Ranked, k: int | Tensor = 0, *, upper: bool = True) -> Tensor:
    cx.require_at_least(input.rank, 2, "the rank of the input")
    if isinstance(k, Tensor):
        return input.without_data()
    return input.computed(lambda array: (np.triu if upper else np.tril)(array, k), input)


def _fill_of(value: Value) -> Any:
    """The number in every element of a ConstantOfShape. No tensor of open shape can hold it."""
    maker = value.owner
    if not (isinstance(maker, Op) and maker.name == "onnx.ConstantOfShape"):
        return None
    fill = Abstract.from_python(maker.attrs.get("value"))
    return fill.elements[0] if isinstance(fill, Tensor) and fill.elements else None


def _count_true(cx: Context, mask: Tensor, most: Dim | None) -> Dim:
    """How many elements are not 0."""
    array = mask.array if mask.data and not mask.data.unknown else None
    if array is None or array.dtype == object:
        return cx.data_dependent(0, most)
    return int(np.count_nonzero(array))


@ONNX.rule("onnx.NonZero", dtype_from=INDEX)
def nonzero(cx: Context, x: Tensor) -> Tensor:
    """For a scalar, the specification gives no row of coordinates, and onnxruntime gives one."""
    if not x.shape:
        return Tensor([cx.unknown_size(), cx.data_dependent()], INDEX)
    count = dims.product(x.shape)
    is_full = _fill_of(cx.op.operands[0])  # exporters spell `arange` as the places of so many 1s
    if not is_full:
        count = _count_true(cx, x, count)
    result = Tensor([len(x.shape), count], INDEX)
    result = result.computed(lambda array: np.array(np.nonzero(array)), x)
    return counting(result, 0, 1) if is_full and x.rank == 1 else coordinates(result, 0, x.shape)


@ONNX.rule("onnx.Compress", dtype_from="input")
def compress(cx: Context, input: Tensor, condition: Tensor, *, axis: int | None = None) -> Tensor:
    """Without an axis the input is flattened. The condition may be shorter than the axis."""
    if input.shape is None:
        return input.with_shape([cx.data_dependent()] if axis is None else None)
    shape = (dims.product(input.shape),) if axis is None else input.shape
    at = cx.normalize_axis(axis or 0, len(shape))
    length = condition.shape[0] if condition.shape else None
    if length is not None and cx.proves(dims.at_least(shape[at], length)):
        count = _count_true(cx, condition, length)
    else:
        count = cx.data_dependent(0, shape[at])
    result = input.with_shape(with_size(shape, at, count))
    return result.moved(
        lambda array, kept: np.compress(kept, array, axis), input, condition, sources=1
    )


@ONNX.rule("onnx.TopK", dtype_from=("x", INDEX), rank_from="x")
def top_k(cx: Context, x: Ranked, k: Dim | Tensor, *, axis: int = -1) -> tuple[Tensor, Tensor]:
    """`k` is an attribute before opset 10."""
    axis, count = cx.normalize_axis(axis, x.rank), size_in(cx, k)
    cx.require_at_most(count, x.shape[axis], "`k`")
    shape = with_size(x.shape, axis, count)
    return x.with_shape(shape).picked_from(x), Tensor(shape, INDEX).between(0, x.shape[axis] - 1)


@ONNX.rule("onnx.Unique", dtype_from=("x", INDEX, INDEX, INDEX))
def unique(cx: Context, x: Tensor, *, axis: int | None = None) -> tuple[Tensor, ...]:
    """The values, where each first stands, which of them each element is, and their counts."""
    if x.shape is None:
        total, count = cx.unknown_size(), cx.data_dependent()
        values = x.with_shape([count] if axis is None else None)
    else:
        shape = (dims.product(x.shape),) if axis is None else x.shape
        at = cx.normalize_axis(axis or 0, len(shape))
        total = shape[at]
        count = cx.data_dependent(dims.minimum(dims.product(shape), 1), total)
        values = x.with_shape(with_size(shape, at, count))
    return values, Tensor([count], INDEX), Tensor([total], INDEX), Tensor([count], INDEX)
