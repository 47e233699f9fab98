"""Files as they really come, and files that people bring by mistake."""

import gzip
import io
import pickle
import zipfile

import pytest
from onnx import parser

from tests.command import ATTENTION, CONFLICT, run

CLEAN = ATTENTION.read_text()
MODEL = parser.parse_model("""<ir_version: 10, opset_import: ["": 20]>
    g (float[n, 3] x) => (float[] y) { y = Transpose(x) }""").SerializeToString()
MESSAGE = """model.py:7:1: error: unsupported by backend contract: tensor with unknown rank
    y = x.view(-1)
        ^
model.py:7:1: note: see current operation: %9 = "torch.aten.view"(%1, %2) : (i32, i32) -> i32
model.py:3:1: warning: something else
"""

DRESSES = {
    "bom": lambda text: "\ufeff" + text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "tabs": lambda text: text.replace("  ", "\t").replace(" : ", "\t:\t"),
    "blank-lines": lambda text: "\n\n" + text.replace("\n", "\n \n"),
    "any-script": lambda text: "// 注意 — Ωμέγα, שלום 🙂\n" + text,
    "no-last-newline": str.rstrip,
    "markdown": lambda text: f"It fails on `this`:\n\n```mlir\n{text}```\n\nAny idea?\n",
    "issue": lambda text: f"<!-- Describe the bug -->\n<div>Here:</div>\n\n```\n{text}```\n",
    "log": lambda text: f"{MESSAGE}// -----// IR Dump After CSE (cse) //----- //\n{text}{MESSAGE}",
}


def types_in(*args, **options):
    done = run("infer", "--format", "json", *args, **options)
    assert done.status == 0, done.err
    return done.reports()[0]["functions"]


@pytest.mark.parametrize("dress", DRESSES.values(), ids=DRESSES)
def test_the_types_are_those_of_the_clean_file(dress, tmp_path):
    (path := tmp_path / "a.mlir").write_bytes(dress(CLEAN).encode())
    assert types_in(path) == types_in(ATTENTION)


@pytest.mark.parametrize("dress", DRESSES.values(), ids=DRESSES)
def test_lines_are_those_of_the_users_file(dress):
    text = dress(CONFLICT.read_text())
    [report] = run("check", "--format", "json", "-", stdin=text.encode()).reports()
    [error] = report["diagnostics"]
    assert text.split("\n")[error["line"] - 1][error["column"] - 1 :].startswith("torch.aten.add")


@pytest.mark.parametrize("dress", DRESSES.values(), ids=DRESSES)
def test_refining_keeps_the_dress(dress):
    clean = run("refine", "--no-fold", ATTENTION).out
    assert run("refine", "--no-fold", "-", stdin=dress(CLEAN).encode()).out.split() == (
        dress(clean).split()
    )


@pytest.mark.parametrize(
    "name", ["A.MLIR", "a.txt", "a", "a.onnx", "my models/a b.mlir", "模型.ir"]
)
def test_the_name_does_not_matter(name, tmp_path):
    path = tmp_path / name
    path.parent.mkdir(exist_ok=True)
    path.write_text(CLEAN)
    assert types_in(path) == types_in(ATTENTION)
    path.write_bytes(MODEL)
    assert types_in(path)["main"]["values"]["y"] == {"dtype": "float32", "shape": [3, "n"]}


def test_standard_input():
    assert types_in("-", stdin=CLEAN.encode()) == types_in(ATTENTION)
    assert types_in("-", stdin=MODEL)["main"]["values"]["y"]["shape"] == [3, "n"]


def zipped():
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr("archive/data.pkl", b"")
    return content.getvalue()


