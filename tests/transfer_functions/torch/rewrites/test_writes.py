"""A write that becomes an op on values computes what it did, and fails where it did."""

import pkgutil
import random
import re
from functools import cache

import pytest

import shapeinfer
from shapeinfer import ir
from tests.sketch import sketch
from tests.transfer_functions.torch.executor import execute, torch
from tests.transfer_functions.torch.schemas import all_schemas, registry, rule_for
from transfer_functions.torch.value_semantics.twins import REGISTERED, operands_of_twin, twin_of

OPTIONS = ["dtype", "layout", "device", "pin_memory"]


def call_of(name):
    """Each operand is named as the schema names it."""
    names = (each.name for each in all_schemas()[name].arguments)
    return ir.Op(f"torch.{name}", [ir.Value(each, ir.UNSTATED, ir.Block()) for each in names], {})


@cache
def pairs():
    """Each op that may be rewritten, and its twin."""
    found = {}
    for name, schema in all_schemas().items():
        on_a_tensor = [str(each.type) for each in (*schema.arguments[:1], *schema.returns)]
        if on_a_tensor == ["Tensor", "Tensor"] and rule_for(name) and rule_for(name).writes:
            twin = twin_of(call_of(name))
            if twin and (rule := registry().rule_named(twin)) and not rule.writes:
                found[name] = twin.removeprefix("torch.")
    assert len(found) > 700
    return found


def test_each_twin_gets_the_operands_that_its_schema_asks_for():
    def described(argument):
        return argument.name.replace("input", "self"), str(argument.type)

    def given(name):
        own, options = {each.name: each for each in all_schemas()[name].arguments}, iter(OPTIONS)
        operands = operands_of_twin(call_of(name))
        return [described(own[each.name]) if each else next(options) for each in operands]

    def wanted(name, twin):
        own = {each.name for each in all_schemas()[name].arguments}
        arguments = all_schemas()[twin].arguments
        return [a.name if a.name in {*OPTIONS} - own else described(a) for a in arguments]

    of_pytorch = {name: twin for name, twin in pairs().items() if not twin.startswith("valsem.")}
    assert [name for name, twin in of_pytorch.items() if given(name) != wanted(name, twin)] == []


def test_a_twin_is_written_in_a_form_that_torch_mlir_has():
    pytest.importorskip("torch_mlir")
    classes = vars(pkgutil.resolve_name("torch_mlir.dialects.torch")).values()
    has = {getattr(each, "OPERATION_NAME", "").removeprefix("torch.") for each in classes}
    in_own_form = {*REGISTERED, *(twin for name, twin in pairs().items() if name in has)}
    assert in_own_form - has == set()


def program(body, x="T", y="T"):
    return sketch(f"""
    func.func @main(%x: {x}, %y: {y}, %i: Int) -> T {{
      %m = aten.clone %x, none -> M
      %other = aten.clone %y, none -> M
      %none = torch.constant.none
      {body}
      %out = torch.copy.to_vtensor %m : T
      return %out : T
    }}""")


def refined(text):
    once = str(shapeinfer.refine(shapeinfer.parse(text)))
    assert str(shapeinfer.refine(shapeinfer.parse(once))) == once
    return once


def outcome(text, *args):
    try:
        [result] = execute(text, *args)
    except RuntimeError:
        return "fails"
    return result.dtype, result.nan_to_num().tolist()


ROW = "T<[3],f32>"


@pytest.mark.parametrize(
    "call",
    [
        '"torch.aten.polygamma_"(%m, %c1) : (M, Int)',
        '"torch.aten.full_like.out"(%other, %c7, %none, %m) : (M, Int, Int, M)',
        '"torch.aten._to_copy.out"(%other, %false, %none, %m) : (M, Bool, Int, M)',
    ],
)
def test_a_twin_with_other_operands_computes_the_same(compiler, call):
    text = program(f"%w = torch.operator {call} -> M", ROW, ROW)
    after, args = refined(text), (torch.tensor([1.0, 2, 3]), torch.tensor([4.0, 5, 6]), 0)
    assert "!torch.tensor" not in after
    assert outcome(after, *args) == outcome(text, *args) != "fails"
    assert compiler("torch-mlir-opt", input=after).returncode == 0


@pytest.mark.parametrize("x", ["T<*,f32>", "T<[?],f32>", "T<[1],f32>"])
def test_a_result_must_still_have_the_shape_of_its_target(compiler, x):
    text = program("%w = aten.add_.Tensor %m, %other, 1 -> M", x, "T<[?],f32>")
    after = refined(text)
    assert "!torch.tensor" not in after
    assert compiler("torch-mlir-opt", input=after).returncode == 0
    assert outcome(after, torch.ones(1), torch.ones(3), 0) == "fails"
    assert outcome(after, torch.ones(1), torch.ones(1), 0) == (torch.float32, [2])


