"""Refines one file, and prints the time and the peak memory at the end of each phase.

Start-up is a run on a small file of the same kind, since most imports wait for their first use.
"""

from __future__ import annotations

import json
import resource
import sys
import time
from collections.abc import Iterator

from shapeinfer.cli import tune_process

PHASES = ("start-up", "read", "solve", "rewrite", "write")


def _refine(source: str, target: str) -> Iterator[None]:
    from shapeinfer import frontends
    from shapeinfer.registry import Registry
    from shapeinfer.rewrite import refine_in_place
    from shapeinfer.solver import Options, Solutions

    options = Options(Registry())
    program = frontends.read_file(source, options.registry)
    yield
    solutions = Solutions(program, options)
    _ = solutions.with_conflicts, solutions.proved
    yield
    refine_in_place(solutions)
    yield
    program.save(target)
    yield


def _mark() -> tuple[float, float]:
    return time.process_time(), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def main(small: str, source: str, target: str) -> None:
    tune_process()
    list(_refine(small, target))
    marks = [(0.0, 0.0), _mark(), *(_mark() for _ in _refine(source, target))]
    steps = zip(PHASES, marks, marks[1:])
    print(json.dumps({name: [now[0] - before[0], now[1]] for name, before, now in steps}))


if __name__ == "__main__":
    main(*sys.argv[1:])
