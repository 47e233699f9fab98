import re

import numpy as np
import pytest

import shapeinfer
from tests.transfer_functions.mlir.running import refined, refined_alike
from transfer_functions.mlir.linalg import maps

COUNTS = [2, 3, 5, 7, 11, 13, 17, 19, 23, 29]


def tensor(shape, element="f32"):
    return f"tensor<{''.join(f'{size}x' for size in shape)}{element}>"


def hidden(line, *shapes, element="f32"):
    """One op on arguments whose sizes casts hide. `{0}` is the first type, `{t}` the last."""
    static = [tensor(shape, element) for shape in shapes]
    dynamic = [tensor("?" * len(shape), element) for shape in shapes]
    casts = [
        f"%{n} = tensor.cast %a{n} : {a} to {b}" for n, (a, b) in enumerate(zip(static, dynamic))
    ]
    return f"""
func.func @main({", ".join(f"%a{n}: {type}" for n, type in enumerate(static))}) -> {dynamic[-1]} {{
  {chr(10).join(casts)}
  %one = arith.constant {"1.0" if element == "f32" else 1} : {element}
  %r = {line.format(*dynamic, t=dynamic[-1])}
  return %r : {dynamic[-1]}
}}"""


def named(name, shapes, options=""):
    element = "i32" if name.endswith(("_q", "unsigned")) or "quantized" in name else "f32"
    zeros = 2 * (name.endswith("_q") or "quantized" in name)
    ins = "%0, %1" + ", %one" * zeros + " : {0}, {1}" + f", {element}" * zeros
    return hidden(
        f"{name} {options} ins({ins}) outs(%2 : {{t}}) -> {{t}}", *shapes, element=element
    )


def op_of(text):
    return shapeinfer.parse(text).function("main").body.blocks[0].ops[-2]


def renumbered(found):
    """The maps with their loops numbered as they come, to compare them whatever the order."""
    probes = np.eye(found[0].dims, dtype=int).tolist()
    return sorted([index for map in found for index in map.apply(probe, ())] for probe in probes)


def ranks_of(name):
    short = name.removeprefix("linalg.")
    words = maps._CONTRACTIONS[short].split(" ") if short in maps._CONTRACTIONS else None
    return [len(word) for word in words or maps._layouts(name)]


GONE = ("transpose_a", "transpose_b", "fill_rng_2d")  # not of this form in MLIR 22
NAMED = [
    f"linalg.{n}" for n in (*maps._CONTRACTIONS, *maps._WINDOWED.split()) if not n.endswith(GONE)
]


@pytest.mark.parametrize("name", NAMED)
def test_a_named_op_has_the_maps_that_mlir_gives_it(compiler, name):
    options = ""
    if re.search(r"conv_\dd_|pooling", name):
        count = sum(letter in "dhw" for letter in maps._layouts(name)[0])
        strides, dilations = (
            f"dense<{n[:count]}> : tensor<{count}xi64>" for n in ([2, 3, 4], [5, 6, 7])
        )
        options = f"{{{{strides = {strides}, dilations = {dilations}}}}}"
    vague = named(name, [[1] * rank for rank in ranks_of(name)], options)
    ours = maps.indexing_maps(op_of(vague))
    theirs = compiler("mlir-opt-22", "--linalg-generalize-named-ops", input=vague).stdout
    assert renumbered(ours) == renumbered(op_of(theirs).attrs["indexing_maps"])

    last = [count - 1 for count in COUNTS]
    shapes = [[at + 1 for at in map.apply(last, ())] for map in (*ours[:2], ours[-1])]
    text = named(name, shapes, options)
    assert shapeinfer.infer(shapeinfer.parse(text))["%r"].shape == tuple(shapes[-1])
    assert "?" not in str(shapeinfer.refine(shapeinfer.parse(text)))


SUM = "{{ ^bb0(%x: f32, %y: f32): %s = arith.addf %x, %y : f32\n linalg.yield %s : f32 }}"
ROWS = "[affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>]"
SAME = "[affine_map<(i) -> (i)>, affine_map<(i) -> (i)>]"
PAIR = "ins(%0, %1 : {0}, {1}) outs(%2 : {t})"
ONE = "ins(%0 : {0}) outs(%1 : {t})"
RUNS = [
    (f"linalg.matmul {PAIR} -> {{t}}", (2, 3), (3, 4), (2, 4)),
    (f"linalg.conv_1d {PAIR} -> {{t}}", (9,), (3,), (4,)),  # the input is longer than needed
    (f"linalg.sub {PAIR} -> {{t}}", (2, 3), (2, 3), (2, 3)),
    (f"linalg.map {{{{ arith.mulf }}}} {PAIR}", (4,), (4,), (4,)),
    (f"linalg.transpose {ONE} permutation = [1, 2, 0]", (2, 3, 4), (3, 4, 2)),
    (f"linalg.broadcast {ONE} dimensions = [0, 2]", (3,), (2, 3, 4)),
    (f"linalg.reduce {{{{ arith.addf }}}} {ONE} dimensions = [1]", (2, 3, 4), (2, 4)),
    ("linalg.fill ins(%one : f32) outs(%0 : {t}) -> {t}", (2, 3)),
    (
        f'linalg.generic {{{{indexing_maps = {ROWS}, iterator_types = ["parallel", "reduction"]}}}}'
        f" {ONE} {SUM} -> {{t}}",
        (2, 3),
        (2,),
    ),
]


@pytest.mark.parametrize("case", RUNS, ids=lambda case: case[0].split()[0])
def test_the_refined_op_is_static_and_computes_the_same(compiler, case):
    line, *shapes = case
    inputs = [np.arange(np.prod(shape)).reshape(shape) for shape in shapes]
    assert "?" not in refined_alike(compiler, hidden(line, *shapes), inputs)


