import pytest
from onnx import parser

import shapeinfer
from shapeinfer.rules import Op, TensorType, contract, dtypes
from tests.command import ATTENTION, CONFLICT, run
from tests.sketch import sketch


def kinds(program, *args, **options):
    return [each.kind for each in shapeinfer.check(program, *args, **options)]


def test_what_refining_mends_is_one_warning():
    program = shapeinfer.load(ATTENTION)
    [warning] = shapeinfer.check(program)
    assert (warning.severity, warning.kind, warning.affected) == ("warning", "unrefined", 13)
    assert str(program) == ATTENTION.read_text()
    assert kinds(shapeinfer.refine(program)) == []


def test_the_last_line_and_the_status_give_the_verdict():
    assert run("check", ATTENTION).out.endswith("attention.mlir: 1 warning\n")
    assert run("check", "-", stdin=run("refine", ATTENTION).out.encode()) == (0, "-: ok\n", "")
    assert (run("check", ATTENTION).status, run("check", ATTENTION, CONFLICT).status) == (0, 1)


def test_the_default_outside_the_torch_dialect_is_ranked():
    [error] = shapeinfer.check(shapeinfer.parse("func.func @f(%x: tensor<*xf32>) { return }"))
    assert "the contract `ranked` refuses a tensor without a rank" in error.notes
    model = parser.parse_model("""<ir_version: 10, opset_import: ["": 20]>
        g (float[n] x, float most) => (float[n] y) { y = Clip(x, "", most) }""")
    assert kinds(shapeinfer.load(model)) == []


def test_static_says_which_arguments_would_settle_the_rest():
    text = """func.func @main(%x: T<[?,3],f32>, %w: T<[3,3],f32>, %m: T<[4],i1>) -> (T, T) {
        %y = aten.mm %x, %w -> T
        %z = aten.nonzero %m -> T
        return %y, %z : T, T
    }"""
    program = shapeinfer.parse(sketch(text))
    argument, contents = shapeinfer.check(program, "static")
    assert (argument.kind, contents.kind) == ("dynamic-input", "data-dependent")
    assert "fixing `%x` would settle 2 of 3 values" in argument.notes
    assert argument.help.endswith("`--input '%x=[N,3]'`")
    assert kinds(program, "static", inputs={"x": "[8,3]"}) == ["data-dependent", "unrefined"]


def test_a_contract_is_said_to_refuse_only_what_it_does():
    program = shapeinfer.parse("""torch.global_slot "private" @slot : !torch.tensor
    torch.global_slot.module_initializer {
      %0 = torch.tensor.literal(dense<0.0> : tensor<f32>) : !torch.tensor
      torch.initialize.global_slots [@slot(%0 : !torch.tensor)]
    }""")
    [error] = shapeinfer.check(program, "ranked")
    assert error.notes[0].startswith("the contract `ranked` refuses a tensor without a rank")


def test_a_contract_of_ones_own():
    with shapeinfer.Registry().collecting() as registry:

        @contract("edge", extends="ranked")
        def is_narrow(type: TensorType):
            return "a tensor of f64" if type.dtype is dtypes.FLOAT64 else None

        @contract("edge")
        def is_cheap(op: Op):
            return "`tanh`" if op.name == "torch.aten.tanh" else None

    text = """func.func @main(%x: T<[2],f32>) -> T {
        %a = aten.tanh %x -> T
        %b = aten.to.dtype %a, 7, false, false, none -> T
        %c = aten.neg %b -> T
        return %c : T
    }"""
    program = shapeinfer.parse(sketch(text))
    op, type, _ = shapeinfer.check(program, "edge", registry=registry)
    assert (op.op, op.message) == ("torch.aten.tanh", "the contract `edge` refuses `tanh`")
    assert (type.op, type.affected) == ("torch.aten.to.dtype", 2)
    with pytest.raises(shapeinfer.InputError, match="no contract `edge`"):
        shapeinfer.check(program, "edge")


def test_a_contract_that_raises_is_reported_at_its_line(tmp_path):
    (rules := tmp_path / "edge.py").write_text(
        "from shapeinfer.rules import contract\n@contract('edge')\ndef f(item):\n    return 1 / 0\n"
    )
    done = run("check", ATTENTION, "--contract", "edge", "--rules", rules)
    assert done == (2, "", f"error[input]: {rules}:4: ZeroDivisionError: division by zero\n")
