"""torch-mlir programs of any length, each of which stresses one part of the engine."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

TENSOR, MUTABLE, INT = "!torch.vtensor", "!torch.tensor", "!torch.int"
WIDTH, HEADS = 32, 4


class Name(NamedTuple):
    text: str
    type: str


class Writer:
    """Writes ops as torch-mlir's importer does: each constant again before each use."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self._count = 0

    def name(self, type: str) -> Name:
        self._count += 1
        return Name(f"%v{self._count}", type)

    def define(self, text: str, type: str) -> Name:
        made = self.name(type)
        self.lines.append(f"  {made.text} = {text}")
        return made

    def operands(self, values: tuple[object, ...] | list[object]) -> tuple[str, str]:
        named = [self.value(each) for each in values]
        return ", ".join(each.text for each in named), ", ".join(each.type for each in named)

    def value(self, given: object) -> Name:
        if isinstance(given, Name):
            return given
        if isinstance(given, list):
            names, types = self.operands(given)
            type = f"!torch.list<{'int' if types.startswith(INT) else 'vtensor'}>"
            return self.define(f"torch.prim.ListConstruct {names} : ({types}) -> {type}", type)
        kind = "none" if given is None else given.__class__.__name__
        number = "" if given is None else f" {given}".lower()
        return self.define(f"torch.constant.{kind}{number}", f"!torch.{kind}")

    def op(self, name: str, *operands: object, type: str = TENSOR) -> Name:
        names, types = self.operands(operands)
        return self.define(f"torch.aten.{name} {names} : {types} -> {type}", type)

    def weight(self, *shape: int, content: str = "5.0e-01") -> Name:
        type = f"{TENSOR}<[{','.join(map(str, shape))}],f32>"
        stored = f"tensor<{'x'.join(map(str, shape))}xf32>"
        return self.define(f"torch.vtensor.literal(dense<{content}> : {stored}) : {type}", type)

    def function(self, name: str, shape: str | None, body: Callable[[Name], Name]) -> None:
        argument = Name("%x", TENSOR if shape is None else f"{TENSOR}<[{shape}],f32>")
        visibility = "" if name == "main" else "private "
        self.lines.append(f"func.func {visibility}@{name}(%x: {argument.type}) -> {TENSOR} {{")
        self.lines += [f"  return {body(argument).text} : {TENSOR}", "}"]

    @contextmanager
    def loop(self, trips: Name, carried: list[Name]) -> Iterator[None]:
        """`carried` holds one tensor: before the loop, inside it, and after it."""
        true, result, inner = self.value(True), self.name(TENSOR), self.name(TENSOR)
        head = f"torch.prim.Loop {trips.text}, {true.text}, init({carried[0].text})"
        self.lines.append(f"  {result.text} = {head} {{")
        self.lines.append(f"  ^bb0({self.name(INT).text}: {INT}, {inner.text}: {TENSOR}):")
        carried[0] = inner
        yield
        passed = f"iter({carried[0].text} : {TENSOR})"
        self.lines.append(f"  torch.prim.Loop.condition {true.text}, {passed}")
        self.lines.append(f"  }} : ({INT}, !torch.bool, {TENSOR}) -> {TENSOR}")
        carried[0] = result


def _repeated(lines: int, shape: str, step: Callable[[Writer, Name], Name], out: Writer) -> str:
    def body(x: Name) -> Name:
        x = out.op("relu", x)
        while len(out.lines) < lines:
            x = step(out, x)
        return x

    out.function("main", shape, body)
    return "\n".join([*out.lines, ""])


