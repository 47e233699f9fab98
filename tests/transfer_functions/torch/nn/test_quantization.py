"""Conversions to and from quantized tensors, and the layers that compute on them."""

import warnings

import pytest

from shapeinfer.testing import infer_op, tensor
from tests.transfer_functions.torch.recipes import CODES, fuzzed, on_pytorch, recipes, torch

pytest.importorskip("torch.ao.quantization.fx._decomposed")
QUANTIZED = (torch.quint8, torch.qint8, torch.qint32)
INT8 = (-128, 127, CODES[torch.int8])


def table(names, make, namespace="aten", **options):
    full = " ".join(f"{namespace}::{name}" for name in names.split())
    return recipes(full, make, dtypes=(torch.float32,), fragile=True, **options)


def per_tensor(r):
    return [r(*r.shape()), 0.1, 0]


def by_tensors(r):
    return [r(*r.shape()), torch.tensor(0.1), r.labels().int()]


def per_channel(r):
    x = r(*r.shape(1))
    axis = r.randrange(x.dim())
    return [x, r(x.shape[axis]) + 1, r.labels(x.shape[axis]).int(), axis]


def per_token(r):
    rows = r.size()
    return [r(rows, 4), r(rows, 1) + 1, r.labels(rows, 1)]


def stored(make):
    def of_integers(r):
        x, *others = make(r)
        return [x.to(torch.int8), *others]

    return of_integers


def then(make, *options):
    return lambda r: [*make(r), *options]


def coded(make):
    return lambda r: [*make(r), r.code(*QUANTIZED)]


def widened(make):
    return lambda r: [*make(r), r.maybe(r.code(torch.float16))]


def some(r):
    return [r.quantized(*r.shape(1), dtype=r.choice(QUANTIZED))]


def by_channel(r):
    return [torch.quantize_per_channel(*per_channel(r), torch.qint8)]


def pair(r):
    return [r.quantized(*r.shape(1))] * 2


def single(*options):
    return lambda r: [r.quantized(*r.shape(1)), *options]


def normalized(rank, count, *options):
    """A quantized batch, and some parameters with an entry for each channel."""

    def make(r):
        x = r.quantized(*r.sizes(rank, 2))
        return [x, *options, *[r(x.shape[1])] * count, 0.1, 0.1, 0]

    return make


def layer_norm(r):
    x = r.quantized(*r.shape(1))
    return [x, [x.shape[-1]], None, None, 0.1, 0.1, 0]


def learnable(r):
    x, scales, zeros, axis = per_channel(r)
    return [x, scales, zeros.float(), axis, 0, 255]


def int8_product(r):
    columns = r.size()
    return [r(r.size(), 32), r(columns, 32).to(torch.int8), r(columns)]


