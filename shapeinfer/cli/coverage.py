"""`shapeinfer coverage`"""

from __future__ import annotations

import sys
from argparse import Namespace

from shapeinfer.analyses.findings import errors_of
from shapeinfer.analysing import analyse
from shapeinfer.cli.files import gather, options_from, print_json, request_from
from shapeinfer.diagnostics import show, status_of
from shapeinfer.ir import InputError, Program
from shapeinfer.report import coverage
from shapeinfer.specialising import specialised


def run(args: Namespace) -> int:
    options, request = options_from(args), request_from(args)
    if not args.files:
        _print_supported(options.registry.names(), args.format)
        return 0

    def survey(program: Program) -> tuple[list[coverage.Gap], int]:
        analysis = analyse(*specialised(program, options, request))
        found = errors_of(analysis) if options.deny else []
        show(refused := [each for each in found if each.kind in options.deny], sys.stderr)
        return coverage.gaps_in(analysis), status_of(refused)

    results = gather(args, survey)
    read = [each for each in results if not isinstance(each, InputError)]
    gaps = coverage.ranked(gap for found, _ in read for gap in found)
    if args.format == "json":
        print_json({"files": len(read), "missing": [gap.to_json() for gap in gaps]})
    elif read:
        lines = coverage.as_text if args.format == "text" else coverage.as_markdown
        print("\n".join(lines(gaps, len(read))))
    return max(status for _, status in read) if len(read) == len(results) else 2


def _print_supported(names: list[str], format: str) -> None:
    if format == "json":
        print_json({"supported": names})
    else:
        lines = coverage.supported_as_text if format == "text" else coverage.supported_as_markdown
        print("\n".join(lines(names)))
