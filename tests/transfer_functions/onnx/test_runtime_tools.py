"""What onnxruntime's optimiser and quantisers make of a model, held against runs of it."""

from functools import partial

import numpy as np
import onnx
import pytest

import shapeinfer
from tests.transfer_functions.onnx import runtime

quantization = pytest.importorskip("onnxruntime.quantization")

MODEL = """<ir_version: 10, opset_import: ["": 21]>
g (float[batch, 16, height, width] x) => (float[batch, 32] y)
<int64[3] rows = {0, 32, -1}, int64[1] tokens_axis = {1}> {
    features = Conv<strides = [2, 2], pads = [1, 1, 1, 1]>(x, filters)
    active = Relu(features)
    pooled = MaxPool<kernel_shape = [2, 2]>(active)
    flat = Reshape(pooled, rows)
    tokens = Transpose<perm = [0, 2, 1]>(flat)
    projected = MatMul(tokens, weights)
    biased = Add(projected, bias)
    gate = Sigmoid(biased)
    gated = Mul(biased, gate)
    skipped = Add(gated, tokens)
    normal = LayerNormalization(skipped, bias, bias)
    scores = Softmax(normal)
    both = Concat<axis = 1>(scores, normal)
    mean = ReduceMean<keepdims = 0>(both, tokens_axis)
    y = Gemm(mean, head, offset)
}"""
WEIGHTS = {
    "filters": (32, 16, 3, 3),
    "weights": (32, 32),
    "bias": (32,),
    "head": (32, 32),
    "offset": (32,),
}


def random(*shape):
    return np.random.default_rng(0).normal(size=shape).astype("float32")


def optimised(source, target):
    options = runtime.ort.SessionOptions()
    options.optimized_model_filepath, options.log_severity_level = target, 4
    runtime.ort.InferenceSession(source, options)


class Samples(quantization.CalibrationDataReader):
    def __init__(self):
        self.feeds = iter([{"x": random(1, 16, 8, 8)}])

    def get_next(self):
        return next(self.feeds, None)


def calibrated(form, source, target):
    codes = quantization.QuantType.QUInt8
    form = quantization.QuantFormat[form]
    quantization.quantize_static(
        source, target, Samples(), form, activation_type=codes, weight_type=codes
    )


def in_four_bits(source, target):
    tool = pytest.importorskip("onnxruntime.quantization.matmul_nbits_quantizer")
    quantizer = tool.MatMulNBitsQuantizer(onnx.load(source), block_size=16)
    quantizer.process()
    quantizer.model.save_model_to_file(target)


TOOLS = {
    "optimised": [optimised],
    "dynamic": [quantization.quantize_dynamic, optimised],
    "qdq": [partial(calibrated, "QDQ"), optimised],
    "operators": [partial(calibrated, "QOperator")],
    "four-bits": [in_four_bits],
}


@pytest.mark.parametrize("tools", TOOLS.values(), ids=TOOLS)
def test_each_value_is_exact(tools, tmp_path):
    model, paths = onnx.parser.parse_model(MODEL), [str(tmp_path / f"{n}.onnx") for n in range(3)]
    for name, shape in WEIGHTS.items():
        model.graph.initializer.append(onnx.numpy_helper.from_array(random(*shape), name))
    onnx.save(model, paths[0])
    for tool, source, target in zip(tools, paths, paths[1:]):
        tool(source, target)
    model = onnx.load(target)
    assert any(node.domain.startswith("com.microsoft") for node in model.graph.node)

    facts = shapeinfer.infer(shapeinfer.load(model))
    assert not facts.diagnostics
    claims = facts.to_json()["functions"]["main"]["values"]
    names = [name for node in model.graph.node for name in node.output if name]
    del model.graph.output[:]
    model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    for batch, height, width in [(1, 8, 8), (3, 5, 12)]:
        sizes = {"batch": batch, "height": height, "width": width}
        results = runtime.run(model, {"x": random(batch, 16, height, width)})
        for name, result in zip(names, results, strict=True):
            shape = tuple(eval(str(size), sizes) for size in claims[name]["shape"])
            assert (claims[name]["dtype"], shape) == (result.dtype.name, result.shape), name
