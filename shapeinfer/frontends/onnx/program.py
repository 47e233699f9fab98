"""An ONNX model."""

from __future__ import annotations

import os
from pathlib import Path
from typing import BinaryIO

from google.protobuf.message import DecodeError

from shapeinfer import limits
from shapeinfer.frontends.onnx.ordering import sorted_model
from shapeinfer.frontends.onnx.protos import pb
from shapeinfer.frontends.onnx.reader import MAIN, ModelReader, OutOfOrderError
from shapeinfer.frontends.onnx.weights import Weights, relocate
from shapeinfer.frontends.onnx.writer import serialized, written
from shapeinfer.ir import Diagnostic, InputError, Location, Op, Program

_CUT = "this ONNX model is cut short or damaged"


def decode(content: bytes, name: str) -> pb.ModelProto:
    try:
        model = pb.ModelProto.FromString(content)
    except DecodeError:
        raise InputError(f"{_CUT}; download or export it again", file=name) from None
    if not model.HasField("graph") or (model.ir_version >= 3 and not model.opset_import):
        lacking = "opsets" if model.HasField("graph") else "graph"
        message = f"{_CUT}: it has no {lacking}; download or export it again"
        raise InputError(message, file=name)
    return model


def _renamed(old: str, new: str) -> Diagnostic:
    message = f"the name `{old}` is taken beside the output, so its data file is `{new}`"
    return Diagnostic("warning", "renamed-data", message)


class OnnxProgram(Program):
    format = "onnx"

    def __init__(self, model: pb.ModelProto, name: str, path: str | None = None) -> None:
        super().__init__(name)
        self._model, self._weights = model, Weights(path)
        try:
            with limits.deep_stack():
                self._read()
        except InputError as error:
            error.file = name
            raise
        for problem in self._weights.problems():
            self.diagnostics.append(Diagnostic("warning", "missing-data", problem))

    def _read(self) -> None:
        if not self._model.HasField("graph"):
            raise InputError("the model has no graph")
        try:
            self.modules = [ModelReader(self._model, self._weights).read()]
        except OutOfOrderError:
            self._model = sorted_model(self._model)
            self.modules = [ModelReader(self._model, self._weights).read()]

    def write(self, stream: BinaryIO) -> None:
        with limits.deep_stack():
            stream.writelines(serialized(self._model, self.modules[0].functions[MAIN]))

    def to_model(self) -> pb.ModelProto:
        """The program as a new `onnx.ModelProto`. External weights stay external."""
        with limits.deep_stack():
            return written(self._model, self.modules[0].functions[MAIN])

    def save(self, path: str | os.PathLike[str]) -> list[Diagnostic]:
        """External weights are copied beside the model, unless they are there already."""
        if self._weights.lie_in(path):
            raise InputError("this file holds the model's weights", file=str(path))
        folder, moved = Path(path).absolute().parent, {}
        if folder.is_dir() and (os.path.isfile(path) or not os.path.exists(path)):
            try:
                moved = self._weights.bring_to(folder)
            except OSError as error:
                message = f"cannot copy the weights beside it: {error.strerror}"
                raise InputError(message, file=str(path)) from error
        program = self
        if moved:
            relocate(model := self.to_model(), moved)
            program = OnnxProgram(model, self.name)
        Program.save(program, path)
        return [_renamed(old, new) for old, new in moved.items()]

    def copy(self) -> OnnxProgram:
        return OnnxProgram(self.to_model(), self.name, self._weights.model_path)

    def locate(self, op: Op) -> Location:
        return Location(node=op.label)
