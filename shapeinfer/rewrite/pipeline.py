"""Refinement from end to end: solve, rewrite, write the types back, and fold."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field

from shapeinfer import limits
from shapeinfer.domain.data import budget
from shapeinfer.ir import ConflictError, Diagnostic, Module, Program, TensorType
from shapeinfer.rewrite.folding import Folder
from shapeinfer.rewrite.retyping import Retyper
from shapeinfer.rewrite.rewriter import Rewriter
from shapeinfer.rewrite.signatures import Signatures
from shapeinfer.solver import Options, Solution, solve


@dataclass
class Unknowns:
    """How much the declared types leave open."""

    ranks: int = 0
    sizes: int = 0
    dtypes: int = 0

    @classmethod
    def of(cls, program: Program) -> Unknowns:
        found = cls()
        for _, function in program.functions():
            for value in function.body.values() if function.body else ():
                if isinstance(declared := value.type, TensorType):
                    found.dtypes += declared.dtype is None
                    found.ranks += declared.shape is None
                    found.sizes += (declared.shape or ()).count(None)
        return found


@dataclass
class Refinement:
    """What `refine_in_place` did. `solution` describes the program as it now is."""

    solution: Solution
    before: Unknowns
    after: Unknowns = field(default_factory=Unknowns)
    folded: int = 0
    diagnostics: list[Diagnostic] = field(default_factory=list)


def refine_in_place(
    program: Program,
    options: Options,
    *,
    solution: Solution | None = None,
    fold: bool = True,
    keep_signatures: bool = False,
    bind_symbols: bool = False,
) -> Refinement:
    """Raises `ConflictError`, before any edit, if the program cannot run."""
    solution = solution or solve(program, options)
    if solution.errors:
        raise ConflictError(solution.errors)
    done = Refinement(solution, Unknowns.of(program), diagnostics=list(solution.diagnostics))
    token = budget.set(options.budget)
    try:
        with limits.deep_stack():
            if fold and _rewrite_functions(program, options, done, "rewrite"):
                done.solution = solve(program, options)
            for module in program.modules:
                _refine_module(program, module, options, done, fold, keep_signatures)
            if bind_symbols:
                _rewrite_functions(program, options, done, "bind-symbols")
    finally:
        budget.reset(token)
    done.after = Unknowns.of(program)
    return done


def _rewriters(
    program: Program, module: Module, options: Options, done: Refinement
) -> Iterator[Rewriter]:
    for function in module.functions.values():
        if function.body:
            yield Rewriter(program, module, function, done.solution, options.registry)


def _rewrite_functions(program: Program, options: Options, done: Refinement, kind: str) -> bool:
    """Run the dialects' own passes over whole functions. Returns whether one changed anything."""
    changed, reported = False, len(done.solution.diagnostics)
    for module in program.modules:
        for function in module.functions.values():
            if function.body is None:
                continue
            dialects = dict.fromkeys(op.name.partition(".")[0] for op in function.body.walk())
            for entry in [e for each in dialects for e in options.registry.entries(kind, each)]:
                rewriter = Rewriter(program, module, function, done.solution, options.registry)
                changed |= bool(entry.function(rewriter))
                rewriter.flush()
    done.diagnostics += done.solution.diagnostics[reported:]
    return changed


def _refine_module(
    program: Program, module: Module, options: Options, done: Refinement, fold: bool, keep: bool
) -> None:
    signatures = Signatures(module, done.solution, options, keep=keep)
    for rewriter in _rewriters(program, module, options, done):
        folder = Folder(rewriter)
        for number in range(limits.FOLD_ROUNDS):
            retyped = _retype(rewriter, signatures)
            if not fold or (number and not retyped) or not folder.run():
                break
        done.folded += folder.count


def _retype(rewriter: Rewriter, signatures: Signatures) -> bool:
    retyper = Retyper(rewriter)
    signatures.apply(retyper, rewriter.function)
    for op in list(rewriter.body.walk()):
        rule = rewriter.rule(op)
        if rule and rule.calls:
            signatures.match_call(retyper, op, op.attrs.get(rule.calls))
        else:
            retyper.visit(op)
    return retyper.finish()
