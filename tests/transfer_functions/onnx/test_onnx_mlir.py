"""onnx-mlir's dialect. A `T` stands for `tensor<*xf32>`."""

import re
from pathlib import Path

import numpy as np
import pytest

import shapeinfer
from shapeinfer.rules import Context, Ranked, Tensor, rule

EXAMPLE = (Path(__file__).parents[3] / "examples/onnx-mlir/model.mlir").read_text()
NO_VALUE = '%none = "onnx.NoValue"() {value} : () -> none'


def parsed(text):
    return shapeinfer.parse(re.sub(r"\bT\b", "tensor<*xf32>", text))


def types_of(text, **options):
    facts = shapeinfer.infer(parsed(text), **options)
    assert not [each.message for each in facts.diagnostics]
    return {name: str(info) for name, info in facts.items()}


def one_op(call, *operands, results="T"):
    """`call` is the op's name and its attributes. The first result is `%y#0`."""
    name, _, attrs = call.partition(" ")
    types = [each if each == "none" else f"tensor<{each}>" for each in operands]
    names = [f"%x{at}" for at in range(len(types))]
    args = ", ".join(f"{name}: {type}" for name, type in zip(names, types))
    return f"""func.func @main({args}) {{
      %y:{results.count(",") + 1} = "onnx.{name}"({", ".join(names)}) {{{attrs}}}
        : ({", ".join(types)}) -> ({results})
      onnx.Return
    }}"""


def results_of(text):
    return "; ".join(type for name, type in types_of(text).items() if name.startswith("%y"))


@pytest.fixture
def refined(compiler):
    """The output, which is a fixed point and verifies as far as plain MLIR can tell."""

    def refine(text, **options):
        once = shapeinfer.refine(parsed(text), **options)
        assert not [each.message for each in once.diagnostics if each.kind != "conditional"]
        options.pop("values", None)
        assert str(shapeinfer.refine(shapeinfer.parse(str(once)), **options)) == str(once)
        done = compiler("mlir-opt-22", "--allow-unregistered-dialect", input=generic(str(once)))
        assert done.stderr == ""
        return str(once)

    return refine


def generic(text):
    text = re.sub(r"onnx\.(Return|Yield) (.*) : (.*)", r'"onnx.\1"(\2) : (\3) -> ()', text)
    text = re.sub(r"onnx\.Constant (\{.*\}) : (.*)", r'"onnx.Constant"() \1 : () -> \2', text)
    text = re.sub(r"onnx\.ConstantOfShape\(", '"onnx.ConstantOfShape"(', text)
    return re.sub(r"onnx\.Constant (.* : (.*))", r'"onnx.Constant"() {value = \1} : () -> \2', text)


