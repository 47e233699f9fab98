from random import Random

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

import shapeinfer
from tests.transfer_functions.mlir.interpreter import Run
from tests.transfer_functions.mlir.programs import random_program
from tests.transfer_functions.mlir.running import refined


@settings(max_examples=settings().max_examples // 4)
@given(seed=st.integers(0, 2**32), blocks=st.booleans(), fold=st.booleans(), keep=st.booleans())
def test_refined_types_are_true_and_no_result_changes(compiler, seed, blocks, fold, keep):
    text, runs = random_program(Random(seed), blocks=blocks)
    before = shapeinfer.parse(text)
    after = shapeinfer.parse(refined(compiler, text, fold=fold, keep_signatures=keep))
    for args in runs:
        np.testing.assert_equal(Run(after, args).results, Run(before, args).results)
