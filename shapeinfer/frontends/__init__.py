"""Reading files: which frontend one is for, by its contents and never by its name."""

from __future__ import annotations

import os
import re
import stat
from typing import TYPE_CHECKING

from shapeinfer.frontends import recognising
from shapeinfer.ir import InputError, Program

if TYPE_CHECKING:
    from onnx import ModelProto

    from shapeinfer.frontends.mlir.syntax import Dialects


def read(source: str | os.PathLike[str] | ModelProto, dialects: Dialects) -> Program:
    if isinstance(source, str) and "\n" in source and not os.path.exists(source):
        raise InputError("`load` takes a path; `parse` takes the text of a program")
    if isinstance(source, str | os.PathLike):
        return read_file(source, dialects)
    if type(source).__name__ != "ModelProto":
        raise TypeError(f"expected a path or an onnx.ModelProto, not {type(source).__name__}")
    from shapeinfer.frontends.onnx.program import OnnxProgram

    return OnnxProgram(source, "<model>")


def read_text(text: str, name: str, dialects: Dialects, *, path: str | None = None) -> Program:
    from shapeinfer.frontends.mlir import MlirProgram
    from shapeinfer.frontends.mlir.blobs import whole

    if not re.search(r"[^\s\ufeff]", text):
        raise InputError("the text is empty", file=name)
    if re.match(r"[^\r\n]*+\r[^\r\n]", text):  # a comment would run on to the end
        raise InputError("its lines end in CR alone; save it with LF or CRLF", file=name)
    if form := recognising.onnx_text_form(text):
        from shapeinfer.frontends.onnx.program import OnnxProgram

        return OnnxProgram.from_text(whole(text), form, name, path)
    try:
        return MlirProgram(text, name, dialects)
    except InputError:
        if message := recognising.suspicion(text):
            raise InputError(message, file=name) from None
        raise


def read_file(path: str | os.PathLike[str], dialects: Dialects) -> Program:
    name = os.fspath(path)
    program = read_bytes(_content(name), name, dialects, path=name)
    program.mode = _mode_of_copies(name)
    return program


def _content(name: str) -> bytes:
    try:
        with open(name, "rb") as stream:
            return stream.read()
    except FileNotFoundError:
        raise InputError("there is no such file", file=name) from None
    except IsADirectoryError:
        raise InputError("this is a folder; name the files in it", file=name) from None
    except OSError as error:
        raise InputError(f"cannot read: {error.strerror}", file=name) from None


def _mode_of_copies(name: str) -> int:
    """Whoever may not read a file may not read what it is refined into."""
    mode = os.stat(name).st_mode if os.path.isfile(name) else 0o666
    return 0o600 | (0o060 if mode & stat.S_IRGRP else 0) | (0o006 if mode & stat.S_IROTH else 0)


def read_bytes(
    content: bytes, name: str, dialects: Dialects, *, path: str | None = None
) -> Program:
    """`path` is where the bytes came from, if from a file: a model's weights may lie beside it."""
    if message := recognising.refusal(content):
        raise InputError(message, file=name)
    if recognising.is_binary_onnx(content):
        from shapeinfer.frontends.onnx.program import OnnxProgram

        return OnnxProgram.from_bytes(content, name, path)
    text = _decoded(content, name)
    del content  # the caller holds no other reference, and it can be large
    return read_text(text, name, dialects, path=path)


def _decoded(content: bytes, name: str) -> str:
    from shapeinfer.frontends.mlir.blobs import abridged

    try:
        return abridged(content)
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        message = f"this is neither an ONNX model nor UTF-8 text: see line {line}"
        raise InputError(message, file=name) from None
