"""`check --profile`: proves that a whole range of sizes runs, or finds one that does not."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from shapeinfer.analyses.accepted import Accepted
from shapeinfer.analysing import analyse
from shapeinfer.diagnostics import Analysis, Finding, finding_of, reported
from shapeinfer.diagnostics.phrases import counted, listed
from shapeinfer.ir import Diagnostic, Function, InputError, Op, Program
from shapeinfer.solver import Belief, Options
from shapeinfer.solver.inputs import EXPORTED_LEAST
from shapeinfer.symbolic import Fact, dims
from shapeinfer.symbolic.clauses import Clause, Point, UndecidedError, conjunction, is_met
from shapeinfer.symbolic.parsing import names_in
from shapeinfer.symbolic.restating import restated_clause

HUGE = 2**48
FEW = 8  # of the least values of a size that is left free, at which a bound must hold
_BELIEFS = Belief.NAMES | Belief.BOUNDS


def judged(analysis: Analysis, profile: str) -> Iterator[Finding]:
    """A size that neither the profile nor an assumption names is taken to be 1 or more."""
    program, options, solution = analysis.program, analysis.solutions.options, analysis.solution
    entries = [f for _, f in program.functions() if f in solution.entries and f in solution.symbols]
    known = [name for each in entries for name in solution.symbols[each]]
    named = {name for text in (profile, *options.assume) for name in names_in(text, known)}
    wanted = set(names_in(profile, known))
    free: list[str] = []
    doubted: set[str] = set()
    for function in entries:
        own, accepted = solution.symbols[function], Accepted(analysis, function)
        bound = {own[name] for name in named & own.keys()}
        free += [str(each) for each in accepted.axes if each not in bound and each.high >= 1]
        doubted.update(_declared_ranges_of(wanted & own.keys(), accepted))
    options = replace(options, doubted_ranges=doubted)
    within = replace(options, assume=[*options.assume, profile, *(f"{n} >= 1" for n in free)])
    ordinary = _solved(program, within, _BELIEFS | Belief.FILLED_INPUTS)
    for function in [f for f in entries if solution.symbols[f].keys() >= wanted] or entries:
        found = _Profile(profile, ordinary, function, options, free).finding()
        if found and found.severity == "warning":  # the profile may well start at 0
            exact = _solved(program, within, _BELIEFS)
            second = _Profile(profile, exact, function, options, free).finding()
            found = found if second and second.severity == "warning" else second
        yield from filter(None, [found])


def _declared_ranges_of(names: set[str], accepted: Accepted) -> list[str]:
    """To believe these would cut the profile down to them, and prove too little."""
    symbols = {symbol for name in names for symbol in dims.symbols_in(accepted.size_named(name))}
    return [n for n, each in accepted.declared.items() if symbols & dims.symbols_in(each.size)]


def _solved(program: Program, options: Options, beliefs: Belief) -> Analysis:
    try:
        return analyse(program, options, beliefs)
    except InputError as error:
        message = error.diagnostic.message.replace("the assumption", "the profile")
        raise InputError(message, file=error.file) from None


class _Profile:
    def __init__(
        self, text: str, analysis: Analysis, function: Function, options: Options, free: list[str]
    ) -> None:
        self._text, self._options, self._free = text, options, free
        self._accepted = Accepted(analysis, function, may_fill=False)
        self._analysis = self._accepted.analysis
        self._where = f" in `@{function.name}`" * (len(analysis.solution.entries) > 1)

    def finding(self) -> Finding | None:
        accepted = self._accepted
        try:
            if (failing := self._failing_example()) is not None:
                return self._refuted(failing)
            doubts = [*self._cut_down(), *self._below_the_export(), *self._beyond_provided()]
            doubts += accepted.unchecked.items()
        except UndecidedError:
            doubts = [(accepted.function.op, "the conditions are too hard to decide")]
        return self._open(doubts) if doubts else None

    def _failing_example(self) -> Point | None:
        """The smallest, and one without an empty axis if there is any."""
        accepted, errors = self._accepted, self._accepted.errors
        if (solved := accepted.solved) is None:
            return {} if errors else None
        needed = [()] if errors else [c for each in solved.conditions for c in each.clauses]
        if not needed or (not errors and solved.prover.example(solved.given, needed) is None):
            return None
        every: list[Clause] = [(Fact(">=", s), Fact("!=", s)) for s in accepted.symbols]
        total = sum(map(abs, accepted.symbols))
        for least in (1, 0):
            filled = [(Fact(">=", each - least),) for each in accepted.axes]
            if found := solved.prover.least(total, [*solved.given, *every, *filled], needed):
                return found
        return None

    def _refuted(self, point: Point) -> Finding:
        analysis, accepted = self._analysis, self._accepted
        example = {str(symbol): point[symbol] for symbol in accepted.symbols}
        sizes = listed((f"{name} = {size}" for name, size in example.items()), most=8)
        rightly = " correctly" * (accepted.function.enforced is not None)
        message = f"the profile `{self._text}` holds sizes that do not run{rightly}{self._where}"
        message += f", such as {sizes}" * bool(sizes)
        solved = accepted.solved.conditions if accepted.solved else []
        broken = [each for each in solved if not all(is_met(c, point) for c in each.clauses)]
        wanted = conjunction(each.text for each in broken)
        help = f"the profile lacks `{wanted}`" if wanted not in ("", "False") else None
        if conflict := self._conflict_at(example):
            told = replace(conflict, kind="profile", message=message, notes=(conflict.message,))
            return replace(told, help=help, affected=0, example=example)
        failing = (need.op for clause, need in accepted.needs if not is_met(clause, point))
        op = next(failing, accepted.function.op)
        at = analysis.remark(op, analysis.unmet(op))
        error = Diagnostic("error", "profile", message, help=help)
        return replace(finding_of(error, analysis.program.name, at), example=example)

    def _conflict_at(self, example: dict[str, int]) -> Finding | None:
        """With numbers for the sizes, the conflict can say what disagrees, and why."""
        fixed = [f"{name} == {size}" for name, size in example.items()]
        options = replace(self._options, assume=[*self._options.assume, *fixed])
        with suppress(InputError):  # another entry function has other ranges for these names
            analysis = analyse(self._analysis.program, options, _BELIEFS)
            errors = analysis.solution.errors_of(self._accepted.function)
            return next(iter(reported(analysis, errors[:1])), None)
        return None

    def _cut_down(self) -> Iterator[tuple[Op, str]]:
        """The solver never meets the sizes that the arguments' types rule out."""
        function, solution = self._accepted.function, self._analysis.solution
        for name in names_in(self._text, solution.symbols[function]):
            if name in solution.tied_names[function]:
                yield (
                    function.op,
                    f"`--input` and the declared types rule out some values of `{name}`",
                )

    def _below_the_export(self) -> Iterator[tuple[Op, str]]:
        """Such sizes may well run, so `--input` too only warns of them."""
        accepted, solved = self._accepted, self._accepted.solved
        doubted = (
            self._options.doubted_ranges & self._analysis.solution.symbols[accepted.function].keys()
        )
        for name, (least, _) in accepted.function.symbol_ranges.items():
            if solved and least == EXPORTED_LEAST and name in doubted:
                enough = Fact(">=", accepted.size_named(name) - least)
                if not solved.prover.implies(solved.given, [(enough,)]):
                    yield accepted.function.op, f"it was exported for `{name} >= {least}`"

    def _beyond_provided(self) -> Iterator[tuple[Op, str]]:
        """Sizes that the profile leaves free are not taken to be huge."""
        accepted, names = self._accepted, self._analysis.names
        if (solved := accepted.solved) is None:
            return
        given = [(fact,) for fact in accepted.given]
        free = (each for each in accepted.symbols if str(each) in self._free)
        small = [(Fact(">=", int(max(each.low, 0)) + FEW - each),) for each in free]
        huge = dict.fromkeys(accepted.symbols, HUGE)
        for fact, op, reason in accepted.provided:
            for clause in restated_clause((fact,)):
                within = given if is_met(clause, huge) else given + small
                if not solved.prover.implies(within, [clause]):
                    yield op, f"it is followed only where {names.clause(clause)}: {reason}"
                    break

    def _open(self, doubts: Sequence[tuple[Op, str]]) -> Finding:
        analysis, (op, why) = self._analysis, doubts[0]
        warning = Diagnostic(
            "warning",
            "profile",
            f"the profile `{self._text}` is not proved{self._where}, "
            "though no size in it is known to fail",
            notes=[f"{counted(len(doubts) - 1, 'more op')} cannot be checked"] * (len(doubts) > 1),
        )
        return finding_of(warning, analysis.program.name, analysis.remark(op, why))
