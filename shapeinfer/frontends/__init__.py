"""Reading files: which frontend a file is for, and the errors that come before any parser."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

from shapeinfer.ir import InputError, Program


def read(source: Any) -> Program:
    return read_file(source)


def read_text(text: str, name: str) -> Program:
    from shapeinfer.frontends.mlir import MlirProgram

    return MlirProgram(text, name)


def read_bytes(content: bytes, name: str) -> Program:
    try:
        text = content.decode("utf-8")
    except UnicodeDecodeError as error:
        raise InputError(f"byte {error.start} is not UTF-8 text", file=name) from None
    del content  # the caller holds no other reference, and weights can be large
    return read_text(text, name)


def read_file(path: str | os.PathLike[str]) -> Program:
    name = os.fspath(path)
    try:
        return read_bytes(Path(name).read_bytes(), name)
    except OSError as error:
        raise InputError(f"cannot read: {error.strerror}", file=name) from None
