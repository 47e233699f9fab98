import re

import numpy as np
import pytest

import shapeinfer
from tests.transfer_functions.mlir.running import refined, refined_alike


def program(case, *, erased=True):
    """`op operands... {attributes} -> results`. An operand is a type's inside, `[1, 2]` for a
    shape, or `0:1xf32` for a constant. Erased, each tensor is declared without a rank."""
    name, operands, attributes, results = re.fullmatch(
        r"(\S+) (.*?)(\{.*\})? -> (.*)", case
    ).groups()

    def type_of(inside):
        return f"tensor<*x{inside.rpartition('x')[2]}>" if erased else f"tensor<{inside}>"

    args, lines, types = [], [], []
    for at, word in enumerate(re.findall(r"\[.*?\]|\S+", operands)):
        if word.startswith("["):
            count = word.count(",") + 1
            types.append(f"!tosa.shape<{count}>")
            values = f"values = dense<{word}> : tensor<{count}xindex>"
            lines.append(f"%{at} = tosa.const_shape {{{values}}} : () -> {types[-1]}")
        elif ":" in word:
            types.append(f"tensor<{word.partition(':')[2]}>")
            values = f"values = dense<{word.partition(':')[0]}> : {types[-1]}"
            lines.append(f'%{at} = "tosa.const"() <{{{values}}}> : () -> {types[-1]}')
        else:
            args.append(f"%a{at}: tensor<{word}>")
            types.append(type_of(word))
            lines.append(f"%{at} = tensor.cast %a{at} : tensor<{word}> to {types[-1]}")
    outs = ", ".join(map(type_of, results.split()))
    names = ", ".join(f"%r{at}" for at in range(len(results.split())))
    used = ", ".join(f"%{at}" for at in range(len(types)))
    lines.append(
        f"{names} = tosa.{name} {used} {attributes or ''} : ({', '.join(types)}) -> ({outs})"
    )
    return "\n".join(
        [
            f"func.func @main({', '.join(args)}) -> ({outs}) {{",
            *lines,
            f"return {names} : {outs}",
            "}",
        ]
    )


def ints(**lists):
    return ", ".join(f"{key} = array<i64: {str(values)[1:-1]}>" for key, values in lists.items())


