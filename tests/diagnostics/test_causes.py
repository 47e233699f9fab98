"""Each kind of cause gives one error, which stands at its root and says what to do."""

import pytest

import shapeinfer
from shapeinfer.diagnostics.kinds import KINDS
from tests.sketch import sketch


def errors_in(text, contract=None, **options):
    found = shapeinfer.check(shapeinfer.parse(sketch(text)), contract, **options)
    assert {each.kind for each in found} <= KINDS.keys()
    return [each for each in found if each.severity == "error"]


def main(body, args="%x: T<[2,3],f32>"):
    """The body defines `%y`, which two more ops then spread."""
    return f"""func.func @main({args}) -> T {{
        {body}
        %z = aten.neg %y -> T
        %end = aten.neg %z -> T
        return %end : T
    }}"""


CUSTOM = '%y = torch.operator "torch.acme.gate"(%x) : (T<[2,3],f32>) -> T'
BRANCHES = """%y = torch.prim.If %flag -> (T) {
    %a = aten.unsqueeze %x, 0 -> T
    torch.prim.If.yield %a : T
} else {
    %b = aten.relu %x -> T
    torch.prim.If.yield %b : T
}"""
LOOP = """%first = aten.relu %x -> T
%y = torch.prim.Loop %n, %true, init(%first) {
^bb0(%i: Int, %a: T):
    %b = aten.unsqueeze %a, 0 -> T
    torch.prim.Loop.condition %true, iter(%b : T)
} : (Int, Bool, T) -> T"""
CALLEE = "func.func private @f(%a: T) -> T {\n%b = aten.relu %a -> T\nreturn %b : T\n}\n"
CALLS = """%p = aten.relu %x -> T
%q = aten.unsqueeze %x, 0 -> T
%r = func.call @f(%p) : (T) -> T
%y = func.call @f(%q) : (T) -> T"""
CALL = "%p = aten.relu %x -> T\n%y = func.call @f(%p) : (T) -> T"
ALIAS = """%m = torch.copy.to_tensor %x : M<[?,?],f32>
%t = aten.t %m -> M
%v = aten.reshape %t, [-1] -> M
%w = aten.fill_.Scalar %v, 0 -> M
%y = torch.copy.to_vtensor %m : T<[?,?],f32>"""
LARGE = """%all = aten.arange 100, none, none, none, none -> T
%most = aten.max %all -> T
%n = aten.Int.Tensor %most -> Int
%y = aten.zeros [%n], none, none, none, none -> T"""

# The program, the contract, and then the error's kind, its op, and a word of its help.
CASES = {
    "no-rule": (main(CUSTOM), None, "missing-transfer-function", "torch.acme.gate", "coverage"),
    "unknown-operand": (
        main("%y = aten.squeeze.dim %x, 0 -> T", "%x: T<[?,3],f32>"),
        None, "unknown-operand", "torch.aten.squeeze.dim", "--assume 'x_dim0 >= 2'",
    ),
    "run-time-flag": (
        main("%y = aten.amax %x, [0], %keep -> T", "%x: T<[2,3],f32>, %keep: Bool"),
        None, "dynamic-input", "func.func", "make `%keep` a constant",
    ),
    "untyped-argument": (
        main("%y = aten.relu %x -> T", "%x: T"), None, "untyped-argument", "func.func", "--input",
    ),
    "branches": (
        main(BRANCHES, "%x: T<[2,3],f32>, %flag: Bool"),
        None, "disagreement", "torch.prim.If", "agree",
    ),
    "rounds": (
        main(LOOP, "%x: T<[2,3],f32>, %n: Int"), None, "disagreement", "torch.prim.Loop", "agree",
    ),
    "callers": (CALLEE + main(CALLS), None, "disagreement", "func.func", "agree"),
    "external": (
        "func.func private @f(T) -> T\n" + main(CALL),
        None, "external-function", "func.call", "body",
    ),
    "contents": (
        main("%y = aten.nonzero %x -> T"), "static", "data-dependent", "torch.aten.nonzero", "mask",
    ),
    "alias": (
        main(ALIAS, "%x: T<[?,?],f32>"), None, "mutation", "torch.aten.fill_.Scalar", "clone",
    ),
    "false-type": (
        main("%y = aten.t %x -> T<[2,3],f32>"), None, "conflict", "torch.aten.t", "declared type",
    ),
    "budget": (main(LARGE, ""), "static", "limit", "torch.aten.arange", "--budget 100"),
}  # fmt: skip


