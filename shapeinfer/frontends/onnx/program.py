"""An ONNX model."""

from __future__ import annotations

from typing import BinaryIO

from shapeinfer import limits
from shapeinfer.frontends.onnx.ordering import sort_nodes
from shapeinfer.frontends.onnx.protos import pb
from shapeinfer.frontends.onnx.reader import ModelReader, OutOfOrderError
from shapeinfer.frontends.onnx.weights import Weights
from shapeinfer.ir import InputError, Location, Op, Program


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

    def _read(self) -> None:
        try:
            self.modules = [ModelReader(self._model, self._weights).read()]
        except OutOfOrderError:
            sort_nodes(self._model)
            self.modules = [ModelReader(self._model, self._weights).read()]

    def write(self, stream: BinaryIO) -> None:
        stream.write(self._model.SerializeToString())

    def copy(self) -> OnnxProgram:
        return OnnxProgram(self._model, self.name, self._weights.model_path)

    def locate(self, op: Op) -> Location:
        return Location(node=op.label)
