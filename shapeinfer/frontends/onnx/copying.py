"""Gives a model that is saved to another folder its data files.

They are copied, since ONNX's loaders refuse links and paths that leave the folder.
"""

from __future__ import annotations

import filecmp
import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import count
from pathlib import Path

from shapeinfer.frontends.onnx.weights import Weights, within_reach
from shapeinfer.ir import Diagnostic, InputError
from shapeinfer.ir.saving import draft_in


def bring(weights: Weights, output: Path) -> dict[str, str]:
    """Put the data beside the output. Returns the locations that had to change."""
    files = dict(weights.files())
    for location, file in files.items():
        is_named_so = os.path.realpath(output.parent / location) == os.path.realpath(output)
        if output.exists() and (file.samefile(output) or (is_named_so and _equal(file, output))):
            raise InputError("this file holds the model's weights", file=str(output))
    try:
        placed = {location: _place(file, location, output) for location, file in files.items()}
    except OSError as error:
        message = f"cannot copy the weights beside it: {error.strerror}"
        raise InputError(message, file=str(output)) from error
    return {old: new for old, new in placed.items() if new != old}


def _equal(source: Path, other: Path) -> bool:
    filecmp.clear_cache()  # which would take a file of the same size and time for the same
    return other.is_file() and (other.samefile(source) or filecmp.cmp(source, other, False))


def _names(location: str, output: Path) -> Iterator[str]:
    """Those under which a loader would find the data, the model's own name for it first."""
    if not within_reach(os.path.dirname(location), output):
        location = os.path.basename(location)
    for number in count():
        name = f"{location}.{number}" if number else location
        is_output = os.path.realpath(output.parent / name) == os.path.realpath(output)
        if within_reach(name, output) and not is_output:
            yield name


def _place(source: Path, location: str, output: Path) -> str:
    """Copy the file unless it is there already. Another model's file of that name is left alone."""
    names, copy = _names(location, output), None
    with ExitStack() as stack:
        while True:
            target = output.parent / (name := next(names))
            if not os.path.lexists(target):
                if copy is None:
                    target.parent.mkdir(parents=True, exist_ok=True)
                    mode = source.stat().st_mode & 0o777
                    copy = stack.enter_context(draft_in(target.parent, mode))
                    with open(source, "rb") as stream:
                        shutil.copyfileobj(stream, copy.stream, 1 << 20)
                if copy.claim(target):
                    return name
            if os.access(target, os.R_OK) and _equal(source, target):
                return name


def warnings_of(weights: Weights, output: Path, moved: dict[str, str]) -> Iterator[Diagnostic]:
    for old, new in moved.items():
        cause = "is taken" if within_reach(old, output) else "leads out of the folder"
        message = f"beside `{output}` the name `{old}` {cause}, so its data file is `{new}`"
        yield Diagnostic("warning", "renamed-data", message)
    found = dict(weights.files())
    for location in weights.locations if weights.model_path else ():
        if location not in found and within_reach(location, output):
            if os.path.isfile(output.parent / location):
                message = f"`{output}` will load the `{location}` beside it, which was not copied "
                yield Diagnostic("warning", "missing-data", message + "from this model")
