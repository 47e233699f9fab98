"""Writes types back into a .onnx model, as value_info with expressions for sizes."""

from dataclasses import replace
from functools import reduce
from itertools import count
from typing import Any

from shapeinfer.rules import (
    Abstract,
    Dim,
    Items,
    Maybe,
    Op,
    Retyper,
    Tensor,
    Value,
    dims,
    ir,
    retype,
)

# A symbol of another origin stands only for what we failed to find, and gets no name.
WORTH_A_NAME = ("data-dependent", "disagreement")


class ValueInfo:
    """The types of a .onnx model, which can state any size as a `dim_param`."""

    def __init__(self, rx: Retyper, inputs: list[Value], outputs: list[Value]) -> None:
        self._known = rx.rewriter.known
        named = rx.rewriter.solution.symbols.get(rx.rewriter.function, {})
        self._taken = set(named)
        self._numbers = count()
        self._symbols: dict[Any, Dim] = {}
        self._texts: dict[Dim, str | None] = {}
        self._types: dict[object, ir.TensorType] = {}
        for size, name in self._named_sizes(inputs):
            # `batch size`, `past+seq` and `max` stay as they were written
            if not name.isidentifier() or named.get(name) == size:
                self._texts.setdefault(size, name)
        for size, name in self._named_sizes(outputs):
            is_new = name.isidentifier() and name not in self._taken and size not in self._symbols
            if is_new and size in dims.symbols_in(size) and not getattr(size, "name", None):
                self._symbols[size] = dims.symbol(name)
                self._taken.add(name)

    def _named_sizes(self, values: list[Value]) -> list[tuple[Dim, str]]:
        return [
            (size, name)
            for value in values
            if isinstance(known := self._known(value), Tensor)
            and isinstance(value.type, ir.TensorType)
            and known.rank == len(value.type.shape or ())
            for size, name in zip(known.shape or (), value.type.shape or ())
            if isinstance(name, str) and not isinstance(size, int)
        ]

    def _size(self, size: Dim) -> int | str | None:
        if isinstance(size, int):
            return size
        if size not in self._texts:
            nameless = sorted((s for s in size.symbols if not s.name), key=lambda s: s.birth)
            self._texts[size] = None
            if all(each.origin and each.origin.kind in WORTH_A_NAME for each in nameless):
                for symbol in nameless:
                    if symbol not in self._symbols:
                        self._symbols[symbol] = dims.symbol(self._free_name(), symbol.low)
                self._texts[size] = str(dims.substitute(size, self._symbols) if nameless else size)
        return self._texts[size]

    def _free_name(self) -> str:
        return next(name for n in self._numbers if (name := f"u{n}") not in self._taken)

    def type(self, known: Abstract, stated: ir.Type) -> ir.Type:
        if isinstance(known, Tensor) and not isinstance(stated, ir.OptionalType):
            return self._tensor(known, stated)
        if isinstance(known, Maybe) and isinstance(stated, ir.OptionalType):
            return replace(stated, element=self.type(known.value, stated.element))
        if isinstance(known, Items) and not isinstance(stated, ir.OptionalType):
            items = [known.element] if known.element else known.items or ()
            tensors = [
                self._tensor(each, ir.UNSTATED) for each in items if isinstance(each, Tensor)
            ]
            if tensors and len(tensors) == len(items):
                return ir.ListType("onnx", reduce(ir.TensorType.join, tensors), mutable=False)
        return stated

    def _tensor(self, known: Tensor, stated: ir.Type) -> ir.TensorType:
        key = known.shape, known.dtype
        if key not in self._types:
            shape = None if known.shape is None else tuple(map(self._size, known.shape))
            self._types[key] = ir.TensorType("onnx", shape, known.dtype)
        found = self._types[key]
        if found.shape and None in found.shape and isinstance(stated, ir.TensorType):
            if stated.shape and len(stated.shape) == len(found.shape):
                names = [size if isinstance(size, str) else None for size in stated.shape]
                pairs = zip(found.shape, names)  # where we know nothing, the file's name stays
                return found.with_shape(tuple(old if new is None else new for new, old in pairs))
        return found


@retype("onnx.return")
def write_value_info(rx: Retyper, op: Op) -> None:
    """Nothing in a .onnx model needs a cast, so all its types are given at once, at its end."""
    rewriter, function = rx.rewriter, rx.rewriter.function
    if op.enclosing is not function.op or not function.public:
        return
    info, solved = ValueInfo(rx, function.args, op.operands), rewriter.solution.values
    fixed = set() if rewriter.owns_signature else set(function.args)
    for value in rewriter.body.values():
        if value in solved and value not in fixed:
            value.type = info.type(solved[value], value.type)
    if rewriter.owns_signature:
        function.result_types = [value.type for value in op.operands]
