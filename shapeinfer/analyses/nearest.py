"""For sizes that the user has given and that fail: the nearest that run."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from shapeinfer.analyses.accepted import Accepted
from shapeinfer.analysing import analyse
from shapeinfer.diagnostics import Analysis, Finding
from shapeinfer.diagnostics.phrases import listed
from shapeinfer.diagnostics.remarks import place_of
from shapeinfer.ir import Function, InputError, TensorType, Value
from shapeinfer.solver import Options
from shapeinfer.solver.input_types import is_symbol_name, parse_input
from shapeinfer.solver.inputs import matches
from shapeinfer.symbolic import Dim, Fact, dims
from shapeinfer.symbolic.clauses import Point, UndecidedError, evaluated, is_met, unknowns_in

_EQUATION = re.compile(r"\s*([^\s=!<>]+)\s*==\s*(-?\d{1,18})\s*")
_AND = re.compile(r"\sand\s")


class Axis(NamedTuple):
    """One that the file leaves open, or has at another size, and the user has given a number."""

    input: str
    arg: Value
    index: int  # type: ignore[assignment]
    number: int


class Pin(NamedTuple):
    """A size that an assumption sets to a number."""

    name: str
    number: int


def with_nearest(analysis: Analysis, findings: list[Finding]) -> list[Finding]:
    """If other sizes run, all the conflicts are one mistake, and the first stands for them."""
    conflicts = [each for each in findings if (each.kind, each.severity) == ("conflict", "error")]
    is_given = analysis.options.inputs or analysis.options.assume
    function = _function_at_fault(analysis) if conflicts and is_given else None
    if function is None:
        return findings
    with suppress(InputError, UndecidedError):
        if advice := _Search(analysis, function).advice():
            first, *others = conflicts
            notes, help = advice
            if others:
                notes.append(f"the same sizes also fail at {listed(map(place_of, others))}")
            told = replace(first, notes=(*first.notes, *notes), help=help)
            return [told if each is first else each for each in findings if each not in others]
    return findings


def _function_at_fault(analysis: Analysis) -> Function | None:
    solution = analysis.solution
    entries = (f for _, f in analysis.program.functions() if f in solution.entries)
    return next((f for f in entries if solution.errors[0] in solution.errors_of(f)), None)


class _Search:
    """Solves the program with names in the place of the numbers, and asks what that accepts."""

    def __init__(self, analysis: Analysis, function: Function) -> None:
        self._program, self._function = analysis.program, function
        self._options = analysis.solutions.options
        self._types = {name: parse_input(name, text) for name, text in self._options.inputs.items()}
        self._axes = list(self._open_axes())
        self._pins, self._assumed = _pins_in(self._options.assume, self._size_names(analysis))
        self._given = [each.number for each in self._axes] + [each.number for each in self._pins]

    def _size_names(self, analysis: Analysis) -> set[str]:
        labels = (_declared(axis.arg, axis.index) for axis in self._axes)
        return {*analysis.solution.symbols.get(self._function, ()), *map(str, labels)}

    def _open_axes(self) -> Iterator[Axis]:
        for name, type in self._types.items():
            for arg in (arg for arg in self._function.args if matches(name, arg)):
                for index, size in enumerate(type.shape or ()):
                    if str(size).isdigit() and str(_declared(arg, index)) != size:
                        yield Axis(name, arg, index, int(str(size)))

    def _with(self, sizes: Sequence[object]) -> Options:
        """The user's options, with these in the place of the numbers. Pins beyond them go."""
        inputs = dict(self._options.inputs)
        for name in {axis.input for axis in self._axes}:
            dtype = self._types[name].dtype
            inputs[name] = f"{dtype.short if dtype else ''}{self._shape(name, sizes)}"
        pinned = (f"{pin.name} == {n}" for pin, n in zip(self._pins, sizes[len(self._axes) :]))
        return replace(self._options, inputs=inputs, assume=[*self._assumed, *pinned])

    def _shape(self, name: str, sizes: Sequence[object]) -> str:
        shape: list[object] = [size or "?" for size in self._types[name].shape or ()]
        for axis, size in zip(self._axes, sizes):
            if axis.input == name:
                shape[axis.index] = size
        return f"[{','.join(map(str, shape))}]"

    def _names(self) -> list[str]:
        """Axes that the file calls alike, and that have got one number, move together."""
        numbers: dict[object, set[int]] = {}
        for axis in self._axes:
            numbers.setdefault(_declared(axis.arg, axis.index), set()).add(axis.number)

        def name(axis: Axis) -> str:
            label = _declared(axis.arg, axis.index)
            is_usable = (
                isinstance(label, str) and is_symbol_name(label) and len(numbers[label]) == 1
            )
            return str(label) if is_usable else "?" if label is None else _own_name(axis)

        return list(map(name, self._axes))

    def advice(self) -> tuple[list[str], str] | None:
        """Notes, and the help."""
        if not self._given:
            return None
        general = analyse(self._program, self._with(self._names()))
        if general.solution.errors:
            return None
        accepted = Accepted(general, self._function)
        shapes = [getattr(accepted.analysis.known(a.arg), "shape", None) for a in self._axes]
        sizes = [shape[axis.index] for shape, axis in zip(shapes, self._axes) if shape]
        symbols, given = accepted.analysis.solution.symbols.get(self._function, {}), self._given
        sizes += [symbols[pin.name] for pin in self._pins if pin.name in symbols]
        if len(sizes) < len(given):
            return None
        found = [each for each in self._nearest(accepted, sizes) if each != given]
        outcomes = [(each, analyse(self._program, self._with(each))) for each in found]
        passing = {self._change(each): seen for each, seen in outcomes if not seen.solution.errors}
        if not passing:
            return None
        is_sure = not any(Accepted(each, self._function).unchecked for each in passing.values())
        which = "that run" if is_sure else "without a conflict"
        either = "; or " if any(each.count("`") > 2 for each in passing) else " or "
        help = f"the nearest sizes {which} are {either.join(passing)}"
        return _broken(accepted, dict(zip(sizes, given))), help

    def _nearest(self, accepted: Accepted, sizes: list[Dim]) -> list[list[int]]:
        """With no size larger, and with none smaller; or else in any direction."""
        if (solved := accepted.solved) is None:
            return [dims.numbers(sizes) or []]
        pairs = list(zip(sizes, self._given))
        gaps = list(dict.fromkeys(size - number for size, number in pairs))
        filled = [(Fact(">=", size - min(number, 1)),) for size, number in pairs]
        holding = [*solved.clauses, *filled]
        points: list[Point | None] = [
            solved.prover.least(
                sum(sign * gap for gap in gaps),
                [*holding, *((Fact(">=", sign * gap),) for gap in gaps)],
            )
            for sign in (-1, 1)
        ]
        if all(point is None for point in points):
            points = [solved.prover.least(sum(map(abs, gaps)), holding)]
        return [[evaluated(size, at) for size in sizes] for at in points if at is not None]

    def _change(self, numbers: list[int]) -> str:
        changed = (axis.input for axis, new in zip(self._axes, numbers) if new != axis.number)
        inputs = (f"`{name}={self._shape(name, numbers)}`" for name in changed)
        pins = zip(self._pins, numbers[len(self._axes) :])
        equations = (f"`{pin.name} == {new}`" for pin, new in pins if new != pin.number)
        return listed([*inputs, *equations], most=3)


