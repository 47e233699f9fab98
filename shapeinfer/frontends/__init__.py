"""Reading files: which frontend one is for, by its contents and never by its name."""

from __future__ import annotations

import os
import re
from typing import TYPE_CHECKING

from shapeinfer.ir import InputError, Program

if TYPE_CHECKING:
    from onnx import ModelProto

_EXPORT = "export the model to MLIR with torch-mlir, or to ONNX with `torch.onnx.export`"
# How the files begin that people bring by mistake, and what to tell them.
_REFUSED = {
    rb"(?:\xef\xbb\xbf)?\s*\Z": "the file is empty",
    rb"version https://git-lfs\.": "this is a Git LFS pointer, not the file; run `git lfs pull`",
    rb"ML\xefR": "this is MLIR bytecode; `torch-mlir-opt` or `mlir-opt` prints it as text",
    rb"\xff\xfe\0\0|\0\0\xfe\xff": "this text is UTF-32; save it as UTF-8",
    rb"\xff\xfe|\xfe\xff|(?:[\t-~]\0){4}|(?:\0[\t-~]){4}": "this text is UTF-16; save it as UTF-8",
    rb"PK\x03\x04": f"this is a zip archive, as .pt and .pt2 files are; {_EXPORT}",
    rb"\x80[\x02-\x05]": f"this is a pickle, as older .pt files are; {_EXPORT}",
    rb".{4}\0{4}\{\"": f"this is a safetensors file, which holds only weights; {_EXPORT}",
    rb".{4}ORTM": "this is in onnxruntime's own format; give the .onnx file that it was made from",
    rb"\x1f\x8b|\xfd7zXZ|\x28\xb5\x2f\xfd": "this file is compressed; unpack it first",
}
# A model begins with its field `ir_version`, whose tag is a backspace, which begins no text.
_ONNX = b"\x08"


def read(source: str | os.PathLike[str] | ModelProto) -> Program:
    if isinstance(source, str) and "\n" in source and not os.path.exists(source):
        raise InputError("`load` takes a path; `parse` takes the text of a program")
    if isinstance(source, str | os.PathLike):
        return read_file(source)
    if type(source).__name__ != "ModelProto":
        raise TypeError(f"expected a path or an onnx.ModelProto, not {type(source).__name__}")
    from shapeinfer.frontends.onnx import OnnxProgram

    return OnnxProgram(source, "<model>")


def read_text(text: str, name: str) -> Program:
    from shapeinfer.frontends.mlir import MlirProgram

    if not re.search(r"[^\s\ufeff]", text):
        raise InputError("the text is empty", file=name)
    if re.match(r"[^\r\n]*+\r[^\r\n]", text):  # a comment would run on to the end
        raise InputError("its lines end in CR alone; save it with LF or CRLF", file=name)
    return MlirProgram(text, name)


def read_file(path: str | os.PathLike[str]) -> Program:
    name = os.fspath(path)
    return read_bytes(_content(name), name, path=name)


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


def read_bytes(content: bytes, name: str, *, path: str | None = None) -> Program:
    """`path` is where the bytes came from, if from a file: a model's weights may lie beside it."""
    for start, message in _REFUSED.items():
        if re.match(start, content, re.DOTALL):
            raise InputError(message, file=name)
    if not content.startswith(_ONNX):
        try:
            text = content.decode()
        except UnicodeDecodeError as error:
            line = content.count(b"\n", 0, error.start) + 1
            message = f"this is neither an ONNX model nor UTF-8 text: see line {line}"
            raise InputError(message, file=name) from None
        del content  # the caller holds no other reference, and weights can be large
        return read_text(text, name)
    from shapeinfer.frontends.onnx import OnnxProgram, decode

    model = decode(content, name)
    del content
    return OnnxProgram(model, name, path)
