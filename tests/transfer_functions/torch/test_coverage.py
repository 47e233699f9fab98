"""`shapeinfer coverage`, held against the ops that torch-mlir's dialect registers."""

import json
import subprocess
import sys

import pytest

dialect = pytest.importorskip("torch_mlir.dialects.torch")

WITHOUT_RULE = {
    "torch.operator": "it only carries the name of another op, whose rule is used",
    "torch.class_type_terminator": "it ends a declaration, which is never run",
    "torch.nn_module_terminator": "it ends a list of slots, and yields nothing",
    "torch.global_slot.init": "it ends a slot's initializer, and yields nothing",
}


def test_each_op_of_the_dialect_has_a_rule_or_a_reason():
    """Many ops have a rule only as forms of another, so the command is asked about a program."""
    registered = {getattr(each, "OPERATION_NAME", None) for each in vars(dialect).values()} - {None}
    assert len(registered) > 800
    names = sorted(registered - {"torch.operator"})
    functions = (
        f'func.func @f{n}() {{\n  %0 = "{name}"() : () -> !torch.vtensor\n  return\n}}\n'
        for n, name in enumerate(names)
    )
    command = [sys.executable, "-m", "shapeinfer", "coverage", "--format", "json", "-"]
    run = subprocess.run(command, input="".join(functions), capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    missing = {gap["op"] for gap in json.loads(run.stdout)["missing"]}
    assert missing | {"torch.operator"} == set(WITHOUT_RULE)
