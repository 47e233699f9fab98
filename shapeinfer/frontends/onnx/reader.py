"""From protos to ops.

A node is the op `onnx.X`, or `domain.X` outside the default domain. An initializer is an
`onnx.Constant`. Three ops have no node: `onnx.return` ends each graph, `onnx.none` yields what an
omitted input stands for, and `onnx.call` runs a function of the model.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

from shapeinfer import ir, limits
from shapeinfer.frontends.onnx.attributes import Kind, graphs_in, read_attribute, subgraphs
from shapeinfer.frontends.onnx.codes import OMITTED_TYPE
from shapeinfer.frontends.onnx.ordering import node_name
from shapeinfer.frontends.onnx.protos import pb
from shapeinfer.frontends.onnx.tensors import read_sparse_tensor, read_tensor
from shapeinfer.frontends.onnx.types import ANY_TENSOR, read_type, text
from shapeinfer.frontends.onnx.weights import Weights
from shapeinfer.ir import Block, Function, InputError, Location, Op, Region, Value

CONSTANT, RETURN, OMITTED, CALL = "onnx.Constant", "onnx.return", "onnx.none", "onnx.call"
MAIN = "main"

# Ops whose results need not be tensors.
_ANY_KIND = {
    CALL,
    *(f"onnx.{name}" for name in ("Identity", "If", "Loop", "Optional", "OptionalGetElement")),
    *(f"onnx.Sequence{name}" for name in ("Construct", "Empty", "Erase", "Insert", "Map")),
    "onnx.SplitToSequence",
    "ai.onnx.ml.ZipMap",
}
_SHARED_BYTES = 200  # equal attributes up to this size are read once
_MOST_FUNCTIONS = 100_000

Attributes = Mapping[str, "pb.AttributeProto"]


class OutOfOrderError(Exception):
    """A name is used before it is defined, if it is at all."""


def _domain(name: str) -> str:
    return "onnx" if name in ("", "ai.onnx") else text(name)


def opsets_of(imports: Iterable[pb.OperatorSetIdProto]) -> dict[str, int]:
    return {_domain(each.domain): each.version for each in imports}


class ModelReader:
    """What the graph and the functions of one model share."""

    def __init__(self, model: pb.ModelProto, weights: Weights) -> None:
        self.model, self.weights = model, weights
        self.module = ir.Module(Block())
        self.opsets = opsets_of(model.opset_import)
        self.local = {(_domain(f.domain), f.name, f.overload): f for f in model.functions}
        self.attributes: dict[bytes, tuple[str, Any]] = {}
        self._types: dict[bytes, ir.Type] = {}
        self._instances: dict[object, str] = {}
        self._counts: dict[str, int] = {}
        self._open: list[object] = []
        self.nodes = 0  # of the graph and those inside it

    def read(self) -> ir.Module:
        function = self._function(MAIN, self.model.graph, public=True)
        body = BodyReader(self, self.opsets, {})
        body.graph(self.model.graph, function.op, is_main=True)
        self.nodes = body.nodes
        function.result_types = [ir.UNSTATED] * len(self.model.graph.output)
        return self.module

    def _function(self, name: str, source: object, *, public: bool) -> Function:
        op = Op("onnx.graph", [], {})
        op.isolated, op.source = True, source
        self.module.body.append(op)
        function = self.module.functions[name] = Function(name, op, [], public, "hint")
        return function

    @cached_property
    def _names(self) -> set[str]:
        names: set[str] = set()
        graphs: list[pb.GraphProto | pb.FunctionProto] = [self.model.graph, *self.model.functions]
        while graphs:
            graph = graphs.pop()
            if isinstance(graph, pb.GraphProto):
                names.update(each.name for each in graph.input)
                names.update(each.name for each in graph.initializer)
                names.update(each.values.name for each in graph.sparse_initializer)
            else:
                names.update(graph.input)
            for node in graph.node:
                names.update(node.output)
                graphs += subgraphs(node)
        return names

    def free_name(self, name: str) -> str:
        """This name, or one like it, that no value of the model has."""
        while name in self._names:
            name += "_"
        self._names.add(name)
        return name

    def type(self, proto: pb.TypeProto) -> ir.Type:
        key = proto.SerializeToString()
        if key not in self._types:
            self._types[key] = read_type(proto)
        return self._types[key]

    def instance(self, key: tuple[str, str, str], given: Attributes) -> str:
        """The name of a function that is the model's own with these attributes filled in."""
        proto, name = self.local[key], ".".join(map(text, filter(None, key)))
        if key in self._open:
            raise InputError(f"the function `{name}` calls itself", kind="syntax")
        whole = key, *((each, given[each].SerializeToString()) for each in sorted(given, key=text))
        if whole not in self._instances:
            if len(self._open) >= limits.CALL_DEPTH or len(self._instances) >= _MOST_FUNCTIONS:
                raise InputError("the functions call one another too deeply", kind="limit")
            self._counts[name] = count = self._counts.get(name, 0) + 1
            self._instances[whole] = name = name if count == 1 else f"{name}<{count}>"
            function = self._function(name, proto, public=False)
            function.result_types = [ir.UNSTATED] * len(proto.output)
            self._open.append(key)
            self.function_body(proto, given, function.op)
            self._open.pop()
        return self._instances[whole]

    def function_body(self, proto: pb.FunctionProto, given: Attributes, owner: Op) -> None:
        defaults = {each.name: each for each in proto.attribute_proto}
        opsets = self.opsets | opsets_of(proto.opset_import)
        BodyReader(self, opsets, {**defaults, **given}).function(proto, owner)


