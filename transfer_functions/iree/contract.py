"""What `iree-compile` takes. It lowers torch, ONNX, StableHLO and TOSA itself."""

from shapeinfer.dialects import ir
from shapeinfer.rules import Op, Value
from transfer_functions.iree import HAL

_DIALECTS = """
    affine arith bufferization builtin cf check chlo complex flow func hal iree_encoding
    iree_linalg_ext iree_tensor_ext linalg math memref ml_program quant scf shape stablehlo stream
    tensor tm_tensor torch torch_c tosa ub util vector vhlo
""".split()  # noqa: SIM905
_READ, _WRITE = "torch.copy.to_vtensor", "torch.overwrite.tensor.contents"


def _is_mutable(value: Value) -> bool:
    type = value.type
    return isinstance(type, ir.TensorType) and type.mutable and type.family.name == "torch"


@HAL.contract("iree", extends="ranked")
def is_known_op(op: Op) -> str | None:
    if op.written_as == "torch.operator":
        return None if op.name.removeprefix("torch.").startswith("onnx.") else "a `torch.operator`"
    dialect = (op.written_as or op.name).partition(".")[0]
    return None if dialect in _DIALECTS else f"an op of the dialect `{dialect}`"


@HAL.contract("iree")
def has_value_semantics(op: Op) -> str | None:
    """Only an argument may be mutable. It is read whole, overwritten whole, or passed on."""
    if any(map(_is_mutable, op.results)):
        return "a mutable tensor that is no argument"
    is_plain = op.name in (_READ, _WRITE, "func.call", "util.call")
    if not is_plain and any(map(_is_mutable, op.operands)):
        return "a use of a mutable argument other than to copy or overwrite it"
    return None


def _is_passable(type: ir.Type) -> bool:
    return type.family.name != "torch" or isinstance(type, ir.TensorType | ir.ScalarType)


@HAL.contract("iree")
def has_plain_signature(op: Op) -> str | None:
    signature = op.attrs.get("function_type")
    if isinstance(signature, ir.FunctionType) and op.attrs.get("sym_visibility") != "private":
        if not all(map(_is_passable, (*signature.inputs, *signature.results))):
            return "a public function that takes or returns more than tensors and numbers"
    return None
