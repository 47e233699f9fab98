"""Imports are put off, and no answer depends on when they come."""

import subprocess
import sys

from tests.command import ATTENTION, finish, start


def passes(script):
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_help_imports_nothing_heavy():
    passes("""import sys, shapeinfer.cli
shapeinfer.cli.main(["--help"])
assert not {"numpy", "sympy", "networkx", "onnx", "shapeinfer.solver"} & sys.modules.keys()""")


CALLS = """func.func @main(%x: tensor<4xf32>) -> tensor<?xf32> {
  %n = stablehlo.get_dimension_size %x, dim = 0 : (tensor<4xf32>) -> tensor<i32>
  %y = call @count(%n) : (tensor<i32>) -> tensor<?xf32>
  "acme.use"(%n) : (tensor<i32>) -> ()
  return %y : tensor<?xf32>
}
func.func private @count(%n: tensor<i32>) -> tensor<?xf32> {
  %shape = stablehlo.reshape %n : (tensor<i32>) -> tensor<1xi32>
  %y = stablehlo.dynamic_iota %shape, dim = 0 : (tensor<1xi32>) -> tensor<?xf32>
  return %y : tensor<?xf32>
}"""


def test_calls_and_computed_shapes_need_no_heavy_library():
    passes(f"""import sys, shapeinfer
text = str(shapeinfer.refine(shapeinfer.parse({CALLS!r})))
assert "stablehlo.constant dense<4>" in text and "?" not in text, text
assert not {{"numpy", "networkx", "z3"}} & sys.modules.keys()""")


def test_common_torch_ops_import_no_rare_rules():
    passes(f"""import sys, shapeinfer
shapeinfer.refine(shapeinfer.load({str(ATTENTION)!r}))
assert not {{"networkx", "z3", "transfer_functions.torch.nn.losses"}} & sys.modules.keys()""")


def test_the_rest_of_sympy_comes_when_it_is_touched():
    passes("""import sys
from shapeinfer import lazy
from shapeinfer.symbolic import dims
lazy.deferrable.add("sympy")
n = dims.symbol("n")
assert (2 * n + 2) // 2 == n + 1 and "sympy.polys" not in sys.modules
from sympy.polys import factor
import sympy
assert isinstance(n, sympy.core.Expr) and str(factor((n * n + n).doit())) == "n*(n + 1)"
""")


def test_a_second_part_of_a_package_leaves_the_rest_put_off(tmp_path):
    (package := tmp_path / "heavy").mkdir()
    (package / "__init__.py").write_text("import sys; sys.ran = True; from heavy.one import x")
    (package / "one.py").write_text("x = 1")
    (package / "two.py").write_text("import heavy; y = 2")
    (package / "three.py").write_text("import heavy; z = heavy.x + 2")
    passes(f"""import sys
from shapeinfer import lazy
sys.path.append({str(tmp_path)!r})
lazy.deferrable.add("heavy")
assert lazy.import_part("heavy.one").x == 1 and lazy.import_part("heavy.two").y == 2
assert not hasattr(sys, "ran")
assert lazy.import_part("heavy.three").z == 3 and sys.ran""")


def test_a_file_of_rules_has_all_of_sympy(tmp_path):
    rules = tmp_path / "rules.py"
    rules.write_text("""from shapeinfer.rules import rule

@rule("aten.softmax.int")
def softmax(cx, self):
    from sympy import isprime
    return self.with_shape([*self.shape[:-1], self.shape[-1] * int(isprime(7))])
""")
    with_rules = finish(start("refine", ATTENTION, "--rules", rules))
    assert with_rules == finish(start("refine", ATTENTION))


def test_rare_modules_only_add_rules_for_other_ops():
    passes("""from transfer_functions.torch import TORCH
TORCH.load()
before = {key: list(entries) for key, entries in TORCH.declared.items()}
TORCH.load(rare=True)
assert len(TORCH.declared) > len(before)
for key, entries in TORCH.declared.items():
    assert entries == before[key] if key in before else key[0] in ("rule", "syntax"), key
""")
