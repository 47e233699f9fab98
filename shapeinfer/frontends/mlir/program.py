"""A file of MLIR."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Callable
from functools import cached_property
from typing import BinaryIO

from shapeinfer import limits
from shapeinfer.frontends.mlir.attributes import spell_entry
from shapeinfer.frontends.mlir.blobs import Abridged, whole
from shapeinfer.frontends.mlir.chunks import chunks
from shapeinfer.frontends.mlir.forms import GENERIC
from shapeinfer.frontends.mlir.locations import aliases_in
from shapeinfer.frontends.mlir.printer import Printer
from shapeinfer.frontends.mlir.reader import Reader
from shapeinfer.frontends.mlir.scanner import ParseError
from shapeinfer.frontends.mlir.signatures import drop_argument
from shapeinfer.frontends.mlir.syntax import Dialects, location_of, tail_of
from shapeinfer.frontends.mlir.unread import OPAQUE
from shapeinfer.ir import (
    BUILTIN,
    Block,
    Diagnostic,
    Function,
    FunctionType,
    InputError,
    Location,
    Op,
    Program,
    Value,
)


class MlirProgram(Program):
    format = "mlir"
    value_prefix = "%"
    has_casts = True

    @limits.on_deep_stack
    def __init__(self, source: str, name: str, dialects: Dialects) -> None:
        super().__init__(name)
        self.source, self._dialects = source, dialects
        self._chunks: list[Block] = []
        # Each chunk's start, and the spans in which it defines aliases of locations.
        self._locations: list[tuple[int, list[tuple[int, int]]]] = []
        spans, noisy = chunks(source)
        try:
            for start, end in spans:
                parser = Reader(source, start, end, dialects)
                self._chunks.append(parser.top_level(noisy=noisy))
                for module in parser.modules:
                    module.chunk = len(self._locations)
                self.modules += parser.modules
                self.reading_problems += map(self._stray, parser.strays)
                self._locations.append((start, parser.locations))
        except ParseError as error:
            location = self.position(error.offset)
            raise InputError(error.message, kind=error.kind, file=name, location=location) from None
        if noisy and not any(block.ops for block in self._chunks):
            raise InputError("this text holds no MLIR module or function", file=name)

    def _stray(self, offset: int) -> Diagnostic:
        message = "these ops stand in no known module or function, so they are not analysed"
        help = "put them in one; for a log, print it with `--mlir-print-ir-module-scope`"
        return Diagnostic("warning", "unread", message, location=self.position(offset), help=help)

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(found.end() for found in re.finditer("\n", self.source))]

    def position(self, offset: int) -> Location:
        line = bisect_right(self._line_starts, offset)
        start = self._line_starts[line - 1]
        missing = self.source.missing(start, offset) if isinstance(self.source, Abridged) else 0
        return Location(line, offset - start + missing + 1)

    def locate(self, op: Op) -> Location:
        return self.position(op.start)

    @cached_property
    def _aliases(self) -> list[dict[str, str]]:
        return [aliases_in(self.source, spans) for _, spans in self._locations]

    def written_location(self, op: Op) -> tuple[str, dict[str, str]]:
        """What follows the op's `loc`, or nothing; and the aliases that this may name."""
        if not (written := location_of(op, self.source)):
            return "", {}
        chunk = bisect_right(self._locations, op.start, key=lambda entry: entry[0]) - 1
        return written, self._aliases[chunk]

    def signature_changed(self, function: Function) -> None:
        inputs, attrs = tuple(arg.type for arg in function.args), function.op.attrs
        signature = FunctionType(BUILTIN, inputs, tuple(function.result_types))
        attrs["function_type" if "function_type" in attrs else "type"] = signature
        function.op.edited = True

    def drop_argument(self, function: Function, arg: Value) -> None:
        drop_argument(function, arg)
        self.signature_changed(function)

    def rename(self, op: Op, name: str) -> None:
        super().rename(op, name)
        op.source = op.source and op.source.copy()
        if op.source and not op.written_as:
            op.source.name = name
            if op.source.syntax not in (GENERIC, OPAQUE):
                op.source.syntax = self._dialects.syntax_of(name) or op.source.syntax
        elif op.source and op.source.syntax is GENERIC:
            for entries in (op.source.extra, op.source.attributes or {}):
                if "name" in entries:
                    entries["name"] = spell_entry("name", name)

    def write_as_itself(self, op: Op) -> None:
        super().write_as_itself(op)
        if op.source:
            op.source = op.source.copy()
            op.source.syntax, op.source.attributes = self._dialects.syntax_of(op.name), None

    @limits.on_deep_stack
    def _print(self, emit: Callable[[str], object]) -> None:
        printer, at = Printer(self.source, emit, self._dialects), 0
        if self.source.startswith("// -----//"):
            if any(op.edited for module in self.modules for op in module.walk()):
                emit(printer.newline)  # --split-input-file misreads a marker at the very start
        for block in self._chunks:
            printer.copy(at, block.source.lead)
            printer.block(block)
            at = tail_of(block.source.ops[-1]) if block.source.ops else block.source.lead
        printer.copy(at, len(self.source))
        printer.emit("")

    def _text(self) -> str:
        """As it stands now, and abridged if the source is."""
        parts: list[str] = []
        self._print(parts.append)
        text = "".join(parts)
        return Abridged.of(text, self.source.blobs) if isinstance(self.source, Abridged) else text

    def write(self, stream: BinaryIO) -> None:
        if isinstance(self.source, Abridged):
            stream.writelines(self.source.blobs.pieces(self._text()))
        else:
            self._print(lambda text: stream.write(text.encode()))

    def __str__(self) -> str:
        return whole(self._text())

    @limits.on_deep_stack
    def copy(self) -> MlirProgram:
        from shapeinfer.frontends.mlir.copying import ReadAgainError, copied

        made = object.__new__(MlirProgram)
        Program.__init__(made, self.name)
        try:
            made._chunks, made.modules = copied(self._chunks, self.modules)
        except ReadAgainError:
            return self._read_again(self._dialects)
        made.source, made._dialects, made._locations = self.source, self._dialects, self._locations
        made.mode, made.reading_problems = self.mode, list(self.reading_problems)
        return made

    def read_with(self, dialects: Dialects) -> MlirProgram:
        return self if dialects.reads_like(self._dialects) else self._read_again(dialects)

    def _read_again(self, dialects: Dialects) -> MlirProgram:
        made = MlirProgram(self._text(), self.name, dialects)
        made.mode = self.mode
        return made

    def __reduce__(self) -> tuple[object, ...]:
        """It travels as its text: ops hold closures, and nest deeper than `pickle` goes."""
        state = {"mode": self.mode, "diagnostics": self.diagnostics}
        return MlirProgram, (self._text(), self.name, self._dialects), state
