"""`--value`, `--freeze-defaults` and `--until`."""

import shutil
import subprocess

import numpy as np
import onnx
import pytest

import shapeinfer
from tests.command import run
from tests.sketch import sketch

MODES = """g (float[n, 2] x, bool twice, int8[2] grid) => (float[] y, int8[] z) {
    y = If(twice) <then_branch = t () => (float[] a) { a = Concat<axis = 0>(x, x) },
                   else_branch = e () => (float[] b) { b = Abs(x) }>
    z = Neg(grid) }"""

TWO_PATHS = """g (float[n, 4] x, float[m] other) => (float[] y) <float[1] one = {1}> {
    turned = Transpose(x)
    active = Relu(turned)
    moved = Add(other, one)
    y = acme.Join(active, moved) }"""

UPSTREAM = """func.func private @twice(%v: tensor<?xf32>) -> tensor<?xf32> {
  %sum = arith.addf %v, %v : tensor<?xf32>
  return %sum : tensor<?xf32>
}
func.func @main(%x: tensor<?xf32> {a.x = 1 : i32}, %ok: i1 {a.ok}, %to: tensor<?xi32>, %n: index)
    -> (tensor<?x?xf32> {a.result}) {
  %aside = call @twice(%x) : (tensor<?xf32>) -> tensor<?xf32>
  cf.assert %ok, "early"
  %size = tensor.cast %to : tensor<?xi32> to tensor<2xi32>
  %grid = tensor.reshape %x(%size) : (tensor<?xf32>, tensor<2xi32>) -> tensor<?x?xf32>
  cf.assert %ok, "late"
  %empty = tensor.empty(%n, %n) : tensor<?x?xf32>
  return %empty : tensor<?x?xf32>
}
"""


def model(text, ir_version=10):
    header = f'<ir_version: {ir_version}, opset_import: ["": 18, "acme": 1]>'
    return onnx.parser.parse_model(header + text)


def refined(text, **options):
    return shapeinfer.refine(shapeinfer.load(model(text)), **options).to_model()


def names(items):
    return [each.name for each in items]


def ops(made):
    return [node.op_type for node in made.graph.node if node.op_type != "Identity"]


