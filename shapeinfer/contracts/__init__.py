"""What each backend accepts."""

from __future__ import annotations

from shapeinfer.domain import Tensor
from shapeinfer.ir import ConflictError, Diagnostic, Program
from shapeinfer.rewrite import refine_in_place
from shapeinfer.solver import Options


def check_in_place(program: Program, options: Options) -> list[Diagnostic]:
    """One error for each root cause of a rank or a dtype that refinement leaves unknown."""
    try:
        done = refine_in_place(program, options)
    except ConflictError as error:
        return error.diagnostics
    values = (v for _, f in program.functions() if f.body for v in f.body.values())
    known = (done.solution.values.get(value) for value in values)
    roots = dict.fromkeys(k.cause.root for k in known if isinstance(k, Tensor) and k.cause)
    return done.diagnostics + [Diagnostic("error", c.kind, c.message, c.op) for c in roots]