ZEROS = "0.0:1xf32 0.0:1xf32"
WINDOW = f"{{acc_type = f32, {ints(dilation=[2, 1], pad=[1, 0, 2, 2], stride=[2, 3])}}}"
POOL = ints(kernel=[3, 2], pad=[1, 1, 0, 0], stride=[2, 2])
CASES = [
    "exp 2x3xf32 -> 2x3xf32",
    f"negate 2x3xf32 {ZEROS} -> 2x3xf32",
    "add 2x1xf32 1x3xf32 -> 2x3xf32",
    "bitwise_and 2x1xi32 1x3xi32 -> 2x3xi32",
    "logical_left_shift 2x1xi32 1x3xi32 -> 2x3xi32",
    "reduce_product 2x3xf32 {axis = 0 : i32} -> 1x3xf32",
    "greater 2x1xf32 1x3xf32 -> 2x3xi1",
    "mul 2x1xi8 1x3xi8 0:1xi8 -> 2x3xi32",
    "select 4x1x1xi1 1x2x1xf32 1x1x3xf32 -> 4x2x3xf32",
    "cast 2x3xf32 -> 2x3xi32",
    "table 2x3xi8 1:256xi8 -> 2x3xi8",
    "apply_scale 4xi32 4xi32 4xi8 {rounding_mode = SINGLE_ROUND} -> 4xi32",
    "reduce_sum 2x3x4xf32 {axis = 1 : i32} -> 2x1x4xf32",
    "argmax 2x3x4xf32 {axis = 1 : i32} -> 2x4xi32",
    "reshape 2x3x4xf32 [4, -1] -> 4x6xf32",
    "transpose 2x3x4xf32 {perms = array<i32: 2, 0, 1>} -> 4x2x3xf32",
    "concat 2x3xf32 2x5xf32 {axis = 1 : i32} -> 2x8xf32",
    "reverse 2x3xf32 {axis = 1 : i32} -> 2x3xf32",
    "slice 4x6xf32 [1, 2] [2, -1] -> 2x4xf32",
    "tile 2x3xf32 [2, 3] -> 4x9xf32",
    "pad 2x3xf32 [1, 2, 0, 4] 0.0:1xf32 -> 5x7xf32",
    "gather 2x5x3xf32 2x4xi32 -> 2x4x3xf32",
    "scatter 2x5x3xf32 2x4xi32 2x4x3xf32 -> 2x5x3xf32",
    f"conv2d 2x10x8x3xf32 5x3x3x3xf32 5xf32 {ZEROS} {WINDOW} -> 2x4x4x5xf32",
    f"depthwise_conv2d 2x10x8x3xf32 3x3x3x2xf32 1xf32 {ZEROS} {WINDOW} -> 2x4x4x6xf32",
    f"conv3d 1x4x5x6x2xf32 3x2x2x2x2xf32 3xf32 {ZEROS} {{acc_type = f32, "
    f"{ints(dilation=[1, 1, 1], pad=[0, 1, 0, 0, 0, 0], stride=[1, 1, 2])}}} -> 1x4x4x3x3xf32",
    f"transpose_conv2d 1x4x5x2xf32 3x3x3x2xf32 3xf32 {ZEROS} {{acc_type = f32, "
    f"{ints(out_pad=[0, 1, -1, 0], stride=[2, 3])}}} -> 1x10x14x3xf32",
    f"max_pool2d 1x7x8x2xf32 {{{POOL}}} -> 1x4x4x2xf32",
    f"avg_pool2d 1x7x8x2xf32 {ZEROS} {{acc_type = f32, {POOL}}} -> 1x4x4x2xf32",
    "resize 1x4x6x2xf32 [4, 2, 3, 1] [-1, 0] [1, 0] {mode = BILINEAR} -> 1x8x16x2xf32",
    f"matmul 2x3x4xf32 2x4x5xf32 {ZEROS} -> 2x3x5xf32",
    "matmul_t_block_scaled 2x3x32xf8E5M2 2x3x1xf8E8M0FNU 1x5x32xf8E5M2 1x5x1xf8E8M0FNU"
    " {block_size = BLOCK_SIZE_32} -> 2x3x5xf32",
    "cast_to_block_scaled 3x64xf32 {block_size = BLOCK_SIZE_32} -> 3x64xf8E5M2 3x2xf8E8M0FNU",
    "fft2d 2x4x8xf32 2x4x8xf32 {inverse = false} -> 2x4x8xf32 2x4x8xf32",
    "rfft2d 2x4x8xf32 -> 2x4x5xf32 2x4x5xf32",
    # Only newer versions have these.
    f"matmul_t 2x3x4xf32 1x5x4xf32 {ZEROS} -> 2x3x5xf32",
    "row_gather 2x5x3xf32 2x4xi32 2:1xi32 -> 2x8x3xf32",
    "max_pool2d_adaptive 1x7x8x2xf32 [3, 2] [2, 2] [1, 1, 0, 0] -> 1x4x4x2xf32",
    f"avg_pool2d_adaptive 1x7x8x2xf32 {ZEROS} [3, 2] [2, 2] [1, 1, 0, 0] {{acc_type = f32}}"
    " -> 1x4x4x2xf32",
    "conv2d_block_scaled 1x4x4x32xf8E5M2 1x4x4x1xf8E8M0FNU 8x2x2x32xf8E5M2 8x2x2x1xf8E8M0FNU 8xf32"
    " [0, 0, 0, 0] [2, 1] [1, 1] {block_size = BLOCK_SIZE_32} -> 1x2x3x8xf32",
]
OLD = [
    f"reshape 2x3x4xf32 {{{ints(new_shape=[4, -1])}}} -> 4x6xf32",
    "slice 4x6xf32 {start = [1, 2], size = [2, 3]} -> 2x3xf32",
    f"tile 2x3xf32 {{{ints(multiples=[2, 3])}}} -> 4x9xf32",
    "transpose 2x3xf32 @:2xi32 -> 3x2xf32",
    "pad 2x3xf32 1:2x2xi32 -> 4x5xf32",
    "fully_connected 2x3xf32 5x3xf32 5xf32 -> 2x5xf32",
    "mul 2x1xi32 1x3xi32 {shift = 0 : i8} -> 2x3xi32",
]