CHANNEL = ["3xf32"] * 4
TILES = "affine_map<(d0, d1) -> (d0 floordiv 4, d0 mod 4, d1)>"
FLAT = "affine_map<(d0, d1) -> (d0 * 6 + d1)>"
CALL = 'Custom function_name = "f", shape_infer_pattern ='
# fmt: off
CASES = [
    (one_op("Conv", "1x2x8xf32", "5x2x3xf32", "none"), "f32[1, 5, 6]"),
    (one_op("UnsqueezeV11 axes = [0, -1]", "2xf32"), "f32[1, 2, 1]"),
    (one_op("ReduceSumV11 axes = [0]", "2x3xf32"), "f32[1, 3]"),
    (one_op("PadV2 pads = [1, 2]", "2xf32"), "f32[5]"),
    (one_op("UpsampleV7 scales = [1.0 : f32, 2.0 : f32]", "2x3xf32"), "f32[2, 6]"),
    (one_op("DFTV17", "2x8x1xf32", "none"), "f32[2, 8, 2]"),
    (one_op("Cast to = ui8", "2xf32", results="tensor<*xui8>"), "u8[2]"),
    (one_op("Cast to = !onnx.String", "2xf32", results="tensor<*x!onnx.String>"), "object[2]"),
    (one_op("CategoryMapper", "2x!onnx.String", results="tensor<*xi64>"), "i64[2]"),
    (one_op("MaxPoolSingleOut kernel_shape = [3]", "1x2x8xf32"), "f32[1, 2, 6]"),
    (one_op("BatchNormalizationInferenceMode", "2x3x4xf32", *CHANNEL), "f32[2, 3, 4]"),
    (one_op("RMSLayerNormalization", "2x3xf32", "3xf32", "none", results="T, T"),
     "f32[2, 3]; f32[2, 1]"),
    (one_op("Dropout", "2xf32", "none", "none", results="T, none"), "f32[2]; None"),
    (one_op("ConcatShapeTranspose axis = 1 : si64, start = 1 : si64", "2x3xf32", "2x4xf32",
            results="tensor<*xi64>, T"), "i64[1]; f32[7, 2]"),
    (one_op("UpsampleAndPad strides = [3], pads = [1, 2]", "2x?xf32"), "f32[2, 3*x0_dim1 + 1]"),
    (one_op("UpsampleAndPad pads = [1, 0, 2, 0]", "5x2x3xf32"), "f32[5, 5, 3]"),
    (one_op("UpsampleAndPad", "2x3xf32"), "f32[2, 3]"),
    (one_op("Im2Col kernel_shape = [2, 3], strides = [2, 1]", "1x4x6x5xf32"), "f32[1, 24, 9]"),
    (one_op(f"ShapeTransform index_map = {TILES}", "8x6xf32"), "f32[2, 4, 6]"),
    (one_op(f"ShapeTransform index_map = {FLAT}", "8x6xf32"), "f32[48]"),
    (one_op(f"ShapeTransform index_map = {FLAT}", "8x5xf32"), "f32[*]"),
    (one_op(f'{CALL} "SameAs", inputs_for_infer = [1]', "2xi32", "4xf32"), "f32[4]"),
    (one_op(f'{CALL} "MDBroadcast", output_element_type = f32', "2x1xi8", "4xi8"), "f32[2, 4]"),
    (one_op('Custom function_name = "FastGelu", domain_name = "com.microsoft"', "2xf32"), "f32[2]"),
]
# fmt: on


@pytest.mark.parametrize(("text", "expected"), CASES, ids=lambda each: each[each.find('"') :][:30])
def test_an_ops_results(text, expected):
    assert results_of(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        one_op("MatMul", "4x8xf32", "9x3xf32"),
        one_op("SplitV11", "5xf32", results="T, T"),  # only later opsets allow a shorter last piece
        one_op("Dim axis = 2 : si64", "4x8xf32", results="tensor<1xi64>"),
        one_op("UpsampleAndPad strides = [2, 2]", "4xf32"),
        one_op(f'{CALL} "SameAs", inputs_for_infer = [1]', "4xf32"),
        one_op("Cast to = f16", "4xf32"),
    ],
)
def test_a_conflict(text):
    assert [each.kind for each in shapeinfer.infer(parsed(text)).diagnostics] == ["conflict"]


def test_an_outside_op_has_no_rule_until_the_user_writes_one():
    text = one_op('Custom function_name = "Pair", domain_name = "acme", n = 2 : si64', "3xf32")
    [warning] = shapeinfer.infer(parsed(text)).diagnostics
    assert (warning.kind, warning.op) == ("missing-transfer-function", "acme.Pair")
    with shapeinfer.Registry().collecting() as registry:

        @rule("acme.Pair")
        def pair(cx: Context, x: Ranked, *, n: int) -> Tensor:
            return x.with_shape([n, *x.shape])

    result = str(shapeinfer.refine(parsed(text), registry=registry))
    assert '"onnx.Custom"(%x0) {function_name = "Pair"' in result and "tensor<2x3xf32>" in result


def test_a_call_without_a_pattern_takes_new_operands_and_says_nothing_of_its_result():
    text = """func.func @main(%x: tensor<2xf32>) -> T {
      %r = "onnx.Relu"(%x) : (tensor<2xf32>) -> T
      %y = "onnx.Custom"(%r) {function_name = "Relu"} : (T) -> T
      onnx.Return %y : T
    }"""
    result = shapeinfer.refine(parsed(text))
    assert '"Relu"} : (tensor<2xf32>) -> tensor<*xf32>' in str(result)
    assert [each.kind for each in result.diagnostics] == ["missing-transfer-function"]


