"""The forms of text in which `onnx.save` writes a model, by the names that it has for them."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import suppress

import onnx
from google.protobuf import json_format, text_format
from google.protobuf.message import DecodeError

from shapeinfer.frontends.onnx.protos import messages_in
from shapeinfer.ir import InputError, Location

_TITLES = {"onnxtxt": "ONNX's syntax", "textproto": "protobuf's text format", "json": "JSON"}
_PLACE = re.compile(r"line: (\d+) column: (\d+)|^(\d+):(\d+) :|line (\d+) column (\d+)")
_PREAMBLE = re.compile(
    r"^\[ParseError.*\nError context:.*\n|^\d+:\d+ : (?:'.*': )?|Failed to parse \w+ field: "
)
_BRACKETS = re.compile(r'"(?:[^"\\]++|\\.)*+"|#[^\n]*+|[({]|[)}]')
_DEEPEST = 200


def parsed(text: str, form: str, name: str) -> onnx.ModelProto:
    try:
        return _parsed(text.removeprefix("\ufeff"), form)
    except (
        onnx.parser.ParseError,
        text_format.ParseError,
        json_format.ParseError,
        DecodeError,
        IndexError,  # these three are what becomes of the C++ parser's exceptions
        RuntimeError,
        ValueError,
    ) as error:
        cause, place = _fault(error)
        message = f"this ONNX model in {_TITLES[form]} cannot be read: {cause}"
        raise InputError(message, kind="syntax", file=name, location=place) from None


def _fault(error: Exception) -> tuple[str, Location | None]:
    """What a parser's message says is wrong, and where."""
    said = error.args[0] if error.args else ""
    said = said.decode(errors="replace") if isinstance(said, bytes) else str(said)
    place = None
    if found := _PLACE.search(said):
        line, column = map(int, filter(None, found.groups()))
        place = Location(line, column)
    return _PREAMBLE.sub("", said).partition("\n")[0][:200], place


def _parsed(text: str, form: str) -> onnx.ModelProto:
    if form != "onnxtxt":
        return onnx.load_model_from_string(text, form)
    depth = 0
    for mark in _BRACKETS.finditer(text):
        depth += (mark[0] in "({") - (mark[0] in ")}")
        if depth > _DEEPEST:  # the parser would overflow its stack, and end the process
            raise ValueError("it is nested too deeply")
    return onnx.parser.parse_model(text)  # which, unlike the loader, prints no warning


def spelled(model: onnx.ModelProto, form: str) -> bytes:
    content: bytes = onnx.serialization.registry.get(form).serialize_proto(model)
    if form != "onnxtxt":
        return content
    with suppress(InputError):
        if list(_numbers(parsed(content.decode(), form, ""))) == list(_numbers(model)):
            return content
    raise InputError("ONNX's syntax cannot hold this model exactly; save it as a .onnx file")


def _numbers(model: onnx.ModelProto) -> Iterator[object]:
    """What the printer may round or leave out."""
    for each in messages_in(model):
        if isinstance(each, onnx.AttributeProto):
            yield repr([each.f, *each.floats])
        elif isinstance(each, onnx.TensorProto):
            if each.data_location == each.EXTERNAL or each.data_type == each.STRING:
                yield list(each.external_data), list(each.string_data)
            else:
                yield onnx.numpy_helper.to_array(each).tobytes()


def form_for(path: str | os.PathLike[str], otherwise: str) -> str | None:
    """The form in which `onnx.load` expects a file of this name; None for the binary one."""
    form = onnx.serialization.registry.get_format_from_file_extension(os.path.splitext(path)[1])
    return None if form == "protobuf" else form or otherwise