def first_word(case):
    return case.split()[0]


def results_of(text):
    return re.search(r"return .* : (.*)", text)[1]


@pytest.mark.parametrize("case", CASES, ids=first_word)
def test_erased_ranks_come_back_as_the_compiler_has_them(compiler, case):
    typed = program(case, erased=False)
    assert compiler("torch-mlir-opt", input=typed).stderr == ""
    assert results_of(refined(compiler, program(case), verifier="torch-mlir-opt")) == results_of(
        typed
    )


@pytest.mark.parametrize("case", OLD, ids=first_word)
def test_older_forms_are_read(case):
    erased, typed = (
        program(case, erased=each).replace("<@>", "<[1, 0]>") for each in (True, False)
    )
    assert results_of(str(shapeinfer.refine(shapeinfer.parse(erased)))) == results_of(typed)


def test_attributes_are_written_as_they_came():
    text = program("reduce_sum 2x3xf32 {axis = 1 : i32} -> 2x1xf32").replace(
        "{axis = 1 : i32}", "axis(1)"
    )
    after = str(shapeinfer.refine(shapeinfer.parse(text)))
    assert "axis(1)" in after and results_of(after) == "tensor<2x1xf32>"


@pytest.mark.parametrize(
    ("case", "words"),
    [
        ("add 2x3xf32 3xf32 -> 2x3xf32", "rank"),
        ("add 2x3xf32 2x4xf32 -> 2x3xf32", "3 against 4"),
        ("add 2x3xf32 2x3xi32 -> 2x3xf32", "one dtype"),
        ("reshape 2x3xf32 [4, 2] -> 4x2xf32", "6 elements"),
        ("slice 4xf32 [2] [3] -> 3xf32", "at most 4"),
        (f"matmul 2x3x4xf32 1x4x5xf32 {ZEROS} -> 2x3x5xf32", "batches"),
    ],
)
def test_a_mismatch_is_a_conflict_at_the_op(case, words):
    (found,) = shapeinfer.infer(shapeinfer.parse(program(case))).diagnostics
    assert (found.kind, found.op) == (
        "conflict",
        f"tosa.{first_word(case)}",
    ) and words in found.message


