"""The domain `ai.onnx.ml`: trees, linear models and the steps that prepare their features."""

from collections.abc import Sequence
from typing import Any

from shapeinfer.rules import Context, Dim, DType, Items, Ranked, Tensor, Unknown, dtypes
from transfer_functions.common.gathering import require_in_range
from transfer_functions.common.unchecked import MAYBE_EMPTY
from transfer_functions.onnx import ONNX
from transfer_functions.onnx.node_inputs import size_at

SCORE = dtypes.FLOAT32


def ml(names: str) -> list[str]:
    return [f"ai.onnx.ml.{name}" for name in names.split()]


def _samples(cx: Context, x: Tensor) -> Dim:
    """A vector is one sample."""
    cx.may_fail("the number of features is not compared with the model")
    if x.shape is None:
        return cx.unknown_size()
    return x.shape[0] if len(x.shape) > 1 else 1


# Features


@ONNX.rule(*ml("Binarizer Imputer"), dtype_from="x")
def replaced(cx: Context, x: Tensor) -> Tensor:
    return x.without_data()


@ONNX.rule(*ml("Normalizer Scaler"), dtype_from=SCORE)
def scaled(cx: Context, x: Tensor) -> Tensor:
    cx.may_fail("the number of features is not compared with the model")
    return x.with_dtype(SCORE)


@ONNX.rule(*ml("CategoryMapper LabelEncoder"))
def category_mapper(cx: Context, x: Tensor) -> Tensor:
    """Strings become numbers, and numbers strings."""
    return x.with_dtype(x.dtype and (dtypes.INT64 if x.dtype is dtypes.STRING else dtypes.STRING))


@ONNX.rule(*ml("LabelEncoder"), since=2)
def label_encoder(
    cx: Context,
    x: Tensor,
    *,
    values_tensor: Tensor | None = None,
    values_strings: Any = None,
    values_int64s: Any = None,
    values_floats: Any = None,
) -> Tensor:
    if values_tensor:
        return x.with_dtype(values_tensor.dtype)
    listed = (values_strings, dtypes.STRING), (values_int64s, dtypes.INT64), (values_floats, SCORE)
    return x.with_dtype(next((dtype for values, dtype in listed if values), None))


@ONNX.rule(*ml("OneHotEncoder"), dtype_from=SCORE)
def one_hot_encoder(
    cx: Context, x: Ranked, *, cats_int64s: Any = (), cats_strings: Any = ()
) -> Tensor:
    cx.may_fail_on_contents()
    return Tensor([*x.shape, len(cats_int64s or cats_strings)], SCORE)


@ONNX.rule(*ml("ArrayFeatureExtractor"), dtype_from="x")
def array_feature_extractor(cx: Context, x: Ranked, y: Tensor) -> Tensor:
    """Of a vector, runtimes give a matrix of one row."""
    require_in_range(cx, y, size_at(cx, x, -1), wrap=False)
    cx.may_fail(MAYBE_EMPTY)
    count = y.numel if isinstance(y, Ranked) else cx.unknown_size()
    return Tensor([*(x.shape[:-1] or [1]), count], x.dtype)


@ONNX.rule(*ml("FeatureVectorizer"), dtype_from=SCORE)
def feature_vectorizer(cx: Context, x: Tensor, *, inputdimensions: Sequence[int]) -> Tensor:
    return Tensor([_samples(cx, x), sum(inputdimensions)], SCORE)


# Maps, of which we follow nothing


@ONNX.rule(*ml("DictVectorizer"))
def dict_vectorizer(
    cx: Context, *, int64_vocabulary: Any = (), string_vocabulary: Any = ()
) -> Tensor:
    return Tensor([1, len(int64_vocabulary or string_vocabulary)])


@ONNX.rule(*ml("CastMap"))
def cast_map(
    cx: Context, *, cast_to: str = "TO_FLOAT", map_form: str = "DENSE", max_map: int = 1
) -> Tensor:
    dtype = {"TO_FLOAT": SCORE, "TO_STRING": dtypes.STRING, "TO_INT64": dtypes.INT64}.get(cast_to)
    return Tensor([1, max_map if map_form == "SPARSE" else cx.data_dependent()], dtype)


@ONNX.rule(*ml("ZipMap"))
def zip_map(cx: Context, x: Tensor) -> tuple[Items]:
    return (Items.alike(Unknown(), _samples(cx, x)),)


# Models


@ONNX.rule(*ml("LinearRegressor SVMRegressor TreeEnsembleRegressor"), dtype_from=SCORE)
def regressor(cx: Context, x: Tensor, *, targets: int = 1, n_targets: int = 0) -> Tensor:
    return Tensor([_samples(cx, x), n_targets or targets], SCORE)


@ONNX.rule(*ml("TreeEnsemble"), dtype_from="x")
def tree_ensemble(cx: Context, x: Tensor, *, n_targets: int) -> Tensor:
    cx.may_fail("the number of features is not compared with the model")
    return x.with_shape([size_at(cx, x, 0), n_targets])


def _classified(cx: Context, x: Tensor, named: bool, scores: int) -> tuple[Tensor, Tensor]:
    """Each sample's label, which is a string if the classes are `named`, and its scores."""
    samples = _samples(cx, x)
    label: DType = dtypes.STRING if named else dtypes.INT64
    return Tensor([samples], label), Tensor([samples, scores], SCORE)


@ONNX.rule(*ml("TreeEnsembleClassifier"))
def tree_classifier(
    cx: Context, x: Tensor, *, classlabels_int64s: Any = (), classlabels_strings: Any = ()
) -> tuple[Tensor, Tensor]:
    labels = classlabels_strings or classlabels_int64s
    return _classified(cx, x, bool(classlabels_strings), len(labels))


@ONNX.rule(*ml("LinearClassifier"))
def linear_classifier(
    cx: Context,
    x: Tensor,
    *,
    classlabels_ints: Any = (),
    classlabels_strings: Any = (),
    intercepts: Any = (),
) -> tuple[Tensor, Tensor]:
    """One line that parts two classes gives a score for each."""
    classes = len(classlabels_strings or classlabels_ints)
    scores = 2 if (len(intercepts), classes) == (1, 2) else len(intercepts) or classes
    return _classified(cx, x, bool(classlabels_strings), scores)


@ONNX.rule(*ml("SVMClassifier"))
def svm_classifier(
    cx: Context,
    x: Tensor,
    *,
    classlabels_ints: Any = (),
    classlabels_strings: Any = (),
    vectors_per_class: Sequence[int] = (),
    prob_a: Any = (),
) -> tuple[Tensor, Tensor]:
    """Unless they are made probabilities, support vectors score each pair of classes."""
    classes = len(classlabels_strings or classlabels_ints)
    by_pairs = any(vectors_per_class) and not prob_a and classes > 2
    scores = classes * (classes - 1) // 2 if by_pairs else classes
    return _classified(cx, x, bool(classlabels_strings), scores)
