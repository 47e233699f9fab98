"""Large tensors inside a model are kept apart from it, and must all come back."""

import io
import random
import tracemalloc
from contextlib import suppress

import numpy as np
import onnx
import pytest
from google.protobuf.message import DecodeError
from onnx import helper, numpy_helper

import shapeinfer
from shapeinfer import frontends
from shapeinfer.frontends.onnx import inline
from shapeinfer.registry import Registry
from tests.command import run
from tests.frontends.onnx.models import model


def weight(name, seed, size=2048):
    return numpy_helper.from_array(np.random.default_rng(seed).random(size, "float32"), name)


def everywhere():
    """Weights in the graph, a node, a branch and a function, as raw bytes and as a list."""
    proto = model("""main (float[n,1] x, bool c) => (float[] y, float[] z) {
        k = Constant<value = float[1] {0}>()
        b = If<then_branch = t () => (float[] p) { p = Add(x, inner) },
               else_branch = e () => (float[] q) { q = Mul(x, listed) }>(c)
        f = own.Shift(b)  y = Sum(f, k, raw)
        at = Constant<value_ints = [5]>()  size = Gather(table, at)  z = ConstantOfShape(size)
    }
    <domain: "own", opset_import: ["": 18]>
    Shift (a) => (s) { by = Constant<value = float[1] {0}>()  s = Add(a, by) }""")
    proto.opset_import.add(domain="own", version=1)
    listed = helper.make_tensor("listed", onnx.TensorProto.FLOAT, [2048], range(2048))
    table = numpy_helper.from_array(np.arange(1024), "table")
    proto.graph.initializer.extend([weight("raw", 0), listed, table])
    proto.graph.node[0].attribute[0].t.CopyFrom(weight("", 1))
    proto.graph.node[1].attribute[0].g.initializer.append(weight("inner", 2))
    proto.functions[0].node[0].attribute[0].t.CopyFrom(weight("", 3))
    return proto


@pytest.fixture
def in_small_models_too(monkeypatch):
    monkeypatch.setattr(inline, "LARGE_MODEL", 0)


def test_every_weight_is_set_aside_and_put_back(in_small_models_too):
    content, weights = everywhere().SerializeToString(), inline.InlineWeights()
    rest = weights.set_aside(content)
    assert len(rest) < 1000
    assert b"".join(weights.put_back(rest)) == content


def test_the_result_is_that_of_a_model_held_whole(in_small_models_too):
    proto = everywhere()
    program = frontends.read_bytes(proto.SerializeToString(), "model", Registry())
    assert str(shapeinfer.infer(program)["z"]) == "f32[5]"
    refined, expected = shapeinfer.refine(program), shapeinfer.refine(shapeinfer.load(proto))
    refined.write(stream := io.BytesIO())
    assert onnx.load_from_string(stream.getvalue()) == refined.to_model() == expected.to_model()


def test_damage_is_found_as_protobuf_finds_it(in_small_models_too):
    content, chance = everywhere().SerializeToString(), random.Random(0)
    names = [content.index(name) for name in (b"raw", b"listed", b"inner", b"table", b"value")]
    for _ in range(500):
        damaged, weights = bytearray(content), inline.InlineWeights()
        damaged[chance.choice(names) + chance.randrange(-12, 12)] = chance.randrange(256)
        rest = weights.set_aside(bytes(damaged))
        with suppress(DecodeError):
            expected = onnx.load_from_string(bytes(damaged))
            again = onnx.load_from_string(rest).SerializeToString()
            again = b"".join(weights.put_back(again)) if weights else again
            assert onnx.load_from_string(again) == expected


def test_many_files_need_one_copy_of_the_largest(tmp_path):
    proto = model("main (float[1] x) => (float[] y) { y = Add(x, w) }")
    proto.graph.initializer.append(weight("w", 0, 5_000_000))
    paths = [tmp_path / f"{number}.onnx" for number in range(3)]
    for path in paths:
        onnx.save(proto, path)
    assert run("refine", paths[0], "-o", tmp_path / "imports").status == 0
    tracemalloc.start()
    status = run("refine", *paths, "-o", tmp_path / "out").status
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert status == 0 and peak < 1.5 * paths[0].stat().st_size
    assert onnx.load(tmp_path / "out" / "2.onnx").graph.initializer == proto.graph.initializer
