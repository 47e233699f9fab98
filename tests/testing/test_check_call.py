import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shapeinfer import ConflictError, Registry
from shapeinfer.testing import arrays, check_call, infer_op, shapes, size, stretchable, tensor

RULES = """
import numpy as np
from shapeinfer.rules import *

@rule("acme.doubled", dtype_from="x")
def doubled(cx: Context, x: Ranked) -> Tensor:
    cx.require_exactly(x.rank, 1, "the rank")
    return x.with_shape([2 * x.shape[0]])

@rule("acme.squared_size")
def squared_size(cx: Context, x: Ranked) -> Tensor:
    n = x.shape[0]
    return x.with_shape([2 * n if isinstance(n, int) else n * n])

@rule("acme.wrong_dtype")
def wrong_dtype(cx: Context, x: Ranked) -> Tensor:
    return Tensor([2 * x.shape[0]], dtypes.FLOAT64)

@rule("acme.too_strict")
def too_strict(cx: Context, x: Ranked) -> Tensor:
    cx.require_at_least(x.shape[0], 1, "the size")
    return x.with_shape([2 * x.shape[0]])

@rule("acme.false_fact")
def false_fact(cx: Context, x: Ranked) -> Tensor:
    if not isinstance(x.shape[0], int):
        cx.require_at_most(x.shape[0], 3, "the size")
    return x.with_shape([2 * x.shape[0]])

@rule("acme.wrong_elements")
def wrong_elements(cx: Context, x: Ranked) -> Tensor:
    return x.with_shape([2 * x.shape[0]]).moved(lambda a: np.repeat(a, 2), x)

@rule("acme.vague")
def vague(cx: Context, x: Ranked) -> Tensor:
    return x.with_shape([cx.unknown_size()])

@rule("acme.crashes")
def crashes(cx: Context, x: Ranked) -> Tensor:
    return x.shape[9]
"""


@pytest.fixture(scope="module")
def registry(tmp_path_factory):
    path = tmp_path_factory.mktemp("rules") / "rules.py"
    path.write_text(RULES)
    return Registry().load(path)


def twice(x):
    if x.ndim != 1:
        raise ValueError("not a vector")
    return np.concatenate([x, x])


@given(st.data(), arrays(shapes(0, 2)))
def test_a_right_rule_passes(registry, data, x):
    ran = check_call(data, "acme.doubled", twice, x, registry=registry, refused=lambda _: True)
    assert ran == (x.ndim == 1)


@pytest.mark.parametrize(
    ("name", "complaint"),
    [
        ("squared_size", "dim 0 of"),
        ("wrong_dtype", "not f64"),
        ("too_strict", "the op runs"),
        ("false_fact", "the op runs without"),
        ("wrong_elements", "the elements are"),
        ("vague", "gives only"),
        ("crashes", "raised IndexError"),
    ],
)
def test_a_rule_that_is_wrong_on_purpose_is_caught(registry, name, complaint):
    @given(st.data(), arrays(shapes(1, 1)))
    def fuzz(data, x):
        check_call(data, f"acme.{name}", twice, x, registry=registry)

    with pytest.raises((AssertionError, ExceptionGroup)) as caught:
        fuzz()
    assert complaint in repr(caught.value)


def test_a_refusal_that_the_rule_misses_is_caught(registry):
    @given(st.data(), arrays((2, 2)))
    def fuzz(data, x):
        check_call(data, "acme.vague", twice, x, registry=registry, refused=lambda _: True)

    with pytest.raises(AssertionError, match="is no conflict"):
        fuzz()


def test_infer_op(registry):
    assert infer_op("acme.doubled", tensor("f32[n]"), registry=registry) == tensor("f32[2*n]")
    assert infer_op("acme.doubled", tensor("f16[*]"), registry=registry) == tensor("f16[*]")
    with pytest.raises(ConflictError, match="the rank must be 1"):
        infer_op("acme.doubled", tensor("f32[2, 2]"), registry=registry)


def test_tensor_reads_unknowns_and_elements():
    assert tensor("?[2]").dtype is None
    assert tensor("i64[2]", ["n + 1", 3]).elements == [size("n") + 1, 3]


@given(st.data(), shapes())
def test_stretchable_shapes_broadcast(data, shape):
    assert np.broadcast_shapes(data.draw(stretchable(shape)), shape) == shape
