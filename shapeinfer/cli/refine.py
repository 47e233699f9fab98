"""`shapeinfer refine`"""

from __future__ import annotations

import os
import sys
from argparse import Namespace
from collections import Counter
from pathlib import Path

from shapeinfer.cli.files import for_each, options_from
from shapeinfer.diagnostics import Analysis, diagnose, printable, reported, show, status_of
from shapeinfer.diagnostics.phrases import counted
from shapeinfer.ir import InputError, Program
from shapeinfer.rewrite import Refinement, refine_in_place


def _output_folder(args: Namespace) -> Path | None:
    output: str | None = args.output
    if output in (None, "-"):
        if len(args.files) > 1:
            raise InputError("several files need a folder to go to: give one with `-o`")
        return None
    assert output is not None
    if len(args.files) == 1 and not (os.path.isdir(output) or output.endswith(os.sep)):
        return None
    if "-" in args.files:
        raise InputError("standard input has no name to keep in a folder: give `-o` a file")
    for name, count in Counter(Path(file).name for file in args.files).items():
        if count > 1:
            raise InputError(f"{count} files are named `{name}`, and would overwrite one another")
    try:
        Path(output).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot make this folder: {error.strerror}", file=output) from None
    return Path(output)


def _summary(done: Refinement) -> str:
    before, after = done.before, done.after
    return (
        f"unknown ranks {before.ranks} -> {after.ranks}, sizes {before.sizes} -> {after.sizes}, "
        f"dtypes {before.dtypes} -> {after.dtypes}; "
        f"{counted(done.folded, 'op')} folded"
    )


def _write(program: Program, output: str | None, folder: Path | None) -> None:
    if folder:
        program.save(folder / Path(program.name).name)
    elif output not in (None, "-"):
        program.save(str(output))
    elif program.format != "mlir" and sys.stdout.isatty():
        raise InputError("the refined model is not text: give it a file with `-o`")
    else:
        program.write(sys.stdout.buffer)
        sys.stdout.flush()


def run(args: Namespace) -> int:
    options, folder = options_from(args), _output_folder(args)

    def refine(program: Program) -> int:
        analysis = Analysis(program, options)
        found = diagnose(analysis)
        if status_of(found):
            show(found, sys.stderr)
            return 1
        done = refine_in_place(
            program,
            options,
            analysis.solution,
            fold=not args.no_fold,
            keep_signatures=args.keep_signatures,
            bind_symbols=args.bind_symbols,
        )
        _write(program, args.output, folder)
        show([*found, *reported(analysis, done.diagnostics)], sys.stderr)
        print(f"{printable(program.name)}: {_summary(done)}", file=sys.stderr)
        return 0

    return for_each(args, refine)
