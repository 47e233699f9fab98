"""Ops whose verifiers tie their types take the sizes that are known, though others are not."""

import re

import pytest

from tests.transfer_functions.mlir.running import refined

TILES = "inner_dims_pos = [1] inner_tiles = [{}] into %1 : {{0}} -> {{1}}"
PACK = "linalg.pack %0 padding_value(%pad : f32) outer_dims_perm = [1, 0] " + TILES
UNPADDED, UNPACK = "linalg.pack %0 " + TILES, "linalg.unpack %0 " + TILES
WINOGRAD = "linalg.winograd_input_transform fmr(F_2_3) ins(%0 : {0}) outs(%1 : {1}) -> {1}"
ATTENTION = "tm_tensor.attention ins(%0, %1, %2 : {0}, {1}, {2}) outs(%3 : {3}) -> {3}"
SORT = """tm_tensor.sort dimension(1) outs(%0 : {0}) {{
  ^bb0(%a: f32, %b: f32):
    %less = arith.cmpf ole, %a, %b : f32
    tm_tensor.yield %less : i1
  }} -> {0}"""
SCAN = """tm_tensor.scan dimension(1) inclusive(true) ins(%0 : {0}) outs(%1, %2 : {1}, {2}) {{
  ^bb0(%a: f32, %b: f32):
    tm_tensor.yield %a : f32
  }} -> {1}, {2}"""


def program(line, *shapes):
    """A size after a `!` is stated by the op. The others are known only from the arguments."""
    known = [f"tensor<{each.replace('!', '')}xf32>" for each in shapes]
    stated = [
        f"tensor<{re.sub(r'(?<![!0-9])[0-9]+', '?', s).replace('!', '')}xf32>" for s in shapes
    ]
    pairs = enumerate(zip(known, stated))
    casts = "\n".join(f"%{n} = tensor.cast %a{n} : {a} to {b}" for n, (a, b) in pairs)
    return f"""func.func @main({", ".join(f"%a{n}: {t}" for n, t in enumerate(known))}, %t: index)
        -> {stated[-1]} {{
      {casts}
      %pad = arith.constant 0.0 : f32
      %four = arith.constant 4 : index
      %other, %r = {line.format(*stated)}
      return %r : {stated[-1]}
    }}""".replace("%other, " * ("scan" not in line), "")


@pytest.mark.parametrize(
    ("line", "shapes"),
    [
        (PACK.format(4), ("?x7", "2x?x!4")),
        (PACK.format("%four"), ("?x7", "2x?x4")),
        (PACK.format("%t"), ("3x7", "?x3x?")),
        (UNPADDED.format(4), ("?x8", "?x2x!4")),
        (UNPACK.format(4), ("?x2x!4", "?x7")),
        (UNPACK.format("%four"), ("5x?x4", "5x?")),
        (WINOGRAD, ("2x?x?x5", "!4x!4x?x?x2x5")),
        (ATTENTION, ("2x?x16", "2x?x16", "2x?x8", "2x?x8")),
        (SORT, ("3x?",)),
        (SCAN, ("3x?", "3x?", "3")),
    ],
)
def test_no_cast_is_left(compiler, line, shapes):
    verifier = "torch-mlir-opt" if "tm_tensor" in line else "mlir-opt-22"
    assert "cast" not in refined(compiler, program(line, *shapes), verifier=verifier)


@pytest.mark.parametrize(
    ("line", "shapes"),
    [
        (PACK.format(4), ("?x7", "3x?x!4")),  # a spare tile
        (UNPADDED.format("%t"), ("?x7", "?x2x?")),
        (ATTENTION, ("2x?x16", "?x?x16", "2x?x8", "2x?x8")),
    ],
)
def test_numbers_that_would_not_verify_stay_hidden(compiler, line, shapes):
    verifier = "torch-mlir-opt" if "tm_tensor" in line else "mlir-opt-22"
    assert "cast" in refined(compiler, program(line, *shapes), verifier=verifier)