def test_the_example_becomes_static_behind_its_entry_point(refined):
    text = refined(EXAMPLE, inputs={"arg0": "[2,8,4,4]"})
    assert '-> (tensor<2x24xf16> {onnx.name = "features"})' in text
    assert "= onnx.Constant dense<[2, -1]> : tensor<2xi64>" in text
    assert not re.search(r"\?|\*|onnx\.Dim\b|tensor\.cast|arith", text)
    assert shapeinfer.check(shapeinfer.parse(text), contract="static") == []


NAMED = """func.func @main(%a: tensor<?xf32> {onnx.dim_params = "0:seq len"},
                           %b: tensor<?xf32> {onnx.dim_params = "0:seq len"}) -> tensor<1xi1> {
  %p = "onnx.Dim"(%a) : (tensor<?xf32>) -> tensor<1xi64>
  %q = "onnx.Dim"(%b) : (tensor<?xf32>) -> tensor<1xi64>
  "onnx.DimGroup"(%a) {axis = 0 : si64, group_id = 1 : si64} : (tensor<?xf32>) -> ()
  %y = "onnx.Equal"(%p, %q) {onnx_node_name = "same"}
    : (tensor<1xi64>, tensor<1xi64>) -> tensor<1xi1>
  onnx.Return %y : tensor<1xi1>
}"""


def test_one_dim_param_is_one_size_in_reports_but_no_fold_rests_on_it(refined):
    assert types_of(NAMED)["%b"] == "f32[seq_len]"
    assert "onnx.Equal" in refined(NAMED)
    fixed = refined(NAMED, assume=["seq len == 3"])
    assert "onnx.Constant dense<true>" in fixed and "onnx.DimGroup" in fixed


def test_what_the_user_says_of_one_input_does_not_speak_for_another():
    types = types_of(NAMED, inputs={"a": "[3]"})
    assert (types["%a"], types["%b"]) == ("f32[3]", "f32[seq_len]")


BRANCH = """func.func @main(%c: tensor<i1>, %x: tensor<2xf32>) -> T {
  %y = "onnx.If"(%c) ({
    %t = "onnx.Concat"(%x, %x) {axis = 0 : si64} : (tensor<2xf32>, tensor<2xf32>) -> T
    onnx.Yield %t : T
  }, {
    %t = "onnx.Neg"(%x) : (tensor<2xf32>) -> T
    onnx.Yield %t : T
  }) : (tensor<i1>) -> T
  onnx.Return %y : T
}"""


def test_the_sides_of_a_branch_need_no_casts(refined):
    text = refined(BRANCH)
    assert "onnx.Yield %t : tensor<4xf32>" in text and ": (tensor<i1>) -> tensor<?xf32>" in text
    assert "cast" not in text


@pytest.mark.parametrize(("condition", "stays"), [(True, "Concat"), (False, "Neg")])
def test_the_first_region_is_the_true_side(refined, condition, stays):
    assert re.findall(r'"onnx\.(\w+)"', refined(BRANCH, values={"c": condition})) == [stays]


def test_a_given_value_is_the_hosts_constant(refined):
    text = refined(BRANCH, values={"x": np.array([1, 2], "f")}, fold=False)
    assert "%x = onnx.Constant dense<[1.0" in text and "arith" not in text


