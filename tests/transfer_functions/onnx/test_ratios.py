"""Products of a size and a rounded constant, against the floats themselves."""

import numpy as np
import pytest

from shapeinfer.rules import Ratio, dtypes
from transfer_functions.common import ratios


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
