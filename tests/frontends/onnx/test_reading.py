import random

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

import shapeinfer
from tests.frontends.onnx.models import model, op_types, refined, types_of

CHAIN = """main (float[n,6] x) => (float[?,?] z) <int64[2] shape = {-1, 2}> {
    y = Relu(x)
    z = Reshape(y, shape)
}"""
BRANCH = """main (float[n] x, bool c) => (float[?] y) {
    y = If<then_branch = t () => (float[?] a) { a = Concat<axis=0>(late, late) },
           else_branch = e () => (float[?] b) { b = Pad(late, pads) }>(c)
    late = Relu(x)
    pads = Constant<value_ints = [0, 1]>()
}"""


def refusal(source):
    with pytest.raises(shapeinfer.InputError) as raised:
        shapeinfer.load(source)
    return str(raised.value)


@pytest.mark.parametrize(
    ("inputs", "expected"),
    [
        pytest.param("float[a,2] x, float[b,2] y", "f32[a + b, 2]", id="named"),
        pytest.param("float[-1,2] x, float[-1,2] y", "f32[x_dim0 + y_dim0, 2]", id="minus-one"),
        pytest.param("float[?,2] x, float[3,2] y", "f32[x_dim0 + 3, 2]", id="unnamed"),
        pytest.param('float["?",2] x, float["?",2] y', "f32[x_dim0 + y_dim0, 2]", id="named-?"),
        pytest.param('float["a + b",2] x, float[a,b] y', "f32[a_b + a, 2]", id="expression"),
        pytest.param('float["a b",2] x, float["a b",2] y', "f32[2*a_b, 2]", id="with-a-space"),
        pytest.param("float[0,2] x, float[N,2] y", "f32[N, 2]", id="zero"),
    ],
)
def test_input_sizes(inputs, expected):
    proto = model(f"main ({inputs}) => (float[?,?] z) {{ z = Concat<axis=0>(x, y) }}")
    assert types_of(proto)["z"] == expected


@pytest.mark.parametrize(("ir_version", "expected"), [(3, "f32[2, 3]"), (4, "f32[u0, u1]")])
def test_an_initializer_that_is_an_input_is_a_default_from_ir_version_4(ir_version, expected):
    text = "main (int64[2] s) => (float[?,?] y) <int64[2] s = {2, 3}> { y = ConstantOfShape(s) }"
    proto = model(text, opset=9, ir_version=ir_version)
    assert types_of(proto)["y"] == expected
    graph = refined(proto).graph
    left = ["s"] if ir_version >= 4 else []  # before that it is a constant, and folds
    assert [each.name for each in graph.initializer] == [each.name for each in graph.input] == left


@pytest.mark.parametrize("raw", [True, False])
@pytest.mark.parametrize("dtype", ["int8", "uint16", "int32", "uint64", "float16", "float64"])
def test_elements_in_any_field(dtype, raw):
    proto = model("main () => (float[?,?] y) { s = Cast<to=7>(c)  y = ConstantOfShape(s) }")
    array = np.array([2, 3], dtype)
    listed = helper.make_tensor("c", helper.np_dtype_to_tensor_dtype(array.dtype), [2], array)
    proto.graph.initializer.append(numpy_helper.from_array(array, "c") if raw else listed)
    assert types_of(proto)["y"] == "f32[2, 3]"


def test_a_sparse_initializer_has_its_dense_shape():
    proto = model("main (float[n,4] x) => (float[?,?] y) { y = MatMul(x, w) }")
    values = helper.make_tensor("w", TensorProto.FLOAT, [1], [1])
    indices = helper.make_tensor("", TensorProto.INT64, [1], [0])
    proto.graph.sparse_initializer.append(helper.make_sparse_tensor(values, indices, [4, 5]))
    assert types_of(proto)["y"] == "f32[n, 5]"
    assert refined(proto).graph.sparse_initializer == proto.graph.sparse_initializer


def test_nodes_are_put_in_order_by_what_their_graphs_use():
    result = refined(model(BRANCH))
    onnx.checker.check_model(result)
    assert op_types(result) == ["Relu", "Constant", "If"]


@pytest.mark.parametrize(
    ("nodes", "message"),
    [
        ("a = Relu(y)  y = Relu(a)", "the nodes form a cycle: `a` -> `y` -> `a`"),
        ("[act] y = Relu(ghost)", "node `act` uses `ghost`, which nothing defines"),
        ("a = Relu(x)", "nothing defines the output `y`"),
        ("y = Relu(x)  y = Neg(x)", "`y` is defined twice"),
    ],
)
def test_a_broken_graph_is_refused_with_its_cause(nodes, message):
    assert message in refusal(model(f"main (float[n] x) => (float[n] y) {{ {nodes} }}"))


def test_a_function_that_calls_itself_is_refused():
    proto = model("""main (float[n] x) => (float[n] y) { y = local.f(x) }
        <domain: "local", opset_import: ["local" : 1]> f (a) => (b) { b = local.f(a) }""")
    assert "`local.f` calls itself" in refusal(proto)


def test_a_file_is_refused_wherever_it_is_cut(tmp_path):
    content, path = model(CHAIN).SerializeToString(), tmp_path / "cut.onnx"
    for length in range(1, len(content)):
        path.write_bytes(content[:length])
        assert "cut short" in refusal(path)


def test_a_git_lfs_pointer_is_refused(tmp_path):
    path = tmp_path / "model.onnx"
    path.write_text("version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n")
    assert "git lfs pull" in refusal(path)


def test_a_model_is_known_by_its_contents(tmp_path):
    onnx.save(model(CHAIN), path := tmp_path / "my model.BIN")
    assert types_of(path)["z"] == "f32[3*n, 2]"


def test_names_that_are_not_utf8_stay_distinct(tmp_path):
    proto = model(
        "aaa (float[n] x) => (float[?] y) { aaa = Neg(x)  bbb = Abs(x)  y = Sub(aaa, bbb) }"
    )
    content = proto.SerializeToString().replace(b"aaa", b"a\xfe1").replace(b"bbb", b"a\xff1")
    (path := tmp_path / "model.onnx").write_bytes(content)
    result = refined(path)
    onnx.checker.check_model(result)
    assert len(set(result.graph.node[-1].input)) == 2


def test_a_damaged_file_gives_a_result_or_an_error(tmp_path):
    content, draw = refined(model(BRANCH)).SerializeToString(), random.Random(0)
    path, outcomes = tmp_path / "model.onnx", set()
    for _ in range(300):
        damaged = bytearray(content)
        damaged[draw.randrange(len(content))] ^= 1 << draw.randrange(8)
        path.write_bytes(damaged)
        try:
            found = shapeinfer.check(shapeinfer.load(path))
            assert "internal-error" not in [each.kind for each in found]
            shapeinfer.refine(shapeinfer.load(path)).save(path)
            outcomes.add("result")
        except shapeinfer.Error:
            outcomes.add("error")
    assert outcomes == {"result", "error"}