def _pins_in(assumptions: Sequence[str], names: set[str]) -> tuple[list[Pin], list[str]]:
    """Those that only set sizes to numbers, and the others."""
    pins, others = [], []
    for text in assumptions:
        matched = list(map(_EQUATION.fullmatch, _AND.split(text)))
        found = [Pin(each[1], int(each[2])) for each in matched if each and each[1] in names]
        if len(found) == len(matched):
            pins += found
        else:
            others.append(text)
    return pins, others


def _declared(arg: Value, index: int) -> int | str | None:
    shape = arg.type.shape if isinstance(arg.type, TensorType) else None
    return shape[index] if shape and index < len(shape) else None


def _own_name(axis: Axis) -> str:
    letters = "".join(c if c.isascii() and c.isalnum() else "_" for c in axis.arg.name).strip("_")
    return f"{letters if letters[:1].isalpha() else 'n_' + letters}_dim{axis.index}"


def _broken(accepted: Accepted, point: dict[Dim, int]) -> list[str]:
    conditions = accepted.solved.conditions if accepted.solved else []
    known = (each for each in conditions if point.keys() >= set(unknowns_in(each.clauses)))
    broken = [each for each in known if not all(is_met(c, point) for c in each.clauses)]
    return [f"the program needs {listed(f'`{each.text}`' for each in broken)}"] if broken else []
