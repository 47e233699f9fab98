"""Programs that verify only while a size is `?`, or an operand no constant. They must go on to."""

import re

import pytest

import shapeinfer
from tests.transfer_functions.mlir.running import refined
from tests.transfer_functions.mlir.shorthand import conflict_in, main

CUBE, IMAGE = "tensor<?x?x?xf32>", "tensor<?x?x?x?xf32>"
TILES = "inner_dims_pos = [0] inner_tiles = [8] into %y"


def forall(rounds, insertion, type="V"):
    return f"""%r = scf.forall (%i) in ({rounds}) shared_outs(%s = %x) -> {type} {{
      scf.forall.in_parallel {{
        tensor.parallel_insert_slice %y into %s{insertion} : {type} into {type}
      }}
    }}"""


def tosa_shape(name, *sizes):
    values = f"dense<{list(sizes)}> : tensor<{len(sizes)}xindex>"
    return f"{name} = tosa.const_shape {{values = {values}}} : () -> !tosa.shape<{len(sizes)}>\n"


def winograd(part, source, result):
    before, after = (f"tensor<{'?x' * (sizes.count('x') + 1)}f32>" for sizes in (source, result))
    line = f"%r = linalg.winograd_{part}_transform fmr(F_4_3) ins(%x : {before}) outs(%y : {after})"
    return main(f"{line} -> {after}", f"%x: {source}", f"%y: {result}", result=after)


PROGRAMS = {
    "a forall of no rounds": main(forall("%c0", "[%i] [%c4] [1]"), "%x: 8", "%y: 4"),
    "a forall of nothing": main("scf.forall () in () {\n}", "%r: 4"),
    "an insertion at the very end": main(forall(2, "[4] [%n] [1]"), "%x: 4", "%y: ?", "%n: index"),
    "an insertion that must be empty": main(
        forall(2, "[0, 0] [%c5, %n] [1, 1]", "M"), "%x: 4x?", "%y: 5x?", "%n: index", result="M"
    ),
    "an empty slice that walks backward": main(
        "%r = tensor.extract_slice %x[3] [%c0] [-1] : V to V", "%x: 4"
    ),
    "an empty loop with a step of 0": main(
        "%n = tensor.dim %r, %c0 : V\nscf.parallel (%i) = (%c0) to (%n) step (%n) {\n}", "%r: 0"
    ),
    "unpacking a spare tile": main(
        f"%a = tensor.cast %x : M to tensor<?x8xf32>\n"
        f"%r = linalg.unpack %a {TILES} : tensor<?x8xf32> -> V",
        "%x: 3x8",
        "%y: 10",
    ),
    "packing into a spare tile": main(
        f"%r = linalg.pack %x padding_value(%one : f32) {TILES} : V -> tensor<?x8xf32>",
        "%x: 10",
        "%z: 3x8",
        result="tensor<?x8xf32>",
    ).replace("%r =", "%y = tensor.cast %z : tensor<?x?xf32> to tensor<?x8xf32>\n%r ="),
    "a filter with tiles too large": main(
        "%r = linalg.winograd_filter_transform fmr(F_4_3) ins(%x : tensor<2x3x3x5xf32>)"
        f" outs(%y : {IMAGE}) -> {IMAGE}",
        *("%x: tensor<2x3x3x5xf32>", "%y: 7x7x5x2"),
        result=IMAGE,
    ),
    "an input with a spare tile": winograd("input", "2x10x10x5", "6x6x3x2x2x5"),
    "an output that is cut short": winograd("output", "6x6x2x2x2x3", "2x7x8x3"),
    "a scale that leaves a rest": main(
        tosa_shape("%s", 2, 3, 2, 3)
        + tosa_shape("%z", 0, 0)
        + "%r = tosa.resize %x, %s, %z, %z {mode = BILINEAR}"
        + f" : ({IMAGE}, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> {IMAGE}",
        "%x: 1x5x5x1",
        result=IMAGE,
    ),
    "a transform of 3 rows": main(
        f"%r, %i = tosa.rfft2d %x : ({CUBE}) -> ({CUBE}, {CUBE})", "%x: 2x3x4", result=CUBE
    ),
    "more indices than rows": main(
        f"%r = tosa.scatter %x, %i, %y : ({CUBE}, tensor<1x4xi32>, {CUBE}) -> {CUBE}",
        *("%x: 1x3x5", "%i: tensor<1x4xi32>", "%y: 1x4x5"),
        result=CUBE,
    ),
}