TILES = "inner_dims_pos = [1] inner_tiles = [4] into %1 : {0} -> {1}"


@pytest.mark.parametrize(
    "case",
    [
        (f"linalg.softmax dimension(1) {ONE} -> {{t}}", (2, 3), (2, 3)),
        (f"linalg.winograd_filter_transform fmr(F_4_3) {ONE} -> {{t}}", (2, 3, 3, 5), (6, 6, 5, 2)),
        (f"linalg.pack %0 padding_value(%one : f32) {TILES}", (2, 7), (2, 2, 4)),
        (f"linalg.unpack %0 {TILES}", (2, 2, 4), (2, 7)),
    ],
    ids=lambda case: case[0].split()[0],
)
def test_ops_without_loops_become_static(compiler, case):
    assert "?" not in refined(compiler, hidden(*case))


def test_a_scan_of_torch_mlir_becomes_static(compiler):
    text = """
func.func @main(%x: tensor<2x3xi32>, %y: tensor<2xi32>) -> tensor<?x?xi32> {
  %a = tensor.cast %x : tensor<2x3xi32> to tensor<?x?xi32>
  %b = tensor.cast %y : tensor<2xi32> to tensor<?xi32>
  %r:2 = tm_tensor.scan dimension(1) inclusive(true) ins(%a : tensor<?x?xi32>)
      outs(%a, %b : tensor<?x?xi32>, tensor<?xi32>) {
  ^bb0(%p: i32, %q: i32):
    %s = arith.addi %p, %q : i32
    tm_tensor.yield %s : i32
  } -> tensor<?x?xi32>, tensor<?xi32>
  return %r#0 : tensor<?x?xi32>
}"""
    assert "?" not in refined(compiler, text, verifier="torch-mlir-opt")


@pytest.mark.parametrize(
    ("case", "words"),
    [
        ((f"linalg.matmul {PAIR} -> {{t}}", (2, 3), (4, 5), (2, 5)), "3 in `%0` and 4 in `%1`"),
        ((f"linalg.add {PAIR} -> {{t}}", (1, 3), (2, 3), (2, 3)), "1 in `%0` and 2 in `%1`"),
        ((f"linalg.matmul {PAIR} -> {{t}}", (2, 3), (3,), (2, 5)), "must have rank 2"),
        ((f"linalg.conv_1d {PAIR} -> {{t}}", (5,), (3,), (4,)), "reach index 5"),
        ((f"linalg.pack %0 {TILES}", (2, 16), (2, 2, 4)), "at least 4"),
    ],
)
def test_a_mismatch_is_a_conflict_at_the_op(case, words):
    (found,) = shapeinfer.infer(shapeinfer.parse(hidden(*case))).diagnostics
    assert (found.kind, found.op) == ("conflict", case[0].split()[0]) and words in found.message


def test_an_empty_convolution_still_verifies(compiler):
    refined(compiler, hidden(f"linalg.conv_1d {PAIR} -> {{t}}", (4,), (1,), (0,)))


@pytest.mark.parametrize(
    ("line", "size"),
    [
        (
            f'linalg.generic {{indexing_maps = {SAME}, iterator_types = ["parallel"]}}'
            " ins(%v : V) outs(%e : V) { ^bb0(%x: i64, %y: i64):\n %i = linalg.index 0 : index\n"
            " %j = arith.index_cast %i : index to i64\n %s = arith.addi %x, %j : i64\n"
            " linalg.yield %s : i64 } -> V",
            "n + 1",
        ),
        ("linalg.mul ins(%v, %v : V, V) outs(%e : V) -> V", "n*n"),
        ("linalg.map { arith.addi } ins(%v, %v : V, V) outs(%e : V)", "2*n"),
        ("linalg.fill ins(%k : i64) outs(%e : V) -> V", "n"),
        ("linalg.copy ins(%v : V) outs(%e : V) -> V", "n"),
    ],
)
def test_sizes_are_followed_through_small_tensors(line, size):
    text = f"""
func.func @main(%t: tensor<?xf32>) -> tensor<?xf32> {{
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = tensor.dim %t, %c0 : tensor<?xf32>
  %k = arith.index_cast %n : index to i64
  %v = tensor.from_elements %k, %k : V
  %e = tensor.empty() : V
  %w = {line}
  %l = tensor.extract %w[%c1] : V
  %m = arith.index_cast %l : i64 to index
  %r = tensor.empty(%m) : tensor<?xf32>
  return %r : tensor<?xf32>
}}""".replace("V", "tensor<2xi64>")
    facts = shapeinfer.infer(shapeinfer.parse(text), inputs={"%t": "[n]"})
    assert str(facts["%r"]) == f"f32[{size}]"


def test_an_op_that_only_copies_is_folded(compiler):
    body = "{{ ^bb0(%x: f32, %y: f32):\n linalg.yield %x : f32 }}"
    head = f'linalg.generic {{{{indexing_maps = {SAME}, iterator_types = ["parallel"]}}}}'
    assert "linalg" not in refined(compiler, hidden(f"{head} {ONE} {body} -> {{t}}", (3,), (3,)))
    turned = hidden(f"linalg.transpose {ONE} permutation = [1, 0]", (3, 3), (3, 3))
    assert "linalg.transpose" in refined(compiler, turned)


def test_an_op_on_buffers_passes_through():
    text = """
func.func @main(%a: memref<?x?xf32>) {
  linalg.matmul ins(%a, %a : memref<?x?xf32>, memref<?x?xf32>) outs(%a : memref<?x?xf32>)
  return
}"""
    assert str(shapeinfer.refine(shapeinfer.parse(text))) == text