@pytest.mark.parametrize(("text", "contract", "kind", "op", "help"), CASES.values(), ids=CASES)
def test_one_error_at_the_root(text, contract, kind, op, help):
    [error] = errors_in(text, contract, budget=50)
    assert (error.kind, error.op) == (kind, op)
    assert help in error.help
    assert error.affected >= 2


@pytest.mark.parametrize(
    ("case", "options"),
    [
        ("unknown-operand", {"assume": ["x_dim0 >= 2"]}),
        ("untyped-argument", {"inputs": {"%x": "f32[batch,128]"}}),
        ("false-type", {"ignore_declared": True}),
        ("budget", {"budget": 100}),
    ],
)
def test_the_help_works(case, options):
    assert errors_in(*CASES[case][:2], **options) == []


@pytest.mark.parametrize(
    ("type", "lacking"), [("T<[2,?,4],unk>", "f32"), ("T<*,f16>", "[batch,128]")]
)
def test_the_example_for_an_argument_does_not_contradict_its_type(type, lacking):
    text = main("%y = aten.relu %x -> T", f"%x: {type}")
    [error] = errors_in(text)
    assert error.help.rstrip("`'").endswith(f"%x={lacking}")
    assert errors_in(text, inputs={"x": lacking}) == []


def test_a_disagreement_shows_its_sides_by_the_users_names():
    [error] = errors_in(CASES["branches"][0])
    said = [step.message for step in error.cause]
    assert said == ["here `%a` is `f32[1, 2, 3]`", "here `%b` is `f32[2, 3]`"]


def test_a_starved_rule_leads_back_to_the_op_without_one():
    body = """%axis = torch.operator "torch.acme.axis"(%x) : (T<[2,3],f32>) -> Int
    %y = aten.squeeze.dim %x, %axis -> T"""
    [error] = errors_in(main(body.replace("[2,3]", "[1,3]"), "%x: T<[1,3],f32>"))
    assert (error.kind, error.op) == ("missing-transfer-function", "torch.acme.axis")
    assert error.effects[0].op == "torch.aten.squeeze.dim"


def test_an_op_without_a_rule_is_one_error_wherever_it_stands():
    [error] = errors_in(main(CUSTOM.replace("%y", "%unused") + "\n" + CUSTOM))
    assert error.affected == 4
    assert "the same arises at line 3" in error.notes


def test_two_roots_are_two_errors():
    other = CUSTOM.replace("%y", "%a").replace("gate", "norm")
    text = main(f"{other}\n{CUSTOM.replace('%y', '%b')}\n%y = aten.mul.Tensor %a, %b -> T")
    assert [error.op for error in errors_in(text)] == ["torch.acme.norm", "torch.acme.gate"]


def test_a_conflict_does_not_hide_an_op_without_a_rule():
    text = main(f"%bad = aten.t %x -> T<[2,3],f32>\n{CUSTOM}")
    assert [error.kind for error in errors_in(text)] == ["conflict", "missing-transfer-function"]


def test_an_op_without_a_rule_is_only_a_warning_if_its_type_is_declared():
    program = shapeinfer.parse(sketch(main(CUSTOM + "<[2,3],f32>")))
    assert {each.severity for each in shapeinfer.check(program)} == {"warning"}


def test_a_write_by_an_op_without_a_rule_is_said_once():
    body = """%m = torch.copy.to_tensor %x : M<[2,3],f32>
    torch.operator "torch.acme.scale_"(%m) : (M<[2,3],f32>) -> ()
    %y = torch.copy.to_vtensor %m : T<[2,3],f32>"""
    found = shapeinfer.check(shapeinfer.parse(sketch(main(body))))
    assert [each.kind for each in found] == ["missing-transfer-function", "unrefined"]
