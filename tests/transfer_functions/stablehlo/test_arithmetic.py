"""The integers that are followed must be those that XLA computes."""

import numpy as np
import pytest

from tests.transfer_functions.stablehlo import xla
from tests.transfer_functions.stablehlo.programs import constants_in, function, inferred, spelled

BINARY = """add subtract multiply divide remainder maximum minimum and or xor shift_left
    shift_right_logical shift_right_arithmetic"""


@pytest.mark.parametrize(("element", "dtype"), [("i32", "int32"), ("ui8", "uint8")])
def test_folded_integers_are_those_of_a_run(element, dtype):
    info, type = np.iinfo(dtype), f"{element}[]"
    edges = [0, 1, 7, 33, info.max, info.min if info.min else 128, -7 if info.min else 200]
    forms = [f"stablehlo.{name} %a, %b : $a" for name in BINARY.split()]
    forms += [f"stablehlo.{name} %a : $a" for name in ("negate", "not")]
    forms += ["stablehlo.clamp %a, %b, %a : $a"]
    body = "\n".join(f"%{at} = {form}" for at, form in enumerate(forms))
    pairs = np.array([(a, b) for a in edges for b in edges], dtype)
    wide = f"{element}[{len(pairs)}]"
    names, types = ", ".join(f"%{at}" for at in range(len(forms))), ", ".join(["$a"] * len(forms))
    text = f"func.func @main(%a: $a, %b: $a) -> ({types}) {{\n{body}\nreturn {names} : {types}\n}}"
    ran = xla.run(spelled(text.replace("$a", wide)), *pairs.T.copy())
    followed = 0
    for (a, b), results in zip(pairs, zip(*ran)):
        given = "".join(
            f"%{n} = stablehlo.constant dense<{v}> : {type}\n" for n, v in zip("ab", (a, b))
        )
        known = text.replace("%a: $a, %b: $a", "").replace("{\n", "{\n" + given)
        claims = constants_in(spelled(known.replace("$a", type)))
        for form, claim, result in zip(forms, claims, results, strict=True):
            assert claim in (None, str(result)), (form, a, b)
            followed += claim is not None
    assert followed > 0.8 * len(pairs) * len(forms)


def test_a_product_of_sizes_says_what_it_rests_on():
    body = """%n = stablehlo.get_dimension_size %a, dim = 0 : ($a) -> i32[]
    %r = stablehlo.multiply %n, %n : i32[]"""
    facts = inferred(function(["f32[?]"], body), inputs={"a": ["n"]})
    assert len(facts.provided) == 1
    assert eval(facts.provided[0], {"n": 46340})
    assert not eval(facts.provided[0], {"n": 46341})


@pytest.mark.parametrize(
    "op",
    [
        "stablehlo.transpose %m, dims = [1, 0] : (i32[2, 3]) -> i32[3, 2]",
        "stablehlo.reverse %m, dims = [1] : (i32[2, 3]) -> i32[2, 3]",
        "stablehlo.slice %m [1:2, 0:3:2] : (i32[2, 3]) -> i32[1, 2]",
        "stablehlo.concatenate %m, %m, dim = 1 : (i32[2, 3], i32[2, 3]) -> i32[2, 6]",
        "stablehlo.broadcast_in_dim %m, dims = [2, 0] : (i32[2, 3]) -> i32[3, 2, 2]",
        "stablehlo.dynamic_slice %m, %k, %k, sizes = [1, 2] "
        ": (i32[2, 3], i32[], i32[]) -> i32[1, 2]",
        "stablehlo.add %m, %places : (i32[2, 3], i32[2, 3]) -> i32[2, 3]",
        "stablehlo.convert %m : (i32[2, 3]) -> i8[2, 3]",
        "stablehlo.reduce(%m init: %k) applies stablehlo.minimum across dimensions = [0, 1] "
        ": (i32[2, 3], i32[]) -> i32[]",
    ],
)
def test_moved_integers_are_those_of_a_run(op):
    type = op.rpartition("-> ")[2]
    text = spelled(f"""func.func @main() -> {type} {{
      %m = stablehlo.constant dense<[[11, 12, 13], [14, 15, 300]]> : i32[2, 3]
      %k = stablehlo.constant dense<7> : i32[]
      %places = stablehlo.iota dim = 1 : i32[2, 3]
      %r = {op}
      return %r : {type}
    }}""")
    assert constants_in(text) == [str(xla.run(text)[0].tolist())]
