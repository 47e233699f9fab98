"""Lowered code tells the range of its indices, though it computes them point by point."""

import pytest

import shapeinfer

PROGRAM = """
#each = affine_map<(d0) -> (d0)>
func.func @main(%ids: tensor<?xi64>, %table: tensor<8xf32>) -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : i64
  %c7 = arith.constant 7 : i64
  %c8 = arith.constant 8 : index
  %n = tensor.dim %ids, %c0 : tensor<?xi64>
  %blank = tensor.empty(%n) : tensor<?xi64>
  %places = linalg.generic {indexing_maps = [#each], iterator_types = ["parallel"]}
      outs(%blank : tensor<?xi64>) {
  ^bb0(%old: i64):
    %i = linalg.index 0 : index
    %at = arith.index_cast %i : index to i64
    %made = arith.STEP : i64
    linalg.yield %made : i64
  } -> tensor<?xi64>
  %room = tensor.empty(%n) : tensor<?xf32>
  %y = linalg.generic {indexing_maps = [#each, #each], iterator_types = ["parallel"]}
      ins(INDICES : tensor<?xi64>) outs(%room : tensor<?xf32>) {
  ^bb0(%in: i64, %out: f32):
    %k = arith.index_cast %in : i64 to index
    %fits = arith.cmpi slt, %k, %c8 : index
    CHECK
    %found = tensor.extract %table[%k] : tensor<8xf32>
    linalg.yield %found : f32
  } -> tensor<?xf32>
  return %y : tensor<?xf32>
}"""
ASSERT = 'cf.assert %fits, "too far"'


def summary_of(step="addi %at, %c2", indices="%places", check=""):
    text = PROGRAM.replace("STEP", step).replace("INDICES", indices).replace("CHECK", check)
    found = shapeinfer.summary(shapeinfer.parse(text), inputs={"ids": "[n]"})
    return list(map(str, found.accepts)), [each.message for each in found.unchecked]


def test_an_assertion_on_each_index_is_a_requirement():
    assert summary_of(check=ASSERT) == (["n <= 6"], [])


def test_without_it_the_lookup_is_only_safe_up_to_that_size():
    accepts, [why] = summary_of()
    assert accepts == [] and why.startswith("it is safe if n <= 6;")


@pytest.mark.parametrize("check", ["", ASSERT])
@pytest.mark.parametrize("options", [{"step": "minsi %at, %c7"}, {"indices": "%ids"}])
def test_clamped_indices_and_token_ids_need_nothing(options, check):
    assert summary_of(check=check, **options) == ([], [])


@pytest.mark.parametrize("step", ["xori %at, %c2", "addi %at, %old"])
@pytest.mark.parametrize("check", ["", ASSERT])
def test_indices_that_are_not_followed_are_unchecked(step, check):
    accepts, unchecked = summary_of(step, check=check)
    assert accepts == [] and len(unchecked) == 1
