"""What torch-mlir's backends accept."""

from shapeinfer.dialects import ir
from shapeinfer.rules import Op
from transfer_functions.torch import TORCH
from transfer_functions.torch.types import DICT

# As torch-mlir's `--torch-verify-backend-contract-no-decompositions` has it.
_PLAIN_TYPES = {f"!torch.{name}" for name in ("int", "float", "bool", "none", "str", "Device")}


@TORCH.contract("torch-backend", extends="ranked")
def is_backend_type(type: ir.Type) -> str | None:
    """Within a list or an optional, a tensor needs neither a rank nor a dtype."""
    if type.family is DICT:
        return "a dict"
    if isinstance(type, ir.ListType | ir.OptionalType):
        return is_backend_type(type.element)
    if isinstance(type, ir.TupleType) and type.family is TORCH:
        return next(filter(None, map(is_backend_type, type.items)), None)
    if isinstance(type, ir.TensorType) and type.family is TORCH:
        return "a tensor without value semantics" if type.mutable else None
    if isinstance(type, ir.ScalarType | ir.OtherType) and type.family is TORCH:
        return None if type.text in _PLAIN_TYPES else f"the type `{type.text}`"
    return "a type from outside the torch dialect"


@TORCH.contract("torch-backend")
def is_backend_op(op: Op) -> str | None:
    name = op.written_as or op.name
    if name == "torch.global_slot.module_initializer":
        return "a module initializer"
    dialect = name.partition(".")[0]
    if dialect in ("torch", "func") or (name == "builtin.module" and not op.enclosing):
        return None
    return f"an op of the dialect `{dialect}`"


@TORCH.contract("torch-backend", warns=True)
def is_unregistered(op: Op) -> str | None:
    """torch-mlir's verifier of the contract lets it through, and then no backend lowers it."""
    is_carried = "torch.operator" in (op.written_as, op.name)
    return "written as a `torch.operator`, which backends refuse" if is_carried else None
