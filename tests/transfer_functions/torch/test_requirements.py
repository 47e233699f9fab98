"""Ops run at just the sizes that their rules require."""

import pytest

import shapeinfer
from shapeinfer.symbolic import dims
from shapeinfer.testing import size, tensor
from shapeinfer.testing.single_op import solve_op
from tests.sketch import sketch
from tests.transfer_functions.requirements import assert_exact

torch = pytest.importorskip("torch")


class Floats(str):
    """The sizes of a tensor."""


class Positions(str):
    """The end of an `arange`."""


F, IMAGE, ROWS = Floats, Floats("n, 2, m"), Floats("m, n, 2")
CALLS = [
    ("embedding", F("4, 2"), Positions("n + m")),
    ("index_select", F("n + 1, 2"), 0, Positions("m")),
    ("gather", F("n"), 0, Positions("m")),
    ("index.Tensor", F("n, 2"), [Positions("m")]),
    ("index_put", F("n, 2"), [Positions("m")], F("")),
    ("index_add", F("n + 1"), 0, Positions("m"), F("m")),
    ("scatter.src", F("4"), 0, Positions("m"), F("n")),
    ("take", F("n, 2"), Positions("m")),
    ("one_hot", Positions("m + 1"), 3),
    ("add.Tensor", F("n"), F("m")),
    ("expand", F("n"), [size("m - 2")]),
    ("view", F("n, 2"), [size("m - 2"), 2]),
    ("topk", IMAGE, 3),
    ("amax", IMAGE, [2]),
    ("reflection_pad1d", IMAGE, [2, 1]),
    ("pad", IMAGE, [2, 1], "circular"),
    ("conv1d", IMAGE, F("1, 2, 3"), None, [2], [0]),
    ("conv1d", IMAGE, F("1, 2, 1"), None, [1], [1]),
    ("conv1d.padding", IMAGE, F("1, 2, 3"), None, [1], "same"),
    ("conv_transpose1d", IMAGE, F("2, 1, 3"), None, [2], [1]),
    ("max_pool1d", IMAGE, [3], [2]),
    ("max_pool2d", F("n, 3, m"), [2, 2], [2, 2], [1, 1]),
    ("avg_pool2d", F("1, n, 3, m"), [3, 3]),
    ("adaptive_avg_pool1d", IMAGE, [1]),
    ("adaptive_avg_pool1d", IMAGE, [2]),
    ("adaptive_avg_pool2d", F("1, n, 3, m"), [1, 1]),
    ("adaptive_avg_pool2d", F("1, n, 3, m"), [2, 2]),
    ("adaptive_max_pool2d", F("1, n, 3, m"), [1, 1]),
    ("upsample_nearest1d.vec", F("2, n, m"), None, [0.5]),
    ("group_norm", F("n, m, 2"), 2),
    ("group_norm", IMAGE, 2),
    ("batch_norm", IMAGE, None, None, F("2"), F("2"), False, 0.1, 1e-5, False),
    ("batch_norm", IMAGE, None, None, None, None, True, 0.1, 1e-5, False),
    ("instance_norm", IMAGE, None, None, None, None, True, 0.1, 1e-5, False),
    ("_native_batch_norm_legit_no_training", IMAGE, None, None, F("2"), F("2"), 0.1, 1e-5),
    ("_native_batch_norm_legit.no_stats", IMAGE, None, None, True, 0.1, 1e-5),
    ("scaled_dot_product_attention", F("1, 1, n, 2"), F("1, 1, m, 2"), F("1, 1, m, 2")),
    ("gru.input", ROWS, F("1, n, 1"), [F("3, 2"), F("3, 1")], False, 1, 0.0, False, False, False),
    ("stft.center", F("2, m"), 4, None, None, F("4"), True, "reflect", False, None, True),
    ("floor_divide.Scalar", Positions("n"), size("m - 2")),
]


def told(operand):
    if isinstance(operand, list):
        return list(map(told, operand))
    if isinstance(operand, Positions):
        return solve_op("torch.aten.arange", [size(operand)], {}, 1, 0, None).results[0]
    return tensor(f"f32[{operand}]") if isinstance(operand, Floats) else operand


def real(operand, sizes):
    if isinstance(operand, list):
        return [real(each, sizes) for each in operand]
    if isinstance(operand, Positions):
        return torch.arange(eval(operand, {}, sizes))
    if isinstance(operand, Floats):
        return torch.ones(eval(f"[{operand}]", {}, sizes))
    return dims.evaluate(operand, sizes) if dims.is_symbolic(operand) else operand


@pytest.mark.parametrize("call", CALLS, ids=lambda call: call[0])
def test_an_op_requires_just_what_pytorch_does(call):
    name, *operands = call
    stem, _, overload = name.partition(".")
    op = getattr(getattr(torch.ops.aten, stem), overload or "default")
    outcome = solve_op(f"torch.aten.{name}", told(operands), {}, 1, 0, None)
    assert_exact(
        outcome.solution, lambda **sizes: op(*real(operands, sizes)), n=range(4), m=range(7)
    )


def lookup_after(write):
    text = f"""func.func @main(%x: T<[?],f32>, %table: M<[4,2],f32>) {{
        %n = aten.size.int %x, 0 -> Int
        %p = aten.arange %n, none, none, none, none -> M
        %v = aten.unsqueeze %p, 0 -> M
        {write}
        %y = aten.embedding %table, %p, -1, false, false -> M
        return
    }}"""
    return shapeinfer.summary(shapeinfer.parse(sketch(text)), inputs={"x": "[n]"})


def test_a_write_through_a_view_ends_what_is_known_of_the_range():
    assert list(map(str, lookup_after("").accepts)) == ["n <= 4"]
    written = lookup_after("%w = aten.zero_ %v -> M")
    assert not written.accepts and len(written.unchecked) == 1
