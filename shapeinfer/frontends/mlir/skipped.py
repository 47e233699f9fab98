"""Finds the code that no analysis will enter: the body of a function op that nobody declared."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from shapeinfer.frontends.mlir.syntax import Dialects
from shapeinfer.ir import Diagnostic, Module, Op

_VALUE_IN_BRACES = re.compile(r'\{(?:[^{}%"]++|"[^"\n]*+")*+%')


def skipped_bodies(
    modules: Iterable[Module], source: str, dialects: Dialects
) -> Iterator[Diagnostic]:
    """One warning for each kind of op. An op with results is reported for their sake, later."""
    by_name: dict[str, list[Op]] = {}
    for op in (op for module in modules for op in module.body.ops):
        if not (op.isolated or op.results) and _holds_values(op, source) and not dialects.rule(op):
            by_name.setdefault(op.name, []).append(op)
    for name, ops in by_name.items():
        yield Diagnostic(
            "warning",
            "missing-transfer-function",
            f"`{name}` is not known as a function and has no rule, so its body is not analysed",
            ops[0],
            notes=[f"{len(ops):,} ops are skipped for this reason"] if len(ops) > 1 else [],
            help="if it is a function, declare it on a `Dialect`, with the syntax `FUNCTION`",
        )


def _holds_values(op: Op, source: str) -> bool:
    if op.unread:
        return bool(_VALUE_IN_BRACES.search(source, op.start, op.end))
    return any(next(region.values(), None) for region in op.regions)
