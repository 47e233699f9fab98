"""torch-mlir drops the exit of a loop that starts on a literal `true`."""

import re

import pytest

import shapeinfer
from tests.sketch import refined
from tests.transfer_functions.torch.executor import execute, torch

STARTS = {
    "a comparison": "%enter = aten.lt.int 0, 3 -> Bool",
    "a static size": "%n = aten.size.int %x, 0 -> Int\n%enter = aten.gt.int %n, 0 -> Bool",
    "a tensor": """%zero = torch.vtensor.literal(dense<0> : tensor<si64>) : T<[],si64>
      %below = aten.lt.Scalar %zero, 3 -> T<[],i1>
      %enter = aten.Bool.Tensor %below -> Bool""",
    "a tuple": """%pair = torch.prim.TupleConstruct %true : Bool -> !torch.tuple<bool>
      %enter = torch.prim.TupleUnpack %pair : !torch.tuple<bool> -> Bool""",
    "a branch": """%enter = torch.prim.If %true -> (Bool) {
        torch.prim.If.yield %true : Bool
      } else {
        torch.prim.If.yield %false : Bool
      }""",
}


def loop(start, again="aten.Bool.Tensor %small -> Bool"):
    return f"""
    func.func @main(%x: T<[2],f32>) -> T<[2],f32> {{
      {start}
      %out = torch.prim.Loop %c10, %enter, init(%x) {{
      ^bb0(%round: Int, %y: T<[2],f32>):
        %twice = aten.mul.Scalar %y, 2 -> T<[2],f32>
        %sum = aten.sum %twice, none -> T<[],f32>
        %small = aten.lt.Scalar %sum, 10 -> T<[],i1>
        %again = {again}
        torch.prim.Loop.condition %again, iter(%twice : T<[2],f32>)
      }} : (Int, Bool, T<[2],f32>) -> T<[2],f32>
      return %out : T<[2],f32>
    }}"""


@pytest.mark.parametrize("name", STARTS)
def test_a_loop_that_may_end_early_is_lowered_with_its_exit(compiler, name):
    after = refined(loop(STARTS[name]))
    assert str(shapeinfer.refine(shapeinfer.parse(after))) == after
    assert execute(after, torch.ones(2))[0].tolist() == [8, 8]
    lowered = compiler("torch-mlir-opt", "--canonicalize", "--convert-torch-to-scf", input=after)
    assert "scf.while" in lowered.stdout, lowered.stderr


@pytest.mark.parametrize("name", STARTS)
def test_a_loop_that_never_ends_early_becomes_a_counted_one(name):
    after = refined(loop(STARTS[name], "aten.ge.int %round, 0 -> Bool"))
    assert re.findall(r"(?:Loop %\w+,|condition) %([a-z]+)", after) == ["true", "true"]
    assert "Bool.Tensor" not in after


def test_no_literal_reaches_such_a_loop_through_a_call(compiler):
    callee = loop("").replace("@main(", "private @run(%enter: Bool, ")
    after = refined(f"""{callee}
    func.func @main(%x: T<[2],f32>, %flag: Bool) -> T<[2],f32> {{
      {STARTS["a tensor"]}
      %a = func.call @run(%enter, %x) : (Bool, T<[2],f32>) -> T<[2],f32>
      %b = func.call @run(%flag, %a) : (Bool, T<[2],f32>) -> T<[2],f32>
      return %b : T<[2],f32>
    }}""")
    lowered = compiler("torch-mlir-opt", "--inline", "--convert-torch-to-scf", input=after)
    assert lowered.stdout.count("scf.while") == 2, lowered.stderr
