"""The lexer. MLIR's tokens depend on their context (`0x4xf32` holds no hex number), so the parser
asks for the token that it expects, at a position in the text."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache
from typing import NoReturn

TRIVIA = r"\s*+(?://[^\n]*+\s*+)*+"
SUFFIX = r"[\w$.\-]++"
STRING = r'"(?:[^"\\\n]++|\\.)*+"'
VALUE_NAME = rf"%{SUFFIX}(?:#\d++)?"
# Text within a line, without a bracket or a comment. A long string is passed faster by `find`.
FLAT = r'(?:[^\]\[<>(){}"/\r\n]++|"[^"\\\n]{0,999}+")*+'


def token(pattern: str) -> re.Pattern[str]:
    """Matches the pattern, as group 1, after any white space and comments."""
    return re.compile(f"{TRIVIA}({pattern})")


NOTHING = token("")
IDENTIFIER = token(r"[A-Za-z_][\w$.]*+")
VALUE = token(VALUE_NAME)
BLOCK_LABEL = token(rf"\^{SUFFIX}")
INTEGER = token(r"-?(?:0x[0-9a-fA-F]++|[0-9]{1,400}+)")
NUMBER = token(r"-?(?:0x[0-9a-fA-F]++|[0-9]{1,400}+(?:\.[0-9]*+)?(?:[eE][-+]?[0-9]++)?)")
_ANY = token(rf"[%^@#!]?{SUFFIX}|->|\S")
_BRACKETS = re.compile(r'->|>=|//[^\n]*+|[<>()\[\]{}"]')
_LONG = 100_000  # characters in brackets, from which a deeper pattern is worth compiling
_CLOSERS = {"<": ">", "(": ")", "[": "]", "{": "}"}
_ESCAPE = re.compile(rb"\\([0-9a-fA-F]{2}|.)")
_ESCAPED = {b"n": b"\n", b"t": b"\t"}


class ParseError(Exception):
    def __init__(self, message: str, offset: int, kind: str = "syntax") -> None:
        super().__init__(message)
        self.message, self.offset, self.kind = message, offset, kind


@cache
def _literal(text: str) -> re.Pattern[str]:
    return token(re.escape(text) + (r"(?![\w$.])" if text[-1].isalnum() else ""))


@cache
def _balanced(depth: int) -> re.Pattern[str]:
    """Matches any text whose brackets are closed, and nested no deeper than this."""
    groups = ""
    for _ in range(depth + 1):
        text = rf"(?:{FLAT}(?:{groups}(?<=-)>|\s|))*+"
        groups = rf"\({text}\)|\[{text}\]|\{{{text}\}}|<{text}>|"
    return re.compile(text)


class Scanner:
    def __init__(self, text: str, start: int = 0, end: int | None = None) -> None:
        self.text, self.pos = text, start
        self.end = len(text) if end is None else end

    def match(self, pattern: re.Pattern[str]) -> str | None:
        found = pattern.match(self.text, self.pos, self.end)
        if found is None:
            return None
        self.pos = found.end()
        return found[1]

    def need(self, pattern: re.Pattern[str], what: str) -> str:
        return self.match(pattern) or self.expected(what)

    def accept(self, literal: str) -> bool:
        found = _literal(literal).match(self.text, self.pos, self.end)
        if found:
            self.pos = found.end()
        return found is not None

    def peek(self, literal: str) -> bool:
        return _literal(literal).match(self.text, self.pos, self.end) is not None

    def expect(self, *literals: str) -> None:
        for literal in literals:
            if not self.accept(literal):
                self.expected(f"`{literal}`")

    def next_offset(self) -> int:
        """Where the next token starts."""
        found = NOTHING.match(self.text, self.pos, self.end)
        assert found
        return found.end()

    def _after(self, anything: re.Pattern[str]) -> int:
        found = anything.match(self.text, self.pos, self.end)
        assert found
        return found.end()

    def next_character(self) -> str:
        at = self.next_offset()
        return self.text[at] if at < self.end else ""

    def expected(self, what: str) -> NoReturn:
        found = _ANY.match(self.text, self.pos, self.end)
        if found is None:
            raise ParseError(f"expected {what}, but the input ends here", self.pos)
        if found[1] == "\x1b":
            raise ParseError("a terminal's colour code; save the text without them", found.start(1))
        raise ParseError(f"expected {what}, but found `{found[1][:40]}`", found.start(1))

    def separated(self, opener: str, closer: str) -> Iterator[None]:
        """Read a bracketed list with commas: the body of the loop reads each item."""
        self.expect(opener)
        if self.accept(closer):
            return
        while True:
            yield
            if self.accept(closer):
                return
            if not self.accept(","):
                self.expected(f"`,` or `{closer}`")

    def integer(self) -> int:
        text = self.need(INTEGER, "an integer")
        return int(text, 16 if "x" in text else 10)

    def skip_string(self) -> tuple[int, int]:
        """Pass a string, which may be a gigabyte long. Returns the span inside its quotes."""
        if not self.accept('"'):
            self.expected("a string")
        start = at = self.pos
        text = self.text
        while (at := text.find('"', at, self.end)) >= 0:
            before = at
            while text[before - 1] == "\\":
                before -= 1
            if (at - before) % 2 == 0:
                break
            at += 1
        if at < 0 or text.find("\n", start, at) >= 0:
            raise ParseError('expected a `"` to close this string', start - 1)
        self.pos = at + 1
        return start, at

    def string(self) -> str:
        start, end = self.skip_string()
        return unescape(self.text[start:end])

    def skip_brackets(self) -> str:
        """Pass the bracket at hand, and everything up to its partner. Returns that text."""
        start = self.pos = self.next_offset()
        self._skip_brackets(start)
        return self.text[start : self.pos]

    def _skip_brackets(self, start: int) -> None:
        waiting: list[str] = []
        while found := _BRACKETS.search(self.text, self.pos, self.end):
            mark, self.pos = found[0], found.end()
            if mark == '"':
                self.pos -= 1
                self.skip_string()
            elif mark in _CLOSERS:
                waiting.append(_CLOSERS[mark])
            elif mark in (">", ">="):  # also an operator in affine sets
                if waiting[-1:] == [">"]:
                    waiting.pop()
                    self.pos = found.start() + 1
            elif len(mark) == 1:
                while len(waiting) > 1 and waiting[-1] == ">":
                    waiting.pop()
                if not waiting or waiting[-1] != mark:
                    wanted = f"`{waiting[-1]}`" if waiting else "a bracket"
                    raise ParseError(f"expected {wanted}, but found `{mark}`", found.start())
                waiting.pop()
            if not waiting:
                return
            self.pos = self._after(_balanced(1 if self.pos - start < _LONG else 3))
        raise ParseError(f"expected a `{_CLOSERS.get(self.text[start], ')')}` to close this", start)


def unescape(text: str) -> str:
    if "\\" not in text:
        return text

    def character(found: re.Match[bytes]) -> bytes:
        code = found[1]
        return bytes.fromhex(code.decode()) if len(code) == 2 else _ESCAPED.get(code, code)

    return _ESCAPE.sub(character, text.encode()).decode(errors="replace")


def quote(text: str) -> str:
    plain = (chr(b) if 32 <= b < 127 and b not in b'"\\' else f"\\{b:02X}" for b in text.encode())
    return f'"{"".join(plain)}"'
