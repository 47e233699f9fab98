"""The three ways in for a user's rules: a file, a package's entry point, and a registry."""

import os

import pytest

import shapeinfer
from shapeinfer.rules import Context, FoldContext, Ranked, Tensor, fold, rule
from tests.command import CUSTOM_OP, finish, run, start

HEAD = "from shapeinfer.rules import Context, Ranked, rule\n"


def glu_of_width(width):
    return HEAD + (
        "@rule('acme.glu')\n"
        "def glu(cx: Context, x: Ranked):\n"
        f"    return x.with_shape([x.shape[0], {width}])\n"
    )


@pytest.fixture
def written(tmp_path):
    def write(text, name="rules.py"):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return write


def gated(registry=None):
    return str(shapeinfer.infer(shapeinfer.load(CUSTOM_OP), registry=registry)["%gated"])


def test_a_file_is_for_one_registry_alone():
    registry = shapeinfer.Registry().load(CUSTOM_OP.with_name("custom_rules.py"))
    assert (gated(registry), gated()) == ("f32[x_dim0, 64]", "?[*]")


def test_two_callers_share_nothing():
    def registry_for(width):
        with shapeinfer.Registry().collecting() as registry:

            @rule("acme.glu")
            def glu(cx: Context, x: Ranked) -> Tensor:
                return x.with_shape([width])

        return registry

    narrow, wide = registry_for(1), registry_for(2)
    assert (gated(narrow), gated(wide), gated()) == ("f32[1]", "f32[2]", "?[*]")


def test_a_users_rule_overrides_ours_and_the_last_file_wins(written):
    first = written(glu_of_width(1) + "rule('aten.relu')(lambda cx, x: x.with_shape([7, 64]))")
    done = run("infer", CUSTOM_OP, "--rules", first, "--rules", written(glu_of_width(2), "b.py"))
    types = [line.split(None, 2)[-1] for line in done.out.splitlines()[3:]]
    assert types == ["f32[x_dim0, 2]", "f32[7, 64]", "f32[7, 10]"]


def test_a_file_may_import_its_neighbours(written):
    written("WIDTH = 64", "acme_widths.py")
    rules = written("from acme_widths import WIDTH\n" + glu_of_width("WIDTH"))
    assert gated(shapeinfer.Registry().load(rules)) == "f32[x_dim0, 64]"


def test_an_installed_package_is_found_by_its_entry_point(written, tmp_path):
    written(glu_of_width(64), "acme_shapes.py")
    (tmp_path / "acme-1.dist-info").mkdir()
    written("Name: acme\nVersion: 1\n", "acme-1.dist-info/METADATA")
    written("[shapeinfer.rules]\nacme = acme_shapes\n", "acme-1.dist-info/entry_points.txt")
    path = os.pathsep.join(filter(None, [str(tmp_path), os.environ.get("PYTHONPATH")]))
    env = os.environ | {"PYTHONPATH": path}
    assert finish(start("check", CUSTOM_OP, env=env)).status == 0
    written("1 / 0", "acme_shapes.py")
    broken = finish(start("check", CUSTOM_OP, env=env))
    assert broken.status == 2
    assert "the installed rules `acme` (acme_shapes) raised ZeroDivisionError" in broken.err


def test_a_rule_that_raises_costs_its_op_alone(written):
    rules = written(glu_of_width("x.shape[9]"))
    refined = run("refine", CUSTOM_OP, "--rules", rules)
    assert (refined.status, "warning[internal-error]" in refined.err) == (0, True)
    [report] = run("check", "--format", "json", CUSTOM_OP, "--rules", rules).reports()
    [error] = report["diagnostics"]
    assert (error["severity"], error["kind"], error["line"]) == ("error", "internal-error", 3)
    assert "raised IndexError" in error["message"]
    assert f"at {rules}:4" in error["notes"]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("\ndef (", "rules.py:2: SyntaxError"),
        ("\n\nimport acme_gone", "rules.py:3: ModuleNotFoundError"),
        ("raise SystemExit(0)", "rules.py:1: SystemExit"),
        (HEAD + "@rule\ndef f(cx): ...", "rules.py:2: TypeError: @rule takes the names of ops"),
        (HEAD + "@rule('a.b')\ndef f(cx, x: 'Tensr'): ...", "rules.py:2: this function's"),
    ],
    ids=["syntax", "import", "exit", "no-name", "hint"],
)
def test_a_file_that_does_not_load_is_one_line(text, said, written):
    done = run("check", CUSTOM_OP, "--rules", written(text))
    [line] = done.err.splitlines()
    assert (done.status, said in line) == (2, True), line


def test_a_users_fold():
    with shapeinfer.Registry().collecting() as registry:

        @rule("acme.glu")
        def glu(cx: Context, x: Ranked) -> Tensor:
            return x.with_shape([x.shape[0], 64])

        @fold("aten.relu")
        def gates_are_not_negative(cx: FoldContext):
            [source] = cx.operands
            return source if source.op and source.op.name == "torch.acme.glu" else None

    assert "relu" not in str(shapeinfer.refine(shapeinfer.load(CUSTOM_OP), registry=registry))
