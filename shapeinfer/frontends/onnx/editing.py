"""Changes the inputs and outputs of a model whose nodes are in order. No weight is loaded."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from shapeinfer.frontends.onnx.attributes import subgraphs
from shapeinfer.frontends.onnx.codes import CODES
from shapeinfer.frontends.onnx.protos import pb
from shapeinfer.ir import DType

if TYPE_CHECKING:
    from numpy.typing import NDArray


def graphs_within(graph: pb.GraphProto) -> Iterator[pb.GraphProto]:
    """The graph and those inside it."""
    yield graph
    for node in graph.node:
        for inner in subgraphs(node) if node.attribute else ():
            yield from graphs_within(inner)


def stored_names(graph: pb.GraphProto) -> set[str]:
    sparse = (each.values.name for each in graph.sparse_initializer)
    return {*(each.name for each in graph.initializer), *sparse}


def _defined(graph: pb.GraphProto) -> set[str]:
    results = (name for node in graph.node for name in node.output)
    return {*(each.name for each in graph.input), *stored_names(graph), *results}


def _keep(items: Any, test: Callable[[Any], bool]) -> None:
    """In place: a new list would copy each message."""
    for index in reversed(range(len(items))):
        if not test(items[index]):
            del items[index]


def _keep_stored(graph: pb.GraphProto, test: Callable[[str], bool]) -> None:
    _keep(graph.initializer, lambda each: test(each.name))
    _keep(graph.sparse_initializer, lambda each: test(each.values.name))


def fix_input(graph: pb.GraphProto, name: str, array: NDArray[Any], *, keep_input: bool) -> None:
    """An input that is kept is no longer read."""
    from onnx.numpy_helper import from_array

    constant = name
    if keep_input:
        taken = set().union(*map(_defined, graphs_within(graph)))
        while constant in taken:
            constant += "_value"
        _redirect(graph, name, constant)
    else:
        _keep(graph.input, lambda each: each.name != name)
        _keep_stored(graph, lambda each: each != name)
    graph.initializer.append(from_array(array, constant))


def _redirect(graph: pb.GraphProto, old: str, new: str) -> None:
    for node in graph.node:
        node.input[:] = [new if name == old else name for name in node.input]
        for inner in subgraphs(node):
            if old not in _defined(inner):
                _redirect(inner, old, new)


def freeze_defaults(graph: pb.GraphProto, but: Collection[str]) -> None:
    frozen = stored_names(graph).difference(but)
    _keep(graph.input, lambda each: each.name not in frozen)


def cut(model: pb.ModelProto, outputs: Sequence[str], *, keep_inputs: bool) -> None:
    graph, needed = model.graph, set(outputs)
    stated = {each.name: each for each in (*graph.value_info, *graph.output, *graph.input)}
    made = pb.GraphProto(output=[stated.get(n) or pb.ValueInfoProto(name=n) for n in outputs])
    del graph.output[:]
    graph.output.extend(made.output)
    for index in reversed(range(len(graph.node))):
        if needed.isdisjoint(filter(None, graph.node[index].output)):
            del graph.node[index]
        else:
            needed |= _needs(graph.node[index])
    if keep_inputs:
        needed.update(each.name for each in graph.input)
    _keep(graph.input, lambda each: each.name in needed)
    _keep_stored(graph, needed.__contains__)
    inner = _defined(graph).difference(outputs)
    _keep(graph.value_info, lambda each: each.name in inner)
    _drop_uncalled(model)


def _needs(node: pb.NodeProto) -> set[str]:
    names = set(node.input)
    for graph in subgraphs(node):
        used = {each.name for each in graph.output}.union(*map(_needs, graph.node))
        names |= used - _defined(graph)
    return names


def _drop_uncalled(model: pb.ModelProto) -> None:
    uncalled = {(each.domain, each.name, each.overload): each for each in model.functions}
    nodes = list(model.graph.node)
    while nodes and uncalled:
        node = nodes.pop()
        nodes += [each for graph in subgraphs(node) for each in graph.node]
        if callee := uncalled.pop((node.domain, node.op_type, node.overload), None):
            nodes += callee.node
    _keep(model.functions, lambda each: (each.domain, each.name, each.overload) not in uncalled)


def forget_types(model: pb.ModelProto, inputs: Mapping[str, DType | None]) -> None:
    """Let these inputs have any shape, and a new dtype. What followed from the old ones goes."""
    for graph in graphs_within(model.graph):
        del graph.value_info[:]
        for each in graph.output:
            each.ClearField("type")
    for each in model.graph.input:
        if each.name in inputs and each.type.HasField("tensor_type"):
            each.type.tensor_type.ClearField("shape")
            if dtype := inputs[each.name]:
                each.type.tensor_type.elem_type = CODES[dtype]
