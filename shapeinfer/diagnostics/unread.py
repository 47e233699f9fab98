"""Finds what was not analysed: functions, regions, and values whose sizes hide in a type."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

from shapeinfer.diagnostics.analysis import Analysis
from shapeinfer.diagnostics.findings import Finding, finding_of
from shapeinfer.diagnostics.kinds import MISSING, UNREAD
from shapeinfer.diagnostics.phrases import counted
from shapeinfer.diagnostics.places import owner_of
from shapeinfer.diagnostics.remarks import arises_again
from shapeinfer.domain import Unknown
from shapeinfer.ir import FOREIGN, Block, Diagnostic, Op, OtherType, TensorType, Value

_OPEN_SIZE = re.compile(r"[<\[,:x]\s*[?*]")
_FIXED_SIZE = re.compile(r"[<,:]\s*(?!0x[\dA-F]{4})\d+x")
_NAME_OF_A_BUFFER = re.compile(r"![\w.]*?(?<![a-z])(?<!command_)(?:buffer|tensor|memref)", re.I)
_REMEDIES = {
    "function": "if it is a function, declare it on a `Dialect`, with the syntax `FUNCTION`",
    "text": "declare its syntax and its rule on a `Dialect`, or lower it first",
    "rule": "give it a rule that solves its regions with `cx.run`, or lower it first",
    "type": "read the type with `reads_types` on a `Dialect`, or lower it first",
}


class _Gap(NamedTuple):
    message: str
    help: str | None
    op: Op | None
    value: Value | None = None


def unread(analysis: Analysis, *, effects: bool = False) -> list[Finding]:
    """One warning for each kind of op or type. `effects` adds those that another fault explains."""
    alike: dict[str, list[_Gap]] = {}
    for gap in (*_code(analysis, effects), *_buffers(analysis)):
        alike.setdefault(gap.message, []).append(gap)
    return [_finding(analysis, gaps) for gaps in alike.values()]


def _finding(analysis: Analysis, gaps: list[_Gap]) -> Finding:
    first, *others = gaps
    notes = [arises_again(analysis.remark(gap.op, "") for gap in others)] if others else []
    if first.value and others:
        notes = [f"this affects {counted(len(gaps), 'value')}"]
    warning = Diagnostic("warning", UNREAD, first.message, first.op, notes=notes, help=first.help)
    at = analysis.remark(first.op, "not analysed", first.value)
    return replace(finding_of(warning, analysis.program.name, at), affected=len(gaps))


def _code(analysis: Analysis, effects: bool) -> Iterator[_Gap]:
    modules = analysis.program.modules
    solved: set[Op | Block] = {module.body for module in modules}
    solved.update(function.op for module in modules for function in module.functions.values())
    for module in modules:
        for op in module.walk():
            if op.isolated:
                blocks = [block for region in op.regions for block in region.blocks]
                held = (r.blocks for block in blocks for each in block.ops for r in each.regions)
                parts = chain([op], blocks, *held)  # it may be, or hold, a function or a module
                if blocks and solved.isdisjoint(parts) and not analysis.why_unanalysed(op):
                    message = f"this `{op.name}` stands in no module, so its body is not analysed"
                    yield _Gap(message, "move it into a module", op)
            elif op.unread and op.unread.has_code:
                yield _unknown(op, op.parent is module.body, "text")
            elif op.regions and (cause := analysis.unentered(op)):
                if cause.kind == MISSING and cause.op is op:
                    yield _unknown(op, op.parent is module.body, "rule")
                elif cause.kind == UNREAD:
                    yield _Gap(cause.message, _REMEDIES["rule"], op)
                elif effects:
                    message = f"the body of `{op.name}` is not analysed, as {cause.root.message}"
                    yield _Gap(message, None, op)


def _unknown(op: Op, is_outermost: bool, lacking: str) -> _Gap:
    if is_outermost and not op.results:
        why, lacking = "is not known as a function and has no rule", "function"
    else:
        why = "is written in a form that is not known" if lacking == "text" else "has no rule"
    return _Gap(f"`{op.name}` {why}, so its body is not analysed", _REMEDIES[lacking], op)


def _buffers(analysis: Analysis) -> Iterator[_Gap]:
    for value in analysis.values() if analysis.program.has_casts else ():
        type = value.type
        if isinstance(type, TensorType):
            text = type.dtype.name if type.dtype and type.dtype.kind == "other" else ""
            hides_sizes = bool(text and _OPEN_SIZE.search(text))
        elif isinstance(type, OtherType):
            text = type.text
            hides_sizes = _has_sizes(type) and isinstance(analysis.known(value), Unknown)
        else:
            continue
        if hides_sizes:
            name = text.partition("<")[0]
            where = "inside another type " * isinstance(type, TensorType)
            message = f"the type `{name}` {where}is not read, so its sizes are not analysed"
            yield _Gap(message, _REMEDIES["type"], owner_of(value), value)


def _has_sizes(type: OtherType) -> bool:
    """A vector's are always numbers, and a dialect that reads its types has had its say."""
    if type.family is not FOREIGN:
        if type.text.startswith("vector<") or type.family.spell:
            return False
    elif _NAME_OF_A_BUFFER.match(type.text):
        return True
    return bool(_OPEN_SIZE.search(type.text) or _FIXED_SIZE.search(type.text))
