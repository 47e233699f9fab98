"""`refine --verify`, and the counts in the summary."""

import re
import sys

import numpy as np
import onnx
import pytest

from shapeinfer.verifying.comparing import difference
from tests.command import ATTENTION, run

WRONG_FOLD = """from shapeinfer.rules import fold
@fold("onnx.Neg")
def wrongly(cx):
    return cx.operands[0]
"""


@pytest.fixture
def refine(tmp_path):
    def refine(text, *options, **saving):
        model = onnx.parser.parse_model('<ir_version: 10, opset_import: ["": 18, "a": 1]>' + text)
        for each in model.graph.initializer:  # only raw data goes to a data file
            array = onnx.numpy_helper.to_array(each)
            each.CopyFrom(onnx.numpy_helper.from_array(array, each.name))
        onnx.save(model, tmp_path / "in.onnx", **saving)
        done = run("refine", tmp_path / "in.onnx", "-o", tmp_path / "out.onnx", *options)
        assert (tmp_path / "out.onnx").exists() == (done.status == 0), done.err
        return done

    return refine


@pytest.fixture
def verify(refine):
    pytest.importorskip("onnxruntime")
    return lambda text, *options, **saving: refine(text, "--verify", *options, **saving)


def test_it_finds_sizes_that_the_model_and_the_user_accept(verify):
    text = """g (float[n] x, float[m] w) => (float[] y) <int64[2] rows = {-1, 48}> {
        both = Concat<axis = 0>(x, w)
        y = Reshape(both, rows) }"""
    done = verify(text, "--assume", "n > 1000 and m < 40")
    assert done.status == 0 and "note[verified]" in done.err
    sizes = [tuple(map(int, each)) for each in re.findall(r"x=.(\d+)., w=.(\d+)", done.err)]
    assert sizes and all(n > 1000 and m < 40 and (n + m) % 48 == 0 for n, m in sizes)


def test_it_respects_input_value_and_until(verify):
    text = """g (float[1, 4] x, int64[1] by, float[1] more = {2}) => (float[1, 4] y) {
        wide = Expand(x, by)
        sum = Add(wide, more)
        y = a.Unknown(sum) }"""
    done = verify(text, "--input", "x=[3,1]", "--value", "by=5", "--until", "sum")
    assert done.status == 0 and "at x=[3, 1], by=[1]" in done.err


@pytest.mark.parametrize(("assume", "said"), [("n >= 1", "x=[2, 2, 3]"), ("n == 5", "x=[5, 2, 3]")])
def test_each_sample_of_a_freed_batch_is_compared(verify, assume, said):
    text = """g (float[1, 2, 3] x, float scale) => (float[] y) <int64[2] flat = {1, 6}> {
        scaled = Mul(x, scale)
        y = Reshape(scaled, flat) }"""
    done = verify(text, "--free-batch", "n", "--assume", assume)
    assert done.status == 0 and f"at {said}, scale=[]" in done.err


def test_a_constant_that_prevents_another_size_is_named(verify):
    text = """g (float[1, 2, 3] x) => (float[1, 6] y) <int64[2] flat = {1, 6}> {
        y = Reshape(x, flat) }"""
    done = verify(text, "--input", "x=1x2x5")
    assert done.status == 1 and "element 1 of `flat` is 6" in done.err


def test_it_finds_a_mask_as_long_as_two_inputs(verify):
    text = """g (float[b, new] x, float[b, total] mask, float[b, past] cache) => (float[] y) {
        both = Concat<axis = 1>(cache, x)
        y = Mul(both, mask) }"""
    done = verify(text, "--assume", "total > 1 and total != new and total != past")
    assert done.status == 0 and "x=[2, 3], mask=[2, 4], cache=[2, 1]" in done.err


def test_it_reads_external_weights(verify):
    text = "g (float[n, 2] x) => (float[] y) <float[2, 2] w = {1, 2, 3, 4}> { y = MatMul(x, w) }"
    assert verify(text, save_as_external_data=True, size_threshold=0).status == 0


@pytest.mark.parametrize("last", ["Relu(minus)", "Add(minus, x)"])
def test_a_wrong_fold_is_caught(verify, tmp_path, last):
    (tmp_path / "rules.py").write_text(WRONG_FOLD)
    text = f"g (float[n] x) => (float[] y) {{ minus = Neg(x) \n y = {last} }}"
    done = verify(text, "--rules", tmp_path / "rules.py")
    assert done.status == 1 and "error[mismatch]" in done.err and "`y`" in done.err


def test_random_outputs_are_said_not_to_be_compared(verify):
    text = """g (float[n] x) => (float[] y, float[] z) <bool off = {0}> {
        noise = RandomNormalLike(x)
        y = Add(x, noise)
        z = Dropout(x, , off) }"""
    done = verify(text)
    assert done.status == 0 and "warning[verified]" in done.err
    assert "the elements of `y` are random" in done.err


def test_what_cannot_be_run_is_not_written(verify):
    done = verify("g (float[n] x) => (float[n] y) { y = a.Unknown(x) }")
    assert done.status == 2 and "cannot run the original" in done.err
    assert "only ONNX" in run("refine", ATTENTION, "--verify").err


def test_the_missing_extra_is_named(refine, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    done = refine("g (float[n] x) => (float[] y) { y = Neg(x) }", "--verify")
    assert done.status == 2 and "pip install onnxruntime" in done.err


def test_only_the_last_bits_of_floats_may_differ():
    before = np.array([-3e38, 1, 2, np.nan, np.inf], "float32")
    assert difference(before, np.nextafter(before, np.float32(np.inf))) is None
    assert "at [1]" in difference(before, before + np.float32([0, 0.01, 0, 0, 0]))
    assert difference([np.array(10**9)], [np.array(10**9 + 1)])
    assert "float64" in difference(before, before.astype("float64"))


def test_the_summary_counts_nodes_and_bytes(refine, tmp_path):
    text = """g (float[n] x, bool flag) => (float[] y) {
        y = If(flag) <then_branch = t () => (float[] a) { a = Neg(x) },
                      else_branch = e () => (float[] b) { b = Abs(x) }> }"""
    said = refine(text, "--value", "flag=true").err
    before, after = ((tmp_path / name).stat().st_size for name in ("in.onnx", "out.onnx"))
    nodes = len(onnx.load(tmp_path / "out.onnx").graph.node)
    assert said.endswith(f"; nodes 3 -> {nodes}, bytes {before} -> {after}\n")


@pytest.mark.parametrize(
    ("to", "status"), [(onnx.TensorProto.FLOAT16, 0), (onnx.TensorProto.DOUBLE, 1)]
)
def test_a_float_output_is_as_exact_as_what_it_was_computed_in(verify, tmp_path, to, status):
    (rules := tmp_path / "rules.py").write_text(WRONG_FOLD.replace("Neg", "Mul"))
    text = f"""g (float[n] x) => (float[] y) <float c = {{1.001}}> {{
        a = Cast<to = {to}>(x)  b = Cast<to = {to}>(c)  d = Mul(a, b)  y = Cast<to = 1>(d) }}"""
    assert verify(text, "--rules", rules).status == status


def test_halves_that_are_only_moved_excuse_nothing(verify, tmp_path):
    (rules := tmp_path / "rules.py").write_text(WRONG_FOLD.replace("Neg", "Mul"))
    text = """g (float16[n] x) => (float[] y, float16[] z) <float c = {1.001}> {
        t = Transpose(x)  a = Cast<to = 1>(t)  y = Mul(a, c)  z = Add(x, x) }"""
    assert verify(text, "--rules", rules).status == 1