@pytest.mark.parametrize("fold", [True, False])
@pytest.mark.parametrize("name", PROGRAMS)
def test_the_output_verifies(compiler, name, fold):
    given = compiler("mlir-opt-22", input=PROGRAMS[name])
    assert given.returncode == 0, given.stderr
    refined(compiler, PROGRAMS[name], fold=fold)


@pytest.mark.parametrize(
    "case", [("input", "2x10x1x5", "6x1x2x1x2x5"), ("output", "6x6x2x2x2x3", "2x8x8x3")]
)
def test_a_winograd_transform_that_fits_becomes_static(compiler, case):
    assert "?" not in refined(compiler, winograd(*case))


def test_tiles_must_divide_what_is_packed_without_padding():
    packed = "tensor<?x8xf32>"
    text = main(
        f"%r = linalg.pack %x {TILES} : V -> {packed}", "%x: 10", f"%y: {packed}", result=packed
    )
    assert "tiles of 8 do not divide dim 0" in conflict_in(text)


def test_a_slice_does_not_take_a_size_that_an_assertion_has_yet_to_check(compiler):
    body = """%s = tensor.extract_slice %x[0] [%n] [1] : V to V
      cf.assert %ok, "too short"
      %r = tensor.cast %s : V to tensor<4xf32>"""
    args = "%x: ?", "%n: index", "%ok: i1"
    assert "[%n]" in refined(compiler, main(body, *args, result="tensor<4xf32>"))
    unchecked = re.sub("cf.assert.*", "", body)
    assert "[4]" in refined(compiler, main(unchecked, *args, result="tensor<4xf32>"))


def test_the_cases_of_a_switch_are_read_whatever_the_budget():
    text = """func.func @main(%a: i32, %b: i32) -> i32 {
      %flag = arith.constant 2 : i32
      "cf.switch"(%flag)[^default, ^default, ^two] <{case_operand_segments = array<i32: 0, 0>,
        case_values = dense<[1, 2]> : vector<2xi32>, operandSegmentSizes = array<i32: 1, 0, 0>}>
        : (i32) -> ()
    ^default:
      return %a : i32
    ^two:
      return %b : i32
    }"""
    assert "cf.br ^two" in str(shapeinfer.refine(shapeinfer.parse(text), budget=1))


WINDOW = "kernel = array<i64: 1, 1>, stride = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>"
PER_TENSOR = "!quant.uniform<i8:f32, 0.5:1>", "!quant.uniform<i8:f32, 0.25:3>"
PER_AXIS = "!quant.uniform<i8:f32:0, {0.5, 0.25}>", "!quant.uniform<i8:f32:1, {0.5, 0.25}>"


@pytest.mark.parametrize(
    ("line", "elements"),
    [
        (f"avg_pool2d %x, %z, %z {{acc_type = i32, {WINDOW}}} : (X, Z, Z)", PER_TENSOR),
        (f"avg_pool2d %x, %z, %z {{acc_type = i32, {WINDOW}}} : (X, Z, Z)", ("i8", PER_TENSOR[0])),
        ("identity %x : (X)", PER_TENSOR),
        (f"max_pool2d %x {{{WINDOW}}} : (X)", PER_AXIS),
        ("negate %x, %z, %z : (X, Z, Z)", PER_AXIS),
        ("reverse %x {axis = 0 : i32} : (X)", PER_AXIS),
        ("tile %x, %s : (X, !tosa.shape<4>)", PER_AXIS),
        ("select %b, %x, %y : (tensor<2x2x2x2xi1>, X, tensor<2x2x2x2x!after>)", PER_AXIS),
    ],
)
def test_a_tosa_op_may_change_the_scales(compiler, line, elements):
    text = f"""!before = {elements[0]}\n!after = {elements[1]}
    func.func @main(%x: X, %y: tensor<2x2x2x2x!after>, %z: Z, %b: tensor<2x2x2x2xi1>) -> Y {{
      {tosa_shape("%s", 1, 1, 1, 1)}
      %r = tosa.{line} -> Y
      return %r : Y
    }}"""
    types = {"X": "tensor<2x2x2x2x!before>", "Y": "tensor<?x2x2x2x!after>", "Z": "tensor<1xi8>"}
    assert "?" not in refined(compiler, re.sub(r"\b[XYZ]\b", lambda word: types[word[0]], text))
