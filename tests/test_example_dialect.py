"""examples/dialect, used as its author's users would: installed, as a file, and from Python."""

import json
import os
import re
import shutil
import subprocess
import sys
from importlib import import_module

import pytest

import shapeinfer
from tests.command import EXAMPLES, run

DIALECT, MODEL = EXAMPLES / "dialect" / "mini.py", EXAMPLES / "dialect" / "model.mlir"

REFINED = """\
mini.func @main(%x: !mini.array<2x8xf32>) -> !mini.array<24x8xf32> {
  %six = mini.call @triple(%x) : (!mini.array<2x8xf32>) -> !mini.array<6x8xf32>
  %cast = mini.cast %six : !mini.array<6x8xf32> to !mini.array<?x8xf32>
  %grown = mini.repeat 2 from %cast : !mini.array<?x8xf32> -> !mini.array<?x8xf32> {
  ^round(%a: !mini.array<?x8xf32>):
    %b = mini.tile %a by 2 : !mini.array<?x8xf32> -> !mini.array<?x8xf32>
    mini.yield %b : !mini.array<?x8xf32>
  }
  %cast_1 = mini.cast %grown : !mini.array<?x8xf32> to !mini.array<24x8xf32>
  mini.return %cast_1 : !mini.array<24x8xf32>
}

mini.func private @triple(%t: !mini.array<2x8xf32>) -> !mini.array<6x8xf32> {
  %u = mini.tile %t by 3 : !mini.array<2x8xf32> -> !mini.array<6x8xf32>
  mini.return %u : !mini.array<6x8xf32>
}
"""


@pytest.fixture
def installed(tmp_path):
    """Runs Python where the dialect is installed as pip would leave it."""
    shutil.copy(DIALECT, tmp_path)
    (info := tmp_path / "mini-1.0.dist-info").mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: mini\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text("[shapeinfer.rules]\nmini = mini\n")
    path = os.pathsep.join(filter(None, [str(tmp_path), os.environ.get("PYTHONPATH")]))

    def python(*args, stdin=None):
        command, env = [sys.executable, *map(str, args)], os.environ | {"PYTHONPATH": path}
        return subprocess.run(command, input=stdin, env=env, capture_output=True, text=True)

    return python


@pytest.fixture
def registry():
    return shapeinfer.Registry().load(DIALECT)


def test_installed_it_is_inferred(installed):
    done = installed("-m", "shapeinfer", "infer", MODEL)
    assert (done.returncode, done.stderr) == (0, "")
    assert "%grown mini.repeat f32[24, 8]" in " ".join(done.stdout.split())


def test_installed_it_is_refined_once_and_for_all(installed):
    assert installed("-m", "shapeinfer", "refine", MODEL).stdout == REFINED
    assert installed("-m", "shapeinfer", "refine", "-", stdin=REFINED).stdout == REFINED


def test_installed_its_contract_is_the_default(installed):
    assert installed("-m", "shapeinfer", "check", "-", stdin=REFINED).returncode == 0
    wide = REFINED.replace("x8x", "x8x1x1x")
    done = installed("-m", "shapeinfer", "check", "-", "--format", "json", stdin=wide)
    assert done.returncode == 1
    [found] = json.loads(done.stdout)["diagnostics"]
    assert found["kind"] == "contract"
    assert "an array of more than 3 axes" in found["message"]


def test_installed_the_library_has_it_unless_told_otherwise(installed):
    script = """if True:
        import sys, shapeinfer
        print(shapeinfer.infer(shapeinfer.load(sys.argv[1]))["%six"].shape)
        bare = shapeinfer.Registry(installed=False)
        print(list(shapeinfer.load(sys.argv[1], registry=bare).functions()))
    """
    assert installed("-c", script, MODEL).stdout == "(6, 8)\n[]\n"


def test_as_a_file_of_rules():
    assert run("refine", MODEL, "--rules", DIALECT).out == REFINED
    done = run("check", MODEL, "--rules", DIALECT)
    assert done.status == 0
    assert "breaks the contract `mini-device` at 7 values" in done.out + done.err


def test_in_other_processes(tmp_path):
    other = shutil.copy(MODEL, tmp_path / "other.mlir")
    command = ["-m", "shapeinfer", "refine", MODEL, other, "--rules", DIALECT, "--jobs", "2"]
    subprocess.run([sys.executable, *command, "-o", tmp_path / "out"], check=True)
    assert [path.read_text() for path in (tmp_path / "out").iterdir()] == [REFINED] * 2


@pytest.mark.parametrize("read_with_it", [True, False])
def test_in_a_registry(registry, read_with_it):
    program = shapeinfer.load(MODEL, registry=registry if read_with_it else None)
    assert shapeinfer.infer(program, registry=registry)["%grown"].shape == (24, 8)
    refined = shapeinfer.refine(program, registry=registry)
    assert (str(refined), refined.diagnostics) == (REFINED, [])
    assert shapeinfer.check(refined, registry=registry) == []
    assert str(program) == MODEL.read_text()


def test_sizes_are_symbolic(registry):
    program = shapeinfer.parse(MODEL.read_text().replace("2x8", "?x8"), registry=registry)
    facts = shapeinfer.infer(program, inputs={"x": "f32[n, 8]"}, registry=registry)
    assert str(facts["%six"].shape[0]) == "3*n"


def test_a_false_type_is_a_conflict(registry):
    program = shapeinfer.parse(REFINED.replace("24x8", "25x8"), registry=registry)
    with pytest.raises(shapeinfer.ConflictError):
        shapeinfer.refine(program, registry=registry)


def test_kept_signatures_are_met_with_its_casts(registry):
    refined = str(
        shapeinfer.refine(shapeinfer.load(MODEL), keep_signatures=True, registry=registry)
    )
    assert "@triple(%t: !mini.array<*xf32>) -> !mini.array<*xf32>" in refined
    assert "mini.cast %u : !mini.array<6x8xf32> to !mini.array<*xf32>" in refined


def test_its_ops_may_take_the_generic_form(registry):
    program = shapeinfer.parse("""
    "mini.func"() ({
    ^entry(%x: !mini.array<2xf32>):
      %y = "mini.tile"(%x) {times = 2} : (!mini.array<2xf32>) -> !mini.array<?xf32>
      "mini.return"(%y) : (!mini.array<?xf32>) -> ()
    }) {sym_name = "f", function_type = (!mini.array<2xf32>) -> !mini.array<?xf32>} : () -> ()""")
    refined = str(shapeinfer.refine(program, registry=registry))
    assert refined == str(program).replace("?xf32", "4xf32")


def test_the_docs_show_all_of_it():
    page = (EXAMPLES.parent / "docs" / "dialects.md").read_text()
    _, *parts = re.split(r'^(?:#|""").*\n', DIALECT.read_text(), flags=re.M)
    assert parts
    assert [part for part in parts if part.strip() not in page] == []


@pytest.mark.parametrize("name", ["dialects", "syntax", "protobuf"])
def test_the_docs_name_every_export(name):
    page = (EXAMPLES.parent / "docs" / "dialects.md").read_text()
    exported = import_module(f"shapeinfer.{name}").__all__
    assert [each for each in exported if not re.search(rf"`{each}\b", page)] == []