@pytest.mark.parametrize(
    "write",
    ["mul_.Tensor %m, %other", "add_.Scalar %m, 1, 1", "sin_ %m", "abs_ %m", "cumsum_ %m, 0, none",
     "cumsum_ %m, 0, 6"],
)  # fmt: skip
def test_a_result_must_still_have_a_dtype_that_its_target_can_take(write):
    text = program(f"%w = aten.{write} -> M", "T<[2],unk>", "T<[2],unk>")
    after = refined(text)
    assert "!torch.tensor" not in after
    for x in (torch.int32, torch.float32, torch.complex64, *[torch.bool] * ("cumsum" not in write)):
        for y in (torch.bool, torch.int64, torch.float64, torch.complex64):
            args = torch.ones(2, dtype=x), torch.ones(2, dtype=y), 0
            assert outcome(after, *args) == outcome(text, *args)


def test_no_check_is_left_where_the_result_is_proved_to_fit():
    body = """%w = aten.add_.Tensor %m, %other, 1 -> M
      %row = aten.arange 1, none, none, none, none -> M
      %rows = aten.repeat %other, [1, 1] -> M
      %values = aten.to.dtype %rows, 6, false, true, none -> M
      %v = aten.index_add_ %m, 0, %row, %values, 1 -> M"""
    after = refined(program(body, "T<[?,3],f32>", "T<[3],f64>"))
    assert not re.search(r"aten\.copy|can_cast|assert|!torch\.tensor", after)


def test_can_cast_agrees_with_pytorch():
    codes = {0: torch.uint8, 4: torch.int64, 5: torch.half, 8: torch.chalf, 11: torch.bool}
    for a, b in ((a, b) for a in codes for b in codes):
        text = f"""func.func @main() -> Bool {{
          %r = aten.can_cast {a}, {b} -> Bool
          return %r : Bool
        }}"""
        assert f"return %{torch.can_cast(codes[a], codes[b])}".lower() in refined(sketch(text))


def write_between(target, source, x="T<[?,4],f32>"):
    lines = []
    for name, steps in (("%t", target), ("%s", source)):
        last = "%m"
        for at, step in enumerate([*steps, "alias"]):
            op, _, operands = step.partition(" ")
            made = name + str(at) * (at < len(steps))
            lines.append(f"{made} = aten.{op} {last}{', ' * bool(operands)}{operands} -> M")
            last = made
    return program("\n".join([*lines, "%w = aten.add_.Tensor %t, %s, 1 -> M"]), x)


@pytest.mark.parametrize(
    ("target", "source", "is_rewritten"),
    [
        ([], [], True),
        (["select.int 0, %i"], ["select.int 0, -1"], True),
        (["slice.Tensor 0, none, %i, 1"], ["slice.Tensor 0, %i, none, 1"], True),
        (["slice.Tensor 1, 0, none, 2"], ["slice.Tensor 1, 1, none, 2"], True),
        (["narrow 1, -2, 2"], ["t", "narrow 0, 0, 2", "t"], True),
        (["slice.Tensor 0, 1, none, 1"], ["select.int 0, 0"], True),
        (["slice.Tensor 1, 1, none, 1"], ["slice.Tensor 1, none, -1, 1"], False),
        (["select.int 0, 1"], ["select.int 1, 0"], False),
        ([], ["select.int 0, 0"], False),
        ([], ["t"], False),
        (["t"], ["t", "reshape [4, -1]"], False),
    ],
)
def test_a_write_stays_if_its_source_may_overlap_it_in_part(target, source, is_rewritten):
    assert ("aten.add_" not in refined(write_between(target, source))) == is_rewritten


def test_drawn_writes_between_views_of_one_tensor_compute_the_same():
    draw, rewritten = random.Random(0), 0

    def step():
        axis, at = draw.choice([0, -1]), draw.randrange(-4, 4)
        cut = f"slice.Tensor {axis}, {at}, {draw.choice(['none', at + 2])}, {draw.randint(1, 2)}"
        return draw.choice(["t", f"select.int {axis}, {at}", f"narrow {axis}, {at}, 1", cut])

    args = 2.0 ** torch.arange(16).reshape(4, 4), torch.ones(1), 0
    for _ in range(150):
        sides = ([step() for _ in range(draw.randint(1, 2))] for _ in range(2))
        text = write_between(*sides, draw.choice(["T<[4,4],f32>", "T<[?,?],f32>"]))
        try:
            before, after = outcome(text, *args), refined(text)
        except (IndexError, shapeinfer.Error):
            continue
        assert outcome(after, *args) == before, text
        rewritten += "aten.add_" not in after
    assert rewritten > 15


def test_a_branch_with_unnamed_results_can_yield_what_it_writes(compiler):
    body = """%flag = aten.Bool.int %i -> Bool
    torch.prim.If %flag -> (Int) {
      %w = aten.zero_ %m -> M
      torch.prim.If.yield %i : Int
    } else {
      torch.prim.If.yield %i : Int
    }"""
    after = refined(program(body))
    assert "!torch.tensor" not in after
    assert compiler("torch-mlir-opt", input=after).returncode == 0
