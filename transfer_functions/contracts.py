"""What the backends accept."""

from shapeinfer.rules import Op, contract, ir


@contract("ranked")
def has_rank(type: ir.TensorType) -> str | None:
    return "a tensor without a rank" if type.shape is None else None


@contract("ranked")
def has_dtype(type: ir.TensorType) -> str | None:
    return None if type.dtype or type.element else "a tensor without a dtype"


@contract("static", extends="ranked")
def has_fixed_sizes(type: ir.TensorType) -> str | None:
    return None if type.shape is None or type.is_static else "a size that is not a number"


# As torch-mlir's `--torch-verify-backend-contract-no-decompositions` has it.
_PLAIN_TYPES = {f"!torch.{name}" for name in ("int", "float", "bool", "none", "str", "Device")}


@contract("torch-backend", extends="ranked")
def is_backend_type(type: ir.Type) -> str | None:
    """Within a list or an optional, a tensor needs neither a rank nor a dtype."""
    if type.family == "dict":
        return "a dict"
    if isinstance(type, ir.ListType | ir.OptionalType):
        return is_backend_type(type.element)
    if isinstance(type, ir.TupleType) and type.family == "torch":
        return next(filter(None, map(is_backend_type, type.items)), None)
    if isinstance(type, ir.TensorType) and type.family == "torch":
        return "a tensor without value semantics" if type.mutable else None
    if isinstance(type, ir.ScalarType | ir.OtherType) and type.family == "torch":
        return None if type.text in _PLAIN_TYPES else f"the type `{type.text}`"
    return "a type from outside the torch dialect"


@contract("torch-backend")
def is_backend_op(op: Op) -> str | None:
    name = op.carrier or op.name
    if name == "torch.global_slot.module_initializer":
        return "a module initializer"
    dialect = name.partition(".")[0]
    if dialect in ("torch", "func") or (name == "builtin.module" and not op.enclosing):
        return None
    return f"an op of the dialect `{dialect}`"
