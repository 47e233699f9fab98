import pytest

import shapeinfer
from tests.sketch import refined, sketch

PROGRAMS = {
    "straight": """
    func.func @main(%x: T<[?,4],f32>) -> T {
      %a = aten.relu %x -> T
      return %a : T
    }""",
    "unknown user": """
    func.func @main(%x: T<[2,4],f32>) {
      %a = aten.relu %x -> T
      "my.sink"(%a) : (T) -> ()
      return
    }""",
    "branches": """
    func.func @main(%x: T<[2,4],f32>, %flag: Bool) -> T {
      %r = torch.prim.If %flag -> (T) {
        %a = aten.relu %x -> T
        torch.prim.If.yield %a : T
      } else {
        %z = aten.cat [%x, %x], 0 -> T
        torch.prim.If.yield %z : T
      }
      return %r : T
    }""",
    "loop": """
    func.func @main(%x: T<[2,4],f32>, %n: Int) -> T {
      %t0 = aten.relu %x -> T
      %r = torch.prim.Loop %n, %true, init(%t0) {
      ^bb0(%i: Int, %t: T):
        %u = aten.cat [%t, %x], 0 -> T
        torch.prim.Loop.condition %true, iter(%u : T)
      } : (Int, Bool, T) -> T
      return %r : T
    }""",
    "calls": """
    func.func private @act(%t: T) -> T {
      %u = aten.relu %t -> T
      return %u : T
    }
    func.func @main(%x: T<[2,4],f32>, %y: T<[3,4],f32>) -> (T, T) {
      %tx = aten.relu %x -> T
      %ty = aten.relu %y -> T
      %a = func.call @act(%tx) : (T) -> T
      %b = func.call @act(%ty) : (T) -> T
      %d = aten.relu %a -> T
      return %d, %b : T, T
    }""",
}


def test_results_and_the_signature_are_refined():
    assert refined(PROGRAMS["straight"]).count("!torch.vtensor<[?,4],f32>") == 5


def test_a_kept_signature_gets_a_cast():
    text = refined(PROGRAMS["straight"], keep_signatures=True)
    assert "-> !torch.vtensor {" in text
    assert "tensor_static_info_cast %a : !torch.vtensor<[?,4],f32> to !torch.vtensor\n" in text


def test_an_op_that_we_do_not_know_keeps_its_operand_s_type():
    assert '"my.sink"(%cast) : (!torch.vtensor) -> ()' in refined(PROGRAMS["unknown user"])


@pytest.mark.parametrize("name", ["branches", "loop"])
def test_what_must_agree_gets_one_type(name):
    assert "return %r : !torch.vtensor<[?,4],f32>" in refined(PROGRAMS[name])


def test_a_private_function_gets_the_type_that_all_its_callers_allow():
    text = refined(PROGRAMS["calls"])
    assert "@act(%t: !torch.vtensor<[?,4],f32>) -> !torch.vtensor<[?,4],f32>" in text
    assert "-> (!torch.vtensor<[2,4],f32>, !torch.vtensor<[3,4],f32>)" in text


@pytest.mark.parametrize("options", [{}, {"fold": False}, {"keep_signatures": True}], ids=str)
@pytest.mark.parametrize("name", PROGRAMS)
def test_the_output_verifies_and_a_second_run_changes_nothing(name, options, compiler):
    once = refined(PROGRAMS[name], **options)
    assert str(shapeinfer.refine(shapeinfer.parse(once), **options)) == once
    verified = compiler("torch-mlir-opt", "--allow-unregistered-dialect", input=once)
    assert verified.returncode == 0, verified.stderr


def test_the_program_that_is_given_is_left_alone():
    program = shapeinfer.parse(text := sketch(PROGRAMS["loop"]))
    shapeinfer.refine(program)
    assert str(program) == text


def test_a_program_that_cannot_run_is_not_refined():
    with pytest.raises(shapeinfer.ConflictError):
        refined(PROGRAMS["straight"].replace("relu %x", "permute %x, [0]"))


def test_what_goes_into_a_dict_keeps_the_type_that_the_dict_states():
    text = refined("""
    func.func @main(%x: T<[2],f32>, %key: Int) -> !torch.dict<int, vtensor> {
      %y = aten.neg %x -> T
      %d = torch.prim.DictConstruct keys(%key : Int) values(%y : T) -> !torch.dict<int, vtensor>
      return %d : !torch.dict<int, vtensor>
    }""")
    assert "%y : !torch.vtensor<[2],f32> to !torch.vtensor\n" in text
    assert "values(%cast : !torch.vtensor)" in text


def test_a_shape_calculation_takes_the_type_of_its_body():
    text = refined("""
    func.func @main(%x: T<[2],f32>) -> T {
      %r = torch.shape.calculate {
        %y = aten.neg %x -> T
        torch.shape.calculate.yield %y : T
      } shapes {
        %s = aten.size %x -> Ints
        torch.shape.calculate.yield.shapes %s : Ints
      } : T
      return %r : T
    }""")
    assert "} : !torch.vtensor<[2],f32>" in text
