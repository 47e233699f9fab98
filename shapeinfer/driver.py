"""Refinement as the command and the library both run it."""

from __future__ import annotations

import shlex
from dataclasses import replace
from functools import partial

from shapeinfer.analyses.findings import findings_of
from shapeinfer.analysing import analyse
from shapeinfer.batching import with_free_batch
from shapeinfer.diagnostics import Analysis, ConflictError, Finding, denied, reported
from shapeinfer.diagnostics.phrases import counted
from shapeinfer.ir import Diagnostic, Function, InputError, Program
from shapeinfer.report.constraints import conditions_of
from shapeinfer.rewrite import Refinement, refine_in_place
from shapeinfer.solver import Belief, Options
from shapeinfer.specialising import Request, specialised


def refined(
    original: Program,
    options: Options,
    request: Request,
    *,
    fold: bool,
    keep_signatures: bool,
    bind_symbols: bool,
    free_batch: str | None,
    verify: bool,
) -> tuple[Program, Refinement, list[Finding]]:
    """The refined program and the warnings. The original is used up, even by a `ConflictError`."""
    if free_batch is not None and keep_signatures:
        raise InputError("`--free-batch` changes the signature that `--keep-signatures` keeps")
    verifier = None
    if verify:
        from shapeinfer.verifying.verifier import Verifier

        verifier = Verifier(original, options, request, free_batch)
    program, options = specialised(original, options, request)
    once = partial(_refine, fold=fold, keep_signatures=keep_signatures, bind_symbols=bind_symbols)
    if free_batch is None:
        done, found = once(program, options)
    else:
        done, found = with_free_batch(program, options, free_batch, once)
    if request.until and keep_signatures and not program.has_casts:
        _type_outputs(program.function())
    if verifier:
        found.append(verifier.compare(program))
    _refuse_errors(denied(found, options.deny))
    return program, done, found


def _refuse_errors(found: list[Finding]) -> None:
    if errors := [each for each in found if each.severity == "error"]:
        raise ConflictError(errors)


def _type_outputs(function: Function) -> None:
    """New outputs have no type that could be kept."""
    assert function.body
    function.result_types = [value.type for value in function.body.exits[0].operands]


def _refine(
    program: Program, options: Options, *, fold: bool, keep_signatures: bool, bind_symbols: bool
) -> tuple[Refinement, list[Finding]]:
    analysis = analyse(program, options, Belief.HINTS)
    found = findings_of(analysis)
    _refuse_errors(found)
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