DECOMPOSED = "quantized_decomposed"
test_against_pytorch = fuzzed([
    *table("quantize_per_tensor", coded(per_tensor)),
    *table("quantize_per_tensor.tensor_qparams", coded(by_tensors)),
    *table("quantize_per_tensor.tensors", coded(lambda r: [[r(2), r(3, 1)], r(2), r.labels(2)])),
    *table("quantize_per_channel", coded(per_channel)),
    *table("quantize_per_tensor_dynamic", lambda r: [r(*r.shape(1)), r.code(torch.qint8), False]),
    *table("dequantize.self int_repr q_scale q_zero_point", some),
    *table("dequantize.tensors", lambda r: [some(r) + some(r)]),
    *table("q_per_channel_scales q_per_channel_zero_points q_per_channel_axis", by_channel,
           exact=False),
    *table("_make_per_tensor_quantized_tensor", stored(per_tensor)),
    *table("_make_per_channel_quantized_tensor", stored(per_channel)),
    *table("_empty_affine_quantized", coded(lambda r: [r.shape()])),
    *table("fake_quantize_per_tensor_affine fake_quantize_per_tensor_affine_cachemask",
           then(per_tensor, 0, 255)),
    *table("fake_quantize_per_tensor_affine.tensor_qparams", then(by_tensors, 0, 255)),
    *table("fake_quantize_per_channel_affine fake_quantize_per_channel_affine_cachemask",
           then(per_channel, 0, 255)),
    *table("_fake_quantize_per_tensor_affine_cachemask_tensor_qparams",
           then(by_tensors, torch.tensor(1), 0, 255)),
    *table("_fake_quantize_learnable_per_tensor_affine",
           lambda r: [r(*r.shape()), r(1) + 1, r(1), 0, 255]),
    *table("_fake_quantize_learnable_per_channel_affine", learnable),
    *table("_weight_int8pack_mm", int8_product),
    *table("quantize_per_tensor", then(per_tensor, *INT8), DECOMPOSED),
    *table("quantize_per_tensor.tensor", then(by_tensors, *INT8), DECOMPOSED),
    *table("quantize_per_channel", then(per_channel, *INT8), DECOMPOSED),
    *table("quantize_per_token", then(per_token, *INT8), DECOMPOSED),
    *table("quantize_per_channel_group", then(per_token, *INT8, 4), DECOMPOSED),
    *table("dequantize_per_tensor", widened(then(stored(per_tensor), *INT8)), DECOMPOSED),
    *table("dequantize_per_tensor.tensor", widened(then(stored(by_tensors), *INT8)), DECOMPOSED),
    *table("fake_quant_per_channel", then(per_channel, 0, 255), DECOMPOSED),
    *table("dequantize_per_channel", widened(then(stored(per_channel), *INT8)), DECOMPOSED),
    *table("dequantize_per_token", then(stored(per_token), *INT8, 6), DECOMPOSED),
    *table("dequantize_per_channel_group", then(stored(per_token), *INT8, 4, 6), DECOMPOSED),
    *table("convert_element_type.no_fuse", lambda r: [r(*r.shape()), 1], DECOMPOSED),
    *table("choose_qparams.tensor choose_qparams_symmetric.tensor",
           lambda r: [r(*r.shape(1)), -128, 127, 0.001, 1], DECOMPOSED),
    *table("choose_qparams_per_token_asymmetric", lambda r: [r(*r.shape(1)), 1], DECOMPOSED),
    *table("add add_relu mul mul_relu", then(pair, 0.1, 0), "quantized"),
    *table("matmul", lambda r: [r.quantized(r.size(), 3), r.quantized(3, 2), 0.1, 0], "quantized"),
    *table("""
        add.Scalar add_relu.Scalar add_scalar add_scalar_relu mul.Scalar mul_relu.Scalar mul_scalar
        mul_scalar_relu clamp
    """, single(2.0), "quantized"),
    *table("hardswish sigmoid celu elu threshold", single(0.1, 0), "quantized"),
    *table("relu6", single(), "quantized"),
    *table("leaky_relu", single(0.1, False, 0.1, 0), "quantized"),
    *table("softmax", single(0, 0.1, 0), "quantized"),
    *table("prelu", lambda r: [r.quantized(*r.sizes(2)), r.quantized(1), 0.1, 0], "quantized"),
    *table("batch_norm1d batch_norm1d_relu", normalized(3, 4), "quantized"),
    *table("batch_norm batch_norm_relu batch_norm2d batch_norm2d_relu", normalized(4, 4),
           "quantized"),
    *table("batch_norm3d batch_norm3d_relu", normalized(5, 4), "quantized"),
    *table("quantized_batch_norm", normalized(4, 4)),
    *table("instance_norm", normalized(4, 2), "quantized"),
    *table("group_norm", normalized(4, 2, 1), "quantized"),
    *table("layer_norm", layer_norm, "quantized"),
    *table("cat cat_relu", lambda r: [pair(r), 0, None, None], "quantized"),
])  # fmt: skip


def packed_convolutions(count):
    sizes, ones = [9, 7, 6][:count], [1] * count
    stride, padding, dilation = [2, 1, 3][:count], [1, 0, 1][:count], [1, 2, 1][:count]
    forms = ["", "_relu"] if count == 1 else [".new", "_relu.new"]
    plain = [[2, 4, *sizes], [6, 2, *[3, 2, 2][:count]], [stride, padding, dilation, 2]]
    transposed = [[2, 4, *sizes], [4, 3, *[3] * count], [[2] * count, padding, ones, ones, 1]]
    yield from ((f"conv{count}d", form, *plain) for form in [*forms, "_dynamic"])
    yield from ((f"conv_transpose{count}d", form, *transposed) for form in ["", "_dynamic"])


@pytest.mark.parametrize(
    ("layer", "form", "input", "weight", "geometry"),
    [
        *(("linear", form, [2, 5, 3], [4, 3], []) for form in ("", "_relu", "_dynamic")),
        *(case for count in (1, 2, 3) for case in packed_convolutions(count)),
    ],
)
def test_packed_weights_size_the_result(layer, form, input, weight, geometry):
    """A dynamic layer takes floats, and quantizes them itself."""
    dtype, options = ("f32", ()) if form == "_dynamic" else ("quint8", (0.1, 0))
    with warnings.catch_warnings(action="ignore"):
        x = torch.ones(input)
        x = torch.quantize_per_tensor(x, *options, torch.quint8) if options else x
        w = torch.quantize_per_tensor(torch.ones(weight), 0.1, 0, torch.qint8)
        weights = on_pytorch(f"quantized::{layer}_prepack")(w, None, *geometry)
        real = on_pytorch(f"quantized::{layer}{form}")(x, weights, *options)
    assert real.dtype is x.dtype
    name, operand = f"torch.quantized.{layer}{form}", tensor(f"{dtype}{input}")
    packed = infer_op(f"torch.quantized.{layer}_prepack", tensor(f"qint8{weight}"), None, *geometry)
    assert infer_op(name, operand, packed, *options) == tensor(f"{dtype}{list(real.shape)}")
    unseen = infer_op(name, operand, "weights that we cannot see", *options)
    assert (unseen.rank, unseen.shape[0], unseen.dtype) == (real.dim(), 2, operand.dtype)
