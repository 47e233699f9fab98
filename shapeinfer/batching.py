"""`--free-batch`: refine for one sample, free the batch, and refine again.

The first refinement takes out the branches that sizes decide, so fewer ops need a proof.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import replace

from shapeinfer.diagnostics import Analysis, ConflictError, Finding
from shapeinfer.ir import InputError, Program, Value
from shapeinfer.rewrite import Refinement
from shapeinfer.rewrite.batching import free_batch_in_place
from shapeinfer.solver import Options, Solution, Solutions
from shapeinfer.solver.input_types import is_symbol_name, parse_input
from shapeinfer.solver.inputs import unknown_assumption
from shapeinfer.symbolic.parsing import names_in

Refined = tuple[Refinement, list[Finding]]


def with_free_batch(
    program: Program, options: Options, name: str, refine: Callable[[Program, Options], Refined]
) -> Refined:
    """A `ConflictError` leaves the program half changed."""
    if program.format != "onnx":
        raise InputError("`--free-batch` takes a .onnx model, and not MLIR", file=program.name)
    if not is_symbol_name(name):
        raise InputError(f"`--free-batch` takes a name for the batch such as `n`, not `{name}`")
    of_batch = [text for text in options.assume if name in _words(text)]
    alone = replace(options, assume=[text for text in options.assume if text not in of_batch])
    first, warnings = refine(program, alone)
    _check_names(program, first.solution, name, of_batch)

    solutions = Solutions(program, alone.after(first.solution))
    solution = solutions.proved
    analysis = Analysis(solutions, solution)
    freed = free_batch_in_place(program, solution, options)
    if solution.errors:
        raise ConflictError([analysis.finding(each) for each in solution.errors])

    inputs = {arg.name: _batched_type(arg, analysis, name) for arg in freed}
    assume = [f"{name} >= 1", *options.assume]
    batched = replace(options.after(solution), inputs={**options.inputs, **inputs}, assume=assume)
    done, found = refine(program, batched)
    done.before, done.folded = first.before, first.folded + done.folded
    stale = [each for each in warnings if each.kind == "stale-type"]  # mended, so not found again
    return done, [*stale, *found]


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W\d]\w*", text)


def _check_names(program: Program, solution: Solution, name: str, of_batch: list[str]) -> None:
    taken = list(solution.symbols.get(program.function(), ()))
    if name in taken:
        message = f"the inputs already have a size named `{name}`: give `--free-batch` another name"
        raise InputError(f"{message}, or make that size 1 with `--input`", file=program.name)
    known = [name, *taken]
    for text in of_batch:
        if any(word not in known for word in names_in(text, known)):
            raise unknown_assumption(text, known)


def _batched_type(arg: Value, analysis: Analysis, name: str) -> str:
    """As `--input` takes it. What the user has said of the other axes stays."""
    given = parse_input(arg.name, analysis.options.inputs.get(arg.name, "[*]"))
    sizes = given.shape or [None] * len(getattr(analysis.known(arg), "shape", ()))
    others = (str(size or "?") for size in sizes[1:])
    return f"{given.dtype.name if given.dtype else ''}[{', '.join([name, *others])}]"
