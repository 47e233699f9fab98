"""What the user wants changed, and the functions that it is said of."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from shapeinfer.diagnostics.naming import named_values
from shapeinfer.ir import Function, InputError, Module, Program, Value
from shapeinfer.ir.program import no_such
from shapeinfer.solver import Options
from shapeinfer.solver.call_graph import CallGraph
from shapeinfer.solver.inputs import matches


@dataclass(frozen=True)
class Request:
    values: Mapping[str, object] = field(default_factory=dict)
    freeze_defaults: bool = False
    until: Sequence[str] = ()
    keep_inputs: bool = False  # even those that are no longer read

    def __bool__(self) -> bool:
        return bool(self.values or self.freeze_defaults or self.until)


def entries_of(program: Program, options: Options) -> dict[Function, Module]:
    """In the order of the file."""
    found: dict[Function, Module] = {}
    for module in program.modules:
        entries = CallGraph(module, options.registry).entries()
        found |= {each: module for each in module.functions.values() if each in entries}
    return found


def given_values(args: Sequence[Value], request: Request) -> dict[Value, object]:
    found: dict[Value, object] = {}
    for name, literal in request.values.items():
        if not (named := [arg for arg in args if matches(name, arg)]):
            raise InputError(no_such("input", name, [arg.name for arg in args]))
        if named[0] in found:
            raise InputError(f"the value of `{named[0].name}` is given twice")
        found |= dict.fromkeys(named, literal)
    return found


def outputs_named(
    program: Program, entries: Iterable[Function], request: Request
) -> dict[Function, list[Value]]:
    """What `until` names, in each entry function that has any of it."""
    found: dict[Function, list[Value]] = {}
    values = {function: named_values(function) for function in entries if request.until}
    for given in request.until:
        name = program.value_prefix + given.removeprefix(program.value_prefix)
        here = {f: v for f, of in values.items() if (v := of.get(name) or of.get(f"{name}#0"))}
        if not here:
            raise InputError(no_such("value", name, [n for of in values.values() for n in of]))
        for function, value in here.items():
            home = value.op.parent if value.op else value.owner
            if not function.body or home is not function.body.blocks[0]:
                raise InputError(f"`{name}` is made in a branch or a loop, and cannot be an output")
            if value not in found.setdefault(function, []):
                found[function].append(value)
    return found
