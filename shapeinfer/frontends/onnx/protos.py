"""ONNX's protobuf classes.

`import onnx` takes longer than refining a large model, nearly all of it for parts that we do not
use. So only its generated module is run. Protobuf keeps one class for each message, so these are
the very classes that `onnx` exports, whichever comes first.
"""

from __future__ import annotations

import sys
from collections.abc import Iterator
from importlib import import_module
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec
from types import ModuleType
from typing import TYPE_CHECKING

from google.protobuf.internal import api_implementation
from google.protobuf.message import Message


def _generated_module() -> ModuleType:
    if "onnx" not in sys.modules and api_implementation.Type() == "upb":
        package = find_spec("onnx")
        folders = package.submodule_search_locations if package else None
        spec = PathFinder.find_spec("onnx.onnx_ml_pb2", folders) if folders else None
        if spec and spec.loader:
            module = module_from_spec(spec)
            spec.loader.exec_module(module)
            return module
    return import_module("onnx")


if TYPE_CHECKING:
    import onnx as pb
else:
    pb = _generated_module()


def messages_in(message: Message) -> Iterator[Message]:
    """The message and all that are inside it, but for those inside a tensor."""
    yield message
    for field, value in () if isinstance(message, pb.TensorProto) else message.ListFields():
        if field.message_type:
            for inner in [value] if isinstance(value, Message) else value:
                yield from messages_in(inner)


def tensors_in(message: Message) -> Iterator[pb.TensorProto]:
    return (each for each in messages_in(message) if isinstance(each, pb.TensorProto))


__all__ = ["messages_in", "pb", "tensors_in"]
