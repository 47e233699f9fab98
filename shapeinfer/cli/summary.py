"""`shapeinfer summary`"""

from __future__ import annotations

import sys
from argparse import Namespace

from shapeinfer.analysing import analyse
from shapeinfer.cli.files import for_each, options_from, print_json, request_from
from shapeinfer.diagnostics import show, status_of
from shapeinfer.ir import Program
from shapeinfer.report.summary import Summarised
from shapeinfer.report.summary_text import lines_of
from shapeinfer.specialising import specialised


def run(args: Namespace) -> int:
    options, request = options_from(args), request_from(args)

    def summarise(program: Program) -> int:
        analysis = analyse(*specialised(program, options, request))
        summarised = Summarised(analysis, analysis.program.function(args.function))
        if args.format == "json":
            print_json(summarised.report())
        else:
            print("\n".join(lines_of(summarised.report())), flush=True)
            show(summarised.findings, sys.stderr)
        return status_of(summarised.findings)

    return for_each(args, summarise)
