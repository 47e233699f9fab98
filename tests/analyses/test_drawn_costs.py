"""The costs of drawn networks, against counts that are made while they really run."""

from math import prod
from random import Random

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

from tests.analyses.costing import at, costs
from tests.frontends.onnx.models import runner


class Graph:
    """Layers on tensors `[n, channels, length]`, each of which may use any earlier one."""

    def __init__(self, random):
        self.random, self.nodes, self.weights = random, [], []
        self.channels = {"x": 4}

    def weight(self, *shape):
        name = f"w{len(self.weights)}"
        self.weights.append(numpy_helper.from_array(np.ones(shape, "float32"), name))
        return name

    def node(self, op, *inputs, **attrs):
        self.nodes.append(helper.make_node(op, inputs, [f"v{len(self.nodes)}"], **attrs))
        return self.nodes[-1].output[0]

    def layer(self):
        random, node, weight = self.random, self.node, self.weight
        x, has = random.choice(list(self.channels.items()))
        made, group = 2 * random.randint(1, 3), random.randint(1, 2)
        kernel, window = random.randint(1, 3), {"strides": [random.randint(1, 2)], "group": group}
        match random.randrange(7):
            case 0:
                y = node("Conv", x, weight(made, has // group, kernel), pads=[1, 1], **window)
            case 1:
                y = node("ConvTranspose", x, weight(has, made // group, kernel), **window)
            case 2:
                y = node("MatMul", weight(made, has), x)
            case 3:
                scores = node("Einsum", x, x, equation="bci,bcj->bij")
                y, made = node("MatMul", x, node("Softmax", scores)), has
            case 4:
                y, made = node("Concat", x, node("Relu", x), axis=1), 2 * has
            case 5:
                y, made = node("Where", node("IsNaN", x), weight(1), x), has
            case _:
                op, gates = random.choice([("RNN", 1), ("GRU", 3), ("LSTM", 4)])
                matrices = weight(1, gates * made, has), weight(1, gates * made, made)
                steps = node(op, node("Transpose", x, perm=[2, 0, 1]), *matrices, hidden_size=made)
                y = node("Einsum", steps, equation="tdbc->bct")
        self.channels[y] = made

    def model(self, outputs):
        x = helper.make_tensor_value_info("x", onnx.TensorProto.FLOAT, ["n", 4, "m"])
        shown = [onnx.ValueInfoProto(name=name) for name in outputs]
        graph = helper.make_graph(self.nodes, "main", [x], shown, self.weights)
        return helper.make_model(graph, ir_version=10, opset_imports=[helper.make_opsetid("", 18)])


def multiply_adds(node, arrays):
    (x, *others), y = (arrays[name] for name in node.input), arrays[node.output[0]]
    match node.op_type:
        case "Conv":
            return y.size * prod(others[0].shape[1:])
        case "ConvTranspose":
            return x.size * prod(others[0].shape[1:])
        case "MatMul":
            return y.size * x.shape[-1]
        case "Einsum" if others:
            return y.size * x.shape[1]
        case "RNN" | "GRU" | "LSTM":
            return prod(x.shape[:2]) * sum(each.size for each in others)
    return 0


def peak(nodes, outputs, arrays):
    """At each node, all that has been made and is still needed."""
    made, most = ["x"], 0
    for index, node in enumerate(nodes):
        made += node.output
        needed = {*outputs, *node.output, *(name for each in nodes[index:] for name in each.input)}
        most = max(most, sum(arrays[name].nbytes for name in made if name in needed))
    return most


@pytest.mark.parametrize("seed", range(60))
def test_onnx_graph(seed):
    graph = Graph(random := Random(seed))
    for _ in range(random.randint(2, 7)):
        graph.layer()
    names = [node.output[0] for node in graph.nodes]
    outputs = {names[-1], random.choice(names)}
    found, run = costs(graph.model(sorted(outputs))), runner(graph.model(names))
    weights = {each.name: numpy_helper.to_array(each) for each in graph.weights}
    assert found.weight_bytes.size == sum(each.nbytes for each in weights.values())
    for n, m in [(1, 1), (random.randint(1, 4), random.randint(2, 9)), (2, 37)]:
        feeds = {"x": np.zeros((n, 4, m), "float32")}
        arrays = feeds | weights | run(feeds)
        assert at(found.macs, n=n, m=m) == sum(multiply_adds(each, arrays) for each in graph.nodes)
        assert at(found.peak_bytes, n=n, m=m) == peak(graph.nodes, outputs, arrays)


def torch_layer(torch, random, has):
    """A function of a tensor `[n, has, length]`, the modules that it uses, and its channels."""
    nn, attend = torch.nn, torch.nn.functional.scaled_dot_product_attention
    made, groups, kernel = 2 * random.randint(1, 3), random.randint(1, 2), random.randint(1, 3)
    conv = nn.Conv1d(has, made, kernel, padding=1, groups=groups)
    planar = nn.Conv2d(1, 1, (3, kernel), padding=1)
    spread = nn.ConvTranspose1d(has, made, kernel, stride=2, groups=groups)
    linear = nn.Linear(has, made)

    def heads(x):
        split = x.unflatten(1, (2, -1)).mT
        return attend(split, split, split).mT.flatten(1, 2)

    return random.choice(
        [
            (conv, conv, made),
            (spread, spread, made),
            (lambda x: planar(x[:, None])[:, 0], planar, has),
            (lambda x: linear(x.mT).mT, linear, made),
            (lambda x: linear.weight @ x, linear, made),
            (lambda x: torch.einsum("oc,bcl->bol", -linear.weight, x), linear, made),
            (lambda x: torch.tensordot(x, linear.weight, ([1], [1])).mT, linear, made),
            (lambda x: torch.baddbmm(x, x @ x.mT, x), None, has),
            (heads, None, has),
        ]
    )


@pytest.mark.parametrize("seed", range(6))
def test_torch_network(seed):
    torch, fx = pytest.importorskip("torch"), pytest.importorskip("torch_mlir.fx")
    from torch.nn.attention import SDPBackend, sdpa_kernel
    from torch.utils.flop_counter import FlopCounterMode

    random, layers = Random(seed), []
    for _ in range(5):
        layers.append(torch_layer(torch, random, layers[-1][2] if layers else 4))

    class Network(torch.nn.ModuleList):
        def forward(self, x):
            for function, _, _ in layers:
                x = function(x)
            return x

    network = Network([module for _, module, _ in layers if module])
    free = {"x": dict.fromkeys((0, 2), torch.export.Dim.DYNAMIC)}
    exported = torch.export.export(network, (torch.zeros(3, 4, 7),), dynamic_shapes=free)
    imported = fx.export_and_import(exported, decomposition_table={})
    found = costs(str(imported), {"%arg0": "f32[n, 4, m]"})
    for n, m in [(2, 2), (5, 11)]:
        # The counter has no formula for the CPU's fused attention.
        with sdpa_kernel(SDPBackend.MATH), FlopCounterMode(display=False) as counter:
            network(torch.zeros(n, 4, m))
        assert 2 * at(found.macs, n=n, m=m) == counter.get_total_flops()
