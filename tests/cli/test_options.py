import pytest

import shapeinfer
from tests.command import ATTENTION, CONFLICT, run


def test_version_and_help():
    assert run("--version")[:2] == (0, f"shapeinfer {shapeinfer.__version__}\n")
    assert "coverage" in run("--help").out
    assert "--contract" in run("check", "--help").out
    assert run().status == 2


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["chek"], "did you mean `check`?"),
        (["check", "--contrat", "static"], "did you mean `--contract`?"),
        (["check", "--contract", "statik"], "did you mean `static`?"),
        (["infer", "--format", "jsn"], "did you mean `json`?"),
        (["infer", "--format", "html", CONFLICT], "a page shows one program"),
        (["infer", "--jobs", "0"], "not a whole number from 1"),
        (["infer", "--timeout", "nan"], "not a number"),
        (["infer", "--input", "x"], "not NAME=TYPE"),
        (["infer", "--input", "x=[2,"], "not a type such as"),
        (["infer", "--input", "x=f33[2]"], "`f33` is not a dtype"),
        (["infer", "--input", "x=[2,-2,64]"], "write `?` for any size"),
        (["infer", "--input", "x=[2,open('f','w'),64]"], "not a size"),
        (["infer", "--input", "xx=[2]"], "did you mean `%x`?"),
        (["infer", "--input", "x=f32", "--input", "x=f16"], "given twice"),
        (["infer", "--assume", "x_dim1 <"], "not a condition"),
        (["infer", "--assume", "__import__('os')"], "not a condition"),
        (["infer", "--assume", "xdim1 < 3"], "did you mean `x_dim1`?"),
        (["infer", "--assume", "x_dim1 < 0"], "cannot hold"),
        (["infer", "--rules", "gone.py"], "no such file of rules"),
        (["infer", "-", "-"], "only once"),
        (["explain", "%row"], "did you mean `%rows`?"),
        (["explain", "%rows", "--function", "mian"], "did you mean `main`?"),
        (["explain", "%rows", "%q"], "one argument too many"),
        (["refine", CONFLICT], "give one with `-o`"),
        (["refine", "-o", ""], "is empty"),
    ],
    ids=lambda value: " ".join(map(str, value[:3])) if isinstance(value, list) else "",
)
def test_wrong_usage_is_one_line(words, said):
    done = run(words[0], ATTENTION, *words[1:])
    [line] = done.err.splitlines()
    assert (done.status, done.out) == (2, "")
    assert said in line


def shape_of(name, *options):
    [report] = run("infer", "--format", "json", *options).reports()
    return report["functions"]["main"]["values"][name]["shape"]


def test_inputs_and_assumptions():
    assert shape_of("%rows", ATTENTION, "--input", "%x=[2,seq,64]") == ["2*seq", 64]
    assert shape_of("%rows", "--assume", "x_dim1 == 5", ATTENTION) == [10, 64]


def test_an_input_that_contradicts_the_file_is_a_conflict():
    done = run("check", ATTENTION, "--input", "x=[3,n,64]")
    assert done.status == 1
    assert "the nearest sizes that run are `x=[2,n,64]`" in done.out


def test_ignore_declared(tmp_path):
    stale = ATTENTION.read_text().replace(
        "!torch.none -> !torch.vtensor", "!torch.none -> !torch.vtensor<[1],f32>"
    )
    stale = stale.replace(
        "%qkv, %by_head : !torch.vtensor", "%qkv, %by_head : !torch.vtensor<[1],f32>"
    )
    (path := tmp_path / "stale.mlir").write_text(stale)
    assert run("infer", path).status == 1
    assert shape_of("%qkv", path, "--ignore-declared") == [2, "x_dim1", 192]


def test_refine_says_what_it_did():
    done = run("refine", ATTENTION)
    assert "-> !torch.vtensor<[?,64],f32> {" in done.out
    assert "unknown ranks 13 -> 0" in done.err
    assert "-> !torch.vtensor {" in run("refine", ATTENTION, "--keep-signatures").out
    assert "; 0 ops folded" in run("refine", ATTENTION, "--no-fold").err


def test_infer_says_when_there_is_nothing_to_show():
    assert run("infer", "-", stdin=b"module {}").out == "(no function with a body)\n"
