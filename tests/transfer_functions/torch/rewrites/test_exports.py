"""What `torch.export` leaves in a program: symbols with ranges, and flex attention's functions."""

import re

import pytest

import shapeinfer

T = "!torch.vtensor<[?,8],f32>"
PLAIN = f"""func.func @main(%x: {T}) -> {T} {{
  // symbols
  %y = torch.aten.relu %x : {T} -> {T}
  return %y : {T}
}}"""
BOUND = PLAIN.replace(
    "// symbols",
    f"""%s = torch.symbolic_int "s0" {{min_val = 2, max_val = 64}} : !torch.int
  torch.bind_symbolic_shape %x, [%s], affine_map<()[s0] -> (s0, 8)> : {T}""",
)


@pytest.mark.parametrize(
    ("text", "assumed", "expected"),
    [
        (PLAIN, "3 <= x_dim0 < 512", ("3", "511")),
        (PLAIN, "x_dim0 >= 1", ("1", str(2**63 - 1))),
        (BOUND, "s0 <= 32", ("2", "32")),
        (BOUND, "s0 >= 1", ("2", "64")),
    ],
)
def test_a_written_symbol_has_the_assumed_range(compiler, text, assumed, expected):
    once = str(shapeinfer.refine(shapeinfer.parse(text), assume=[assumed], bind_symbols=True))
    assert re.findall(r"min_val = (\d+), max_val = (\d+)", once) == [expected]
    assert once.count("bind_symbolic_shape") == 2
    assert str(shapeinfer.refine(shapeinfer.parse(once), bind_symbols=True)) == once
    assert compiler("torch-mlir-opt", input=once).stderr == ""


@pytest.mark.parametrize("batch", [1, 10])
def test_with_every_size_fixed_the_program_lowers(compiler, batch):
    once = str(shapeinfer.refine(shapeinfer.parse(BOUND), inputs={"x": f"[{batch},8]"}))
    lowered = compiler(
        "torch-mlir-opt", "--torch-backend-to-linalg-on-tensors-backend-pipeline", input=once
    )
    assert f"tensor<{batch}x8xf32>" in lowered.stdout, lowered.stderr


def test_flex_attention_with_a_function_takes_new_types(compiler):
    text = """!t = !torch.vtensor<[?,2,?,16],f32>
    !s = !torch.vtensor<[],f32>
    !i = !torch.vtensor<[],si32>
    func.func private @score(%s: !s, %b: !i, %h: !i, %q: !i, %k: !i) -> !s { return %s : !s }
    func.func @main(%q: !t) -> !t {
      %none = torch.constant.none
      %no = torch.constant.bool false
      %y:3 = torch.hop_flex_attention %q, %q, %q, %none, %no, %no {score_mod_fn = @score}
        : !t, !t, !t, !torch.none, !torch.bool, !torch.bool -> !t, !torch.none, !torch.none
      return %y#0 : !t
    }"""
    once = shapeinfer.refine(shapeinfer.parse(text), inputs={"q": "[2,2,8,16]"})
    assert shapeinfer.check(once, contract="static") == []
    assert compiler("torch-mlir-opt", input=str(once)).stderr == ""


TWO = BOUND.replace(f"(%x: {T})", f"(%x: {T}, %z: {T})").replace(
    "%y =", f"torch.bind_symbolic_shape %z, [%s], affine_map<()[s0] -> (2 * s0, 8)> : {T}\n%y ="
)


@pytest.mark.parametrize(
    ("text", "inputs", "said"),
    [
        (BOUND, {"x": "[100,8]"}, "`s0` is from 2 to 64"),
        (TWO, {"z": "[200,8]"}, "`s0` is from 2 to 64"),
        (TWO, {"x": "[4,8]", "z": "[9,8]"}, "`s0` is already 4"),
        (TWO, {"x": "[4,8]", "z": "[9,8]"}, "`%z` is `?[(2 * s0), 8]`"),
        (
            BOUND.replace("= 2, max_val = 64", f"= 8, max_val = {2**63 - 1}"),
            {"x": "[4,8]"},
            "least 8",
        ),
    ],
)
def test_an_input_that_a_symbol_rules_out_is_told_why(text, inputs, said):
    found = shapeinfer.infer(shapeinfer.parse(text), inputs=inputs).diagnostics
    assert said in next(each.message for each in found if each.kind == "conflict")


def test_a_symbol_that_is_given_a_number_has_it_everywhere():
    program = shapeinfer.parse(TWO)
    facts = shapeinfer.infer(program, inputs={"x": "[4,8]"}, assume=["s0 >= 3"])
    assert facts["%z"].shape == (8, 8)
    with pytest.raises(shapeinfer.InputError, match="cannot hold, where `s0` is already 4"):
        shapeinfer.infer(program, inputs={"x": "[4,8]"}, assume=["s0 >= 5"])


def test_so_is_an_assumption():
    with pytest.raises(shapeinfer.InputError, match="cannot hold, where `s0` is from 2 to 64"):
        shapeinfer.infer(shapeinfer.parse(BOUND), assume=["s0 == 100"])
