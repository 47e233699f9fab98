"""Writes the text of torch ops. A value has a kind, which says more than its declared type."""

from contextlib import contextmanager
from itertools import count
from typing import NamedTuple

TYPES = {
    "int": "!torch.int", "bool": "!torch.bool", "none": "!torch.none", "float": "!torch.float",
    "matrix": "!torch.vtensor", "tensor": "!torch.vtensor", "mutable": "!torch.tensor",
    "ints": "!torch.list<int>", "matrices": "!torch.list<vtensor>",
    "mutables": "!torch.list<tensor>", "optional": "!torch.optional<vtensor>",
    "pair": "!torch.tuple<vtensor, int>",
}  # fmt: skip
LISTS = {"ints": "int", "matrices": "matrix", "mutables": "mutable"}


class Value(NamedTuple):
    name: str
    kind: str


def names(values):
    return ", ".join(value.name for value in values)


def types(values):
    return ", ".join(TYPES[value.kind] for value in values)


def typed(values):
    return f"{names(values)} : {types(values)}" if values else ""


def parameters(values):
    return ", ".join(f"{value.name}: {TYPES[value.kind]}" for value in values)


class Text:
    def __init__(self):
        self.serial, self.lines, self.visible, self.depth = count(), [], [], 0

    def fresh(self, kind):
        return Value(f"%v{next(self.serial)}", kind)

    def emit(self, text, *results):
        assigned = f"{names(results)} = " if results else ""
        self.lines.append("  " * (self.depth + 1) + assigned + text)

    def define(self, kind, text):
        self.emit(text, value := self.fresh(kind))
        return value

    def operand(self, given):
        if isinstance(given, Value):
            return given
        if isinstance(given, list):
            items = list(map(self.operand, given))
            return self.construct(next(k for k in LISTS if LISTS[k] == items[0].kind), items)
        if given is None:
            return self.define("none", "torch.constant.none")
        kind = type(given).__name__
        return self.define(kind, f"torch.constant.{kind} {str(given).lower()}")

    def construct(self, kind, items):
        signature = f"({types(items)}) -> {TYPES[kind]}"
        return self.define(kind, f"torch.prim.ListConstruct {names(items)} : {signature}")

    def op(self, kind, name, *operands):
        name = name if name.startswith("prim.") else f"aten.{name}"
        text = f"torch.{name} {typed(list(map(self.operand, operands)))}"
        return self.define(kind, f"{text} -> {TYPES[kind]}") if kind else self.emit(text)

    def operator(self, kind, name, *operands):
        """An op that the dialect does not register."""
        signature = f"({types(operands)}) -> {TYPES[kind]}"
        return self.define(
            kind, f'torch.operator "torch.aten.{name}"({names(operands)}) : {signature}'
        )

    def copy(self, kind, tensor):
        to = TYPES[kind].removeprefix("!torch.")
        return self.define(kind, f"torch.copy.to_{to} {tensor.name} : {TYPES[kind]}")

    def derefine(self, value):
        return self.define("optional", f"torch.derefine {typed([value])} to {TYPES['optional']}")

    @contextmanager
    def region(self, args=()):
        outer, self.depth = self.visible, self.depth + 1
        self.visible = [*outer, *args]
        yield
        self.visible, self.depth = outer, self.depth - 1

    def raising(self):
        message, none = f"%v{next(self.serial)}", self.operand(None)
        self.emit('torch.constant.str "no"', Value(message, "str"))
        return f"torch.prim.RaiseException {message}, {none.name} : !torch.str, !torch.none"

    def branch(self, condition, kinds, then, otherwise):
        results = list(map(self.fresh, kinds))
        self.emit(f"torch.prim.If {condition.name} -> ({types(results)}) {{", *results)
        for side, end in ((then, "} else {"), (otherwise, "}")):
            with self.region():
                self.emit(f"torch.prim.If.yield {typed(side())}")
            self.emit(end)
        return results
