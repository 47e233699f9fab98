"""Runs the command: in this process, which is quick, or in one of its own."""

import io
import json
import signal
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

from shapeinfer.cli import main

EXAMPLES = Path(__file__).parents[1] / "examples"
ATTENTION, CONFLICT, CUSTOM_OP = (
    EXAMPLES / f"{name}.mlir" for name in ("attention", "conflict", "custom_op")
)


class Done(NamedTuple):
    status: int
    out: str
    err: str

    def reports(self):
        return [json.loads(line) for line in self.out.splitlines()]


class _Stream(io.TextIOWrapper):
    def __init__(self, content=b"", terminal=False):
        super().__init__(io.BytesIO(content), "utf-8", "backslashreplace", write_through=True)
        self.isatty = lambda: terminal

    def text(self):
        return self.buffer.getvalue().decode(errors="replace")


def run(*args, stdin=b"", terminal=False):
    out, err = _Stream(terminal=terminal), _Stream(terminal=terminal)
    with patch("sys.stdin", _Stream(stdin)), redirect_stdout(out), redirect_stderr(err):
        status = main([str(arg) for arg in args])
    return Done(status, out.text(), err.text())


def start(*args, **options):
    """A process in a group of its own, as a shell would start it."""
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    command = [sys.executable, "-m", "shapeinfer", *map(str, args)]
    return subprocess.Popen(
        command, text=True, start_new_session=True, preexec_fn=_heed_ctrl_c, **streams | options
    )


def _heed_ctrl_c():
    """Tests that run as a background job ignore it, and their children would too."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def finish(process, stdin=None):
    out, err = process.communicate(stdin, timeout=120)
    return Done(process.returncode, out, err)
