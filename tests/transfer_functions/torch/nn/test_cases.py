"""Calls that PyTorch cannot judge, and corners that fuzzing has found. None needs an oracle."""

import pytest

from shapeinfer import ConflictError, ir
from shapeinfer.ir import dtypes
from shapeinfer.symbolic import dims
from shapeinfer.testing import infer_op, tensor


def call(name, *operands, **options):
    """An operand that is a string with brackets is a tensor."""
    told = [tensor(each) if isinstance(each, str) and "[" in each else each for each in operands]
    return infer_op(f"torch.{name}", *told, **options)


def declared(dtype):
    return [ir.TensorType(ir.FOREIGN, None, dtype)]


ONES = [1, 1]
CONVOLUTION = (ONES, [0, 0], ONES, False, [], 1)
FRAMES = (10, 1, 10, "f32[10]", False, "reflect", False)


@pytest.mark.parametrize(
    ("name", "operands", "expected"),
    [
        ("aten.mm", ["u8[3, 4]", "i8[4, 5]"], "i32[3, 5]"),
        ("aten.bmm", ["i8[2, 3, 4]", "i8[2, 4, 5]"], "i32[2, 3, 5]"),
        ("aten.matmul", ["i8[n, 3, 4]", "u8[4, 5]"], "i32[n, 3, 5]"),
        ("aten.addmm", ["i32[5]", "i8[3, 4]", "i8[4, 5]"], "i32[3, 5]"),
        ("aten.linear", ["i8[3, 4]", "i8[5, 4]", "i32[5]"], "i32[3, 5]"),
        ("aten.mm", ["quint8[3, 4]", "qint8[4, 5]"], "qint32[3, 5]"),
        ("aten.convolution", ["i8[2, 2, 6, 6]", "i8[8, 2, 3, 3]", "i32[8]", *CONVOLUTION],
         "i32[2, 8, 4, 4]"),
        ("aten.quantize_per_tensor", ["f32[2]", 1.0, 0, 3], "qint32[2]"),
        ("aten.quantize_per_tensor", ["f32[2]", 1.0, 0, 3], "i32[2]"),
    ],
)  # fmt: skip
def test_torch_mlir_declares_these_dtypes(name, operands, expected):
    wanted = tensor(expected)
    assert call(name, *operands, results=declared(wanted.dtype)).without_data() == wanted


@pytest.mark.parametrize(
    ("operand", "result"), [("i8[2, 2]", dtypes.FLOAT32), ("f32[2, 2]", dtypes.INT32)]
)
def test_only_narrow_integers_widen(operand, result):
    with pytest.raises(ConflictError, match="declared"):
        call("aten.mm", operand, operand, results=declared(result))


def test_a_widened_product_does_not_wrap():
    big = tensor("i8[1, 1]", [100])
    assert call("aten.mm", big, big).elements == [16]
    assert call("aten.mm", big, big, results=declared(dtypes.INT32)).elements in (None, [10_000])


