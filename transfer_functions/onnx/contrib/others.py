"""onnxruntime's small ops, and the experimental ones of early ONNX that it still runs."""

from collections.abc import Sequence

from shapeinfer.rules import Context, Dim, Ranked, Tensor, dtypes
from transfer_functions.common.gathering import require_in_range
from transfer_functions.common.matmul import gemm_shape
from transfer_functions.common.padding import padded
from transfer_functions.common.ranks import shape_at_rank
from transfer_functions.common.reshaping import with_size
from transfer_functions.common.unchecked import OTHER_OPERANDS, UNFOLLOWED
from transfer_functions.common.windows import window_count
from transfer_functions.onnx import ONNX
from transfer_functions.onnx.indexing import unique
from transfer_functions.onnx.node_inputs import one_dtype, onnx, size_at


@ONNX.rule(*onnx("Affine ImageScaler ParametricSoftplus Scale ScaledTanh"), dtype_from="x")
@ONNX.rule(*onnx("MemcpyFromHost MemcpyToHost"), dtype_from="x")
def same_type(cx: Context, x: Tensor) -> Tensor:
    if cx.op_name == "onnx.ImageScaler":
        cx.may_fail("the channels are not compared with the biases")
    return x.without_data()


@ONNX.rule("onnx.Crop", dtype_from="x")
def crop(cx: Context, x: Tensor, *, border: Sequence[int], scale: Sequence[int] = ()) -> Tensor:
    """`scale` is no factor, but the height and the width that are kept."""
    shape = shape_at_rank(cx, x, 4, "the input")
    cx.require_exactly(len(border), 4, "the length of `border`")
    left, top, right, bottom = border
    inner = padded(cx, shape, [(2, -top, -bottom), (3, -left, -right)])
    cx.may_fail(UNFOLLOWED)
    return x.with_shape([*shape[:2], *scale] if scale else inner)


@ONNX.rule("com.microsoft.CropAndResize", dtype_from="x")
def crop_and_resize(
    cx: Context, x: Tensor, rois: Tensor, batch_indices: Tensor, crop_size: Sequence[Dim] | Tensor
) -> Tensor:
    sides = cx.unknown_shape(2) if isinstance(crop_size, Tensor) else crop_size
    cx.may_fail(OTHER_OPERANDS)
    return x.with_shape([size_at(cx, rois, 0), size_at(cx, x, 1), *sides])


@ONNX.rule("com.microsoft.CDist", dtype_from="a")
def distances(cx: Context, a: Tensor, b: Tensor) -> Tensor:
    shape = gemm_shape(
        cx, shape_at_rank(cx, a, 2, "`A`"), shape_at_rank(cx, b, 2, "`B`"), transpose_b=True
    )
    return Tensor(shape, one_dtype(cx, a, b))


@ONNX.rule("com.microsoft.Inverse", dtype_from="x")
def inverse(cx: Context, x: Tensor) -> Tensor:
    cx.may_fail(UNFOLLOWED)
    return x.without_data()


@ONNX.rule("com.microsoft.MurmurHash3")
def murmur_hash(cx: Context, x: Tensor, *, positive: bool = True) -> Tensor:
    return x.with_dtype(dtypes.UINT32 if positive else dtypes.INT32)


@ONNX.rule("com.microsoft.DynamicTimeWarping", dtype_from=dtypes.INT32)
def time_warping(cx: Context, cost: Tensor) -> Tensor:
    """The coordinates of a path from one corner of the matrix to the other."""
    longest = size_at(cx, cost, -2) + size_at(cx, cost, -1)
    cx.may_fail(UNFOLLOWED)
    return Tensor([2, cx.data_dependent(0, longest)], dtypes.INT32)


@ONNX.rule("com.microsoft.TorchEmbedding", dtype_from="weight")
def embedding(cx: Context, weight: Tensor, indices: Ranked) -> Tensor:
    require_in_range(cx, indices, size_at(cx, weight, 0), wrap=False)
    return weight.with_shape([*indices.shape, size_at(cx, weight, 1)])


@ONNX.rule("com.microsoft.UnfoldTensor", dtype_from="x")
def unfold(cx: Context, x: Ranked, *, size: int, dim: int = -1, step: int = 1) -> Tensor:
    axis = cx.normalize_axis(dim, x.rank)
    cx.require_at_least(x.shape[axis], size, f"dim {axis}")
    count = window_count(cx, x.shape[axis], size, step)
    return x.with_shape([*with_size(x.shape, axis, count), size])


@ONNX.rule("com.microsoft.Unique", dtype_from=("x", dtypes.INT64, dtypes.INT64))
def unique_in_order(cx: Context, x: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    values, _, inverse, counts = unique(cx, x)
    return values, inverse, counts


@ONNX.rule("com.microsoft.Tokenizer", dtype_from=dtypes.STRING)
def tokenizer(cx: Context, x: Ranked) -> Tensor:
    if cx.equal(x.numel, 0) is not False:
        cx.give_up("the rank of the tokens of an empty tensor is not defined")
    return x.with_shape([*x.shape, cx.data_dependent()])
