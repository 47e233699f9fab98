"""Float arithmetic on sizes, against the floats themselves."""

from random import Random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shapeinfer.rules import Ratio, dims, dtypes
from transfer_functions.common import elements as el
from transfer_functions.common import ratios

N, M = dims.symbol("n"), dims.symbol("m")
CONSTANTS = (0.5, 2.0, 3.0, -1.5, 7.0, 49.0, 2.0**-12, 2.0**24, 0.1, 0.7, -0.9, 1 / 3, 1.1)
UNARY = (el.NEG, el.ABS, el.FLOOR, el.CEIL, el.TRUNC, el.ROUND, el.SIGN)
BINARY = (
    *(el.ADD, el.SUB, el.MUL, el.TRUE_DIV) * 3,
    *(el.MINIMUM, el.MAXIMUM, el.FLOOR_DIV, el.TRUNC_DIV, el.FLOOR_MOD, el.TRUNC_MOD),
)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_a_product_that_is_followed_rounds_as_its_fraction_does(dtype):
    sizes, followed = np.arange(5000), 0
    for constant in np.array([p / q for q in (3, 7, 10, 100) for p in range(-50, 200)], dtype):
        factor = ratios.exactly(float(constant), dtypes.named(dtype))
        if product := factor and ratios.multiply(Ratio(1), factor):
            real, top = sizes.astype(dtype) * constant, sizes * product.top
            assert np.array_equal(np.floor(real), top // product.bottom), constant
            assert np.array_equal(np.ceil(real), -(-top // product.bottom)), constant
            followed += 1
    assert followed > 500


def drawn_formula(random, dtype, depth):
    """What we make of a formula in `n` and `m`, and the function that computes it with numpy."""
    if depth == 0 or random.random() < 0.2:
        if random.random() < 0.4:
            constant = np.array(random.choice(CONSTANTS), dtype.name)
            return float(constant), lambda sizes: constant
        size = random.choice((N, N, M))
        return el.converted(None, size, dtype), lambda sizes: np.array(sizes[size]).astype(
            dtype.name
        )
    kernel = random.choice(BINARY + UNARY)
    parts = [drawn_formula(random, dtype, depth - 1) for _ in range(1 + (kernel in BINARY))]
    made = el.compute(None, kernel, dtype, *(value for value, _ in parts))
    return made, lambda sizes: kernel.on_arrays(*(real(sizes) for _, real in parts))


def is_relied_on(ratio, sizes):
    needs = (*ratio.needs, (ratio.error, 0, 2**51))
    try:
        return all(low <= dims.substitute(size, sizes) <= high for size, low, high in needs)
    except ZeroDivisionError:
        return False


def assert_rounds_alike(ratio, real, sizes):
    if is_relied_on(ratio, sizes):
        exact, value = ratio.with_sizes(lambda size: dims.substitute(size, sizes)), real(sizes)
        ours = exact.floor(), exact.ceil(), ratios.rounded(exact)
        assert ours == (int(np.floor(value)), int(np.ceil(value)), int(np.rint(value))), sizes


@settings(max_examples=settings().max_examples * 3)
@given(st.integers(0, 2**32), st.sampled_from([dtypes.FLOAT32, dtypes.FLOAT64]))
def test_a_formula_rounds_as_its_fraction_does_up_to_its_bound(seed, dtype):
    random = Random(seed)
    ratio, real = drawn_formula(random, dtype, random.randint(1, 3))
    for m in (1, 3, 49, 4097, 2**22 - 1) if isinstance(ratio, Ratio) else ():
        last = 1
        for bit in reversed(range(56)):
            last += 2**bit * is_relied_on(ratio, {N: last + 2**bit, M: m})
        for n in (*range(8), *range(max(last - 12, 0), last + 3), random.randrange(last)):
            assert_rounds_alike(ratio, real, {N: n, M: m})


def test_a_quotient_that_underflows_is_not_relied_on():
    ratio = el.converted(None, N, dtypes.FLOAT32)
    for _ in range(7):
        ratio = el.compute(
            None, el.TRUE_DIV, dtypes.FLOAT32, ratio, el.converted(None, M, dtypes.FLOAT32)
        )
    assert is_relied_on(ratio, {N: 1, M: 9})
    assert not is_relied_on(ratio, {N: 1, M: 2**24})
