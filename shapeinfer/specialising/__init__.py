"""What is done to a program before it is solved: `--value`, `--freeze-defaults` and `--until`."""

from __future__ import annotations

from dataclasses import replace

from shapeinfer import limits
from shapeinfer.ir import Program
from shapeinfer.solver import Options
from shapeinfer.solver.inputs import matches
from shapeinfer.specialising.request import Request, entries_of

__all__ = ["Request", "specialised"]


@limits.on_deep_stack
def specialised(program: Program, options: Options, request: Request) -> tuple[Program, Options]:
    """A changed copy, with the options that still bear on it; or both as they are."""
    if not request:
        return program, options
    if program.format == "onnx":
        from shapeinfer.specialising.models import changed
    else:
        from shapeinfer.specialising.functions import changed
    made = changed(program, options, request)
    gone = _inputs_named(program, options) - _inputs_named(made, options)
    inputs = {name: type for name, type in options.inputs.items() if name not in gone}
    return made, replace(options, inputs=inputs)


def _inputs_named(program: Program, options: Options) -> set[str]:
    args = [arg for each in entries_of(program, options) for arg in each.args]
    return {name for name in options.inputs if any(matches(name, arg) for arg in args)}
