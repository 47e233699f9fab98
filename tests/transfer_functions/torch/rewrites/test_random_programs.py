"""Random programs compute the same on PyTorch before and after they are refined."""

import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

import shapeinfer
from tests.transfer_functions.torch.executor import execute, torch
from tests.transfer_functions.torch.rewrites.programs import Program

seeds = st.integers(0, 2**32)


def outcome(program, args):
    try:
        return execute(program, *args)
    except (RuntimeError, IndexError, ZeroDivisionError):
        return None


def refined_alike(made, *, same_failures=False, **options):
    """The refined text; or None for a program with a path that fails whatever the sizes."""
    program = shapeinfer.parse(made.text)
    runs = [(args, outcome(program, args)) for args in made.runs()]
    try:
        text = str(shapeinfer.refine(program, **options))
    except shapeinfer.ConflictError:
        assert "prim.If" in made.text or "prim.Loop" in made.text
        return None
    refined = shapeinfer.parse(text)
    for args, expected in runs:
        if expected is not None:
            torch.testing.assert_close(execute(refined, *args), expected, equal_nan=True)
        elif same_failures:
            assert outcome(refined, args) is None
    try:
        assert str(shapeinfer.refine(refined, **options)) == text
    except shapeinfer.ConflictError:  # with values for tensors, more can be proved of a loop
        assert "prim.Loop" in made.text and any(expected is None for _, expected in runs)
    return text


@given(seeds)
def test_certain_views_are_always_rewritten(seed):
    text = refined_alike(Program(random.Random(seed), certain=True))
    assert "!torch.tensor" not in (text or "")


@given(seeds)
def test_uncertain_aliases_are_rewritten_soundly_or_left(seed):
    refined_alike(Program(random.Random(seed)))


@given(seeds, st.booleans())
def test_folds_keep_results_and_failures(seed, bind):
    made = Program(random.Random(seed), mutable=False)
    refined_alike(made, same_failures=True, bind_symbols=bind)


@pytest.mark.parametrize("mutable", [True, False])
def test_torch_mlir_verifies_the_output(compiler, mutable):
    made = (Program(random.Random(seed), mutable=mutable) for seed in range(30))
    texts = filter(None, (refined_alike(each, bind_symbols=True) for each in made))
    done = compiler("torch-mlir-opt", "--split-input-file", input="// -----\n".join(texts))
    assert done.returncode == 0, done.stderr
