"""`shapeinfer explain`"""

from __future__ import annotations

import sys
from argparse import Namespace

from shapeinfer.analyses.findings import errors_of
from shapeinfer.analysing import analyse
from shapeinfer.cli.files import for_each, options_from, request_from
from shapeinfer.diagnostics import show, status_of
from shapeinfer.diagnostics.naming import named_values
from shapeinfer.ir import InputError, Program, Value
from shapeinfer.ir.program import no_such
from shapeinfer.report.explaining import explanation
from shapeinfer.specialising import specialised


def run(args: Namespace) -> int:
    options, request = options_from(args), request_from(args)

    def explain(program: Program) -> int:
        program, remaining = specialised(program, options, request)
        value = _find(program, args.value, args.function)
        analysis = analyse(program, remaining)
        print("\n".join(explanation(analysis, value)), flush=True)
        errors = errors_of(analysis)
        show(errors, sys.stderr)
        return status_of(errors)

    return for_each(args, explain)


def _find(program: Program, name: str, function: str | None) -> Value:
    others = [] if function else [each for _, each in program.functions()]
    values: dict[str, Value] = {}
    for each in reversed([program.function(function), *others]):
        values |= named_values(each)
    name = name if name.startswith(program.value_prefix) else program.value_prefix + name
    for spelling in (name, f"{name}#0"):
        if spelling in values:
            return values[spelling]
    raise InputError(no_such("value", name, list(values)))
