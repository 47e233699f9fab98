"""What a new user tries first, and the mistakes that they make on the way."""

import sys

import pytest

import shapeinfer
from shapeinfer import Registry
from shapeinfer.dialects import Dialect, Route
from shapeinfer.rules import Abstract, Context, Ranked, Tensor, rule
from shapeinfer.syntax import FUNCTION, TERMINATOR, Format
from tests.command import EXAMPLES, run

DIALECT, MODEL = EXAMPLES / "dialect" / "mini.py", EXAMPLES / "dialect" / "model.mlir"


def refined(text, registry):
    once = str(shapeinfer.refine(shapeinfer.parse(text), registry=registry))
    assert str(shapeinfer.refine(shapeinfer.parse(once), registry=registry)) == once
    return once


@pytest.fixture
def loose():
    with Registry().collecting() as registry:

        @rule("acme.double")
        def double(cx: Context, x: Ranked) -> Tensor:
            return x.with_shape([2 * x.shape[0]])

        @rule("acme.yield", terminator=True)
        def leave(cx: Context) -> None: ...

        @rule("acme.scope", routes=[Route(operands=0, args=0), Route(yields=0, results=0)])
        def scope(cx: Context, *args: Abstract):
            return tuple(cx.run(0, args))

        @rule("acme.launch")
        def launch(cx: Context, *args: Abstract, callee):
            return cx.call(callee.name, args)

    return registry


def test_a_loose_rule_retypes_a_builtin_tensor(loose, compiler):
    text = """func.func @main(%x: tensor<3xf32>) -> tensor<?xf32> {
      %y = "acme.double"(%x) : (tensor<3xf32>) -> tensor<?xf32>
      "other.print"(%y) : (tensor<?xf32>) -> ()
      return %y : tensor<?xf32>
    }"""
    once = refined(text, loose)
    assert '"acme.double"(%x) : (tensor<3xf32>) -> tensor<6xf32>' in once
    assert "%cast = tensor.cast %y : tensor<6xf32> to tensor<?xf32>" in once
    assert '"other.print"(%cast) : (tensor<?xf32>) -> ()' in once
    assert "return %y : tensor<6xf32>" in once
    assert compiler("mlir-opt-22", "--allow-unregistered-dialect", input=once).stderr == ""


def test_a_region_with_routes_is_retyped(loose):
    text = """func.func @main(%x: tensor<3xf32>) -> tensor<*xf32> {
      %in = "acme.double"(%x) : (tensor<3xf32>) -> tensor<?xf32>
      %y = "acme.scope"(%in) ({
      ^body(%a: tensor<?xf32>):
        %b = "acme.double"(%a) : (tensor<?xf32>) -> tensor<*xf32>
        "acme.yield"(%b) : (tensor<*xf32>) -> ()
      }) : (tensor<?xf32>) -> tensor<*xf32>
      return %y : tensor<*xf32>
    }"""
    assert refined(text, loose) == text.replace("?x", "6x").replace("*x", "12x")


def test_a_call_that_is_not_declared_as_one_keeps_the_types_of_its_callee(loose):
    text = """func.func @main(%x: tensor<3xf32>) -> tensor<?xf32> {
      %in = "acme.double"(%x) : (tensor<3xf32>) -> tensor<?xf32>
      %y = "acme.launch"(%in) {callee = @same} : (tensor<?xf32>) -> tensor<?xf32>
      return %y : tensor<?xf32>
    }
    func.func private @same(%a: tensor<?xf32>) -> tensor<?xf32> { return %a : tensor<?xf32> }"""
    once = refined(text, loose)
    assert "{callee = @same} : (tensor<?xf32>) -> tensor<?xf32>" in once
    assert "@same(%a: tensor<?xf32>) -> tensor<?xf32>" in once


CUSTOM_FUNCTION = """acme.func @main(%x: tensor<3xf32>) -> tensor<?xf32> {
  %y = tensor.cast %x : tensor<3xf32> to tensor<?xf32>
  acme.return %y : tensor<?xf32>
}"""
GENERIC_FUNCTION = """"acme.func"() ({
^entry(%x: tensor<3xf32>):
  %y = tensor.cast %x : tensor<3xf32> to tensor<?xf32>
  "acme.return"(%y) : (tensor<?xf32>) -> ()
}) {sym_name = "main", function_type = (tensor<3xf32>) -> tensor<?xf32>} : () -> ()"""
FUNCTIONS = pytest.mark.parametrize(
    "text",
    [CUSTOM_FUNCTION, GENERIC_FUNCTION, f"module {{\n{CUSTOM_FUNCTION}\n}}"],
    ids=["custom", "generic", "in a module"],
)


