"""Refinement as the command and the library both run it."""

from __future__ import annotations

import shlex
from dataclasses import replace
from functools import partial

from shapeinfer.analysing import analyse
from shapeinfer.batching import with_free_batch
from shapeinfer.diagnostics import Analysis, ConflictError, Finding, diagnose, reported, status_of
from shapeinfer.diagnostics.phrases import counted
from shapeinfer.ir import Diagnostic, InputError, Program
from shapeinfer.report.constraints import conditions_of
from shapeinfer.rewrite import Refinement, refine_in_place
from shapeinfer.solver import Belief, Options


def refined(
    program: Program,
    options: Options,
    *,
    fold: bool,
    keep_signatures: bool,
    bind_symbols: bool,
    free_batch: str | None = None,
) -> tuple[Refinement, list[Finding]]:
    """Change the program, and return the warnings. After a `ConflictError`, discard it."""
    if free_batch is not None:
        if keep_signatures:
            raise InputError("`--free-batch` changes the signature that `--keep-signatures` keeps")
        once = partial(refined, fold=fold, keep_signatures=False, bind_symbols=bind_symbols)
        return with_free_batch(program, options, free_batch, once)
    analysis = analyse(program, options, Belief.HINTS)
    found = diagnose(analysis)
    if status_of(found):
        raise ConflictError([each for each in found if each.severity == "error"])
    done = refine_in_place(
        analysis.solutions, fold=fold, keep_signatures=keep_signatures, bind_symbols=bind_symbols
    )
    found += reported(analysis, done.diagnostics)
    if done.held_back or done.left_open:
        found.append(_what_conditions_would_add(analysis, done))
    return done, found


def _what_conditions_would_add(analysis: Analysis, done: Refinement) -> Finding:
    assert done.conditional
    conditions = [each.condition for each in conditions_of(analysis, done.conditional)]
    wanted = [text for texts in done.conditional.assumptions.values() for text in texts]
    wanted += [f"({text})" if " or " in text else text for text in conditions]
    gains = {"would fold": done.held_back, "would get a fuller type": done.left_open}
    said = (f"{counted(len(ops), 'more op')} {gain}" for gain, ops in gains.items() if ops)
    message, ops = f"at ordinary sizes, {' and '.join(said)}", [*done.held_back, *done.left_open]
    help = f"if your inputs meet it, give `--assume {shlex.quote(' and '.join(wanted))}`"
    note = Diagnostic("note", "conditional", message, ops[0], help=help)
    return replace(analysis.finding(note), affected=len(set(ops)))
