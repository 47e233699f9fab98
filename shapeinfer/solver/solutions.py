"""One program, solved under whichever beliefs are asked for.

No one solution serves all: a fold needs proof, a report is shorter with the ordinary beliefs, and
conflicts are sought as if no dynamic size were 0. Each solve notes the beliefs that it was `asked`
about. Another set of beliefs that agrees on those would take the very same path, and so gets the
same solution. Otherwise the whole program is solved anew: no work is shared between solves.
Beliefs hold for the whole program, so one conflict under them makes `best` drop them everywhere.
"""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property

from shapeinfer.ir import Program
from shapeinfer.solver.beliefs import Belief
from shapeinfer.solver.program import solve
from shapeinfer.solver.solution import Options, Solution


class Solutions:
    """Each is found when it is first asked for, so the program must not change until then."""

    def __init__(self, program: Program, options: Options) -> None:
        self.program, self.options = program, options
        self._found: list[Solution] = []

    def believing(self, beliefs: Belief) -> Solution:
        for solution in self._found:
            differing = solution.beliefs ^ beliefs
            if not differing & solution.asked:
                return solution
        self._found.append(solve(self.program, replace(self.options, beliefs=beliefs)))
        return self._found[-1]

    @property
    def proved(self) -> Solution:
        return self.believing(Belief.NONE)

    @cached_property
    def with_conflicts(self) -> Solution | None:
        """None if the program may run. That it would if a dynamic size were 0 does not count."""
        ordinary = self.believing(Belief.ORDINARY)
        if not (ordinary.errors or Belief.FILLED_RESULTS in ordinary.asked):
            return None
        filled = self.believing(Belief.FILLED)
        return filled if filled.errors else None

    def best(self, beliefs: Belief) -> Solution:
        """Without the beliefs if no run meets them: a conflict must not rest on one."""
        for kept in (beliefs, beliefs & Belief.HINTS):
            if not (solution := self.believing(kept)).errors:
                return solution
        return self.proved
