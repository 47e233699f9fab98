"""The kinds of findings. Their names are stable: users' scripts match them."""

from collections.abc import Iterable

from shapeinfer.ir import InputError
from shapeinfer.ir.program import no_such

MISSING = "missing-transfer-function"
UNREAD = "unread"

KINDS = {
    "conflict": "No run gets past this op, or its declared type is false",
    "dead-branch": "One side of a branch fails at these sizes, so only another can be taken",
    "pinned-size": "A size that is declared dynamic runs at one value only",
    "profile": "Some sizes of a profile do not run, or it is not proved that all do",
    MISSING: "An op has no rule",
    UNREAD: "A function, a region or a buffer was not analysed",
    "unknown-operand": "A rule needs to know more of an operand than can be known",
    "untyped-argument": "An argument lacks a rank or a dtype",
    "dynamic-input": "An argument's sizes, or its value, are not fixed",
    "disagreement": "Branches, rounds of a loop, callers or the items of a list disagree",
    "data-dependent": "A size depends on the contents of a tensor",
    "mutation": "A tensor is changed in place, in a way that cannot be rewritten",
    "external-function": "The body of a called function is not in the file",
    "unreachable": "Code that no run reaches keeps types that break the contract",
    "limit": "A bound on the work was reached",
    "contract": "The contract refuses or warns of an op or a type that refining cannot change",
    "unloadable": "A runtime may refuse this ONNX node: it does not fit the model's opset",
    "unrefined": "The program breaks the contract as it is written, but refining mends that",
    "fixed-batch": "It is not proved that each sample of a batch would give what it gives alone",
    "stale-type": "A type that is only a hint is false, and is replaced",
    "conditional": "More would fold under conditions that the program does not check",
    "verified": "The model gives the same results before and after refining",
    "mismatch": "The refined model does not give the results of the original",
    "renamed-data": "A file of weights has been copied under a new name",
    "missing-data": "A file of weights that a model names cannot be read",
    "internal-error": "A rule, or shapeinfer itself, has raised an exception",
    "syntax": "The file is not well formed",
    "input": "A file cannot be read or written, or an option makes no sense",
}


def known_kinds(names: Iterable[str]) -> frozenset[str]:
    """A gate that is misspelled must not let everything pass."""
    kinds = frozenset(names)
    for name in sorted(kinds - KINDS.keys()):
        raise InputError(no_such("kind of finding", name, list(KINDS)))
    return kinds