@FUNCTIONS
def test_a_function_op_of_ones_own_is_analysed(text):
    acme = Dialect("acme")
    acme.syntax(FUNCTION, "acme.func")
    acme.syntax(TERMINATOR, "acme.return")
    acme.rule("acme.return", terminator=True)(lambda cx: None)
    registry = Registry().load(acme)
    facts = shapeinfer.infer(shapeinfer.parse(text), registry=registry)
    assert facts["%y"].shape == (3,)
    assert not facts.diagnostics
    assert "?" not in refined(text, registry)


@FUNCTIONS
@pytest.mark.parametrize("command", ["infer", "refine", "check"])
def test_a_function_op_that_nobody_declared_is_reported(command, text):
    done = run(command, "-", stdin=text.encode())
    assert (done.out + done.err).count("`acme.func` is not known as a function") == 1


def test_an_unknown_op_without_a_body_is_not_taken_for_a_function():
    text = """acme.func private @outside(%x: i32 {a}, %y: i32) attributes {note = "100%"}
    "acme.entry"() {func = @outside} : () -> ()"""
    assert not shapeinfer.infer(shapeinfer.parse(text)).diagnostics


def test_the_text_of_onnx_mlir_gets_no_op_of_torch(compiler):
    text = """func.func @main_graph(%x: tensor<2x3xf32>) -> tensor<*xf32> {
      %shape = "onnx.Shape"(%x) : (tensor<2x3xf32>) -> tensor<*xi64>
      %ones = "onnx.ConstantOfShape"(%shape) : (tensor<*xi64>) -> tensor<*xf32>
      %y = "onnx.Add"(%x, %ones) : (tensor<2x3xf32>, tensor<*xf32>) -> tensor<*xf32>
      return %y : tensor<*xf32>
    }"""
    once = refined(text, Registry())
    assert '"onnx.Constant"() {value = dense<0.0> : tensor<2x3xf32>}' in once
    assert "torch" not in once
    assert "*" not in once
    assert compiler("mlir-opt-22", "--allow-unregistered-dialect", input=once).stderr == ""


def variant(tmp_path, old, new):
    """The example, with one change."""
    source = DIALECT.read_text()
    assert old in source
    (path := tmp_path / "changed.py").write_text(source.replace(old, new, 1))
    return path


def test_two_registries_do_not_see_each_others_dialects(tmp_path):
    changed = variant(tmp_path, "times * x.shape[0]", "times + x.shape[0]")
    first, second = Registry().load(DIALECT), Registry().load(changed)
    program = shapeinfer.load(MODEL, registry=first)
    assert shapeinfer.infer(program, registry=second)["%grown"].shape == (10, 8)
    assert shapeinfer.infer(program, registry=first)["%grown"].shape == (24, 8)
    for other in (Registry(), None):
        assert not list(shapeinfer.load(MODEL, registry=other).functions())
    with pytest.raises(shapeinfer.InputError, match="no contract `mini-device`"):
        shapeinfer.check(program, "mini-device", registry=Registry())


RELU = """func.func @main(%x: !torch.vtensor<[3],f32>) -> !torch.vtensor {
  %y = torch.aten.relu %x : !torch.vtensor<[3],f32> -> !torch.vtensor
  return %y : !torch.vtensor
}"""


def test_a_file_that_declares_on_a_built_in_dialect_changes_one_registry(tmp_path):
    (imports := tmp_path / "imports.py").write_text("from transfer_functions.torch import TORCH\n")
    (declares := tmp_path / "declares.py").write_text(
        f"{imports.read_text()}TORCH.rule('aten.relu')(lambda cx, x: x.with_shape([7]))"
    )
    own, program = Registry().load(declares).load(imports), shapeinfer.parse(RELU)
    assert shapeinfer.infer(program, registry=own)["%y"].shape == (7,)
    assert shapeinfer.infer(program, registry=Registry())["%y"].shape == (3,)


def test_a_file_may_keep_its_dialects_modules_beside_it(tmp_path):
    files = {
        "main": "from beside_dialect import ACME",
        "beside_dialect": "from shapeinfer.dialects import Dialect\n"
        "ACME = Dialect('acme', modules=['beside_ops'])",
        "beside_ops": "from beside_dialect import ACME\nACME.rule('acme.same')(lambda cx, x: x)",
    }
    for name, source in files.items():
        (tmp_path / f"{name}.py").write_text(source)
    try:
        assert Registry().load(tmp_path / "main.py").rule_named("acme.same")
    finally:
        for name in files:
            sys.modules.pop(name, None)


