"""`shapeinfer refine`"""

from __future__ import annotations

import os
import sys
from argparse import Namespace
from collections import Counter
from pathlib import Path

from shapeinfer.cli.files import for_each, options_from, request_from
from shapeinfer.diagnostics import ConflictError, denied, finding_of, printable, show, status_of
from shapeinfer.diagnostics.phrases import counted
from shapeinfer.driver import refined
from shapeinfer.ir import Diagnostic, InputError, Program
from shapeinfer.rewrite import Refinement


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


def _summary(done: Refinement, read: dict[str, int], written: dict[str, int]) -> str:
    before, after = done.before, done.after
    counts = ", ".join(f"{what} {read[what]:,} -> {written[what]:,}" for what in written)
    return (
        f"unknown ranks {before.ranks} -> {after.ranks}, sizes {before.sizes} -> {after.sizes}, "
        f"dtypes {before.dtypes} -> {after.dtypes}; "
        f"{counted(done.folded, 'op')} folded{'; ' * bool(counts)}{counts}"
    )


def _write(program: Program, output: str | None, folder: Path | None) -> list[Diagnostic]:
    if folder:
        return program.save(folder / Path(program.name).name)
    if output not in (None, "-"):
        return program.save(str(output))
    if program.format != "mlir" and sys.stdout.isatty():
        raise InputError("the refined model is not text: give it a file with `-o`")
    program.write(sys.stdout.buffer)
    sys.stdout.flush()
    return []


def run(args: Namespace) -> int:
    options, folder = options_from(args), _output_folder(args)

    def refine(original: Program) -> int:
        try:
            program, done, found = refined(
                original,
                options,
                request_from(args),
                fold=not args.no_fold,
                keep_signatures=args.keep_signatures,
                bind_symbols=args.bind_symbols,
                free_batch=args.free_batch,
                verify=args.verify,
            )
        except ConflictError as error:
            show(error.diagnostics, sys.stderr)
            return 1
        saved = _write(program, args.output, folder)
        found += denied((finding_of(each, program.name) for each in saved), options.deny)
        show(found, sys.stderr)
        summary = _summary(done, original.read_counts(), program.written_counts)
        print(f"{printable(program.name)}: {summary}", file=sys.stderr)
        return status_of(found)

    return for_each(args, refine)
