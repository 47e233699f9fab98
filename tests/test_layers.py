"""The check of the layers finds what it is for."""

import pytest

from tests.layers import dialects_named, faults, private_names


def test_the_project_has_no_fault():
    assert not list(faults())


@pytest.mark.parametrize("text", ["torch.aten.add", "torch.", "!torch.int", "torch.*"])
def test_an_op_in_the_engine_is_found(text):
    assert list(dialects_named(f"name.startswith({text!r})", {"torch"}))


def test_prose_may_name_an_op():
    assert not list(dialects_named("'such as torch.aten.add'", {"torch"}))


@pytest.mark.parametrize(
    "source",
    ["from shapeinfer.rules import Solver", "cx._solver", "rewriter.solution.values[x] = y"],
)
def test_a_private_name_in_a_dialect_is_found(source):
    assert list(private_names(source))
