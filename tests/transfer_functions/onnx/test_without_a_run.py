"""Cases that no run here can settle: ops for GPUs, disputed corners, and mistakes."""

import re

import pytest

from shapeinfer import ir
from shapeinfer.diagnostics import ConflictError
from shapeinfer.testing import infer_op, tensor


def ints(*values):
    return tensor(f"i64[{len(values)}]", values)


def inferred(name, operands, attrs, count=1):
    """The results as text. An operand is a tensor's type, `-` for none, or a list of numbers."""
    given = [
        None
        if word == "-"
        else ints(*map(int, re.findall(r"-?\d+", word)))
        if word[0] == "["
        else tensor(word)
        for word in re.findall(r"[\w?]*\[.*?\]|-", operands)
    ]
    name = name if "." in name else f"com.microsoft.{name}"
    results = infer_op(name, *given, results=[ir.UNSTATED] * count, **{"version": 23} | attrs)
    return [
        each.text(lambda size: str(size) if _is_named(size) else "?")
        for each in (results if count > 1 else [results])
    ]


def _is_named(size):
    return all(symbol.name for symbol in getattr(size, "symbols", ()))


HIDDEN, IMAGE, HEADS = "f16[b, s, 8]", "f16[b, h, w, 8]", {"num_heads": 2}
GROUPS, CACHE = {"num_heads": 4, "kv_num_heads": 2}, "f16[b, 2, t, 2]"
SAME_TYPE = (
    "MRotaryEmbedding LongformerAttention BiasSoftmax BiasAdd BiasDropout MoEPacked QOrderedGelu "
    "QOrderedLayerNormalization QOrderedAttention QOrderedLongformerAttention "
    "onnx.MemcpyFromHost onnx.MemcpyToHost ai.onnx.preview.training.Gradient"
)

# The ops, their operands, their attributes and their results.
WITHOUT_A_KERNEL = [
    (SAME_TYPE, HIDDEN, {}, HIDDEN),
    ("GroupNorm SkipGroupNorm", IMAGE, {}, IMAGE),
    ("NhwcConv", f"{IMAGE} f16[5, 3, 1, 8]", {}, "f16[b, h - 2, w, 5]"),
    ("NhwcFusedConv", f"{IMAGE} f16[5, 8, 3, 1]", {}, "f16[b, h - 2, w, 5]"),
    ("BiasSplitGelu SwiGLU", HIDDEN, {}, "f16[b, s, 4]"),
    ("SwiGLU", f"{HIDDEN} {HIDDEN}", {}, HIDDEN),
    ("GemmaRotaryEmbedding", f"f32[b, s, 2] {IMAGE} {IMAGE} {CACHE}", {}, f"{IMAGE} {CACHE}"),
    ("DecoderMaskedSelfAttention", f"{HIDDEN} f16[8, 24]", HEADS, HIDDEN),
    ("DecoderAttention", "f16[s, b, 8]", HEADS, "f16[s, b, 8] f16[b, 2, ?, 4]"),
    ("PackedAttention", "f16[n, 8] f16[8, 12]", HEADS, "f16[n, 4]"),
    ("PackedMultiHeadAttention", "f16[n, 2, 3, 4]", HEADS, "f16[n, 8]"),
    ("PackedMultiHeadAttention", "f16[n, 8] f16[n, 8] f16[n, 6]", HEADS, "f16[n, 6]"),
    ("SparseAttention", f"f16[b, s, 16] - - {CACHE} {CACHE}", GROUPS, f"{HIDDEN} {CACHE}"),
    ("PagedAttention", f"f16[n, 8] f16[n, 4] f16[n, 4] {CACHE}", GROUPS, "f16[n, 8]"),
    ("RelativePositionBias", "f16[32, 4] [5] [7]", {}, "f16[1, 4, 5, 7]"),
    ("GatedRelativePositionBias", HIDDEN, HEADS, "f16[b, 2, s, s]"),
    ("RemovePadding", HIDDEN, {}, "f16[?, 8] i32[b, s] i32[b + 1] i32[1]"),
    ("RestorePadding", "f16[n, 8] i32[b, s]", {}, HIDDEN),
    ("GreedySearch Sampling", "i32[b, s] [20]", {}, "i32[b, 20]"),
    ("BeamSearch WhisperBeamSearch", "i32[b, s] [20] - [4] [2]", {}, "i32[b, 2, 20] ?[b, 2]"),
    ("TorchEmbedding", "f16[99, 8] i64[b, s]", {}, HIDDEN),
    ("GatherPacked", "u8[99, 18] i64[b, s]", {"K": 32}, "bf16[b, s, 32]"),
    ("MatMulNBitsQLoRA MatMulPacked MatMulNBitsMlp", HIDDEN, {"K": 8, "N": 3}, "f16[b, s, 3]"),
    ("MatMulNBitsQkv", HIDDEN, {"K": 8, "Nq": 8, "Nkv": 2}, f"{HIDDEN} f16[b, s, 2] f16[b, s, 2]"),
    ("MatMulBlockQuantizedFp4Weight", f"{HIDDEN} u8[3, 4]", {}, "f16[b, s, 3]"),
    ("MatMulBlockQuantizedFp8Weight", f"{HIDDEN} ?[3, 8]", {}, "f16[b, s, 3]"),
    ("MatMulFpQ4", "f32[n, 8] u8[?] [8, 3]", {}, "f32[n, 3]"),
    ("QOrderedMatMul", "i8[n, 8] f32[] i8[8, 3]", {}, "i8[n, 3]"),
    ("FusedMatMulActivation GemmFastGelu", f"{HIDDEN} f16[8, 3]", {}, "f16[b, s, 3]"),
    ("GemmFloat8", "?[n, 8] ?[3, 8]", {"transB": 1, "dtype": 10}, "f16[n, 3]"),
    ("QLinearReduceMean", "u8[n, 8]", {"axes": [1], "keepdims": 0}, "u8[n]"),
    ("AttnLSTM", "f32[s, b, 8]", {"hidden_size": 3}, "f32[s, 1, b, 3] f32[1, b, 3]"),
    ("onnx.ImageDecoder", "u8[n]", {"pixel_format": "Grayscale"}, "u8[?, ?, 1]"),
    ("onnx.DequantizePacked", "u8[n]", {"shape": [2, 32]}, "f32[2, 32]"),
    ("ai.onnx.ml.DictVectorizer", "", {"int64_vocabulary": [4, 5]}, "?[1, 2]"),
    ("ai.onnx.ml.CastMap", "", {"map_form": "SPARSE", "max_map": 3}, "f32[1, 3]"),
]

