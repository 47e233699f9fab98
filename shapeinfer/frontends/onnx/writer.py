"""From ops back to protos. What was read is copied, and never changed."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import count
from typing import Any, TypeVar

from shapeinfer import ir
from shapeinfer.frontends.onnx.attributes import subgraphs, write_attribute
from shapeinfer.frontends.onnx.codes import OMITTED_TYPE
from shapeinfer.frontends.onnx.protos import pb
from shapeinfer.frontends.onnx.reader import CALL, CONSTANT, OMITTED
from shapeinfer.frontends.onnx.tensors import write_tensor
from shapeinfer.frontends.onnx.types import is_writable, read_type, text, write_type
from shapeinfer.ir import Op, Region, Value

M = TypeVar("M", pb.ModelProto, pb.GraphProto)
_REBUILT = ("node", "initializer", "sparse_initializer", "input", "output", "value_info")
_FREE_INITIALIZERS = 4  # the first IR version in which an initializer need not be an input
_ANY_CONSTANT = 9  # the first opset whose Constant holds more than floats
_MOST_BYTES = 2**31  # that protobuf reads as one message


def written(model: pb.ModelProto, main: ir.Function) -> pb.ModelProto:
    """A new model. It is never encoded on the way, so it may be of any size."""
    assert main.body
    made = _without(model, ("graph",))
    GraphWriter(main.body, main.result_types, model.ir_version).fill(made.graph)
    return made


def serialized(model: pb.ModelProto, main: ir.Function) -> list[bytes]:
    """The model in pieces. Weights are encoded one by one, so that they are copied only once."""
    assert main.body
    graph, initializers = GraphWriter(main.body, main.result_types, model.ir_version).write()
    inside = [graph.SerializeToString()]
    for tensor in initializers:
        content = tensor.SerializeToString()
        inside += [_field_head(pb.GraphProto.INITIALIZER_FIELD_NUMBER, len(content)), content]
    if (length := sum(map(len, inside))) >= _MOST_BYTES:
        raise ir.InputError(
            "one file cannot hold a model of over 2 GB; give the path of a model with external data"
        )
    head = _field_head(pb.ModelProto.GRAPH_FIELD_NUMBER, length)
    # The opsets come last, as they do from any writer: a file without them has been cut.
    before = _without(model, ("graph", "opset_import")).SerializeToString()
    after = pb.ModelProto(opset_import=model.opset_import).SerializeToString()
    return [before, head, *inside, after]


def _field_head(number: int, length: int) -> bytes:
    """What protobuf puts before a message: its field's tag, and its length in 7-bit groups."""
    head = [number << 3 | 2]
    while length > 127:
        head.append(length & 127 | 128)
        length >>= 7
    return bytes([*head, length])


def _without(message: M, names: tuple[str, ...]) -> M:
    kept = {field.name: value for field, value in message.ListFields() if field.name not in names}
    kept |= {name: text(value) for name, value in kept.items() if isinstance(value, bytes)}
    return type(message)(**kept)


def split_name(name: str) -> tuple[str, str]:
    """The domain and the type of the nodes that an op of this name stands for."""
    domain, _, op_type = name.rpartition(".")
    return "" if domain == "onnx" else domain, op_type


def node_of(op: Op) -> pb.NodeProto:
    node = pb.NodeProto()
    _write_node(op, node)
    return node


def _write_node(op: Op, node: pb.NodeProto) -> None:
    inputs = ["" if value.type is OMITTED_TYPE else value.name for value in op.operands]
    outputs = [value.name for value in op.results]
    if isinstance(op.source, pb.NodeProto):
        node.CopyFrom(op.source)
        if op.name == CALL:
            del inputs[len(node.input) :]
        elif op.edited:
            domain, node.op_type = split_name(op.name)
            if domain or node.domain != "ai.onnx":
                node.domain = domain
            for index in reversed(range(len(node.attribute) if not op.regions else 0)):
                if text(node.attribute[index].name) not in op.attrs:
                    del node.attribute[index]
        outputs = [new if old else "" for old, new in zip(node.output, outputs)]
        for index in reversed(range(len(node.attribute))):
            if node.attribute[index].ref_attr_name:
                name = node.attribute.pop(index).name
                if name in op.attrs:
                    node.attribute.append(write_attribute(name, op.attrs[name]))
        for region, graph in zip(op.regions, subgraphs(node) if op.regions else ()):
            GraphWriter(region).fill(graph)
    else:
        node.domain, node.op_type = split_name(op.name)
        node.attribute.extend(write_attribute(name, value) for name, value in op.attrs.items())
    node.input[:], node.output[:] = inputs, outputs


def _initializer(op: Op, *, is_wanted: bool) -> pb.TensorProto | pb.SparseTensorProto | None:
    """What the op was read from; or a new constant, if wanted or if no node could hold it."""
    if isinstance(op.source, pb.TensorProto | pb.SparseTensorProto):
        return op.source
    if op.source is None and op.name == CONSTANT:
        literal = op.attrs["value"]
        if is_wanted or (op.version < _ANY_CONSTANT and not literal.type.dtype.is_float):
            write_tensor(literal, tensor := pb.TensorProto(name=op.results[0].name))
            return tensor
    return None


