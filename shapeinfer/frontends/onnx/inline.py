"""Keeps the elements of large tensors out of protobuf, which copies all that it reads or writes.

They stay in the bytes of the file. In the model, such a tensor's `raw_data` is a ticket for them.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from itertools import islice, takewhile

from shapeinfer.frontends.onnx.protos import pb

LARGE_MODEL, LARGE_TENSOR = 1 << 23, 1 << 12  # bytes, below which a copy is cheaper than a search

Piece = bytes | memoryview
# The fields that lead to tensors, by message and number.
_WAYS = {
    "model": {7: "graph", 25: "function"},
    "function": {7: "node"},
    "graph": {1: "node", 5: "tensor"},
    "node": {5: "attribute"},
    "attribute": {5: "tensor", 6: "graph"},
    "tensor": {},
}
_ELEMENTS = {4, 5, 6, 7, 9, 10, 11}  # a tensor's `raw_data`, and its lists
_LISTS = {7, 8, 9}  # of an attribute: it holds no tensor then, and may have millions of fields


class InlineWeights:
    def __init__(self) -> None:
        self._content = b""
        self._spans: dict[bytes, slice] = {}  # for each ticket, the field that it stands for

    def __bool__(self) -> bool:
        return bool(self._spans)

    def set_aside(self, content: bytes) -> bytes:
        """The encoded model, with tickets in place of its weights."""
        if len(content) < LARGE_MODEL:
            return content
        stamp = os.urandom(16)

        def ticket_for(field: slice, _: int) -> list[Piece]:
            ticket = stamp + len(self._spans).to_bytes(4)
            self._spans[ticket] = field
            return [pb.TensorProto(raw_data=ticket).SerializeToString()]

        try:
            pieces = _exchanged(content, lambda start, end: end - start >= LARGE_TENSOR, ticket_for)
        except (IndexError, RecursionError):  # protobuf will say that it is damaged
            self._spans.clear()
            return content
        self._content = content if self._spans else b""
        return b"".join(pieces)

    def put_back(self, encoded: bytes) -> list[Piece]:
        """The pieces of an encoded model, with the weights in place of their tickets."""
        stamp, redeemed = next(iter(self._spans))[:-4], []

        def weights_for(field: slice, start: int) -> list[Piece]:
            redeemed.append(span := self._spans[encoded[start : field.stop]])
            return [memoryview(self._content)[span]]

        pieces = _exchanged(encoded, lambda *span: encoded.find(stamp, *span) >= 0, weights_for)
        assert len(redeemed) == encoded.count(stamp), "a tensor has lost its elements"
        return pieces

    def fill(self, tensor: pb.TensorProto) -> None:
        """Give the tensor its elements in place of a ticket."""
        if (held := self.elements(tensor)) is not tensor:
            tensor.ClearField("raw_data")
            tensor.MergeFrom(held)

    def elements(self, tensor: pb.TensorProto) -> pb.TensorProto:
        """A tensor that holds the elements of this one: itself, unless it has a ticket."""
        if span := self._spans and self._spans.get(tensor.raw_data):
            return pb.TensorProto.FromString(self._content[span])
        return tensor


def _exchanged(
    content: bytes,
    matters: Callable[[int, int], bool],
    exchange: Callable[[slice, int], list[Piece]],
) -> list[Piece]:
    """A model in which each tensor's field of elements is exchanged, if its bytes matter."""
    view = memoryview(content)

    def message(kind: str, start: int, end: int) -> list[Piece]:
        fields = _fields(content, start, end)
        if kind == "tensor":
            held = list(islice((field for field in fields if field[0] in _ELEMENTS), 2))
            if len(held) != 1 or not matters(*held[0][2:]):
                return [view[start:end]]
            _, head, body, stop = held[0]
            return [view[start:head], *exchange(slice(head, stop), body), view[stop:end]]
        if kind == "attribute":
            fields = takewhile(lambda field: field[0] not in _LISTS, fields)
        pieces: list[Piece] = []
        for number, head, body, stop in fields:
            if number in _WAYS[kind] and matters(body, stop):
                inner = message(_WAYS[kind][number], body, stop)
                length = _encoded(sum(map(len, inner)))
                pieces += [view[start:head], _encoded(number << 3 | 2) + length, *inner]
                start = stop
        return [*pieces, view[start:end]]

    return message("model", 0, len(content))


def _fields(content: bytes, at: int, end: int) -> Iterator[tuple[int, int, int, int]]:
    """The number of each field, and where it starts, where its content starts, and its end."""
    while at < end:
        tag, body = _number(content, at)
        if tag & 7 == 2:
            length, body = _number(content, body)
            stop = body + length
        elif tag & 7 == 0:
            stop = _number(content, body)[1]
        else:
            stop = body + {1: 8, 5: 4}.get(tag & 7, end)
        if stop > end:
            raise IndexError
        yield tag >> 3, at, body, stop
        at = stop


def _number(content: bytes, at: int) -> tuple[int, int]:
    """A number in groups of seven bits, and where it ends."""
    number = 0
    for shift in range(0, 70, 7):
        number |= (content[at] & 127) << shift
        at += 1
        if content[at - 1] < 128:
            return number, at
    raise IndexError


def _encoded(number: int) -> bytes:
    groups = []
    while number > 127:
        groups.append(number & 127 | 128)
        number >>= 7
    return bytes([*groups, number])
