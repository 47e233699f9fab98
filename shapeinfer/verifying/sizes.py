"""Finds sizes of the inputs that a program accepts."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain

from shapeinfer.analysing import analyse
from shapeinfer.diagnostics import Analysis
from shapeinfer.ir import InputError, Program
from shapeinfer.report.constraints import constraints_of
from shapeinfer.solver import Belief, Options
from shapeinfer.symbolic import dims
from shapeinfer.symbolic.parsing import SizeSyntaxError, parse_size

# The first size of a search, and how far apart the others start, so that a mix-up of two shows.
_STARTS = ((2, 1), (7, 2), (1, 0), (2, 0), (16, 0), (64, 0), (224, 0))
_NEARBY, _MOST_TRIES, _SAMPLES = 64, 20_000, 3


def accepted(
    program: Program, options: Options, batch: str | None
) -> Iterator[tuple[Analysis, int]]:
    """The program solved with a number for each input size, for various numbers, small first.

    With each comes a number of samples: one for `batch`, which only assumptions speak of.
    """
    alone = [text for text in options.assume if batch not in re.findall(r"\w+", text)]
    general = analyse(program, replace(options, assume=alone), Belief.NAMES)
    shapes = (getattr(general.known(arg), "shape", None) or () for arg in program.function().args)
    sizes = (sorted(map(str, dims.symbols_in(size))) for size in chain.from_iterable(shapes))
    names = list(dict.fromkeys([*chain.from_iterable(sizes), *filter(None, [batch])]))
    needed = [each.condition for each in constraints_of(general) if not each.conditional]
    seen = []
    for first, step in _STARTS:
        starts = {name: first + step * (index % 4) for index, name in enumerate(names)}
        starts |= {batch: min(starts[batch], _SAMPLES)} if batch else {}
        found = _Search([*options.assume, *needed], starts).extended({})
        if found is None or found in seen:
            continue
        seen.append(found)
        fixed = [f"{name} == {size}" for name, size in found.items() if name != batch]
        try:
            analysis = analyse(program, replace(options, assume=[*alone, *fixed]), Belief.NAMES)
        except InputError:  # the user's assumptions rule them out
            continue
        if not analysis.solution.errors:
            yield analysis, max(found[batch], 1) if batch else 1


class _Search:
    """Gives the sizes numbers in turn, and tests each condition once its last size has one."""

    def __init__(self, conditions: Sequence[str], starts: dict[str, int]) -> None:
        self._starts, self._tries = starts, 0
        self._due: dict[str, list[str]] = {name: [] for name in starts}
        for condition in conditions:
            words = set(re.findall(r"\w+", condition))
            for name in [name for name in starts if name in words][-1:]:
                self._due[name].append(condition)
        written = {int(each) for text in conditions for each in re.findall(r"\b\d{1,6}\b", text)}
        self._bounds = sorted({each + near for each in written for near in (0, 1)} - {0})

    def extended(self, sizes: dict[str, int]) -> dict[str, int] | None:
        if len(sizes) == len(self._starts):
            return sizes
        name = list(self._starts)[len(sizes)]
        for size in self._candidates(self._starts[name]):
            self._tries += 1
            if self._tries > _MOST_TRIES:
                break
            more = sizes | {name: size}
            if all(_may_hold(condition, more) for condition in self._due[name]):
                if found := self.extended(more):
                    return found
        return None

    def _candidates(self, start: int) -> Iterator[int]:
        nearby = chain(range(start, start + _NEARBY), range(start - 1, 0, -1))
        beyond = (bound + more for bound in self._bounds for more in range(_NEARBY))
        yield from dict.fromkeys(chain(nearby, self._bounds, range(32, 1025, 32), beyond, [0]))


def _may_hold(condition: str, sizes: dict[str, int]) -> bool:
    try:
        return parse_size(condition, sizes.__getitem__) != 0
    except (KeyError, SizeSyntaxError):  # left to the solver
        return True
