"""Dispatches whose bodies have been moved into executables, each with a module of its own."""

from collections.abc import Sequence
from typing import Any

from shapeinfer.dialects import Retyper, ir
from shapeinfer.rules import Abstract, Context, Op, Value
from transfer_functions.iree import FLOW
from transfer_functions.iree.flow.bindings import can_take_new_types
from transfer_functions.iree.flow.dispatches import DISPATCH, launch, new_types, runs_as_a_whole
from transfer_functions.iree.shaped import Operands
from transfer_functions.iree.util.functions import ENFORCED

INNER_MODULE = "flow.module"  # on an executable: the `ir.Module` in it
_EXPORT = "flow.export"  # on an exported function: the op that exports it


def _exports(executable: Op) -> list[Op]:
    ops = (op for region in executable.regions for block in region.blocks for op in block.ops)
    return [op for op in ops if op.name == "flow.executable.export"]


def _sole_function(executable: Op, inner: ir.Module) -> ir.Function | None:
    """If it has one name outside, and can be solved and retyped with no regard to its module."""
    functions, exports = list(inner.functions.values()), _exports(executable)
    if not len(functions) == len(exports) == len(inner.body.ops) == 1:
        return None
    [function] = functions
    if function.body is None or exports[0].attrs.get("function_ref") != ir.SymbolRef(function.name):
        return None
    calls = any(op.unread or "callee" in op.attrs for op in function.body.walk())
    return None if calls or not can_take_new_types(function.body.blocks[0]) else function


@FLOW.links
def link_executables(module: ir.Module) -> None:
    """A function joins the module of those who dispatch it, under the name that they use."""
    executables = [op for op in module.body.ops if INNER_MODULE in op.attrs]
    if not executables:
        return
    unseen = {name for op in module.walk() if op.unread for name in op.unread.symbols}
    for executable in executables:
        inner, name = executable.attrs[INNER_MODULE], executable.attrs.get("sym_name")
        for each in inner.functions.values():
            each.can_be_entry, each.enforced = False, ENFORCED
        if function := _sole_function(executable, inner):
            export = function.op.attrs[_EXPORT] = _exports(executable)[0]
            function.name = f"{name}::{export.attrs.get('sym_name')}"
            function.public = executable.attrs.get("sym_visibility") != "private" or name in unseen
            module.functions[function.name], inner.functions = function, {}


@FLOW.rule("flow.dispatch", calls="entry_points")
def dispatch(cx: Context, *operands: Abstract, entry_points: Any) -> tuple[Abstract, ...]:
    given = Operands(cx, DISPATCH, operands)
    named = [each.name for each in entry_points if isinstance(each, ir.SymbolRef)]
    function = cx.module.functions.get(named[0]) if len(named) == 1 else None
    if function is None or function.body is None or _EXPORT not in function.op.attrs:
        cx.may_fail("what its executable needs is not followed")
        cx.multiply_adds_unknown("what its executable does is not followed")
        return tuple(given.results())

    def run(args: Sequence[Abstract], wanted: Sequence[Value]) -> Sequence[Abstract]:
        return cx.call(named[0], args, wanted)[len(function.result_types) :]

    count = next(iter(function.op.attrs[_EXPORT].regions), None)
    workgroups = None if runs_as_a_whole(function.body, count) else cx.data_dependent()
    return launch(cx, given, function.body.blocks[0], run, workgroups)


@FLOW.retype("flow.dispatch")
def retype_dispatch(rx: Retyper, op: Op) -> None:
    """The executable ties its bindings to their sizes itself, so its types need not follow."""
    if rx.rewriter.is_solved(op):
        new_types(rx, op)[0].write()
