"""The custom forms of `cf`."""

from __future__ import annotations

from collections.abc import Sequence

from shapeinfer.dialects import ir
from shapeinfer.rules import Op
from shapeinfer.syntax import Parser, Parts, Syntax, formats, pieces, read_options, spell
from transfer_functions.mlir import CF
from transfer_functions.mlir.op_parts import SEGMENTS

formats(CF, "cf", {"assert": "%0, #msg {}"})


def _read_target(parser: Parser, op: Op) -> int:
    """`^bb1(%a : A)`. Returns the number of its arguments."""
    parser.successor(op)
    if not parser.accept("("):
        return 0
    args = parser.typed_operands()
    parser.expect(")")
    op.operands += args
    return len(args)


def _targets(op: Op, counts: Sequence[int]) -> list[str]:
    texts, start = [], len(op.operands) - sum(counts)
    for block, count in zip(op.successors, counts):
        args = pieces.typed(op.operands[start : start + count])
        texts.append(f"{block.label}({args})" if args else f"{block.label}")
        start += count
    return texts


def _read_branch(parser: Parser, op: Op) -> Sequence[ir.Type]:
    _read_target(parser, op)
    parser.attr_dict(op)
    return ()


def _write_branch(op: Op) -> Parts:
    return f" {_targets(op, [len(op.operands)])[0]}{pieces.attr_dict(op)}"


CF.syntax(Syntax(_read_branch, _write_branch), "cf.br")


def _read_conditional(parser: Parser, op: Op) -> Sequence[ir.Type]:
    op.operands = [parser.operand()]
    op.source.extra = read_options(parser, op)
    op.attrs[SEGMENTS] = counts = [1]
    for _ in range(2):
        parser.expect(",")
        counts.append(_read_target(parser, op))
    parser.attr_dict(op)
    return ()


def _write_conditional(op: Op) -> Parts:
    targets = ", ".join(_targets(op, op.attrs[SEGMENTS][1:]))
    return f" {op.operands[0].name}{op.source.extra}, {targets}{pieces.attr_dict(op)}"


CF.syntax(Syntax(_read_conditional, _write_conditional), "cf.cond_br")


def _read_switch(parser: Parser, op: Op) -> Sequence[ir.Type]:
    op.operands = [parser.operand()]
    parser.expect(":")
    parser.typed(op.operands, [parser.type()])
    parser.expect(",", "[", "default", ":")
    default, cases, counts = _read_target(parser, op), [], []
    while parser.accept(","):
        cases.append(parser.integer())
        parser.expect(":")
        counts.append(_read_target(parser, op))
    parser.expect("]")
    op.attrs[SEGMENTS] = [1, default, sum(counts)]
    op.attrs["case_values"], op.attrs["case_operand_segments"] = cases, counts
    parser.attr_dict(op)
    return ()


def _write_switch(op: Op) -> Parts:
    flag = op.operands[0]
    targets = _targets(op, [op.attrs[SEGMENTS][1], *op.attrs["case_operand_segments"]])
    cases = zip(["default", *op.attrs["case_values"]], targets)
    listed = ", ".join(f"{case}: {target}" for case, target in cases)
    return f" {flag.name} : {spell(flag.type)}, [{listed}]{pieces.attr_dict(op)}"


CF.syntax(Syntax(_read_switch, _write_switch), "cf.switch")