MISTAKES = [
    ("$0 to <results>", "$0 to <result>", "ValueError: in the format `%0 {} : $0 to <result>`"),
    ("syntax(CALL,", 'syntax("%0",', "changed.py:LINE: TypeError: `syntax` takes a form"),
    ("shaped(MINI)", 'shaped("mini")', "must be its `Dialect`, not 'mini'"),
    ("shaped(MINI)", 'shaped(ir.Family("other"))', "the dialect `other` reads `!mini.array`, but"),
    ("@MINI.spells_types", "", "has no `spells_types`"),
    ("@MINI.builds_casts", "", "the dialect `mini` has no `builds_casts`"),
    ("parser.shaped(MINI)", "1 / 0", "changed.py:LINE: ZeroDivisionError"),
    ("return parser.shaped", "parser.shaped", "`read_type` must return a type, not NoneType"),
    ("{spell_shaped(type)}", "{type.sizes}", "changed.py:LINE: AttributeError"),
    ("made.results[0]", "made", "`build_cast` must return a `Value`, not Op"),
    ("(CALL,", "(CALL.then(lambda parser, op: op.kind),", "changed.py:LINE: AttributeError"),
    ("(CALL,", "(type(CALL)(lambda parser, op: 1 / 0, str),", "changed.py:LINE: ZeroDivisionError"),
    ("(CALL,", "(type(CALL)(lambda parser, op: None, str),", "must return a list of the op's"),
    ("(CALL,", "(type(CALL)(CALL.read, lambda op: 1 / 0),", "changed.py:LINE: ZeroDivisionError"),
    ('dtype_from="x"', 'dtype_from="y"', "name `y`, which is none of its operands"),
]


@pytest.mark.parametrize(("old", "new", "message"), MISTAKES)
def test_a_mistake_in_a_dialect_is_named_and_nothing_is_written(tmp_path, old, new, message):
    output = tmp_path / "refined.mlir"
    done = run("refine", MODEL, "--rules", variant(tmp_path, old, new), "-o", output)
    assert done.status == 2
    assert done.err.startswith("error[input]")
    line = DIALECT.read_text().partition(old)[0].count("\n") + 1
    assert message.replace("LINE", str(line)) in done.err
    assert not output.exists()


def test_a_reader_refuses_a_text_at_its_place():
    text = MODEL.read_text().replace("array", "list", 1)
    with pytest.raises(shapeinfer.InputError, match=r"1:31: there is no type `!mini\.list`"):
        shapeinfer.parse(text, registry=Registry().load(DIALECT))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("%0 : <type>", "`<type>` stands for nothing"),
        ("%x : <same>", "`%x` stands for nothing"),
        ("%1 : <same>", "numbered from 0"),
        ("%0, %0 : <same>", "each once"),
        ("%0 : $1", "must follow the operand `%1`"),
        ("$0 %0", "must follow the operand `%0`"),
        ("#scale:float", "must be `int` or `str`"),
        ("%0 {} <region>", "read as the attributes"),
        ("(?%0*", "not closed"),
        ("%0?)", "closes nothing"),
        ("(?#axis?)", "must start with a literal or an operand"),
        ("(?else <region>?)", "cannot be optional"),
    ],
)
def test_a_bad_format_is_refused_where_it_is_made(text, message):
    with pytest.raises(ValueError, match=message):
        Format(text)


def test_a_format_writes_each_of_its_regions():
    acme = Dialect("acme")
    acme.syntax(Format("%0 -> <results> <region> else <region>"), "acme.if")
    acme.syntax(TERMINATOR, "acme.yield")
    acme.rule("acme.yield", terminator=True)(lambda cx: None)

    @acme.rule("acme.if", routes=Route(yields=0, results=0))
    def if_(cx: Context, condition: Abstract):
        return cx.branch(cx.flag(condition), lambda: cx.run(0), lambda: cx.run(1))

    text = """func.func @main(%c: i1, %x: tensor<3xf32>, %y: tensor<3xf32>) -> tensor<?xf32> {
      %z = acme.if %c -> tensor<?xf32> {
        acme.yield %x : tensor<3xf32>
      } else {
        acme.yield %y : tensor<3xf32>
      }
      return %z : tensor<?xf32>
    }"""
    assert refined(text, Registry().load(acme)) == text.replace("?", "3")
