"""Ops that run one of their regions, once."""

from collections.abc import Sequence

from shapeinfer.rules import Abstract, Context, Dim, FoldContext, Value, dims
from transfer_functions.mlir import SCF
from transfer_functions.mlir.regions import YIELDED, inlined


@SCF.rule("scf.yield", "scf.condition", "scf.reduce.return", terminator=True)
def terminator(cx: Context) -> None:
    """The solver hands the operands to the op around it."""


@SCF.rule("scf.if", routes=YIELDED)
def if_(cx: Context, condition: Dim) -> tuple[Abstract, ...]:
    return cx.branch(condition, lambda: cx.run(0), lambda: cx.run(1))


@SCF.fold("scf.if")
def fold_if(cx: FoldContext, condition: bool) -> list[Value] | None:
    return inlined(cx, 0 if condition else 1)


@SCF.rule("scf.index_switch", routes=YIELDED)
def index_switch(cx: Context, arg: Dim, *, cases: Sequence[int]) -> tuple[Abstract, ...]:
    """The first region is the default."""

    def from_case(at: int) -> tuple[Abstract, ...]:
        if at == len(cases):
            return tuple(cx.run(0))
        hit = dims.equals(arg, cases[at])
        return cx.branch(hit, lambda: cx.run(at + 1), lambda: from_case(at + 1))

    return from_case(0)


@SCF.fold("scf.index_switch")
def fold_index_switch(cx: FoldContext, arg: int, *, cases: Sequence[int]) -> list[Value] | None:
    return inlined(cx, cases.index(arg) + 1 if arg in cases else 0)


@SCF.rule("scf.execute_region", routes=YIELDED)
def execute_region(cx: Context) -> tuple[Abstract, ...]:
    return tuple(cx.run(0))
