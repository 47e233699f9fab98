"""The loops, branches and accesses of `affine`."""

import pytest

import shapeinfer
from tests.transfer_functions.mlir.running import refined, refined_alike
from tests.transfer_functions.mlir.shorthand import conflict_in, types_in
from tests.transfer_functions.mlir.test_memref import generic, on_4x6, program


def test_every_form_is_read_and_written(compiler):
    body = """%n = memref.dim %m, %c0 : B2
      %tag = memref.alloc(%c1) : memref<?xi32>
      %far = memref.alloc(%c24) : memref<?xf32, 1>
      %r = affine.for %i = max affine_map<()[s] -> (0, s - 9)>()[%n] to %n step 2
          iter_args(%b = %m) -> (B2) {
        %v = affine.load %b[symbol(%n) - %i - 1, %i floordiv 2] : B2
        affine.if affine_set<(i)[s] : (i >= 1, i <= s, i mod 2 == 0)>(%i)[%n] {
          affine.store %v, %b[%i - 1, 0] : B2
        } else {
          affine.prefetch %b[%i + 9, 0], write, locality<1>, data : B2
        }
        affine.yield %b : B2
      } {note}
      %sum = affine.parallel (%i, %j) = (0, max(0, symbol(%n) - 2)) to (%n, min(6, %n)) step (1, 2)
          reduce ("addf") -> (f32) {
        %v = affine.load %m[%i, %j] : B2
        affine.yield %v : f32
      }
      %lanes = affine.vector_load %m[0, 0] : B2, vector<2xf32>
      affine.vector_store %lanes, %m[1, %n] : B2, vector<2xf32>
      affine.dma_start %m[0, 0], %far[0], %tag[0], %n : B2, memref<?xf32, 1>, memref<?xi32>
      affine.dma_wait %tag[0], %n : memref<?xi32>"""
    text = on_4x6(body, "B2")
    assert "?" not in refined(compiler, text)
    without_transfers = "\n".join(line for line in text.split("\n") if "dma" not in line)
    assert "?" not in refined(compiler, generic(compiler, without_transfers))


def test_a_loop_carries_sizes(compiler):
    body = """%r = affine.for %i = 1 to %n step 2 iter_args(%t = %x) -> (V) {
                %longer = tensor.concat dim(0) %t, %x : (V, V) -> V
                affine.yield %longer : V
              }"""
    text = program(body, "%x: 3", "%n: index", result="V")
    assert "-> tensor<12xf32> {" in refined(compiler, text, assume=["n == 6"])


def test_a_counter_has_its_range_and_a_condition_is_a_fact(compiler):
    body = """%r = affine.for %i = 0 to 8 iter_args(%sum = %c0) -> (index) {
                %small = arith.cmpi slt, %i, %c8 : index
                %e = affine.if affine_set<(i) : (i - 5 == 0)>(%i) -> index {
                  %twice = arith.addi %i, %i : index
                  affine.yield %twice : index
                } else {
                  %picked = arith.select %small, %c1, %c2 : index
                  affine.yield %picked : index
                }
                %more = arith.addi %sum, %e : index
                affine.yield %more : index
              }"""
    text = program(body)
    assert (types_in(text)["%twice"], types_in(text)["%picked"]) == ("int 10", "int 1")
    refined_alike(compiler, text, [])


def test_a_decided_branch_folds(compiler):
    body = """%n = tensor.dim %x, %c0 : V
              %r = affine.if affine_set<()[s] : (s - 4 >= 0)>()[%n] -> index {
                affine.yield %c1 : index
              } else {
                %e = tensor.extract %x[%c0] : V
                %whole = arith.fptosi %e : f32 to i64
                %other = arith.index_cast %whole : i64 to index
                affine.yield %other : index
              }"""
    assert "affine" not in refined_alike(compiler, program(body, "%x: 3"), [[7, 8, 9]])


def nest(access, rows=4):
    return on_4x6(
        f"""affine.for %i = 0 to {rows} {{
              affine.for %j = 0 to 3 {{
                {access}
              }}
            }}
            %r = memref.rank %m : B2""",
        "index",
    )


@pytest.mark.parametrize(
    "access",
    [
        "%v = affine.load %m[%i + 1, %j] : B2",
        "affine.store %one, %m[%i, %j - 1] : B2",
        "%k = affine.apply affine_map<(a, b) -> (a + 2 * b)>(%i, %j)\n"
        "%v = affine.load %m[0, %k] : B2",
    ],
)
def test_a_loop_that_leaves_its_buffer_is_a_conflict(access):
    assert conflict_in(nest(access)).startswith("affine.")
    assert types_in(nest(access, rows=0))


@pytest.mark.parametrize(
    "access",
    [
        "affine.if affine_set<(i) : (2 - i >= 0)>(%i) {\n"
        " affine.store %one, %m[%i + 1, 0] : B2\n }",
        "affine.for %k = affine_map<(i) -> (i + 1)>(%i) to 4 {\n"
        " affine.store %one, %m[%i + 1, %k] : B2\n }",
        "%own = affine.apply affine_map<(i) -> (i + 1)>(%i)\n %b = memref.alloc(%own) : B1\n"
        " affine.store %one, %b[%i] : B1",
    ],
)
def test_an_access_that_not_every_round_makes_alike_is_none(access):
    assert types_in(nest(access))


def test_a_loop_states_what_it_needs_of_its_buffers():
    body = """%r = memref.dim %a, %c0 : B1
              affine.for %i = 0 to %r {
                %v = affine.load %a[%i] : B1
                affine.store %v, %b[%i] : B1
              }"""
    facts = shapeinfer.infer(shapeinfer.parse(program(body, "%a: B1", "%b: B1")))
    needed = " and ".join(each.condition for each in facts.constraints)
    assert eval(needed, {"a_dim0": 3, "b_dim0": 3}) and not eval(needed, {"a_dim0": 3, "b_dim0": 2})


def test_an_index_is_taken_apart_and_put_together(compiler):
    body = """%p:3 = affine.delinearize_index %c59 into (4, %c5) : index, index, index
              %r = affine.linearize_index disjoint [%p#1, %p#2] by (4, %c5) : index"""
    text = program(body, result="index, index", returns="%p#0, %r")
    assert types_in(text)["%r"] == "int 19"
    assert "affine" not in refined_alike(compiler, text, [])


def test_a_counter_that_is_a_number_in_one_round_still_varies():
    """The loop changes a size, so its rounds are solved one by one."""
    body = """%r = affine.for %i = 0 to 4 iter_args(%t = %x) -> (V) {
                affine.for %k = affine_map<(i) -> (i + 1)>(%i) to 4 {
                  affine.store %one, %m[%i + 1] : B1
                }
                %twice = tensor.concat dim(0) %t, %t : (V, V) -> V
                affine.yield %twice : V
              }"""
    facts = shapeinfer.infer(shapeinfer.parse(program(body, "%x: 3", "%m: B1", result="V")))
    assert str(facts["%r"]) == "f32[48]"
    assert all(eval(each.condition, {"m_dim0": 4}) for each in facts.constraints)
