"""What takes a real process: pipes, signals, terminals and workers."""

import os
import pty
import signal
import subprocess
from contextlib import suppress

import pytest

from shapeinfer.cli.progress import PATIENCE
from tests.command import ATTENTION, CONFLICT, CUSTOM_OP, finish, run, start


@pytest.fixture
def rules(tmp_path):
    """Options by which the custom op runs these statements."""

    def written(body):
        (path := tmp_path / "rules.py").write_text(
            "import os, time\nfrom shapeinfer.rules import rule\n"
            f"@rule('acme.glu')\ndef glu(cx, x):\n    {body}\n"
        )
        return "--rules", path

    return written


@pytest.mark.parametrize(
    "words",
    [
        ["refine"],
        ["refine", "-o", "/dev/stdout"],
        ["infer", "--format", "html"],
        ["check", "-j2", CONFLICT],
    ],
    ids=str,
)
def test_a_closed_pipe_ends_quietly(words):
    reader, writer = os.pipe()
    os.close(reader)
    process = start(*words, ATTENTION, stdout=writer)
    os.close(writer)
    assert finish(process) == (141, None, "")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_a_full_output_is_one_line():
    with open("/dev/full", "w") as full:
        done = finish(start("infer", ATTENTION, stdout=full))
    assert done.status == 2
    assert done.err == "error[input]: cannot write the output: No space left on device\n"


@pytest.mark.parametrize("jobs", [1, 2])
def test_ctrl_c_ends_quietly_and_leaves_nothing(jobs, rules, tmp_path):
    waiting = rules("os.write(1, b'busy\\n'); time.sleep(100)")
    process = start("refine", CUSTOM_OP, ATTENTION, "-o", tmp_path / "out", "-j", jobs, *waiting)
    assert process.stdout.readline() == "busy\n"
    os.killpg(process.pid, signal.SIGINT)
    assert finish(process) == (130, "", "")  # no worker is left to hold the pipes open
    assert {path.name for path in (tmp_path / "out").iterdir()} <= {"attention.mlir"}


@pytest.fixture
def stuck_writing(tmp_path):
    """Options by which a draft is begun and never finished."""
    (path := tmp_path / "stuck.py").write_text("""import os, time
from shapeinfer.frontends.mlir import MlirProgram

def write(program, stream):
    os.write(1, b"busy\\n")
    time.sleep(100)

MlirProgram.write = write
""")
    return "--rules", path


@pytest.mark.parametrize("send", [os.kill, os.killpg])
@pytest.mark.parametrize("jobs", [1, 2])
@pytest.mark.parametrize(
    ("number", "status"), [(signal.SIGTERM, -signal.SIGTERM), (signal.SIGINT, 130)]
)
def test_a_signal_leaves_no_draft(number, status, jobs, send, stuck_writing, tmp_path):
    out = tmp_path / "out"
    process = start("refine", ATTENTION, CUSTOM_OP, "-o", out, "-j", jobs, *stuck_writing)
    assert [process.stdout.readline() for _ in range(jobs)] == ["busy\n"] * jobs
    assert len(os.listdir(out)) == jobs
    send(process.pid, number)
    assert (process.wait(120), os.listdir(out)) == (status, [])
    assert finish(process).err == ""


def test_a_time_out_leaves_no_draft(stuck_writing, tmp_path):
    done = finish(
        start("refine", ATTENTION, "-o", f"{tmp_path}/o/", "--timeout", 3, *stuck_writing)
    )
    assert (done.status, os.listdir(tmp_path / "o")) == (2, [])


@pytest.mark.parametrize("name", ["/dev/stdout", "/dev/fd/1", "link"])
@pytest.mark.parametrize("mode", ["a", "w"])
def test_a_log_behind_standard_output_is_added_to(name, mode, tmp_path):
    (tmp_path / "link").symlink_to("/dev/stdout")
    with open(tmp_path / "log", mode) as log:
        print("before", file=log, flush=True)
        assert finish(start("refine", ATTENTION, "-o", tmp_path / name, stdout=log)).status == 0
        print("after", file=log)
    assert (tmp_path / "log").read_text() == f"before\n{run('refine', ATTENTION).out}after\n"


def test_jobs_change_nothing_of_the_output(rules):
    slow = rules("time.sleep(0.3); return x")
    words = ["check", CUSTOM_OP, "gone.mlir", CONFLICT, "-", ATTENTION, *slow]
    alone, together = (
        finish(start(*words, "-j", jobs, stdin=subprocess.PIPE), CONFLICT.read_text())
        for jobs in (1, 3)
    )
    assert alone == together
    assert (alone.status, alone.out.count(": 1 error\n")) == (2, 3)


@pytest.mark.parametrize("words", [["coverage"], ["check", "--format", "sarif"]], ids=str)
def test_jobs_hand_back_what_one_report_needs(words):
    alone, together = (finish(start(*words, CUSTOM_OP, CONFLICT, "-j", jobs)) for jobs in (1, 2))
    assert alone == together
    assert "acme.glu" in alone.out


@pytest.mark.parametrize(
    ("body", "options", "kind"),
    [("os._exit(9)", ["-j2"], "internal-error"), ("time.sleep(100)", ["--timeout", 9], "limit")],
    ids=["crash", "time-out"],
)
def test_a_file_that_dies_costs_itself_alone(body, options, kind, rules, tmp_path):
    (tiny := tmp_path / "tiny.mlir").write_text("func.func @main(%rows: i32) { return }")
    done = finish(start("infer", "--format", "json", CUSTOM_OP, tiny, *options, *rules(body)))
    lost, kept = done.reports()
    assert (done.status, lost["diagnostics"][0]["kind"]) == (2, kind)
    assert "%rows" in kept["functions"]["main"]["values"]


def test_long_work_shows_a_bar_on_a_terminal_alone(rules):
    slow = rules(f"time.sleep({PATIENCE}); return x")  # long enough on the fastest machine
    words = ["check", CUSTOM_OP, ATTENTION, CONFLICT, *slow]
    screen, terminal = pty.openpty()
    process = start(
        *words, stderr=terminal, env=os.environ | {"TQDM_NCOLS": "80", "TQDM_NROWS": "9"}
    )
    os.close(terminal)
    shown = b""
    with suppress(OSError), open(screen, "rb", buffering=0) as stream:
        while part := stream.read(4096):
            shown += part
    assert b"/3 [" in shown
    assert finish(start(*words))[1:] == (finish(process).out, "")


def test_a_terminal_that_is_not_utf_8(tmp_path):
    (path := tmp_path / "模型.mlir").write_text(CONFLICT.read_text())
    done = finish(start("check", path, env=os.environ | {"PYTHONIOENCODING": "ascii"}))
    assert (done.status, done.err) == (1, "")
    assert "\\u6a21\\u578b.mlir: 1 error" in done.out
