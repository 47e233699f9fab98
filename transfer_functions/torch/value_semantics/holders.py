"""The types through which a mutable tensor can be reached."""

from dataclasses import replace

from shapeinfer.dialects import ir
from transfer_functions.torch.types import DICT

_OPAQUE = ("!torch.any", "!torch.union", "!torch.nn.Module")


def _inside(type: ir.Type) -> tuple[ir.Type, ...]:
    if isinstance(type, ir.ListType | ir.OptionalType):
        return (type.element,)
    return type.items if isinstance(type, ir.TupleType) else ()


def holds_mutable(type: ir.Type) -> bool:
    if isinstance(type, ir.TensorType):
        return type.mutable
    return not isinstance(type, ir.ScalarType) and any(map(holds_mutable, _inside(type)))


def is_opaque(type: ir.Type) -> bool:
    """Whether it may hold tensors that we do not follow."""
    if isinstance(type, ir.OtherType):
        return type.text.startswith(_OPAQUE)
    return type.family is DICT or any(map(is_opaque, _inside(type)))


def immutable(type: ir.Type) -> ir.Type:
    if isinstance(type, ir.TensorType):
        return replace(type, mutable=False) if type.mutable else type
    if isinstance(type, ir.ListType | ir.OptionalType):
        return replace(type, element=immutable(type.element))
    if isinstance(type, ir.TupleType):
        return replace(type, items=tuple(map(immutable, type.items)))
    return type