REFUSED = {
    "utf-16": (CLEAN.encode("utf-16"), "UTF-16; save it as UTF-8"),
    "utf-16-without-bom": (CLEAN.encode("utf-16-le"), "UTF-16; save it as UTF-8"),
    "latin-1": ("\n// café\n".encode("latin-1"), "nor UTF-8 text: see line 2"),
    "cr-alone": (CLEAN.replace("\n", "\r").encode(), "save it with LF or CRLF"),
    "coloured": (f"\x1b[32m{CLEAN}\x1b[0m".encode(), ":1:1: a terminal's colour code"),
    "bytecode": (b"ML\xefR\x0dMLIR22", "MLIR bytecode; `mlir-opt`"),
    "pt2": (zipped(), ".pt2 files are; export"),
    "old-pt": (pickle.dumps({}, 2), ".pt files are; export"),
    "compressed": (gzip.compress(CLEAN.encode()), "unpack it"),
    "empty": (b"", "the file is empty"),
    "blank": (b" \n\n", "the file is empty"),
    "cut-text": (CLEAN[:700].encode(), "the input ends here"),
    "cut-model": (MODEL[:30], "cut short"),
    "lfs": (b"version https://git-lfs.github.com/spec/v1\nsize 12\n", "run `git lfs pull`"),
    "page": (b"\n<!DOCTYPE html>\n<pre>\n```\nmodule {}\n```", "web page (HTML)"),
    "latin-1-page": ("<HTML>café".encode("latin-1"), "web page (HTML)"),
    "page-after-comment": (b"<!-- a -->\n<head><title>Sign in</title>", "web page (HTML)"),
    "xml": (b'<?xml version="1.0"?>\n<Error>AccessDenied</Error>', "this is XML"),
    "json": (b'{"error": "Repository not found"}', "JSON, but not an ONNX model"),
    "fenced-onnx": (b"```\n<ir_version: 10>\ng () => () {}\n```", "among other text"),
    "status": (b"404: Not Found", "a server's error page"),
    "entry": (b"Entry not found", "a server's error page"),
    "tflite": (b"\x1c\0\0\0TFL3", "TensorFlow Lite"),
    "prose": (b"hello there\n", ":1:1: expected an operation"),
}


def assert_refused(done, *words):
    [line] = done.err.splitlines()
    assert (done.status, done.out) == (2, "")
    assert all(str(word) in line for word in words), line


@pytest.mark.parametrize(("content", "said"), REFUSED.values(), ids=REFUSED)
@pytest.mark.parametrize("command", ["refine", "infer", "check", "coverage"])
def test_one_line_names_the_file_and_the_cause(command, content, said, tmp_path):
    (path := tmp_path / "model").write_bytes(content)
    assert_refused(run(command, path), path, said)


def test_a_folder_and_a_missing_file(tmp_path):
    assert_refused(run("check", tmp_path), tmp_path, "name the files in it")
    assert_refused(run("check", tmp_path / "gone.mlir"), "gone.mlir: there is no such file")


def test_an_output_that_cannot_be_written(tmp_path):
    output = tmp_path / "gone" / "out.mlir"
    assert_refused(run("refine", ATTENTION, "-o", output), output, "cannot write")
    assert_refused(run("refine", ATTENTION, CONFLICT, "-o", ATTENTION), "cannot make this folder")


def test_a_syntax_error_is_in_the_json_too():
    done = run("check", "--format", "json", "-", stdin=b"func.func @f() {\n  %0 = \n}")
    [error] = done.reports()[0]["diagnostics"]
    assert (done.status, error["kind"], error["line"], error["column"]) == (2, "syntax", 3, 1)


def test_the_input_may_be_the_output(tmp_path):
    (path := tmp_path / "a.mlir").write_text(CLEAN)
    assert run("refine", path, "-o", path).status == 0
    assert path.read_text() == run("refine", ATTENTION).out != CLEAN


def test_a_conflict_writes_nothing(tmp_path):
    (path := tmp_path / "a.mlir").write_text(CONFLICT.read_text())
    assert run("refine", path, "-o", path).status == 1
    assert run("refine", path, "-o", tmp_path / "b.mlir").status == 1
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], CONFLICT.read_text())


def test_a_failure_while_writing_leaves_the_old_file(tmp_path, monkeypatch):
    def fill_the_disk(program, stream):
        stream.write(b"half")
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("shapeinfer.frontends.mlir.MlirProgram.write", fill_the_disk)
    (path := tmp_path / "a.mlir").write_text(CLEAN)
    assert_refused(run("refine", path, "-o", path), "No space left")
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], CLEAN)


def test_a_file_that_fails_does_not_stop_the_rest(tmp_path):
    done = run("refine", "gone.mlir", CONFLICT, ATTENTION, "-o", tmp_path / "out")
    assert done.status == 2
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["attention.mlir"]


def test_outputs_may_not_overwrite_one_another(tmp_path):
    assert_refused(run("refine", ATTENTION, ATTENTION, "-o", tmp_path), "2 files are named")


def test_a_model_is_not_written_to_a_terminal():
    assert_refused(run("refine", "-", stdin=MODEL, terminal=True), "give it a file with `-o`")


def test_a_fault_of_ours_is_one_line(monkeypatch):
    monkeypatch.setattr("shapeinfer.cli.infer.analyse", lambda *_: 1 / 0)
    assert_refused(run("infer", ATTENTION), "internal-error", ATTENTION, "ZeroDivisionError")
