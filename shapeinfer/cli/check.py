"""`shapeinfer check`"""

from __future__ import annotations

import sys
from argparse import Namespace

from shapeinfer import __version__
from shapeinfer.cli.files import for_each, gather, options_from, print_json, request_from
from shapeinfer.contracts import Contract, check_in_place
from shapeinfer.diagnostics import Finding, finding_of, printable, show, status_of
from shapeinfer.diagnostics.phrases import counted
from shapeinfer.ir import InputError, Program
from shapeinfer.specialising import specialised


def run(args: Namespace) -> int:
    options, request = options_from(args), request_from(args)
    contract = None if args.contract is None else Contract(args.contract, options.registry)

    def check(program: Program) -> list[Finding]:
        return check_in_place(*specialised(program, options, request), contract, args.profile)

    if args.format == "sarif":
        return _print_sarif(gather(args, check))

    def report(program: Program) -> int:
        found = check(program)
        if args.format == "json":
            print_json({"file": program.name, "diagnostics": [each.to_json() for each in found]})
        else:
            show(found, sys.stdout)
            print(f"{printable(program.name)}: {_verdict(found)}", flush=True)
        return status_of(found)

    return for_each(args, report)


def _verdict(found: list[Finding]) -> str:
    errors = sum(each.severity == "error" for each in found)
    counts = {"error": errors, "warning": len(found) - errors}
    return ", ".join(counted(number, noun) for noun, number in counts.items() if number) or "ok"


def _print_sarif(results: list[list[Finding] | InputError]) -> int:
    from shapeinfer.diagnostics.sarif import sarif_log

    found: list[Finding] = []
    for each in results:
        found += [finding_of(each.diagnostic, each.file)] if isinstance(each, InputError) else each
    all_read = not any(isinstance(each, InputError) for each in results)
    print_json(sarif_log(found, __version__, all_read=all_read))
    return status_of(found) if all_read else 2