class GraphWriter:
    """`result_types` are for the main graph, whose outputs change only where these say so."""

    def __init__(
        self,
        region: Region,
        result_types: list[ir.Type] | None = None,
        ir_version: int = _FREE_INITIALIZERS,
    ) -> None:
        self._lists_initializers = ir_version < _FREE_INITIALIZERS
        self._source: pb.GraphProto = region.source
        self._block, self._result_types = region.blocks[0], result_types
        self._graph = _without(self._source, _REBUILT)
        self._initializers: list[pb.TensorProto] = []
        self._described = {text(each.name): each for each in self._source.value_info}
        self._types: dict[int, pb.TypeProto | None] = {}  # by `id`: equal values share their type

    def fill(self, target: pb.GraphProto) -> None:
        graph, initializers = self.write()
        target.CopyFrom(graph)
        for tensor in initializers:
            target.initializer.add().CopyFrom(tensor)

    def write(self) -> tuple[pb.GraphProto, list[pb.TensorProto]]:
        """The graph without its initializers, and those."""
        *ops, last = self._block.ops
        inputs = self._inputs({each.name for op in ops if not op.operands for each in op.results})
        takes_new = self._result_types is not None and not self._lists_initializers
        outputs = {text(each.name) for each in self._source.output}
        if self._result_types is None:  # those of an inner graph go by position, under any name
            outputs = {each.name for each in last.operands}
        for op in ops:
            is_new = takes_new and op.source is None
            is_wanted = is_new and all(each.name not in outputs for each in op.results)
            if (stored := _initializer(op, is_wanted=is_wanted)) is not None:
                name = op.results[0].name
                if name not in inputs:
                    self._store(stored, name)
                    if self._lists_initializers:
                        write_type(op.attrs["value"].type, self._graph.input.add(name=name).type)
                if name in self._described and name not in outputs:
                    self._describe(op.results[0])
            elif op.name != OMITTED:
                _write_node(op, self._graph.node.add())
                for result in op.results:
                    if result.name and result.name not in outputs:
                        self._describe(result)
        self._outputs(last.operands)
        self._tell_nodes_apart()
        return self._graph, self._initializers

    def _stored(self) -> Iterator[tuple[str, pb.TensorProto | pb.SparseTensorProto]]:
        yield from ((each.name, each) for each in self._source.initializer)
        yield from ((each.values.name, each) for each in self._source.sparse_initializer)

    def _inputs(self, constants: set[str]) -> set[str]:
        """Every input stays, with its default. One that only lists an initializer goes with it."""
        stored, args = dict(self._stored()), iter(self._block.args)
        all_are_args = len(self._source.input) == len(self._block.args)
        for stated in self._source.input:
            name = text(stated.name)
            type: ir.Type = ir.UNSTATED
            if all_are_args or stated.name not in stored:
                arg = next(args)
                name, type = arg.name, arg.type
            elif self._result_types is not None and name not in constants:
                continue
            _restate(self._graph.input.add(), stated, name, type)
            if stated.name in stored:
                self._store(stored[stated.name], name)
        return {each.name for each in self._graph.input}

    def _store(self, tensor: pb.TensorProto | pb.SparseTensorProto, name: str) -> None:
        if isinstance(tensor, pb.SparseTensorProto):
            self._graph.sparse_initializer.append(tensor)
            self._graph.sparse_initializer[-1].values.name = name
            return
        if tensor.name != name:
            tensor = pb.TensorProto.FromString(tensor.SerializeToString())
            tensor.name = name
        self._initializers.append(tensor)

    def _describe(self, value: Value) -> None:
        if stated := self._described.get(value.name):
            _restate(self._graph.value_info.add(), stated, value.name, value.type)
            return
        if (key := id(value.type)) not in self._types:
            self._types[key] = proto = pb.TypeProto() if is_writable(value.type) else None
            if proto is not None:
                write_type(value.type, proto)
        if (proto := self._types[key]) is not None:
            self._graph.value_info.add(name=value.name, type=proto)

    def _outputs(self, values: list[Value]) -> None:
        """An output keeps its name, through an Identity if another value has taken its place."""
        types = self._result_types or [value.type for value in values]
        named: set[str] = set()
        for stated, value, type in zip(self._source.output, values, types):
            name = text(stated.name)
            home = value.op.parent if value.op else value.owner
            if self._result_types is None and home is self._block and value.name not in named:
                name = value.name  # the outputs of an inner graph go by position
            if name != value.name and name not in named:
                self._graph.node.add(op_type="Identity", input=[value.name], output=[name])
            named.add(name)
            _restate(self._graph.output.add(), stated, name, type)

    def _tell_nodes_apart(self) -> None:
        """A node that has come out of a branch may bear the name of one that was here."""
        named = list(filter(None, [node.name for node in self._graph.node]))
        taken, numbers = set(named), count(1)
        seen: set[Any] = set()
        for node in self._graph.node if len(taken) < len(named) else ():
            if node.name and node.name in seen:
                names = (f"{text(node.name)}_{number}" for number in numbers)
                node.name = next(name for name in names if name not in taken)
            seen.add(node.name)


def _restate(info: pb.ValueInfoProto, stated: pb.ValueInfoProto, name: str, type: ir.Type) -> None:
    info.CopyFrom(stated)
    info.name = name
    if is_writable(type) and type != read_type(stated.type):
        write_type(type, info.type)
