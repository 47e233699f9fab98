"""Ops that run one of their regions, once."""

from collections.abc import Sequence
from functools import partial

from shapeinfer.rules import (
    Abstract,
    Context,
    Dim,
    FoldContext,
    Op,
    Retyper,
    Value,
    dims,
    fold,
    retype,
    rule,
)
from transfer_functions.mlir.regions import inlined, tie_to_yields


@rule("scf.yield", "scf.condition", "scf.reduce.return", terminator=True)
def terminator(cx: Context) -> None:
    """The solver hands the operands to the op around it."""


@rule("scf.if")
def if_(cx: Context, condition: Dim) -> tuple[Abstract, ...]:
    run = partial(cx.run, yields=len(cx.op.results))
    return cx.branch(condition, lambda: run(0), lambda: run(1))


@fold("scf.if")
def fold_if(cx: FoldContext, condition: bool) -> list[Value] | None:
    return inlined(cx, 0 if condition else 1)


@rule("scf.index_switch")
def index_switch(cx: Context, arg: Dim, *, cases: Sequence[int]) -> tuple[Abstract, ...]:
    """The first region is the default."""

    def from_case(at: int) -> tuple[Abstract, ...]:
        if at == len(cases):
            return tuple(cx.run(0))
        hit = dims.equals(arg, cases[at])
        return cx.branch(hit, lambda: cx.run(at + 1), lambda: from_case(at + 1))

    return from_case(0)


@fold("scf.index_switch")
def fold_index_switch(cx: FoldContext, arg: int, *, cases: Sequence[int]) -> list[Value] | None:
    return inlined(cx, cases.index(arg) + 1 if arg in cases else 0)


@rule("scf.execute_region")
def execute_region(cx: Context) -> tuple[Abstract, ...]:
    return tuple(cx.run(0))


@retype("scf.if", "scf.index_switch", "scf.execute_region")
def retype_choice(rx: Retyper, op: Op) -> None:
    tie_to_yields(rx, op)