def _layer(out: Writer, x: Name) -> Name:
    def linear(x: Name, inputs: int, outputs: int) -> Name:
        return out.op("linear", x, out.weight(outputs, inputs), None)

    def norm(x: Name) -> Name:
        mean = out.op("mean.dim", out.op("pow.Tensor_Scalar", x, 2), [-1], True, None)
        return out.op("mul.Tensor", x, out.op("rsqrt", out.op("add.Scalar", mean, 0.01, 1)))

    def heads(x: Name) -> Name:
        split = out.op("view", linear(x, WIDTH, WIDTH), [batch, length, HEADS, WIDTH // HEADS])
        return out.op("transpose.int", split, 1, 2)

    batch, length = (out.op("size.int", x, axis, type=INT) for axis in (0, 1))
    normed = norm(x)
    query, key, value = heads(normed), heads(normed), heads(normed)
    scores = out.op("matmul", query, out.op("transpose.int", key, -2, -1))
    mixed = out.op("matmul", out.op("softmax.int", scores, -1, None), value)
    merged = out.op("clone", out.op("transpose.int", mixed, 1, 2), 0)
    x = out.op("add.Tensor", x, out.op("view", merged, [batch, length, WIDTH]), 1)
    hidden = out.op("silu", linear(norm(x), WIDTH, 4 * WIDTH))
    return out.op("add.Tensor", x, linear(hidden, 4 * WIDTH, WIDTH), 1)


def deep_model(lines: int) -> str:
    return _repeated(lines, f"?,?,{WIDTH}", _layer, Writer())


def static_model(lines: int) -> str:
    return _repeated(lines, f"2,16,{WIDTH}", _layer, Writer())


def wide_op(lines: int) -> str:
    out = Writer()
    out.function(
        "main", "?,4", lambda x: out.op("cat", [out.op("neg", x) for _ in range(lines)], 0)
    )
    return "\n".join([*out.lines, ""])


def chain_of_sizes(lines: int) -> str:
    """No two steps have the same size."""

    def step(out: Writer, x: Name) -> Name:
        padded = out.op("constant_pad_nd", x, [1, 2], 0)
        return out.op("slice.Tensor", padded, 1, 1, None, 1)

    return _repeated(lines, "?,?", step, Writer())


def nested_loops(lines: int) -> str:
    def step(out: Writer, x: Name) -> Name:
        trips, carried = out.op("size.int", x, 0, type=INT), [x]
        with out.loop(trips, carried), out.loop(trips, carried), out.loop(trips, carried):
            carried[0] = out.op("tanh", out.op("add.Tensor", carried[0], x, 1))
        return carried[0]

    return _repeated(lines, "?,4", step, Writer())


def many_calls(lines: int) -> str:
    out = Writer()
    out.function("layer", None, lambda x: _layer(out, x))

    def step(out: Writer, x: Name) -> Name:
        return out.define(f"call @layer({x.text}) : ({TENSOR}) -> {TENSOR}", TENSOR)

    return _repeated(lines, f"?,?,{WIDTH}", step, out)


def views_with_writes(lines: int) -> str:
    out = Writer()

    def body(x: Name) -> Name:
        base = out.define(f"torch.copy.to_tensor {out.op('relu', x).text} : {MUTABLE}", MUTABLE)
        while len(out.lines) < lines:
            row = out.op("select.int", base, 1, len(out.lines) % 8, type=MUTABLE)
            part = out.op("slice.Tensor", row, 1, 2, 6, 1, type=MUTABLE)
            out.op("add_.Scalar", part, 1, 1, type=MUTABLE)
        return out.define(f"torch.copy.to_vtensor {base.text} : {TENSOR}", TENSOR)

    out.function("main", "?,8,8", body)
    return "\n".join([*out.lines, ""])


def mostly_weights(lines: int) -> str:
    """A kilobyte for each line asked for, in matrices of half a megabyte."""
    blob = '"0x' + "0000803F" * 256 * 256 + '"'

    def step(out: Writer, x: Name) -> Name:
        return out.op("linear", x, out.weight(256, 256, content=blob), None)

    return _repeated(3 * (lines * 1000 // len(blob) + 1), "?,256", step, Writer())


KINDS: dict[str, Callable[[int], str]] = {
    "deep model": deep_model,
    "wide op": wide_op,
    "chain of sizes": chain_of_sizes,
    "nested loops": nested_loops,
    "many calls": many_calls,
    "views with writes": views_with_writes,
    "mostly weights": mostly_weights,
}