class BodyReader:
    """Reads one graph or function, and the graphs inside it."""

    def __init__(self, model: ModelReader, opsets: dict[str, int], given: Attributes) -> None:
        self._model, self._opsets, self._given = model, opsets, given
        self._visible: dict[str, Value] = {}
        self._hidden: list[tuple[str, Value | None]] = []  # what each in an inner graph has covered
        self._hints: dict[str, ir.Type] = {}
        self._blocks: list[Block] = []
        self._foreign = 0  # how many ops of other domains we are inside
        self._kinds: dict[tuple[str, str], tuple[str, str, int]] = {}
        self.nodes = 0

    def function(self, proto: pb.FunctionProto, owner: Op) -> None:
        block = self._enter(owner, proto)
        block.args = [self._define(name, ir.UNSTATED, block) for name in proto.input]
        self._finish(block, proto.node, proto.output)

    def graph(self, proto: pb.GraphProto, owner: Op, *, is_main: bool = False) -> None:
        outer_hints, outer_count = self._hints, len(self._hidden)
        block = self._enter(owner, proto)
        stated = ((each.name, self._model.type(each.type)) for each in proto.value_info)
        self._hints = dict(stated)
        for output in proto.output:
            if (type := self._model.type(output.type)) is not ir.UNSTATED:
                self._hints[output.name] = type
        self._inputs(proto, block, is_main)
        self._finish(block, proto.node, [output.name for output in proto.output])
        self._hints = outer_hints
        while len(self._hidden) > outer_count:
            name, covered = self._hidden.pop()
            if covered:
                self._visible[name] = covered
            else:
                del self._visible[name]

    def _enter(self, owner: Op, source: object) -> Block:
        if len(self._blocks) >= limits.NESTING:
            raise InputError("the graphs are nested too deeply", kind="limit")
        block = Block()
        region = Region(owner, [block])
        region.source, owner.regions = source, [*owner.regions, region]
        self._blocks.append(block)
        return block

    def _inputs(self, proto: pb.GraphProto, block: Block, is_main: bool) -> None:
        """From IR version 4, an initializer that is also an input is only its default."""
        weights = self._model.weights
        stored: dict[str, tuple[object, ir.Literal]] = {
            each.name: (each, read_tensor(each, weights)) for each in proto.initializer
        }
        for sparse in proto.sparse_initializer:
            stored[sparse.values.name] = sparse, read_sparse_tensor(sparse, weights)
        has_defaults = self._model.model.ir_version >= 4
        for each in proto.input:
            if has_defaults or each.name not in stored:
                default = stored.pop(each.name, None)
                block.args.append(self._define(each.name, self._model.type(each.type), block))
                block.args[-1].trust = "default" if is_main else "hint"
                if default and is_main:
                    self._model.module.functions[MAIN].defaults[block.args[-1]] = default[1]
        for name, (source, literal) in stored.items():
            op = Op(CONSTANT, [], {"value": literal})
            op.source, op.label, op.version = source, text(name), self._opsets.get("onnx", 0)
            op.results = [self._define(name, literal.type, op)]
            block.append(op)

    def _define(self, name: str, type: ir.Type, owner: Op | Block) -> Value:
        value = Value(text(name), type, owner, "hint")
        if name:
            if covered := self._visible.get(name):
                home = covered.owner.parent if isinstance(covered.owner, Op) else covered.owner
                if home is None or home is self._blocks[-1]:
                    raise InputError(f"`{value.name}` is defined twice", kind="syntax")
                # Or a fold that makes an op here use the outer value could not name it. But the
                # graphs of other domains' ops, such as BeamSearch, are bound by their names.
                if not self._foreign:
                    value.name = self._model.free_name(f"{covered.name}.inner{len(self._blocks)}")
            if len(self._blocks) > 1:
                self._hidden.append((name, covered))
            self._visible[name] = value
        return value

    def _operands(self, names: Sequence[str]) -> list[Value]:
        try:
            return [*map(self._visible.__getitem__, names)]
        except KeyError:
            if "" in self._visible or "" not in names:
                raise OutOfOrderError from None
        op = Op(OMITTED, [], {})
        op.parent, op.results = self._blocks[0], [Value("", OMITTED_TYPE, op)]
        self._blocks[0].ops.insert(0, op)
        self._visible[""] = op.results[0]
        return self._operands(names)

    def _finish(self, block: Block, nodes: Sequence[pb.NodeProto], outputs: Sequence[str]) -> None:
        self.nodes += len(nodes)
        for node in nodes:
            block.append(self._node(node))
        last = Op(RETURN, self._operands(outputs), {})
        last.label = ", ".join(value.name for value in last.operands[:3])
        block.append(last)
        self._blocks.pop()

    def _kind(self, domain: str, op_type: str) -> tuple[str, str, int]:
        name = _domain(domain)
        kind = name, f"{name}.{text(op_type)}", self._opsets.get(name, 0)
        return self._kinds.setdefault((domain, op_type), kind)

    def _node(self, node: pb.NodeProto) -> Op:
        key = node.domain, node.op_type
        domain, name, version = self._kinds.get(key) or self._kind(*key)
        op = Op(name, self._operands(node.input[:]), {})
        op.source, op.label, op.version = node, node_name(node), version
        try:
            if (
                self._model.local
                and (callee := (domain, key[1], node.overload)) in self._model.local
            ):
                self._call(op, callee, node)
            elif attributes := node.attribute:
                self._attributes(op, attributes[:], is_foreign=domain != "onnx")
            unstated = ir.UNSTATED if op.name in _ANY_KIND else ANY_TENSOR
            for each in node.output[:]:
                op.results.append(self._define(each, self._hints.get(each, unstated), op))
        except InputError as error:
            error.diagnostic.location = error.diagnostic.location or Location(node=op.label)
            raise
        return op

    def _resolved(self, node: pb.NodeProto) -> dict[str, pb.AttributeProto]:
        """The node's attributes, with those of the call in place of references to them."""
        found = {
            each.name: self._given.get(each.ref_attr_name) if each.ref_attr_name else each
            for each in node.attribute
        }
        return {name: attribute for name, attribute in found.items() if attribute is not None}

    def _call(self, op: Op, callee: tuple[str, str, str], node: pb.NodeProto) -> None:
        op.name = CALL
        op.attrs["callee"] = ir.SymbolRef(self._model.instance(callee, self._resolved(node)))
        op.operands += self._operands(
            [""] * (len(self._model.local[callee].input) - len(op.operands))
        )

    def _attributes(self, op: Op, attributes: list[pb.AttributeProto], *, is_foreign: bool) -> None:
        shared, graphs = self._model.attributes, {}
        for attribute in attributes:
            content = attribute.SerializeToString()
            if content in shared:
                name, op.attrs[name] = shared[content]
                continue
            name, reference = text(attribute.name), attribute.ref_attr_name
            if reference:
                if reference not in self._given:
                    continue
                attribute = self._given[reference]
            if attribute.HasField("g") or attribute.type == Kind.GRAPHS:
                graphs[name] = graphs_in(attribute)
                continue
            op.attrs[name] = read_attribute(attribute, self._model.weights)
            if len(content) <= _SHARED_BYTES and not reference:
                shared[content] = name, op.attrs[name]
        for name in sorted(graphs):  # so an If has `else` first, as torch-mlir's importer has it
            self._foreign += is_foreign
            for graph in graphs[name]:
                self.graph(graph, op)
            self._foreign -= is_foreign
