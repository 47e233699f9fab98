"""Declared types, to and from `TypeProto`."""

from __future__ import annotations

from shapeinfer import ir
from shapeinfer.frontends.onnx.codes import CODES, DTYPES, FAMILY
from shapeinfer.frontends.onnx.protos import pb
from shapeinfer.ir.types import DeclaredSize

ANY_TENSOR = ir.TensorType(FAMILY, None, None)


def read_type(proto: pb.TypeProto) -> ir.Type:
    kind = proto.WhichOneof("value")
    if kind == "tensor_type":
        tensor = proto.tensor_type
        shape = tuple(map(_read_size, tensor.shape.dim)) if tensor.HasField("shape") else None
        return ir.TensorType(FAMILY, shape, DTYPES.get(tensor.elem_type))
    if kind == "sequence_type":
        return ir.ListType(FAMILY, read_type(proto.sequence_type.elem_type), mutable=False)
    if kind == "optional_type":
        return ir.OptionalType(FAMILY, read_type(proto.optional_type.elem_type))
    return ir.OtherType(FAMILY, kind.removesuffix("_type")) if kind else ir.UNSTATED


def _read_size(dim: pb.TensorShapeProto.Dimension) -> DeclaredSize:
    """Exporters write an unknown size as -1, as "?", or not at all."""
    if dim.HasField("dim_value"):
        return dim.dim_value if dim.dim_value >= 0 else None
    name = text(dim.dim_param)
    return None if name.strip() in ("", "?", "-1", "None", "*") else name


def text(field: str | bytes) -> str:
    """Protobuf hands out a string that is not UTF-8 as bytes. Two such names stay distinct."""
    return field if isinstance(field, str) else field.decode(errors="backslashreplace")


def is_writable(type: ir.Type) -> bool:
    """A `TypeProto` needs a dtype."""
    if isinstance(type, ir.ListType | ir.OptionalType):
        return is_writable(type.element)
    return isinstance(type, ir.TensorType) and type.dtype in CODES


def write_type(type: ir.Type, proto: pb.TypeProto) -> None:
    """Make the proto state a writable type. Its denotations stay."""
    if isinstance(type, ir.ListType):
        write_type(type.element, proto.sequence_type.elem_type)
    elif isinstance(type, ir.OptionalType):
        write_type(type.element, proto.optional_type.elem_type)
    elif isinstance(type, ir.TensorType) and type.dtype:
        tensor = proto.tensor_type
        tensor.elem_type = CODES[type.dtype]
        if type.shape is None:
            tensor.ClearField("shape")
            return
        tensor.shape.SetInParent()
        dims = tensor.shape.dim
        if len(dims) != len(type.shape):
            del dims[:]
            dims.extend(pb.TensorShapeProto.Dimension() for _ in type.shape)
        for dim, size in zip(dims, type.shape):
            if size is None:
                dim.ClearField("value")
            elif isinstance(size, str):
                dim.dim_param = size
            else:
                dim.dim_value = size
