"""Puts nodes in an order in which they can run, or says why there is none."""

from __future__ import annotations

from collections.abc import Iterable

from shapeinfer.frontends.onnx.attributes import subgraphs
from shapeinfer.frontends.onnx.protos import pb
from shapeinfer.frontends.onnx.types import text
from shapeinfer.ir import InputError, Location
from shapeinfer.lazy import nx

# Names that a graph takes from outside, each with a node that uses it; None for an output.
Needs = dict[str, "pb.NodeProto | None"]


def node_name(node: pb.NodeProto) -> str:
    """A node without a name goes by that of its first output."""
    return text(node.name or next(filter(None, node.output), node.op_type))


def sorted_model(original: pb.ModelProto) -> pb.ModelProto:
    model = pb.ModelProto()
    model.CopyFrom(original)
    _refuse(_sort_graph(model.graph))
    for function in model.functions:
        _refuse(_sort(function, function.input, function.output))
    return model


def _refuse(undefined: Needs) -> None:
    for name, node in undefined.items():
        if node is None:
            raise InputError(f"nothing defines the output `{text(name)}`", kind="syntax")
        message = f"node `{node_name(node)}` uses `{text(name)}`, which nothing defines"
        raise InputError(message, kind="syntax", location=Location(node=node_name(node)))


def _sort_graph(graph: pb.GraphProto) -> Needs:
    given = [each.name for each in graph.input] + [each.name for each in graph.initializer]
    given += [each.values.name for each in graph.sparse_initializer]
    return _sort(graph, given, [output.name for output in graph.output])


def _sort(
    body: pb.GraphProto | pb.FunctionProto, given: Iterable[str], outputs: Iterable[str]
) -> Needs:
    nodes, at_hand = list(body.node), {"", *given}
    makers = {name: index for index, node in enumerate(nodes) for name in node.output}
    order: nx.DiGraph[int] = nx.DiGraph()
    order.add_nodes_from(range(len(nodes)))
    outer: Needs = {}
    for index, node in enumerate(nodes):
        needs: Needs = dict.fromkeys(node.input, node)
        for graph in subgraphs(node):
            needs |= _sort_graph(graph)
        for name in needs.keys() - at_hand:
            if name in makers:
                order.add_edge(makers[name], index)
        outer |= {n: user for n, user in needs.items() if n not in at_hand and n not in makers}
    try:
        ordered = [nodes[index] for index in nx.lexicographical_topological_sort(order)]
    except nx.NetworkXUnfeasible:
        raise _cycle([node_name(nodes[edge[0]]) for edge in nx.find_cycle(order)]) from None
    del body.node[:]
    body.node.extend(ordered)
    return {name: None for name in outputs if name not in at_hand and name not in makers} | outer


def _cycle(names: list[str]) -> InputError:
    shown = [f"`{name}`" for name in names[:6]] + ["..."] * (len(names) > 6) + [f"`{names[0]}`"]
    message = f"the nodes form a cycle: {' -> '.join(shown)}"
    return InputError(message, kind="syntax", location=Location(node=names[0]))
