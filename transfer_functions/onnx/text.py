"""Ops on strings."""

from collections.abc import Sequence

from shapeinfer.rules import Context, Ranked, Tensor, dims, dtypes
from transfer_functions.common.unchecked import UNFOLLOWED
from transfer_functions.onnx import ONNX


@ONNX.rule("onnx.RegexFullMatch", dtype_from=dtypes.BOOL)
def regex_full_match(cx: Context, x: Tensor) -> Tensor:
    return x.with_dtype(dtypes.BOOL)


@ONNX.rule("onnx.StringSplit", dtype_from=(dtypes.STRING, dtypes.INT64))
def string_split(cx: Context, x: Ranked) -> tuple[Tensor, Tensor]:
    """The parts of each string, padded to the most that any has, and their numbers."""
    parts = 0 if x.numel == 0 else cx.data_dependent()
    return Tensor([*x.shape, parts], dtypes.STRING), x.with_dtype(dtypes.INT64)


@ONNX.rule("onnx.StringNormalizer", dtype_from=dtypes.STRING)
def string_normalizer(cx: Context, x: Ranked, *, stopwords: Sequence[str] = ()) -> Tensor:
    """It drops the stop words. If no word is left, there is one empty string."""
    cx.require_at_least(x.rank, 1, "the rank of the input")
    cx.may_fail(UNFOLLOWED)
    most = dims.maximum(x.shape[-1], 1)
    words = cx.data_dependent(1, most) if stopwords else most
    return Tensor([*x.shape[:-1], words], dtypes.STRING)


@ONNX.rule("onnx.TfIdfVectorizer", dtype_from=dtypes.FLOAT32)
def tf_idf_vectorizer(cx: Context, x: Ranked, *, ngram_indexes: Sequence[int]) -> Tensor:
    cx.may_fail(UNFOLLOWED)
    return Tensor([*x.shape[:-1], max(ngram_indexes, default=-1) + 1], dtypes.FLOAT32)