def mlir_opt(text, *options):
    """The text as MLIR's own verifier passes it, where that is installed."""
    if not (tool := shutil.which("mlir-opt-22")):
        pytest.skip("mlir-opt is not installed")
    done = subprocess.run([tool, *options], input=str(text), text=True, capture_output=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("literal", [True, "true", "True", 1, np.array(True)])
def test_a_value_decides_a_branch(literal):
    made = refined(MODES, values={"twice": literal})
    assert (ops(made), names(made.graph.input)) == (["Concat", "Neg"], ["x", "grid"])


def test_a_kept_input_is_no_longer_read():
    made = refined(MODES, values={"twice": False, "x": [[1, -2]]}, keep_signatures=True)
    assert names(made.graph.input) == ["x", "twice", "grid"]
    assert {"x", "twice"}.isdisjoint(name for node in made.graph.node for name in node.input)


def test_a_value_in_a_model_that_lists_its_initializers():
    text = "g (float[n] x, int64[2] to) => (float[a, b] y) { y = Reshape(x, to) }"
    made = shapeinfer.refine(shapeinfer.load(model(text, 3)), values={"to": (2, 3)}).to_model()
    onnx.checker.check_model(made, full_check=True)
    assert shapeinfer.infer(shapeinfer.load(made))["y"].shape == (2, 3)


@pytest.mark.parametrize(
    ("option", "said"),
    [
        ("grid=[1,2,3]", "`grid`: its shape is [3], but the input's is [2]"),
        ("grid=[1,128]", "`grid`: `128` does not fit i8"),
        ("grid=[1,2.5]", "`grid`: `2.5` does not fit i8"),
        ("grid=[1,true]", "`grid`: `true` is a bool"),
        ("x=[[1,2],[3]]", "`x`: its rows differ"),
        ("x=[[1,1e39]]", "`x`: `1e+39` does not fit f32"),
        ("twice=2", "`twice`: `2` does not fit bool"),
        ("twice=yes", "`twice`: `yes` is not a literal"),
        ("twise=1", "did you mean `twice`?"),
        ("twice", "is not NAME=LITERAL"),
    ],
)
def test_a_wrong_value_is_refused_by_name(option, said):
    done = run("refine", "-", "--value", option, stdin=model(MODES).SerializeToString())
    assert (done.status, done.out) == (2, "") and said in done.err


def test_a_value_may_have_the_type_that_input_gives():
    program = shapeinfer.load(model(MODES))
    facts = shapeinfer.infer(program, values={"grid": "[1, 2, 3]"}, inputs={"grid": [3]})
    assert facts["z"].shape == (3,)


def test_frozen_defaults_yield_to_a_value():
    text = """g (float[n] x, int64[2] to = {-1, 2}, int64[1] by = {3}) => (float[] y, float[] z) {
        y = Reshape(x, to)
        z = Tile(x, by) }"""
    program = shapeinfer.load(model(text))
    facts = shapeinfer.infer(program, inputs={"x": [8]}, freeze_defaults=True, values={"by": 2})
    assert (facts["y"].shape, facts["z"].shape) == ((4, 2), (16,))
    assert names(refined(text, freeze_defaults=True).graph.input) == ["x"]


def test_frozen_defaults_leave_the_inputs_of_an_old_file_too():
    old = model("g (float[2] x, float[2] w = {1, 2}) => (float[2] y) { y = Add(x, w) }")
    old.ir_version, old.opset_import[0].version = 3, 8
    made = shapeinfer.refine(shapeinfer.load(old), freeze_defaults=True).to_model()
    onnx.checker.check_model(made, full_check=True)
    assert names(made.graph.input) == ["x"]


def test_a_type_for_a_frozen_default_is_not_ignored():
    text = "g (float[2] w = {1, 2}) => (float[] y) { y = Neg(w) }"
    with pytest.raises(shapeinfer.InputError, match="makes `w` a constant"):
        refined(text, freeze_defaults=True, inputs={"w": [3]})


@pytest.mark.parametrize("keep", [False, True])
def test_until_drops_what_is_not_needed_and_types_the_rest(keep):
    made = refined(
        TWO_PATHS, until=["active", "turned"], inputs={"other": [5]}, keep_signatures=keep
    )
    onnx.checker.check_model(made, full_check=True)
    assert (ops(made), names(made.graph.output)) == (["Transpose", "Relu"], ["active", "turned"])
    assert (names(made.graph.input), names(made.graph.initializer)) == (
        ["x", *["other"] * keep],
        [],
    )


def test_until_keeps_what_a_branch_uses_and_refuses_what_it_makes():
    assert names(refined(MODES, until="y").graph.input) == ["x", "twice"]
    with pytest.raises(shapeinfer.InputError, match="`a` is made in a branch"):
        refined(MODES, until="a")


@pytest.mark.parametrize("words", [["infer"], ["check"], ["coverage"], ["explain", "active"]])
def test_every_command_takes_them(words):
    options = ["--until", "active", "--value", "x=[[1,2,3,4]]", "--freeze-defaults"]
    done = run(words[0], "-", *words[1:], *options, stdin=model(TWO_PATHS).SerializeToString())
    assert done.status == 0 and "Join" not in done.out + done.err


def test_the_given_program_stays_as_it_is():
    proto, text = model(MODES), shapeinfer.parse(UPSTREAM)
    program, before = shapeinfer.load(proto), proto.SerializeToString()
    written = program.to_model()
    for function in (shapeinfer.infer, shapeinfer.check, shapeinfer.refine):
        function(program, values={"twice": True}, until=["y"])
        function(text, values={"n": 3}, until=["grid"])
    assert (proto.SerializeToString(), program.to_model(), str(text)) == (before, written, UPSTREAM)


@pytest.mark.parametrize("generic", [False, True])
def test_values_in_mlir_take_their_attributes_along(generic):
    text = mlir_opt(UPSTREAM, *["--mlir-print-op-generic"] * generic)
    program = shapeinfer.parse(text)
    _, ok, to, n = (arg.name for arg in program.function().args)
    made = shapeinfer.refine(program, values={ok: True, to: [2, 3], n: 5})
    assert "@main(%arg0: tensor<?xf32> {a.x = 1 : i32}) -> (tensor<5x5xf32> {a.re" in mlir_opt(made)
    cut = shapeinfer.refine(program, until=[to, ok])
    assert "(%arg0: i1 {a.ok}, %arg1: tensor<?xi32>) -> (tensor<?xi32>, i1) {" in mlir_opt(cut)


def test_until_in_mlir_keeps_the_effects_that_come_first():
    made = str(shapeinfer.refine(shapeinfer.parse(UPSTREAM), until="grid", values={"to": "[2,3]"}))
    assert [word in made for word in ("early", "late", "@twice", "%n")] == [True, *[False] * 3]
    assert "-> tensor<2x3xf32> {" in mlir_opt(made)


def test_until_ends_a_function_of_several_blocks_in_its_first():
    text = """func.func @main(%x: f32, %flag: i1) -> i1 {
      %y = arith.negf %x : f32
      cf.cond_br %flag, ^done, ^done
    ^done:
      return %flag : i1
    }"""
    made = mlir_opt(shapeinfer.refine(shapeinfer.parse(text), until="%y"))
    assert "(%arg0: f32) -> f32" in made and "cf." not in made


def test_until_with_a_return_that_has_no_rule():
    text = """func.func @main(%x: f32) -> f32 {
      %y = arith.negf %x : f32
      %z = math.exp %y : f32
      "acme.return"(%z) : (f32) -> ()
    }"""
    made = str(shapeinfer.refine(shapeinfer.parse(text), until="y"))
    assert '"acme.return"(%y)' in made and "math.exp" not in made


def test_values_of_torch_and_the_lines_of_the_file():
    text = sketch("""func.func @main(%x: T<[?],f32>, %to: Ints, %by: T<[?],si64>, %axis: Int) -> T {
      %y = torch.aten.view %x, %to : T<[?],f32>, Ints -> T
      %z = torch.aten.index_select %y, %axis, %by : T, Int, T<[?],si64> -> T
      return %z : T
    }""")
    program, values = shapeinfer.parse(text), {"to": "[2, -1]", "by": [0, 1, 0], "axis": 1}
    made = shapeinfer.refine(program, values=values)
    assert "(%x: !torch.vtensor<[?],f32>) -> !torch.vtensor<[2,3],f32>" in str(made)
    assert shapeinfer.infer(shapeinfer.parse(str(made)))["%z"].shape == (2, 3)
    [conflict] = shapeinfer.infer(program, values=values, inputs={"x": [7]}).diagnostics
    assert "aten.view" in text.splitlines()[conflict.line - 1]


def test_a_binding_does_not_keep_its_tensor():
    bound = "[%s], affine_map<()[s0] -> (s0)> : T<[?],f32>"
    text = sketch(f"""func.func @main(%x: T<[?],f32>) -> T<[?],f32> {{
      %s = torch.symbolic_int "s0" {{min_val = 2, max_val = 9}} : Int
      torch.bind_symbolic_shape %x, {bound}
      %a = torch.aten.relu %x : T<[?],f32> -> T<[?],f32>
      torch.bind_symbolic_shape %a, {bound}
      %b = torch.aten.tanh %x : T<[?],f32> -> T<[?],f32>
      return %a : T<[?],f32>
    }}""")
    made = str(shapeinfer.refine(shapeinfer.parse(text), until="b"))
    assert "relu" not in made and "bind_symbolic_shape %x" in made
