"""Each op is given dynamic tensors. At sizes that are right, and with each one wrong in turn, our
verdict must be that of IREE's verifier."""

import re

import pytest

import shapeinfer
from tests.transfer_functions.iree.oracle import is_static, known, printed, refined

SPLIT = "\n// -----\n"
LESS = """{
^bb0(%p: f32, %q: f32):
  %less = arith.cmpf olt, %p, %q : f32
  iree_linalg_ext.yield %less : i1
}"""
FIRST = "{\n^bb0(%p: f32, %q: f32):\n  iree_linalg_ext.yield %p : f32\n}"
SCORE = "{\n^bb0(%p: f32):\n  iree_linalg_ext.yield %p : f32\n}"
WINOGRAD = "output_tile_size(6) kernel_size(3)"
LOOP = "iterator_types = [#iree_linalg_ext.iterator_type<{}>]"


def maps(loops, *operands, symbols=""):
    listed = (f"affine_map<({', '.join(loops)}){symbols} -> ({', '.join(o)})>" for o in operands)
    return f"indexing_maps = [{', '.join(listed)}]"


ATTENTION = ("bmk", "bsk", "bsn", "", "bms", "bmn")
# For each op: what comes before `ins`; its inputs and outputs; and what comes after.
# A size with a `!` must be static.
OPS = {
    "sort": ("dimension(0)", "3x5", "3x5", LESS),
    "scan": ("dimension(1) inclusive(true)", "3x5", "3x5 3", FIRST),
    "topk": ("dimension(1)", "3x5 3x5:i32", "3x2 3x2:i32", LESS),
    "topk_v2": ("dimension(1) is_sorted", "3x5", "3x5 3x5:i32", LESS),
    "arg_compare": ("dimension(1)", "3x5", "3 3:i32", f"index_base(%index : index) {LESS}"),
    "scatter": ("dimension_map = [0] unique_indices(true)", "3x5 3:i32 3:i1", "7x5", FIRST),
    "gather": ("dimension_map = [0]", "7x5 3:i32", "3x5", ""),
    "attention": (
        f"<{maps('bmksn', *ATTENTION)}>", "2x3x4 2x5x4 2x5x6 %f32 2x3x5", "2x3x6", SCORE,
    ),
    "online_attention": (
        f"<{maps('bmksn', *ATTENTION, 'bm', 'bm')}>",
        "2x3x4 2x5x4 2x5x6 %f32 2x3x5", "2x3x6 2x3 2x3", SCORE,
    ),
    "quantize_affine": (
        f"<{maps('mn', 'mn', 'm', 'mn')}, quant_min = -128, quant_max = 127>",
        "3x5 3", "3x5:i8", "",
    ),
    "dequantize_affine": (f"<{maps('mn', 'mn', '', 'mn')}>", "3x5:i8 %f32", "3x5", ""),
    "group_matmul": ("", "3x4 2!x4x5 2!:i64 %index", "3x5", ""),
    "winograd.input_transform": (
        f"{WINOGRAD} image_dimensions([1, 2])", "2x14x8x3", "8x8x2x2x1x3", "",
    ),
    "winograd.filter_transform": (
        f"{WINOGRAD} kernel_dimensions([2, 3])", "5x4x3!x3!", "8x8x4x5", "",
    ),
}  # fmt: skip
# Their verifiers compare fewer sizes than they need.
LENIENT = {
    "winograd.output_transform": (
        f"{WINOGRAD} image_dimensions([2, 3])", "8x8x2x2x1x3", "2x3x12x6", "",
    ),
    "fft": ("", "%index", "3x8 3x8", ""),
    "exp_reduction": (
        f"{{{maps('i', 'i', '', '')}, {LOOP.format('reduction')}, exp_reduced_operands = [1]}}",
        "5", ": :",
        "{\n^bb0(%p: f32, %q: f32, %s: f32):\n  iree_linalg_ext.yield %q, %s : f32, f32\n}",
    ),
    "custom_op": (
        f"{{{maps('m', 'mk', 'mk', symbols='[k]')}, {LOOP.format('parallel')}}}", "3x5", "3x5",
        """{
        ^bb0(%p: tensor<?x?xf32>, %q: tensor<?x?xf32>):
          %at = iree_linalg_ext.index 0 : index
          iree_linalg_ext.yield %p : tensor<?x?xf32>
        }""",
    ),
    "im2col": (
        """strides = [1] dilations = [1] kernel_size = [3] offsets = [0, %index, 0]
        output_sizes = [[2], [4], [3, 5]] batch_pos = [0] m_pos = [1] k_pos = [2]
        input_k_perm = [0, 1] output_perm = [0, 1, 2]""", "2x6x5", "2x4x15", "",
    ),
}  # fmt: skip