POOL = {"kernel_shape": [3], "strides": [2]}
DILATED = POOL | {"dilations": [2]}
DISPUTED = [
    ("onnx.Slice", "f32[5] [3] [9223372036854775807] [0] [-1]", {}, "f32[?]"),
    ("onnx.Squeeze", "f32[1, 2] []", {}, "f32[*]"),
    ("onnx.Squeeze", "f32[3, 2] []", {}, "f32[3, 2]"),
    ("onnx.NonZero", "f32[]", {}, "i64[?, ?]"),
    ("onnx.MaxPool", "f32[1, 1, 6]", POOL | {"auto_pad": "VALID", "ceil_mode": 1}, "f32[1, 1, ?]"),
    ("onnx.MaxPool", "f32[1, 1, 7]", POOL | {"auto_pad": "VALID", "ceil_mode": 1}, "f32[1, 1, 3]"),
    ("onnx.LpPool", "f32[1, 1, 6]", DILATED | {"auto_pad": "SAME_LOWER"}, "f32[1, 1, ?]"),
    ("onnx.Concat", "f32[0] f32[n, 2]", {"axis": 1}, "f32[n, 2]"),
]  # fmt: skip

SKIPPED = f"{HIDDEN} {HIDDEN} f16[8]"
AS_TORCH_MLIR_WRITES_THEM = [
    ("onnx.Split", "f32[7]", {"version": 18}, "f32[3] f32[3] f32[1]"),
    ("onnx.Binarizer", "f32[n]", {}, "f32[n]"),
    ("onnx.SwiGLU", HIDDEN, {}, "f16[b, s, 4]"),
    ("onnx.Attention", f"{HIDDEN} f16[8, 24]", HEADS | {"version": 17}, HIDDEN),
    ("onnx.Attention", f"{HIDDEN} f16[8, 24] f16[24]", HEADS, "f16[*]"),
    ("onnx.GroupQueryAttention", f"f16[b, s, 16] {CACHE} {CACHE} i32[b] [9]", GROUPS, HIDDEN),
    ("onnx.GroupQueryAttention", f"f16[b, s, 16] - - {CACHE} {CACHE} i32[b] [9]", GROUPS, HIDDEN),
    ("onnx.SkipSimplifiedLayerNormalization", SKIPPED, {}, f"{HIDDEN} ?[b, s, ?]"),
]


@pytest.mark.parametrize(
    ("name", "operands", "attrs", "results"),
    [
        pytest.param(name, *rest, id=name)
        for names, *rest in WITHOUT_A_KERNEL + DISPUTED + AS_TORCH_MLIR_WRITES_THEM
        for name in names.split()
    ],
)
def test_results(name, operands, attrs, results):
    expected = re.findall(r"[\w?]+\[.*?\]", results)
    assert inferred(name, operands, attrs, len(expected)) == expected


MISTAKES = [
    ("Add", "f32[2] i64[2]", {}, "one dtype"),
    ("Add", "f32[2] f32[3]", {}, "cannot be broadcast"),
    ("Reshape", "f32[2, 3] [4, -1]", {}, "multiple of 4"),
    ("Reshape", "f32[6] [6, 0]", {}, "no dim to copy"),
    ("Squeeze", "f32[2, 3] [0]", {}, "must be 1"),
    ("Slice", "f32[5] [0] [5] [0] [0]", {}, "the step"),
    ("Gather", "f32[2, 3] [2]", {}, "out of range"),
    ("Concat", "f32[2, 3] f32[2, 4]", {"axis": 0}, "dim 1 must agree"),
    ("Split", "f32[7]", {"version": 13}, "multiple of 2"),
    ("Split", "f32[7] [3, 3]", {}, "sum of its pieces"),
    ("Pad", "f32[2] [-2, -1]", {}, "at least 0"),
    ("Conv", "f32[1, 3, 9] f32[4, 2, 3]", {}, "channels"),
    ("Conv", "f32[1, 3, 2] f32[4, 3, 3]", {}, "kernel fits"),
    ("Resize", "f32[2, 2]", {}, "scales or sizes"),
    ("TopK", "f32[2] [3]", {}, "at most 2"),
    ("Cast", "f32[2]", {"to": 0}, "no element type"),
]


@pytest.mark.parametrize(("name", "operands", "attrs", "message"), MISTAKES)
def test_mistake(name, operands, attrs, message):
    with pytest.raises(ConflictError, match=message):
        inferred(f"onnx.{name}", operands, attrs, 2 if name == "Split" else 1)
