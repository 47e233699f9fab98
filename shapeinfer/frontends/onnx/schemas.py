"""The functions by which the `onnx` package defines ops, read as regions."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx
from onnx import defs, helper

from shapeinfer import ir
from shapeinfer.frontends.onnx.reader import ModelReader, OutOfOrderError
from shapeinfer.frontends.onnx.types import is_writable, write_type
from shapeinfer.frontends.onnx.weights import Weights
from shapeinfer.frontends.onnx.writer import node_of, split_name


def _schema(name: str, version: int) -> Any:
    domain, op_type = split_name(name)
    try:
        return defs.get_schema(op_type, min(version, 2**31 - 1) or 2**31 - 1, domain)
    except defs.SchemaError:
        return None


def has_body(name: str) -> bool:
    schema = _schema(name, 0)
    return bool(schema and (schema.has_function or schema.has_context_dependent_function))


def function_body(op: ir.Op, types: Sequence[ir.Type]) -> ir.Region | None:
    """What the op does to inputs of these types. Messages about its ops point at the op."""
    schema = _schema(op.name, op.version)
    if schema is None:
        return None
    try:
        node = node_of(op)
        function = onnx.FunctionProto.FromString(_definition(schema, node, types))
        defaults = {name: each.default_value for name, each in schema.attributes.items()}
        given = {name: each for name, each in defaults.items() if each.type}
        given |= {each.name: each for each in node.attribute}
        owner = ir.Op(op.name, [], {})
        ModelReader(onnx.ModelProto(), Weights(None)).function_body(function, given, owner)
    except (OutOfOrderError, RuntimeError, TypeError, ValueError):
        return None  # the attributes are not what the schema asks for
    region = owner.regions[0]
    region.op = op
    for inner in region.walk():
        inner.label, inner.start, inner.end = op.label, op.start, op.end
    return region if function.node else None


def evaluate(op: ir.Op, arrays: Sequence[Any]) -> list[Any] | None:
    """The op's results by the reference implementation; None if it fails. None omits an input."""
    from onnx.reference import ReferenceEvaluator

    try:
        node = node_of(op)
        node.input[:] = ["" if each is None else f"in{at}" for at, each in enumerate(arrays)]
        node.output[:] = [f"out{at}" for at in range(len(op.results))]
        feeds = {name: each for name, each in zip(node.input, arrays) if name}
        function = helper.make_function(
            "local",
            "folded",
            list(feeds),
            node.output,
            [node],
            [helper.make_opsetid("", op.version)],
        )
        with np.errstate(all="ignore"):
            return [np.asarray(each) for each in ReferenceEvaluator(function).run(None, feeds, {})]
    except Exception:  # it raises whatever numpy does
        return None


def _definition(schema: Any, node: onnx.NodeProto, types: Sequence[ir.Type]) -> bytes:
    """The earliest definition: later ones only follow changes in the ops that it uses."""
    content = b""
    if schema.has_function:
        content = schema.get_function_with_opset_version(min(schema.function_opset_versions))
    elif schema.has_context_dependent_function:
        protos = [onnx.TypeProto() for _ in types]
        for type, proto in zip(types, protos):
            if is_writable(type):
                write_type(type, proto)
        content = schema.get_context_dependent_function_with_opset_version(
            min(schema.context_dependent_function_opset_versions),
            node.SerializeToString(),
            [proto.SerializeToString() for proto in protos],
        )
    return content
