"""Changes how many arguments and results a function has. Their attributes go with them."""

from __future__ import annotations

import re

from shapeinfer.frontends.mlir.forms import GENERIC
from shapeinfer.frontends.mlir.parser import Argument
from shapeinfer.ir import Function, InputError, Op, Type, Value

_BRACE_OR_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"|[{}]')


def drop_argument(function: Function, arg: Value) -> None:
    assert function.body
    op, index, entry = function.op, function.args.index(arg), function.body.blocks[0]
    if op.source.syntax is not GENERIC:
        del _as_written(function)[0][index]
    for entries in _dictionaries(op):
        if "arg_attrs" in entries:
            kept = _groups(entries["arg_attrs"])
            del kept[index : index + 1]
            entries["arg_attrs"] = f"arg_attrs = [{', '.join(kept)}]"
    del op.attrs.get("arg_attrs", [])[index : index + 1]
    del entry.args[index]
    function.bounds.pop(arg, None)
    entry.edited = True


def replace_results(function: Function, types: list[Type]) -> None:
    function.result_types = types
    if function.op.source.syntax is not GENERIC:
        _as_written(function)[1][:] = [Argument("", type) for type in types]
    for entries in (*_dictionaries(function.op), function.op.attrs):
        entries.pop("res_attrs", None)


def _as_written(function: Function) -> tuple[list[Argument], list[Argument]]:
    match function.op.source.extra:
        case (list(args), list(results)):
            return args, results
    raise InputError(f"the signature of `@{function.name}` has a form that cannot be changed")


def _dictionaries(op: Op) -> list[dict[str, str]]:
    """Its properties and its attributes, as they are written."""
    return [each for each in (op.source.extra, op.source.attributes) if isinstance(each, dict)]


def _groups(text: str) -> list[str]:
    """The outermost `{...}`s."""
    groups, depth, start = [], 0, 0
    for found in _BRACE_OR_STRING.finditer(text):
        start = start if depth else found.start()
        depth += (found[0] == "{") - (found[0] == "}")
        if found[0] == "}" and not depth:
            groups.append(text[start : found.end()])
    return groups
