"""The rules for scalars, elementwise ops, reductions and creation, on calls drawn from schemas."""

from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.transfer_functions.torch.schemas import all_schemas, check_op, declared_in, rule_for
from transfer_functions.torch.variants.names import without_out, without_underscore

FAMILIES = "scalars pointwise conversions creation ranges reductions sampling scans"

# PyTorch cannot be called so, or not on a CPU. test_numbers.py has their cases.
NOT_RUN = """
    aten.cuda aten.pin_memory aten._pin_memory aten._tensor_to_list prim.tolist prim.BroadcastSizes
    aten.tensor aten.as_tensor.list aten.str aten.format aten.percentFormat aten.Int.str
    aten.Float.str aten.device aten.device.with_index prims.xor_sum prims.scalar_tensor
    aten._to_dense
"""
# In some calls their dtype depends on the device, or PyTorch and torch-mlir disagree on it.
INEXACT = ("aten._autocast", "aten.randint", "aten._functional_sym_constrain")

OPS = [name for name in declared_in(*FAMILIES.split()) if name not in NOT_RUN.split()]

# There are a thousand ops, so each gets a small share of a profile's examples.
per_op = settings(max_examples=max(settings().max_examples // 30, 1))
seeds = st.integers(0, 2**32)


def forms(plain_name):
    known = set(OPS)
    named = (name for name in all_schemas() if name.startswith("aten."))
    return [name for name in named if (plain_name(name) or "").removeprefix("torch.") in known]


@pytest.mark.parametrize("name", OPS)
@per_op
@given(data=st.data(), seed=seeds)
def test_op(name, data, seed):
    random, exact = Random(f"{name} {seed}"), not name.startswith(INEXACT)
    assert check_op(data, random, name, exact=exact, attempts=1000), "no drawn call runs"


@given(data=st.data(), random=st.randoms(use_true_random=True))
def test_in_place_forms(data, random):
    for name in random.sample(IN_PLACE, 4):
        check_op(data, random, name)


@given(data=st.data(), random=st.randoms(use_true_random=True))
def test_out_forms(data, random):
    for name in random.sample(WITH_OUT, 4):
        check_op(data, random, name, exact=False, strict=False)


@given(data=st.data(), random=st.randoms(use_true_random=True))
def test_foreach_forms(data, random):
    for name in random.sample(FOR_EACH, 2):
        check_op(data, random, name, exact=False, strict=False)


IN_PLACE = forms(without_underscore)
WITH_OUT = [name for name in forms(without_out) if "_masked_softmax" not in name]
FOR_EACH = [n for n in all_schemas() if "._foreach_" in n and not without_out(n) and rule_for(n)]