def test_a_loop_with_a_sequence(refined):
    text = f"""func.func @main(%x: tensor<2xf32>) -> (T, T, T) {{
      {NO_VALUE}
      %n = onnx.Constant {{value_int = 3 : si64}} : tensor<i64>
      %go = onnx.Constant dense<true> : tensor<i1>
      %empty = "onnx.SequenceEmpty"() : () -> !onnx.Seq<T>
      %y:3 = "onnx.Loop"(%n, %go, %x, %empty) ({{
      ^bb0(%i: tensor<i64>, %c: tensor<i1>, %v: T, %s: !onnx.Seq<T>):
        %w = "onnx.Concat"(%v, %x) {{axis = 0 : si64}} : (T, tensor<2xf32>) -> T
        %t = "onnx.SequenceInsert"(%s, %w, %none) : (!onnx.Seq<T>, T, none) -> !onnx.Seq<T>
        onnx.Yield %c, %w, %t, %x : tensor<i1>, T, !onnx.Seq<T>, tensor<2xf32>
      }}) : (tensor<i64>, tensor<i1>, tensor<2xf32>, !onnx.Seq<T>) -> (T, !onnx.Seq<T>, T)
      %all = "onnx.ConcatFromSequence"(%y#1) {{axis = 0 : si64}} : (!onnx.Seq<T>) -> T
      onnx.Return %y#0, %y#2, %all : T, T, T
    }}"""
    result = refined(text)
    assert "-> (tensor<8xf32>, tensor<3x2xf32>, tensor<18xf32>) {" in result
    assert "%v: tensor<?xf32>" in result and "cast" not in result


def test_an_optional_and_a_fused_region(refined):
    text = """func.func @main(%o: !onnx.Opt<tensor<2xf32>>) -> T {
      %x = "onnx.OptionalGetElement"(%o) : (!onnx.Opt<tensor<2xf32>>) -> T
      %y = "onnx.Fused"(%x) <{kind = "k"}> ({
      ^bb0(%a: T):
        %b = "onnx.Neg"(%a) : (T) -> T
        onnx.Yield %b : T
      }) : (T) -> T
      onnx.Return %y : T
    }"""
    assert not re.search(r"\*|cast", refined(text))


def test_the_forms_of_constants(refined):
    text = """func.func @main() -> (T, T, T, T) {
      %a = onnx.Constant {value = dense<[1.0, 4.0]> : tensor<2xf32>} : T
      %b = onnx.Constant sparse<[[0]], [1.0]> : tensor<3xf32>
      %n = onnx.Constant dense<[300, 300]> : tensor<2xi64>
      %c = onnx.ConstantOfShape(%n) {value = dense<1.0> : tensor<1xf32>} : (tensor<2xi64>) -> T
      %d = "onnx.Sqrt"(%a) {onnx_node_name = "root"} : (T) -> T
      onnx.Return %a, %b, %c, %d : T, tensor<3xf32>, T, T
    }"""
    result = refined(text)
    assert "-> (tensor<2xf32>, tensor<3xf32>, tensor<300x300xf32>, tensor<2xf32>) {" in result
    assert re.search(r"= onnx.Constant dense<\[1\.0\S*, 2\.0\S*\]> : tensor<2xf32>", result)


def test_a_constant_that_is_no_tensor_is_refused():
    with pytest.raises(shapeinfer.InputError, match="the elements of a tensor"):
        parsed("func.func @main() { %a = onnx.Constant 1 : i64 }")


LATER = """func.func @main(%x: tensor<?xf32>, %w: tensor<4xf32>) -> (T, T) {
  %r = "onnx.Relu"(%x) : (tensor<?xf32>) -> T
  %p = "onnx.MatMul"(%r, %w) : (T, tensor<4xf32>) -> T
  onnx.Return %r, %p : T, T
}"""


@pytest.mark.parametrize("keep", [False, True])
def test_a_return_needs_no_cast(refined, keep):
    text = refined(LATER, keep_signatures=keep)
    assert "onnx.Return %r, %p : tensor<?xf32>, tensor<f32>" in text
    assert ("-> (tensor<?xf32>, tensor<f32>)" in text) != keep


def test_a_layout_comes_with_the_rank(refined):
    layout = '#onnx.layout<{dataLayout = "NCHW4C"}>'
    text = f"""func.func @main(%x: tensor<1x4x2x2xf32>) -> T {{
      %t = "onnx.LayoutTransform"(%x) {{target_layout = {layout}}} : (tensor<1x4x2x2xf32>) -> T
      %y = "onnx.LayoutTransform"(%t) : (T) -> T
      onnx.Return %y : T
    }}"""
    assert f"(%t) : (tensor<1x4x2x2xf32, {layout}>) -> tensor<1x4x2x2xf32>\n" in refined(text)