def program(name, spec, static=False):
    """Its text, and the sizes of its arguments."""
    head, ins, outs, tail = spec
    args, sizes = {"%index": "index", "%f32": "f32"}, {}

    def typed(words):
        names = []
        for word in words.split():
            names.append(word if word in args else f"%t{len(args)}")
            if word not in args:
                shape, _, dtype = word.partition(":")
                sizes[names[-1][1:]] = f"[{shape.replace('x', ', ').replace('!', '')}]"
                shape = (shape if static else re.sub(r"\d++(?!!)", "?", shape)).replace("!", "")
                args[names[-1]] = f"tensor<{shape}{'x' * bool(shape)}{dtype or 'f32'}>"
        return f"{', '.join(names)} : {', '.join(args[each] for each in names)}"

    inputs, outputs = f"ins({typed(ins)})" if ins else "", typed(outs)
    count, results = len(outs.split()), outputs.partition(" : ")[2]
    return (
        f"util.func @main({', '.join(f'{name}: {type}' for name, type in args.items())}) {{\n"
        f"  %r:{count} = iree_linalg_ext.{name} {head} {inputs} outs({outputs}) {tail}"
        f" {':' if name == 'fft' else '->'} {results}\n  util.return\n}}\n"
    ).replace("%r:1", "%r"), sizes


def test_each_op_becomes_static_as_far_as_its_sizes_are_given(compiler):
    texts, sizes = zip(*(program(name, spec) for name, spec in (OPS | LENIENT).items()))
    generic = printed(compiler, SPLIT.join(texts), "--split-input-file", "--mlir-print-op-generic")
    afters = []
    for text, other, given in zip(texts, generic.split(SPLIT.strip()), sizes, strict=True):
        by_place = {f"arg{name[1:]}": shape for name, shape in given.items()}
        some = dict([next(iter(given.items()))])
        for source, inputs in ((text, given), (other, by_place), (text, some)):
            afters.append(str(shapeinfer.refine(shapeinfer.parse(source), inputs=inputs)))
        assert is_static(afters[-3]) or "custom_op" in text
    verified = printed(compiler, SPLIT.join(afters), "--split-input-file").split(SPLIT.strip())
    assert list(map(str.strip, verified[::3])) == list(map(str.strip, verified[1::3]))


def with_one_wrong_size(name, spec):
    head, ins, outs, tail = spec
    operands = f"{ins}|{outs}"
    for size in re.finditer(r"(?<![a-z%\d])\d+|(?<=x)\d+", operands):
        changed = operands[: size.start()] + str(int(size[0]) + 1) + operands[size.end() :]
        yield program(name, (head, *changed.split("|"), tail), static=True)[0]


def test_a_wrong_size_is_a_conflict_just_if_the_verifier_refuses_it(compiler):
    texts = [text for name, spec in OPS.items() for text in with_one_wrong_size(name, spec)]
    said = compiler("iree-opt", "--split-input-file", input=SPLIT.join(texts))
    for text, chunk in zip(texts, said.stdout.split(SPLIT.strip()), strict=True):
        is_conflict = bool(shapeinfer.infer(shapeinfer.parse(text)).diagnostics)
        assert is_conflict == ("util.func" not in chunk), text


@pytest.mark.parametrize("name", ["fft", "winograd.output_transform", "custom_op"])
def test_a_wrong_size_that_the_verifier_may_miss(name):
    for text in with_one_wrong_size(name, LENIENT[name]):
        assert [each.kind for each in shapeinfer.infer(shapeinfer.parse(text)).diagnostics] == [
            "conflict"
        ]


def test_a_tile_has_its_own_sizes_but_for_those_of_symbols():
    text, sizes = program("custom_op", LENIENT["custom_op"])
    found = known(text, **sizes)
    assert found["%p"] == found["%q"] == "f32[u0, 5]"


@pytest.mark.parametrize(("name", "count"), [("attention", "300"), ("group_matmul", "60")])
def test_multiply_adds(name, count):
    text, _ = program(name, OPS[name], static=True)
    assert re.search(rf"multiply-adds +{count}\b", str(shapeinfer.summary(shapeinfer.parse(text))))


def test_a_mapping(compiler):
    text = """
    util.func @main(%x: V, %into: M) -> M {
      %r = iree_linalg_ext.map_store %x into %into {
      ^bb0(%i: index):
        %true = arith.constant true
        iree_linalg_ext.yield %i, %i, %true : index, index, i1
      } : V into M -> M
      util.return %r : M
    }"""
    assert known(text)["%r"] == "f32[into_dim0, 4]"
    assert is_static(refined(compiler, text, x="[2]", into="[3, 4]"))
