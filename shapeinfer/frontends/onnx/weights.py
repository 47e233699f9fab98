"""Tensors whose bytes lie in files beside the model."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from shapeinfer.frontends.onnx.inline import InlineWeights
from shapeinfer.frontends.onnx.protos import pb, tensors_in
from shapeinfer.frontends.onnx.types import text


class UnavailableError(Exception):
    """The bytes of a tensor are not to be had. The message says why."""


class Extent(NamedTuple):
    location: str
    offset: int


def is_external(tensor: pb.TensorProto) -> bool:
    return tensor.data_location == pb.TensorProto.EXTERNAL


def extent_of(tensor: pb.TensorProto) -> Extent:
    entries = {entry.key: text(entry.value) for entry in tensor.external_data}
    offset = entries.get("offset") or "0"
    usable = offset.isascii() and offset.isdigit() and len(offset) < 19
    return Extent(entries.get("location", ""), int(offset) if usable else -1)


def within_reach(location: str, model: str | Path) -> bool:
    """Whether a model at this path may use a data file there, as onnxruntime has it."""
    if "\0" in location or os.path.isabs(location) or ".." in Path(location).parts:
        return False
    folder = Path(model).parent
    # A download cache links the model and its data to files that lie side by side elsewhere.
    homes = os.path.realpath(folder), os.path.dirname(os.path.realpath(model))
    return any(map(Path(os.path.realpath(folder / location)).is_relative_to, homes))


class Weights:
    """The data files of one model. Nothing outside the model's folder is ever opened."""

    def __init__(self, model_path: str | None, inline: InlineWeights | None = None) -> None:
        self.inline = inline or InlineWeights()
        self.model_path = model_path and str(Path(model_path).absolute())
        self.locations: dict[str, None] = {}  # that the model names
        self._found: dict[str, Path] = {}

    def find(self, location: str) -> Path:
        if location not in self._found:
            self._found[location] = self._search(location)
        return self._found[location]

    def _search(self, location: str) -> Path:
        if self.model_path is None:
            raise UnavailableError(
                f"the data file `{location}` cannot be found, as the model came from no folder"
            )
        if not within_reach(location, self.model_path):
            raise UnavailableError(f"the data file `{location}` lies outside the model's folder")
        path = Path(os.path.realpath(Path(self.model_path).parent / location))
        if not os.path.isfile(path):
            raise UnavailableError(f"the data file `{location}` is missing")
        return path

    def problems(self) -> Iterator[str]:
        for location in self.locations:
            try:
                self.find(location)
            except UnavailableError as error:
                yield str(error)

    def read(self, extent: Extent, size: int) -> bytes:
        path, content = self.find(extent.location), b""
        try:
            with open(path, "rb") as stream:
                if 0 <= extent.offset <= path.stat().st_size:
                    stream.seek(extent.offset)
                    content = stream.read(size)
        except OSError as error:
            message = f"the data file `{extent.location}` cannot be read: {error.strerror}"
            raise UnavailableError(message) from None
        if len(content) < size:
            raise UnavailableError(f"the data file `{extent.location}` is cut short")
        return content

    def files(self) -> Iterator[tuple[str, Path]]:
        for location in self.locations:
            with suppress(UnavailableError):  # reading the model has warned of it
                yield location, self.find(location)


def relocate(model: pb.ModelProto, moved: dict[str, str]) -> None:
    """Point every tensor, however deep, at the new name of its data file."""
    for tensor in tensors_in(model):
        for entry in tensor.external_data:
            if entry.key == "location" and entry.value in moved:
                entry.value = moved[entry.value]
