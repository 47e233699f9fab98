"""A model as people download it: all-MiniLM-L6-v2, in floats and quantized."""

import numpy as np
import onnx
import pytest

import shapeinfer
from tests.frontends.onnx.models import assert_refines_faithfully, stated_shapes


def downloaded(name):
    hub = pytest.importorskip("huggingface_hub")
    try:
        return hub.hf_hub_download("Xenova/all-MiniLM-L6-v2", f"onnx/{name}.onnx")
    except OSError as error:
        pytest.skip(f"the model cannot be downloaded: {error}")


@pytest.mark.parametrize("name", ["model", "model_quantized"])
def test_minilm(name):
    path, random = downloaded(name), np.random.default_rng(0)
    runs = [
        {
            "input_ids": random.integers(30_000, size=shape),
            "attention_mask": random.integers(2, size=shape),
            "token_type_ids": random.integers(2, size=shape),
        }
        for shape in [(1, 1), (2, 7), (3, 40)]
    ]
    original = onnx.load(path)
    result = assert_refines_faithfully(original, runs)
    shapes = stated_shapes(result)
    assert shapes["last_hidden_state"] == ["batch_size", "sequence_length", 384]
    assert all(None not in shapes[node.output[0]] for node in result.graph.node)
    assert len(result.graph.node) < len(original.graph.node) - 200
    constraints = shapeinfer.infer(shapeinfer.load(path)).constraints
    assert any("sequence_length <= 512" in str(each) for each in constraints)
