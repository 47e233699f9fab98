from pathlib import Path

import pytest

import shapeinfer

EXAMPLES = Path(__file__).parents[1] / "examples"
BROKEN = {"conflict": "conflict", "custom_op": "missing-transfer-function"}
SOUND = [path for path in sorted(EXAMPLES.glob("*.mlir")) if path.stem not in BROKEN]


@pytest.mark.parametrize("path", SOUND, ids=lambda path: path.stem)
def test_an_example_is_refined_into_what_the_compiler_accepts(compiler, path):
    once = str(shapeinfer.refine(shapeinfer.load(path)))
    assert once != path.read_text()
    assert str(shapeinfer.refine(shapeinfer.parse(once))) == once
    left = {each.kind for each in shapeinfer.check(shapeinfer.parse(once))}
    assert left == ({"untyped-argument"} if path.stem == "shape_of" else set())
    verifier = "torch-mlir-opt" if "torch" in once else "mlir-opt-22"
    assert compiler(verifier, input=once).stderr == ""


@pytest.mark.parametrize(("name", "kind"), BROKEN.items())
def test_a_broken_example_has_one_error(name, kind):
    found = shapeinfer.check(shapeinfer.load(EXAMPLES / f"{name}.mlir"))
    assert [each.kind for each in found if each.severity == "error"] == [kind]
