"""ONNX's protobuf classes, without the rest of `onnx`, which costs as much as a large model."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from google.protobuf.message import Message

from shapeinfer.lazy import import_part

if TYPE_CHECKING:
    import onnx as pb
else:
    pb = import_part("onnx.onnx_pb")

__all__ = ["messages_in", "pb", "tensors_in"]


def messages_in(message: Message) -> Iterator[Message]:
    """The message and all that are inside it, but for those inside a tensor."""
    yield message
    for field, value in () if isinstance(message, pb.TensorProto) else message.ListFields():
        if field.message_type:
            for inner in [value] if isinstance(value, Message) else value:
                yield from messages_in(inner)


def tensors_in(message: Message) -> Iterator[pb.TensorProto]:
    return (each for each in messages_in(message) if isinstance(each, pb.TensorProto))
