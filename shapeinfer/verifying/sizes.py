"""Finds sizes of the inputs that a program accepts."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, combinations

from shapeinfer.analysing import analyse
from shapeinfer.diagnostics import Analysis
from shapeinfer.ir import InputError, Program
from shapeinfer.report.constraints import constraints_of
from shapeinfer.solver import Belief, Options
from shapeinfer.symbolic import Dim, dims
from shapeinfer.symbolic.parsing import SizeSyntaxError, in_identifiers, parse_size

_NEARBY, _MOST_TRIES, _MOST_SUMS, _SAMPLES = 64, 20_000, 12, 3


def accepted(
    program: Program, options: Options, batch: str | None
) -> Iterator[tuple[Analysis, int]]:
    """The program solved with a number for each input size, for various numbers, small first.

    With each comes a number of samples: one for `batch`, which only assumptions speak of.
    """
    alone = [text for text in options.assume if batch not in re.findall(r"\w+", text)]
    general = analyse(program, replace(options, assume=alone), Belief.NAMES)
    function = program.function()
    shapes = [getattr(general.known(arg), "shape", None) or () for arg in function.args]
    names = [*_names_in(chain.from_iterable(shapes)), *filter(None, [batch])]
    leading = {*_names_in(shape[0] for shape in shapes if shape and shape[1:]), batch}
    needed = [each.condition for each in constraints_of(general) if not each.conditional]
    spellings = {name: str(size) for name, size in general.solution.symbols[function].items()}
    assumed = [in_identifiers(text, spellings) for text in options.assume]
    seen = []
    for starts in _starts(names, leading):
        found = _Search([*assumed, *needed], starts).extended({})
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


def _names_in(sizes: Iterable[Dim]) -> list[str]:
    names = (sorted(map(str, dims.symbols_in(size))) for size in sizes)
    return list(dict.fromkeys(chain.from_iterable(names)))


def _starts(names: list[str], leading: Collection[str | None]) -> Iterator[dict[str, int]]:
    """Where to search from. Sizes that differ show a mix-up of two. A batch stays small."""

    def spread(first: int, step: int) -> dict[str, int]:
        sizes = {name: first + step * (index % 4) for index, name in enumerate(names)}
        return {n: min(size, _SAMPLES) if n in leading else size for n, size in sizes.items()}

    yield from (spread(2, 1), spread(7, 2), spread(1, 0), spread(2, 0))
    # A mask covers the past and the new tokens, though it only has to broadcast with them.
    inner = [name for name in names if name not in leading]
    sums = [(total, a, b) for a, b in combinations(inner, 2) for total in inner if a != total != b]
    for sizes in (spread(2, 1), spread(7, 2)):
        yield from (sizes | {total: sizes[a] + sizes[b]} for total, a, b in sums[:_MOST_SUMS])
    yield from (spread(size, 0) for size in (16, 28, 64, 100, 224))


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
