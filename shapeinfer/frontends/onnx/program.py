"""An ONNX model."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import BinaryIO

from google.protobuf.message import DecodeError

from shapeinfer import limits
from shapeinfer.frontends.onnx.editing import graphs_within, stored_names
from shapeinfer.frontends.onnx.inline import InlineWeights, Piece
from shapeinfer.frontends.onnx.ordering import sorted_model
from shapeinfer.frontends.onnx.protos import pb, tensors_in
from shapeinfer.frontends.onnx.reader import MAIN, ModelReader, OutOfOrderError
from shapeinfer.frontends.onnx.types import text
from shapeinfer.frontends.onnx.weights import Weights, relocate
from shapeinfer.frontends.onnx.writer import serialized, written
from shapeinfer.ir import Diagnostic, DType, InputError, Location, Op, Program, Value
from shapeinfer.ir.problems import Refusal
from shapeinfer.ir.saving import is_stream, output

_CUT = "this ONNX model is cut short or damaged"
_MOST_BYTES = 2**31  # that protobuf reads as one message


def _lacking(model: pb.ModelProto) -> str | None:
    if not model.HasField("graph"):
        return "graph"
    return "opsets" if model.ir_version >= 3 and not model.opset_import else None


def _counts(model: pb.ModelProto, size: int) -> dict[str, int]:
    return {"nodes": sum(len(graph.node) for graph in graphs_within(model.graph)), "bytes": size}


class OnnxProgram(Program):
    format = "onnx"

    @classmethod
    def from_bytes(cls, content: bytes, name: str, path: str | None) -> OnnxProgram:
        inline = InlineWeights()
        try:
            model = pb.ModelProto.FromString(inline.set_aside(content))
        except DecodeError:
            raise InputError(f"{_CUT}; download or export it again", file=name) from None
        if lacking := _lacking(model):
            raise InputError(f"{_CUT}: it has no {lacking}; download or export it again", file=name)
        program = cls(model, name, path, inline)
        program._bytes_read = len(content)
        return program

    @classmethod
    def from_text(cls, text: str, form: str, name: str, path: str | None) -> OnnxProgram:
        from shapeinfer.frontends.onnx.text_forms import parsed

        model = parsed(text, form, name)
        if form == "onnxtxt" and not model.opset_import:
            header = '<ir_version: 10, opset_import: ["": 18]>'
            raise InputError(f"this ONNX text names no opsets; begin it like `{header}`", file=name)
        if lacking := _lacking(model):
            raise InputError(f"{_CUT}: it has no {lacking}", file=name)
        program = cls(model, name, path)
        program._text_form, program._bytes_read = form, len(text.encode())
        return program

    def __init__(
        self,
        model: pb.ModelProto,
        name: str,
        path: str | None = None,
        inline: InlineWeights | None = None,
    ) -> None:
        super().__init__(name)
        self._model, self._weights = model, Weights(path, inline)
        self._text_form: str | None = None
        self.names_its_values = bool(model.training_info or model.graph.quantization_annotation)
        self._bytes_read = 0  # if it comes from a file
        try:
            with limits.deep_stack():
                self._read()
        except InputError as error:
            error.file = name
            raise
        for problem in self._weights.problems():
            self.reading_problems.append(Diagnostic("warning", "missing-data", problem))

    def _read(self) -> None:
        if not self._model.HasField("graph"):
            raise InputError("the model has no graph")
        try:
            module = (reader := ModelReader(self._model, self._weights)).read()
        except OutOfOrderError:
            self._model = sorted_model(self._model)
            module = (reader := ModelReader(self._model, self._weights)).read()
        self.modules, self._nodes_read = [module], reader.nodes

    def write(self, stream: BinaryIO) -> None:
        stream.writelines(self._encoded(self._text_form))

    def _encoded(self, text_form: str | None) -> Sequence[Piece]:
        with limits.deep_stack():
            if text_form:
                from shapeinfer.frontends.onnx.text_forms import spelled

                content = spelled(model := self.to_model(), text_form)
                self.written_counts = _counts(model, len(content))
                return [content]
            pieces: Sequence[Piece] = serialized(self._model, self.modules[0].functions[MAIN])
            if self._bytes_read or self._weights.inline:
                light = b"".join(pieces)  # a file's large weights have been set aside
                pieces = self._weights.inline.put_back(light) if self._weights.inline else [light]
                size = sum(map(len, pieces))
                self.written_counts = _counts(pb.ModelProto.FromString(light), size)
        if sum(map(len, pieces)) >= _MOST_BYTES:
            raise InputError("one file cannot hold a model of over 2 GB; give it external data")
        return pieces

    def to_bytes(self) -> bytes:
        return b"".join(self._encoded(None))

    def data_folder(self) -> str | None:
        """Where its external weights are."""
        return self._weights.model_path and os.path.dirname(self._weights.model_path)

    def defaults(self) -> set[str]:
        """The inputs that need not be fed."""
        return stored_names(self._model.graph) & {arg.name for arg in self.function().args}

    def read_counts(self) -> dict[str, int]:
        return {"nodes": self._nodes_read, "bytes": self._bytes_read}

    def refusals(self, dtype_of: Callable[[Value], DType | None]) -> Iterator[Refusal]:
        from shapeinfer.frontends.onnx.loading import refusals

        ops = self.modules[0].walk() if self._model.opset_import else ()  # or it predates them
        return refusals(ops, dtype_of)

    def _written(self) -> pb.ModelProto:
        with limits.deep_stack():
            return written(self._model, self.modules[0].functions[MAIN])

    def to_model(self) -> pb.ModelProto:
        """The program as a new `onnx.ModelProto`. External weights stay external."""
        model = self._written()
        for tensor in tensors_in(model) if self._weights.inline else ():
            self._weights.inline.fill(tensor)
        return model

    def save(self, path: str | os.PathLike[str]) -> list[Diagnostic]:
        """External weights are copied beside the model, unless they are there already."""
        if is_stream(path):
            return super().save(path)
        from shapeinfer.frontends.onnx.copying import bring, warnings_of

        with output(path, self.mode) as stream:
            program = self
            if moved := bring(self._weights, Path(path)):
                relocate(model := self._written(), moved)
                program = self._like(model)
            stream.writelines(program._encoded(self._text_form_for(path)))
            self.written_counts = program.written_counts
        return list(warnings_of(self._weights, Path(path), moved))

    def _text_form_for(self, path: str | os.PathLike[str]) -> str | None:
        if self._text_form is None:
            return None
        from shapeinfer.frontends.onnx.text_forms import form_for

        return form_for(path, self._text_form)

    def copy(self) -> OnnxProgram:
        return self._like(self._written())

    def edited(self, change: Callable[[pb.ModelProto], None]) -> OnnxProgram:
        """A copy whose model has been changed. The elements of its weights are not at hand."""
        change(model := self._written())
        return self._like(model)

    def __reduce__(self) -> tuple[object, ...]:
        """It travels as its bytes: ops hold closures. External weights stay where they are."""
        given = self.to_bytes(), self.name, self._weights.model_path
        state = {"mode": self.mode, "diagnostics": self.diagnostics, "_text_form": self._text_form}
        return OnnxProgram.from_bytes, given, state

    def _like(self, model: pb.ModelProto) -> OnnxProgram:
        made = OnnxProgram(model, self.name, self._weights.model_path, self._weights.inline)
        made.mode, made._text_form = self.mode, self._text_form
        made._bytes_read = self._bytes_read
        return made

    def locate(self, op: Op) -> Location:
        return Location(node=op.label)

    def modules_around(self, op: Op) -> tuple[str, ...] | None:
        """PyTorch writes `: Net/head: Head/head.fc: Linear/linear_1: aten.linear.default`."""
        entries = getattr(op.source, "metadata_props", ())
        steps = next(
            (text(each.value).split("/") for each in entries if each.key == "namespace"), []
        )
        paths = [path for step in steps[:-1] if (path := step.partition(": ")[0])]
        names = (path.removeprefix(f"{outer}.") for outer, path in zip(["", *paths], paths))
        return tuple(names) if steps[1:] else None
