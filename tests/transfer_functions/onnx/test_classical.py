"""The domain `ai.onnx.ml`, against onnxruntime."""

import numpy as np

from tests.transfer_functions.onnx import fuzzing
from tests.transfer_functions.onnx.fuzzing import floats, ints

LEAF = {  # a tree of one node
    **{f"nodes_{name}": [0] for name in ("treeids", "nodeids", "featureids")},
    "nodes_truenodeids": [0],
    "nodes_falsenodeids": [0],
    "nodes_modes": ["LEAF"],
    "nodes_values": [0.0],
}


def fuzzed(names, effort=1):
    return fuzzing.fuzzed(names, "ai.onnx.ml", effort)


def samples(case):
    return floats(*case.shape(0, 1, least=1), 2)


def labels(case, count, numbers="classlabels_ints"):
    return case.pick({numbers: list(range(count))}, {"classlabels_strings": list("abcd")[:count]})


@fuzzed("Binarizer Imputer Normalizer Scaler FeatureVectorizer LinearRegressor SVMRegressor")
def test_features_and_regressors(case):
    attrs = {
        "Imputer": {"imputed_value_floats": [0.0]},
        "Scaler": {"scale": [1.0], "offset": [0.0]},
        "FeatureVectorizer": {"inputdimensions": [3]},
        "LinearRegressor": {"targets": 3, "coefficients": [1.0] * 6},
        "SVMRegressor": {"coefficients": [1.0] * 2, "rho": [0.0], "kernel_params": [1.0] * 3},
    }
    case.check(samples(case), **attrs.get(case.op, {}))


@fuzzed("CategoryMapper OneHotEncoder")
def test_categories(case):
    x = np.ones(case.shape(1), "int64")
    names = {"cats_strings": ["a", "b"]} if case.op == "CategoryMapper" else {}
    case.check(
        case.pick(x, x.astype(str).astype(object)) if names else x, cats_int64s=[1, 2], **names
    )


@fuzzed("LabelEncoder", effort=2)
def test_label_encoder(case):
    values = case.pick({"values_strings": ["a"]}, {"values_floats": [1.0]}, {"values_int64s": [1]})
    case.check(np.ones(case.shape(1), "int64"), keys_int64s=[1], version=case.pick(2, 4), **values)


@fuzzed("ArrayFeatureExtractor", effort=2)
def test_array_feature_extractor(case):
    case.check(floats(*case.shape(1, least=1)), np.zeros(case.shape(1, 2, least=1), "int64"))


@fuzzed("LinearClassifier", effort=3)
def test_linear_classifier(case):
    lines, classes = case.pick((1, 2), (2, 2), (3, 3))
    attrs = {"coefficients": [1.0] * 2 * lines, "intercepts": [0.0] * lines}
    case.check(samples(case), results=2, **attrs, **labels(case, classes))


@fuzzed("SVMClassifier", effort=4)
def test_svm_classifier(case):
    classes = case.int(2, 4)
    pairs = [1.0] * (classes * (classes - 1) // 2)
    linear = {"coefficients": [1.0] * 2 * classes, "rho": [0.0]}
    supported = {"coefficients": pairs * 2, "rho": pairs, "support_vectors": [1.0] * 2 * classes}
    supported["vectors_per_class"] = [1] * classes
    attrs = case.pick(supported, linear, supported | {"prob_a": pairs, "prob_b": pairs})
    case.check(samples(case), results=2, kernel_params=[1.0] * 3, **attrs, **labels(case, classes))


@fuzzed("TreeEnsembleClassifier TreeEnsembleRegressor", effort=2)
def test_trees(case):
    count, kind = case.int(2, 4), "class" if case.op.endswith("Classifier") else "target"
    attrs = {f"{kind}_{name}": [0] for name in ("treeids", "nodeids", "ids")}
    attrs |= {f"{kind}_weights": [1.0], "version": 3, **LEAF}
    if kind == "class":
        case.check(samples(case), results=2, **attrs, **labels(case, count, "classlabels_int64s"))
    else:
        case.check(samples(case), n_targets=count, **attrs)


@fuzzed("TreeEnsemble")
def test_tree_ensemble(case):
    case.check(
        floats(case.int(1, 4), 2),
        **{f"nodes_{name}": [0] for name in ("featureids", "truenodeids", "falsenodeids")},
        nodes_trueleafs=[1],
        nodes_falseleafs=[1],
        nodes_splits=floats(1),
        leaf_targetids=[0],
        leaf_weights=floats(1),
        tree_roots=[0],
        nodes_modes=ints(0, dtype="uint8"),
        n_targets=case.int(1, 3),
        version=5,
    )


@fuzzed("ZipMap")
def test_zip_map(case):
    case.check(samples(case), classlabels_int64s=[0, 1], exact=False)