@pytest.mark.parametrize(
    ("case", "is_folded"),
    [
        ("identity 2x3xf32 -> 2x3xf32", True),
        ("reshape 2x3xf32 [2, -1] -> 2x3xf32", True),
        ("slice 2x3xf32 [0, 0] [2, 3] -> 2x3xf32", True),
        ("tile 2x3xf32 [1, 1] -> 2x3xf32", True),
        ("pad 2x3xf32 [0, 0, 0, 0] 1.0:1xf32 -> 2x3xf32", True),
        ("reduce_max 2x1xf32 {axis = 1 : i32} -> 2x1xf32", True),
        ("reverse 2x1xf32 {axis = 1 : i32} -> 2x1xf32", True),
        ("reverse 2x3xf32 {axis = 1 : i32} -> 2x3xf32", False),
        ("transpose 1x3x1xf32 {perms = array<i32: 2, 1, 0>} -> 1x3x1xf32", True),
        ("transpose 3x3xf32 {perms = array<i32: 1, 0>} -> 3x3xf32", False),
        ("cast 2x3xf32 -> 2x3xi32", False),
        ("add 0:2x1xi32 2x3xi32 -> 2x3xi32", True),
        ("add 1x3xi32 0:2x1xi32 -> 2x3xi32", False),
        ("add 2x3xf32 0.0:1x1xf32 -> 2x3xf32", False),
        ("sub 0:1x1xi32 2x3xi32 -> 2x3xi32", False),
        ("mul 2x3xf32 1.0:1x1xf32 0:1xi8 -> 2x3xf32", True),
        ("mul 2x3xi32 1:1x1xi32 1:1xi8 -> 2x3xi32", False),
    ],
)
def test_only_an_op_that_changes_nothing_is_folded(compiler, case, is_folded):
    text = program(case, erased=False)
    inputs = [
        np.arange(np.prod(arg.type.shape)).reshape(arg.type.shape)
        for arg in shapeinfer.parse(text).function("main").args
    ]
    after = refined_alike(compiler, text, inputs)
    assert (f"tosa.{first_word(case)} " not in after) == is_folded


def test_windows_that_leave_a_rest_still_verify(compiler):
    after = refined(compiler, program(f"max_pool2d 1x8x8x2xf32 {{{POOL}}} -> 1x4x4x2xf32"))
    assert results_of(after) == "tensor<1x4x4x2xf32>"


def test_shapes_are_computed_with_symbols():
    text = """
func.func @main(%x: tensor<?x6xf32>) -> tensor<*xf32> {
  %n = tosa.dim %x {axis = 0 : i32} : (tensor<?x6xf32>) -> S1
  %k = tosa.const_shape {values = dense<[2, 8]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %i = "tosa.const"() <{values = dense<1> : tensor<1xi32>}> : () -> tensor<1xi32>
  %eight = tosa.slice_shape %k, %i, %i : (!tosa.shape<2>, tensor<1xi32>, tensor<1xi32>) -> S1
  %three = tosa.log2_floor_shape %eight : (S1) -> S1
  %m = tosa.mul_shape %n, %three : (S1, S1) -> S1
  %two = tosa.div_floor_shape %eight, %three : (S1, S1) -> S1
  tosa.assert_equal_shape %m, %m {allow_broadcast = false} : (S1, S1) -> ()
  %s = tosa.concat_shape %m, %two : (S1, S1) -> !tosa.shape<2>
  %r = tosa.reshape %x, %s : (tensor<?x6xf32>, !tosa.shape<2>) -> tensor<*xf32>
  return %r : tensor<*xf32>
}""".replace("S1", "!tosa.shape<1>")
    assert (
        str(shapeinfer.infer(shapeinfer.parse(text), inputs={"%x": "[n, 6]"})["%r"])
        == "f32[3*n, 2]"
    )


def test_branches_and_loops_carry_their_types(compiler):
    text = """
tosa.variable @total = dense<0.0> : tensor<3xf32>
func.func @main(%c: tensor<i1>, %x: tensor<3xf32>) -> ANY {
  %v = tosa.variable_read @total : tensor<3xf32>
  %a = tosa.add %x, %v : (tensor<3xf32>, tensor<3xf32>) -> ANY
  %b = tosa.cond_if %c (%p = %a) : tensor<i1> (ANY) -> ANY {
  ^bb0(%p: ANY):
    %e = tosa.exp %p : (ANY) -> ANY
    tosa.yield %e : ANY
  } else {
  ^bb0(%p: ANY):
    tosa.yield %p : ANY
  }
  %r = tosa.while_loop (%q = %b) : (ANY) -> ANY {
    tosa.yield %c : tensor<i1>
  } do {
  ^bb0(%q: ANY):
    %s = tosa.sin %q : (ANY) -> ANY
    tosa.yield %s : ANY
  }
  return %r : ANY
}""".replace("ANY", "tensor<*xf32>")
    assert "*" not in refined(compiler, text)
