"""`shapeinfer infer`"""

from __future__ import annotations

import sys
from argparse import Namespace

from shapeinfer.analyses.findings import findings_of
from shapeinfer.analyses.shortening import with_short_sizes
from shapeinfer.analysing import analyse
from shapeinfer.cli.files import for_each, options_from, print_json, request_from
from shapeinfer.diagnostics import denied, printable, show, status_of
from shapeinfer.ir import InputError, Program
from shapeinfer.report.formats import json_report, table
from shapeinfer.specialising import specialised


def run(args: Namespace) -> int:
    if args.format == "html" and len(args.files) > 1:
        raise InputError("a page shows one program: give `--format html` one file")
    options, request = options_from(args), request_from(args)

    def infer(program: Program) -> int:
        analysis = with_short_sizes(analyse(*specialised(program, options, request)))
        found = denied(findings_of(analysis), options.deny)
        if args.format == "json":
            print_json(json_report(analysis, found))
        elif args.format == "html":
            from shapeinfer.report.page import page

            sys.stdout.buffer.write(page(analysis, found).encode(errors="replace"))
        else:
            heading = [f"{printable(program.name)}:"] * (len(args.files) > 1)
            print("\n".join([*heading, *table(analysis)]), flush=True)
            show(found, sys.stderr)
        return status_of(found)

    return for_each(args, infer)