@pytest.mark.parametrize(
    ("name", "operands", "expected"),
    [
        # As torch-mlir lowers ONNX's pools.
        ("aten.avg_pool2d", ["f32[1, 1, 7, 7]", [3, 3], [3, 3, 2, 2], [0, 0], True],
         "f32[1, 1, 2, 2]"),
        ("aten.avg_pool2d", ["f32[1, 1, 7, 7]", [2, 2], ONES, [0, 1, 2, 0]], "f32[1, 1, 8, 7]"),
        ("aten.max_pool1d", ["f32[1, 1, n]", [3], [1], [2]], "f32[1, 1, n + 2]"),
        ("aten.max_unpool2d", ["f32[1, 1, 2, 2]", "i64[1, 1, 2, 2]", [1, 1, 4, 4]],
         "f32[1, 1, 4, 4]"),
        # Found by fuzzing.
        ("aten.batch_norm", ["f32[0]", None, None, "f32[3]", "f32[3]"], "f32[0]"),
        ("aten.l1_loss", ["i32[3]", "i32[3]", 2], "i64[]"),
        ("aten.hinge_embedding_loss", ["u8[3]", "f32[3]", 1.0, 0], "u8[3]"),
        ("aten.cosine_embedding_loss", ["u8[3, 1]", "f16[3, 1]", "f16[3]", 0.0, 0], "f32[3]"),
        ("aten._euclidean_dist", ["f32[2]", "f32[4, 2]"], "f32[4]"),
        ("aten._fused_rms_norm", ["f32[3, 1]", [7], "f32[2]"], "f32[3, 2]"),
        ("aten._fused_rms_norm", ["f32[]", [4]], "f32[]"),
        ("aten.einsum", ["i,j->", [tensor("i32[5]"), tensor("i32[3]")]], "i64[]"),
        ("aten.einsum", ["ik,kj", [tensor("f32[n, 1]"), tensor("f64[1, 3]")]], "f64[n, 3]"),
        ("aten.einsum", ["ik,kj", [tensor("i8[2, k]"), tensor("i8[k, 3]")]], "i8[2, 3]"),
        ("aten._trilinear", [*["f32[2, 6]"] * 3, [1], [1], [1], [0]], "f32[0, 6]"),
        ("aten.addmv", ["f32[]", "f32[0, 4]", "f32[4]"], "f32[*]"),
        ("aten.stft.center", ["f32[20]", *FRAMES, False, True], "c64[10, 11]"),
        ("aten.stft.center", ["f32[20]", *FRAMES, True, True], "c64[6, 11]"),
        # Without a kernel that the tests can run.
        ("aten._flash_attention_forward", ["f16[b, n, 4, 8]", "f16[b, m, 4, 8]", "f16[b, m, 4, 6]"],
         "f16[b, n, 4, 6]"),
        ("aten.cudnn_batch_norm", ["f16[n, 3, 4]", "f32[3]", None, None, None, True],
         "f16[n, 3, 4]"),
        ("aten._thnn_fused_gru_cell", ["f32[n, 12]", "f32[n, 12]", "f32[n, 4]"], "f32[n, 4]"),
        ("hop_flex_attention", ["f32[b, 4, n, 8]", "f32[b, 4, m, 8]", "f32[b, 4, m, 6]"],
         "f32[b, 4, n, 6]"),
        ("aten._transformer_encoder_layer_fwd", ["f32[b, n, 8]"], "f32[b, n, 8]"),
        ("onnx.rotary_embedding",
         ["f16[b, 4, n, 8]", "i64[b, n]", "f16[64, 4]", "f16[64, 4]", 0, 0, 4, 0, 1.0],
         "f16[b, 4, n, 8]"),
        ("torchvision.roi_align", ["f32[n, 3, h, w]", "f32[k, 5]", 1.0, 7, 5], "f32[k, 3, 7, 5]"),
        ("torchvision.ps_roi_pool", ["f32[n, 12, h, w]", "f32[k, 5]", 1.0, 2, 3],
         "f32[k, 2, 2, 3]"),
        ("torchvision.deform_conv2d",
         ["f32[n, 4, 8, 8]", "f32[6, 4, 3, 3]", "f32[n, 18, 6, 6]", None, None,
          1, 1, 0, 0, 1, 1, 1, 1],
         "f32[n, 6, 6, 6]"),
    ],
)  # fmt: skip
def test_first_result(name, operands, expected):
    assert call(name, *operands).without_data() == tensor(expected)


INFERENCE = ("aten.native_batch_norm", "f16[2, 3]", *["f16[3]"] * 4, False)
LAYER_NORM = ("aten.native_layer_norm", "bf16[2, 3]", [3])


@pytest.mark.parametrize(
    ("op", "on_cpu", "on_gpu"),
    [(INFERENCE, "f16[0]", "f32[3]"), (LAYER_NORM, "bf16[2, 1]", "f32[2, 1]")],
)
def test_statistics_are_the_cpus_unless_declared_as_a_gpus(op, on_cpu, on_gpu):
    assert call(*op, results=3)[1] == tensor(on_cpu)
    for wanted in map(tensor, (on_cpu, on_gpu)):
        saved = ir.TensorType(ir.FOREIGN, wanted.shape, wanted.dtype)
        assert call(*op, results=[ir.UNSTATED, saved, saved])[1:] == (wanted, wanted)


@pytest.mark.parametrize(("shape", "dtype"), [((4,), dtypes.FLOAT32), ((3,), dtypes.FLOAT64)])
def test_statistics_of_no_device_are_a_conflict(shape, dtype):
    saved = ir.TensorType(ir.FOREIGN, shape, dtype)
    with pytest.raises(ConflictError, match="declared"):
        call(*INFERENCE, results=[ir.UNSTATED, saved, saved])


def test_nms_keeps_at_most_every_box():
    kept = call("torchvision.nms", "f32[9, 4]", "f32[9]", 0.5)
    assert kept.dtype is dtypes.INT64
    assert dims.bounds(kept.shape[0]) == (1, 9)


def test_keys_and_values_have_one_length():
    with pytest.raises(ConflictError, match="length of `key` and `value`"):
        call("aten.scaled_dot_product_attention", "f32[3, 4]", "f32[2, 4]", "f32[1, 4]")


def test_the_statistics_of_flash_attention_are_float32():
    operands = ["f64[2, 3, 4, 8]"] * 3
    _, statistics = call("aten._scaled_dot_product_flash_attention", *operands, results=2)
    assert statistics == tensor("f32[2, 3, 4]")
