"""`torch.operator "onnx.*"`, as torch-mlir's importer writes it."""

import onnx.inliner
import pytest

import shapeinfer
from tests.frontends.onnx.models import feeds_for, model
from tests.transfer_functions.onnx.importer import assert_refines_truly
from tests.transfer_functions.onnx.random_graphs import random_model, runs_of
from tests.transfer_functions.onnx.test_control import CASES, FRAME

MATRIX, BOOL = "!torch.vtensor<[2,3],f32>", "!torch.vtensor<[],i1>"
COUNT, FALSE_SCALAR = "!torch.vtensor<[],si64>", "!torch.vtensor<[],f32>"
YES = f"""
      %yes = torch.operator "onnx.Constant"() {{torch.onnx.value = dense<true> : tensor<i1>}}
          : () -> {BOOL}
"""


def function(body, result, opset=18):
    return shapeinfer.parse(f"""
    func.func @main(%x: {MATRIX}, %c: {BOOL}, %k: {COUNT}) -> {result}
        attributes {{torch.onnx_meta.opset_version = {opset} : si64}} {{
      {body}
      return %y : {result}
    }}""")


def doubled(value, type):
    attributes = "{torch.onnx.axis = 0 : si64}"
    return f'torch.operator "onnx.Concat"({value}, %x) {attributes} : ({type}, {MATRIX})'


def test_a_false_rank_0_is_mended_with_a_warning():
    program = function(f"%y = {doubled('%x', MATRIX)} -> {FALSE_SCALAR}", FALSE_SCALAR)
    said = {(each.severity, each.kind) for each in shapeinfer.infer(program).diagnostics}
    assert said == {("warning", "stale-type")}
    assert "return %y : !torch.vtensor<[4,3],f32>" in str(shapeinfer.refine(program))


def test_a_rank_0_after_an_op_without_a_rule_is_not_believed():
    body = f'%y = torch.operator "onnx.Acme"(%x) : ({MATRIX}) -> {FALSE_SCALAR}'
    assert str(shapeinfer.infer(function(body, FALSE_SCALAR))["%y"]) == "f32[*]"


def test_any_other_false_type_is_a_conflict():
    program = function(f"%y = {doubled('%x', MATRIX)} -> {MATRIX}", MATRIX)
    assert [each.kind for each in shapeinfer.infer(program).diagnostics] == ["conflict"]


def test_the_function_states_the_opset():
    body = f"""
      %scales = torch.operator "onnx.Constant"() {{torch.onnx.value = dense<2.0> : tensor<2xf32>}}
          : () -> !torch.vtensor<[2],f32>
      %y = torch.operator "onnx.Resize"(%x, %scales)
          : ({MATRIX}, !torch.vtensor<[2],f32>) -> {FALSE_SCALAR}"""
    old, new = (shapeinfer.infer(function(body, FALSE_SCALAR, opset))["%y"] for opset in (10, 11))
    assert str(old) == "f32[4, 6]" != str(new)


def test_the_regions_of_an_if_are_else_and_then():
    body = f"""{YES}
      %y = torch.operator "onnx.If"(%yes) : ({BOOL}) -> {FALSE_SCALAR} {{
        torch.operator_terminator %x : {MATRIX}
      }}, {{
        %t = {doubled("%x", MATRIX)} -> {FALSE_SCALAR}
        torch.operator_terminator %t : {FALSE_SCALAR}
      }}"""
    text = str(shapeinfer.refine(function(body, FALSE_SCALAR)))
    assert "onnx.If" not in text and "return %t : !torch.vtensor<[4,3],f32>" in text


def test_a_loop_body_typed_for_its_first_round_is_typed_for_all():
    body = f"""
      %y = torch.operator "onnx.Loop"(%k, %c, %x) : ({COUNT}, {BOOL}, {MATRIX}) -> {FALSE_SCALAR} {{
      ^bb0(%i: {COUNT}, %on: {BOOL}, %state: {MATRIX}):
        %next = {doubled("%state", MATRIX)} -> !torch.vtensor<[4,3],f32>
        torch.operator_terminator %on, %next : {BOOL}, !torch.vtensor<[4,3],f32>
      }}"""
    text = str(shapeinfer.refine(function(body, FALSE_SCALAR)))
    assert "%state: !torch.vtensor<[?,3],f32>" in text and "[4,3]" not in text
    assert "return %y : !torch.vtensor<[?,3],f32>" in text


@pytest.mark.parametrize(("keep", "element"), [(False, "[2,3]"), (True, "[]")])
def test_a_returned_sequence_is_mended_with_the_signature(keep, element):
    listed = "!torch.list<vtensor<[],f32>>"
    body = f'%y = torch.operator "onnx.SequenceConstruct"(%x) : ({MATRIX}) -> {listed}'
    text = str(shapeinfer.refine(function(body, listed), keep_signatures=keep))
    assert text.count(f"!torch.list<vtensor<{element},f32>>") == 3


def test_a_decided_if_hands_on_a_sequence_of_another_type():
    exact, loose = "!torch.list<vtensor<[2,3],f32>>", "!torch.list<vtensor<[?,?],f32>>"
    side = f"""{{
        %s = torch.operator "onnx.SequenceConstruct"(%x) : ({MATRIX}) -> {exact}
        torch.operator_terminator %s : {exact}
      }}"""
    body = f'{YES} %y = torch.operator "onnx.If"(%yes) : ({BOOL}) -> {loose} {side}, {side}'
    text = str(shapeinfer.refine(function(body, loose)))
    assert "onnx.If" not in text and "derefine" not in text
    assert f"({exact}) -> {loose}" in text


@pytest.mark.parametrize(("nodes", "expected"), CASES.values(), ids=CASES)
def test_control_flow(nodes, expected):
    proto = model(FRAME % (f"float[?{',?' * expected.count(',')}]", nodes))
    text = assert_refines_truly(proto, [feeds_for(proto, n=n) for n in (1, 2, 5)])
    sizes = (size if size.isdigit() else "?" for size in expected[4:-1].split(", "))
    assert f"-> !torch.vtensor<[{','.join(sizes)}],f32> attributes" in text


@pytest.mark.parametrize("seed", range(12))
def test_random_graphs(seed):
    proto = onnx.inliner.inline_local_functions(random_model(seed))
    assert_refines_truly(proto, list(runs_of(proto)))
