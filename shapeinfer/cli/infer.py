"""`shapeinfer infer`"""

from __future__ import annotations

import sys
from argparse import Namespace

from shapeinfer.cli.files import for_each, options_from, print_json
from shapeinfer.diagnostics import as_text
from shapeinfer.ir import Program
from shapeinfer.report.formats import json_report, table
from shapeinfer.solver import solve


def run(args: Namespace) -> int:
    options = options_from(args)

    def infer(program: Program) -> int:
        solution = solve(program, options)
        if args.format == "json":
            print_json(json_report(program, solution))
        else:
            heading = [f"{program.name}:"] * (len(args.files) > 1)
            print("\n".join([*heading, *table(program, solution)]))
            for diagnostic in solution.diagnostics:
                print(as_text(diagnostic, program), file=sys.stderr)
        return int(bool(solution.errors))

    return for_each(args, infer)
