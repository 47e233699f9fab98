"""The check that CI makes after all other tests: that each built-in rule was run."""

import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
TESTS = """
import pytest
import shapeinfer
from shapeinfer.testing import infer_op, tensor

def test_relu():
    assert infer_op("aten.relu", tensor("f32[n]")) == tensor("f32[n]")

def test_terminator():
    assert not shapeinfer.check(shapeinfer.parse("func.func @f() { return }"))

def test_glu_is_skipped_for_its_hints():
    assert infer_op("aten.glu", tensor("f32[*]"), 0) == tensor("f32[*]")
"""


def census(folder, tests, *options):
    (folder / "test_some.py").write_text(tests)
    command = [sys.executable, "-m", "pytest", "-p", "tests.conftest", "--every-rule", *options]
    return subprocess.run([*command, folder], cwd=ROOT, capture_output=True, text=True)


def test_rules_that_no_worker_has_run_fail_the_session(tmp_path):
    pytest.importorskip("xdist")
    run = census(tmp_path, TESTS, "-n1")
    counts, _, names = next(x for x in run.stdout.splitlines() if "were run" in x).partition(": ")
    assert run.returncode == 1 and "3 passed" in run.stdout
    assert counts.startswith("2 of ")
    assert "aten.glu" in names.split(", ") and "aten.relu" not in names.split(", ")
    assert "func.return" not in names.split(", ")


def test_without_an_oracle_the_count_is_only_reported(tmp_path):
    run = census(tmp_path, f"{TESTS}\ndef test_oracle():\n    pytest.importorskip('absent')\n")
    assert run.returncode == 0 and "2 of " in run.stdout
