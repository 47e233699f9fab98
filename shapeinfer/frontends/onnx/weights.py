"""Tensors whose bytes lie in files beside the model."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from google.protobuf.message import Message

from shapeinfer.frontends.onnx.protos import pb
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


class Weights:
    """The data files of one model. Nothing outside the model's folder is ever opened."""

    def __init__(self, model_path: str | None) -> None:
        self.model_path = model_path and os.path.abspath(model_path)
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
        folder = os.path.dirname(self.model_path)
        plain = not ("\0" in location or os.path.isabs(location) or ".." in Path(location).parts)
        # A download cache links the model and its data to files that lie side by side elsewhere.
        homes = os.path.realpath(folder), os.path.dirname(os.path.realpath(self.model_path))
        path = Path(os.path.realpath(os.path.join(folder, location))) if plain else None
        if path is None or not any(map(path.is_relative_to, homes)):
            raise UnavailableError(f"the data file `{location}` lies outside the model's folder")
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

    def _files(self) -> Iterator[tuple[str, Path]]:
        for location in self.locations:
            with suppress(UnavailableError):  # reading the model has warned of it
                yield location, self.find(location)

    def lie_in(self, path: str | os.PathLike[str]) -> bool:
        return os.path.exists(path) and any(file.samefile(path) for _, file in self._files())

    def bring_to(self, folder: Path) -> dict[str, str]:
        """Give a model that is saved there its data. Returns the locations that had to change.

        The files are copied, since ONNX's loaders refuse links and paths that leave the folder.
        """
        placed = {location: _place(file, folder, location) for location, file in self._files()}
        return {old: new for old, new in placed.items() if new != old}


def _place(source: Path, folder: Path, location: str) -> str:
    """Copy the file unless it is there already. Another model's file of that name is left alone."""
    import filecmp
    import shutil

    name, number = location, 0
    while os.path.lexists(target := folder / name):
        if target.is_file() and (target.samefile(source) or filecmp.cmp(source, target, False)):
            return name
        number += 1
        name = f"{location}.{number}"
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".shapeinfer-{os.urandom(6).hex()}")
    try:
        shutil.copyfile(source, draft)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
    return name


def relocate(message: Message, moved: dict[str, str]) -> None:
    """Point every tensor in the message, however deep, at the new name of its data file."""
    if isinstance(message, pb.TensorProto):
        for entry in message.external_data:
            if entry.key == "location" and entry.value in moved:
                entry.value = moved[entry.value]
        return
    for field, value in message.ListFields():
        if field.message_type:
            for inner in [value] if isinstance(value, Message) else value:
                relocate(inner, moved)
