"""`shapeinfer check`"""

from __future__ import annotations

from argparse import Namespace

from shapeinfer.cli.files import for_each, options_from, print_json
from shapeinfer.contracts import check_in_place
from shapeinfer.diagnostics import as_json, as_text
from shapeinfer.ir import Program


def run(args: Namespace) -> int:
    options = options_from(args)

    def check(program: Program) -> int:
        found = check_in_place(program, options)
        if args.format == "json":
            print_json({"file": program.name, "diagnostics": [as_json(d, program) for d in found]})
        else:
            for diagnostic in found:
                print(as_text(diagnostic, program))
        return int(any(diagnostic.severity == "error" for diagnostic in found))

    return for_each(args, check)
