"""An ONNX transformer of any depth, which computes its reshapes as exporters spell them."""

from __future__ import annotations

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

WIDTH, HEADS = 32, 4


def transformer(layers: int) -> onnx.ModelProto:
    nodes: list[onnx.NodeProto] = []
    weights: list[TensorProto] = []

    def op(kind: str, *inputs: str, **attributes: object) -> str:
        name = f"{kind.lower()}_{len(nodes)}"
        nodes.append(helper.make_node(kind, inputs, [name], f"/{name}", **attributes))
        return name

    def constant(value: int | list[int]) -> str:
        return op("Constant", value=numpy_helper.from_array(np.array(value, np.int64)))

    def weight(*shape: int) -> str:
        weights.append(numpy_helper.from_array(np.ones(shape, np.float32), f"w{len(weights)}"))
        return weights[-1].name

    def linear(x: str, inputs: int, outputs: int) -> str:
        return op("Add", op("MatMul", x, weight(inputs, outputs)), weight(outputs))

    def reshaped(x: str, *last: int) -> str:
        sizes = [op("Gather", op("Shape", x), constant(axis)) for axis in (0, 1)]
        pieces = [op("Unsqueeze", size, constant([0])) for size in sizes]
        return op("Reshape", x, op("Concat", *pieces, constant(list(last)), axis=0))

    def heads(x: str, order: list[int]) -> str:
        return op("Transpose", reshaped(linear(x, WIDTH, WIDTH), HEADS, WIDTH // HEADS), perm=order)

    x = "x"
    for _ in range(layers):
        scores = op("MatMul", heads(x, [0, 2, 1, 3]), heads(x, [0, 2, 3, 1]))
        mixed = op("MatMul", op("Softmax", scores), heads(x, [0, 2, 1, 3]))
        merged = reshaped(op("Transpose", mixed, perm=[0, 2, 1, 3]), WIDTH)
        x = op("LayerNormalization", op("Add", x, merged), weight(WIDTH))
        x = op("Add", x, linear(op("Relu", linear(x, WIDTH, 2 * WIDTH)), 2 * WIDTH, WIDTH))
    inputs = [helper.make_tensor_value_info("x", TensorProto.FLOAT, ["batch", "seq", WIDTH])]
    outputs = [helper.make_tensor_value_info(x, TensorProto.FLOAT, None)]
    graph = helper.make_graph(nodes, "transformer", inputs, outputs, weights)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
