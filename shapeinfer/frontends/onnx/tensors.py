"""Constant tensors, to and from `TensorProto`. Elements are decoded only when asked for."""

from __future__ import annotations

from functools import partial
from math import prod
from typing import TYPE_CHECKING, Any

from google.protobuf.message import DecodeError

from shapeinfer import ir, limits
from shapeinfer.frontends.onnx.codes import CODES, DTYPES, FAMILY
from shapeinfer.frontends.onnx.protos import pb
from shapeinfer.frontends.onnx.types import text
from shapeinfer.frontends.onnx.weights import UnavailableError, Weights, extent_of, is_external
from shapeinfer.ir import dtypes
from shapeinfer.lazy import np

if TYPE_CHECKING:
    from numpy.typing import NDArray

# Where the elements are without `raw_data`, and as what. Narrower types are in `int32_data`.
_FIELDS = {
    "float32": ("float_data", "float32"),
    "complex64": ("float_data", "float32"),
    "float64": ("double_data", "float64"),
    "complex128": ("double_data", "float64"),
    "int64": ("int64_data", "int64"),
    "uint32": ("uint64_data", "uint64"),
    "uint64": ("uint64_data", "uint64"),
}
_MOST_SCALES = 8  # floats that can bear on a shape come one for each axis


def tensor_type(dims: Any, code: int) -> ir.TensorType:
    shape = tuple(dims)
    if shape and min(shape) < 0:
        raise ir.InputError(f"a constant has the negative size {min(shape)}", kind="syntax")
    return ir.TensorType(FAMILY, shape, DTYPES.get(code))


def read_tensor(tensor: pb.TensorProto, weights: Weights) -> ir.Literal:
    if is_external(tensor):
        weights.locations[extent_of(tensor).location] = None
    type = tensor_type(tensor.dims, tensor.data_type)
    load = partial(_elements, tensor, type.dtype, weights)
    text_bytes = sum(map(len, tensor.string_data)) if type.dtype is dtypes.STRING else None
    return ir.Literal(type, load, is_external=is_external(tensor), text_bytes=text_bytes)


def read_sparse_tensor(sparse: pb.SparseTensorProto, weights: Weights) -> ir.Literal:
    for part in (sparse.values, sparse.indices):
        read_tensor(part, weights)  # for the data files that it may name
    return ir.Literal(tensor_type(sparse.dims, sparse.values.data_type), lambda: None)


def _elements(
    tensor: pb.TensorProto, dtype: ir.DType | None, weights: Weights
) -> NDArray[Any] | None:
    if dtype is None or (name := dtype.numpy_name) is None:
        return None
    shape, stored = tuple(tensor.dims), np.dtype(name).newbyteorder("<")
    try:
        if is_external(tensor):
            raw = weights.read(extent_of(tensor), prod(shape) * stored.itemsize)
        else:
            tensor = weights.inline.elements(tensor)
            raw = tensor.raw_data
        flat = np.frombuffer(raw, stored) if raw else _from_fields(tensor, dtype)
        return flat.reshape(shape)
    except UnavailableError as error:
        most = 2 * limits.RANK if dtype.is_integer else _MOST_SCALES
        if len(shape) > 1 or prod(shape) > most:
            return None
        message = f"a shape needs the elements of `{text(tensor.name)}`, but {error}"
        raise ir.InputError(message, kind="missing-data") from None
    except (ValueError, DecodeError):
        return None  # it holds more or fewer elements than it says


def _from_fields(tensor: pb.TensorProto, dtype: ir.DType) -> NDArray[Any]:
    field, held_as = _FIELDS.get(dtype.name, ("int32_data", "int32"))
    array = np.array(getattr(tensor, field), held_as)
    if dtype is dtypes.FLOAT16:
        return array.astype("uint16").view("float16")
    return array.view(dtype.name) if dtype.is_complex else array.astype(dtype.name)


def write_tensor(literal: ir.Literal, tensor: pb.TensorProto) -> None:
    array, dtype = literal.load(), literal.type.dtype
    assert array is not None and dtype
    tensor.data_type = CODES[dtype]
    tensor.dims.extend(array.shape)
    tensor.raw_data = array.astype(array.dtype.newbyteorder("<")).tobytes()
