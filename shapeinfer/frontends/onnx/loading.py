"""Why a runtime would refuse to load a node: it is held to the schema of the model's opset."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import Any

from shapeinfer.frontends.onnx.codes import CODES
from shapeinfer.frontends.onnx.protos import pb
from shapeinfer.frontends.onnx.reader import CALL, CONSTANT
from shapeinfer.frontends.onnx.types import text
from shapeinfer.ir import DType, Op, Value
from shapeinfer.ir.problems import Refusal
from shapeinfer.lazy import import_part

defs = import_part("onnx.defs")

# What onnxruntime has in the default domain at opsets in which the standard does not.
_EXTRAS = {
    "Affine", "Crop", "DisentangledAttention_TRT", "DynamicSlice", "EfficientNMS_TRT",
    "GivenTensorFill", "GRUUnit", "ImageScaler", "LayerNormalization", "MeanVarianceNormalization",
    "MemcpyFromHost", "MemcpyToHost", "MultilevelCropAndResize_TRT", "ParametricSoftplus",
    "PyramidROIAlign_TRT", "Scale", "ScaledTanh", "SimplifiedLayerNormalization", "ThresholdedRelu",
}  # fmt: skip
_Option = defs.OpSchema.FormalParameterOption
DTypeOf = Callable[[Value], DType | None]


@cache
def _schemas() -> dict[tuple[str, str], list[Any]]:
    """Each op's, the oldest first."""
    found: dict[tuple[str, str], list[Any]] = {}
    for schema in sorted(defs.get_all_schemas_with_history(), key=lambda each: each.since_version):
        found.setdefault((schema.domain, schema.name), []).append(schema)
    return found


def refusals(ops: Iterable[Op], dtype_of: DTypeOf) -> Iterator[Refusal]:
    passed: set[object] = set()
    for op in ops:
        if isinstance(node := op.source, pb.NodeProto):
            if (form := _form(op, node, dtype_of)) in passed:
                continue
            if found := _refusal(op, node, dtype_of):
                yield found
            else:
                passed.add(form)


def _form(op: Op, node: pb.NodeProto, dtype_of: DTypeOf) -> object:
    """All that a schema asks of a node."""
    values = [(bool(each.name), dtype_of(each)) for each in (*op.operands, *op.results)]
    attributes = [(each.name, each.type) for each in node.attribute]
    return op.name, op.version, node.domain, len(op.operands), *values, *attributes


def _refusal(op: Op, node: pb.NodeProto, dtype_of: DTypeOf) -> Refusal | None:
    domain, name = "" if node.domain == "ai.onnx" else text(node.domain), text(node.op_type)
    if op.version < 1:
        message = f"the model imports no opset of `{domain or 'ai.onnx'}`, the domain of `{name}`"
        return Refusal(op, message, "add the domain to the model's `opset_import`")
    if op.name == CALL or (not domain and op.version > defs.onnx_opset_version()):
        return None
    history, opset = _schemas().get((domain, name), []), f"opset {op.version}"
    schema = next((each for each in reversed(history) if each.since_version <= op.version), None)
    if schema is None and (name in _EXTRAS or (domain and not history)):
        return None
    if not history:
        help = "give an op of your own a domain of its own"
        return Refusal(op, f"no opset of ONNX has `{name}`", help, is_root=False)
    if schema is None or schema.deprecated:
        fault: str | None = "is not part of it" if schema is None else "has been withdrawn"
    else:
        fault = next(_misfits(node, schema), None)
    is_root = fault is not None
    if not (fault := fault or next(_wrong_dtypes(op, schema, dtype_of), None)):
        return None
    fitting = (
        each.since_version
        for each in history
        if not (each.deprecated or any(_misfits(node, each)))
        and not any(_wrong_dtypes(op, each, dtype_of))
    )
    help = "mend the node, or export the model again"
    if nearest := min(fitting, key=lambda since: abs(since - op.version), default=None):
        help = f"the node is as opset {nearest} has it: export the model again, for one opset"
    return Refusal(op, f"the model imports {opset}, where `{name}` {fault}", help, is_root)


def _misfits(node: pb.NodeProto, schema: Any) -> Iterator[str]:
    for what, names, formals, least, most in (
        ("input", node.input, schema.inputs, schema.min_input, schema.max_input),
        ("output", node.output, schema.outputs, schema.min_output, schema.max_output),
    ):
        if not least <= len(names) <= most:
            bound = least if len(names) < least else most
            limit = "" if least == most else "at least " if len(names) < least else "at most "
            yield f"has {limit}{bound} {what}{'s' * (bound != 1)}, but this node has {len(names)}"
        for name, formal in zip(names, formals):
            if not name and formal.option == _Option.Single:
                yield f"needs the {what} `{formal.name}`"
    declared, given = schema.attributes, {text(each.name): each for each in node.attribute}
    for name, attribute in given.items():
        if name not in declared:
            if not name.startswith("__") and schema.name not in _EXTRAS:
                yield f"has no attribute `{name}`"
        elif attribute.type and attribute.type != (wanted := declared[name].type.value):
            kinds = [pb.AttributeProto.AttributeType.Name(k) for k in (wanted, attribute.type)]
            yield f"takes `{name}` as {kinds[0].lower()}, not as {kinds[1].lower()}"
    for name, attribute in declared.items():
        if attribute.required and name not in given:
            yield f"needs the attribute `{name}`"


def _wrong_dtypes(op: Op, schema: Any, dtype_of: DTypeOf) -> Iterator[str]:
    if op.name == CONSTANT:  # a runtime makes it an initializer, which may hold anything
        return
    bound: dict[str, tuple[str, DType]] = {}
    for values, formals in ((op.operands, schema.inputs), (op.results, schema.outputs)):
        for index, value in enumerate(values if formals else ()):
            formal, dtype = formals[min(index, len(formals) - 1)], dtype_of(value)
            if not value.name or dtype is None or dtype not in CODES:
                continue
            spelled = f"tensor({pb.TensorProto.DataType.Name(CODES[dtype]).lower()})"
            if not any(spelled in allowed for allowed in formal.types):
                yield f"cannot have {dtype.short} as its `{formal.name}`"
            if formal.is_homogeneous and "(" not in formal.type_str:
                other, first = bound.setdefault(formal.type_str, (value.name, dtype))
                if first is not dtype:
                    both = f"`{other}` is {first.short} and `{value.name}` is {dtype.short}"
                    yield f"needs one dtype, but {both}"
