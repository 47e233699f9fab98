"""Every rule that moves or picks elements, held against PyTorch."""

from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.transfer_functions.torch.layout import indexing_calls, movement_calls  # noqa: F401
from tests.transfer_functions.torch.layout.drawing import CALLS, check_drawn


@pytest.mark.parametrize("name", sorted(CALLS))
def test_rule_agrees_with_pytorch(name):
    ran = []

    @settings(max_examples=settings().max_examples // 5)
    @given(st.data(), st.integers(0, 2**32))
    def check(data, seed):
        random = Random(seed)
        ran.append(any(check_drawn(data, random, name) for _ in range(3)))

    check()
    assert any(ran), "PyTorch refused every call"
