"""Gives the ops of a function that has been read the opsets and attributes that ONNX's rules take.

Their text stays as it is.
"""

import re
from collections.abc import Callable

from shapeinfer.dialects import Rule, ir
from shapeinfer.protobuf import DTYPES
from shapeinfer.rules import Op
from transfer_functions.onnx import ONNX
from transfer_functions.onnx.node_inputs import CUSTOM

OPSET = 23  # of an op whose name has no version
_VERSIONED = re.compile(r"(onnx\.\w+)V([1-9]\d?)")
_DIM_PARAM = re.compile(r"(?:^|,)(\d{1,2}):(.*?)(?=,\d+:|$)")
_CODES = {dtype: code for code, dtype in DTYPES.items()}


@ONNX.variants("onnx")
def of_an_older_opset(name: str, find: Callable[[str], Rule | None]) -> Rule | None:
    """`onnx.SqueezeV11` is the `Squeeze` of opset 11, which is the op's `version`."""
    versioned = _VERSIONED.fullmatch(name)
    return find(versioned[1]) if versioned else None


@ONNX.annotates
def annotate(function: ir.Function) -> None:
    for op in function.body.walk() if function.body else ():
        if op.name.startswith("onnx.") and not (op.written_as or op.unread):
            _as_a_node(op)
            function.host = ONNX
    attributes = function.op.attrs.get("arg_attrs")
    for arg, attrs in zip(function.args, attributes if isinstance(attributes, list) else ()):
        if isinstance(attrs, dict) and isinstance(names := attrs.get("onnx.dim_params"), str):
            named = ((int(axis), name) for axis, name in _DIM_PARAM.findall(names))
            function.labels[arg] = {axis: name for axis, name in named if name not in ("", "?")}


@ONNX.links
def free_entry_points(module: ir.Module) -> None:
    """The mark holds none of a function's types, so its signature may change."""
    for op in module.body.ops:
        named = op.attrs.get("func") if op.name == "onnx.EntryPoint" else None
        function = module.functions.get(named.name) if isinstance(named, ir.SymbolRef) else None
        if function and function.public:
            op.attrs = _without(op, "func")


def _without(op: Op, *keys: str) -> dict[str, object]:
    return {key: each for key, each in op.attrs.items() if key not in keys}


def _as_a_node(op: Op) -> None:
    versioned = _VERSIONED.fullmatch(op.name)
    op.version = int(versioned[2]) if versioned else OPSET
    if isinstance(label := op.attrs.get("onnx_node_name"), str):
        op.label = label
    if "onnx_node_name" in op.attrs:
        op.attrs = _without(op, "onnx_node_name")
    if op.name == "onnx.If":
        op.attrs |= {"then_first": True}
    elif op.name == CUSTOM:
        _as_the_imported_op(op)
    elif (dtype := getattr(op.attrs.get("to"), "dtype", None)) in _CODES:
        op.attrs |= {"to": _CODES[dtype]}


def _as_the_imported_op(op: Op) -> None:
    """The importer wraps each node that it does not know, and says which domain it came from."""
    domain, name = op.attrs.get("domain_name"), op.attrs.get("function_name")
    if isinstance(domain, str) and isinstance(name, str) and "shape_infer_pattern" not in op.attrs:
        op.written_as, op.name = op.name, f"{domain or 'onnx'}.{name}"
        op.attrs = _without(op, "domain_name", "function_name")
