"""Attributes, between `AttributeProto` and the plain values that rules are given."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from shapeinfer import ir
from shapeinfer.frontends.onnx.protos import pb
from shapeinfer.frontends.onnx.tensors import read_sparse_tensor, read_tensor, write_tensor
from shapeinfer.frontends.onnx.types import is_writable, read_type, text, write_type
from shapeinfer.frontends.onnx.weights import Weights

Kind = pb.AttributeProto

# For each kind of attribute: its field, and how that is read.
_READERS: dict[int, tuple[str, Callable[[Any, Weights], Any]]] = {
    Kind.INT: ("i", lambda number, _: number),
    Kind.FLOAT: ("f", lambda number, _: number),
    Kind.STRING: ("s", lambda string, _: text(string)),
    Kind.TENSOR: ("t", read_tensor),
    Kind.SPARSE_TENSOR: ("sparse_tensor", read_sparse_tensor),
    Kind.TYPE_PROTO: ("tp", lambda type, _: read_type(type)),
    Kind.INTS: ("ints", lambda numbers, _: list(numbers)),
    Kind.FLOATS: ("floats", lambda numbers, _: list(numbers)),
    Kind.STRINGS: ("strings", lambda strings, _: list(map(text, strings))),
    Kind.TENSORS: ("tensors", lambda tensors, weights: [read_tensor(t, weights) for t in tensors]),
}


def read_attribute(attribute: pb.AttributeProto, weights: Weights) -> Any:
    """The value of any attribute but a graph."""
    if attribute.type in _READERS:
        field, read = _READERS[attribute.type]
        return read(getattr(attribute, field), weights)
    present = {field.name for field, _ in attribute.ListFields()}  # old files state no kind
    for field, read in _READERS.values():
        if field in present:
            return read(getattr(attribute, field), weights)
    return ir.Raw(text(attribute.name))


def write_attribute(name: str, value: Any) -> pb.AttributeProto:
    if isinstance(value, ir.Literal):
        attribute = Kind(name=name, type=Kind.TENSOR)
        write_tensor(value, attribute.t)
        return attribute
    if isinstance(value, ir.Type) and is_writable(value):
        attribute = Kind(name=name, type=Kind.TYPE_PROTO)
        write_type(value, attribute.tp)
        return attribute
    if isinstance(value, int):
        return Kind(name=name, type=Kind.INT, i=int(value))
    if isinstance(value, float):
        return Kind(name=name, type=Kind.FLOAT, f=value)
    if isinstance(value, str):
        return Kind(name=name, type=Kind.STRING, s=value.encode())
    if all(isinstance(item, int) for item in value):
        return Kind(name=name, type=Kind.INTS, ints=value)
    if all(isinstance(item, str) for item in value):
        return Kind(name=name, type=Kind.STRINGS, strings=[item.encode() for item in value])
    return Kind(name=name, type=Kind.FLOATS, floats=value)


def graphs_in(attribute: pb.AttributeProto) -> list[pb.GraphProto]:
    return [attribute.g] if attribute.HasField("g") else list(attribute.graphs)


def subgraphs(node: pb.NodeProto) -> list[pb.GraphProto]:
    """The graphs that a node holds, in the order of their attributes' names."""
    ordered = sorted(node.attribute, key=lambda each: text(each.name))
    return [graph for attribute in ordered for graph in graphs_in(attribute)]
