"""Globals. An immutable one is its initial value, or what an initializer has stored in it."""

from collections import Counter
from typing import Any, NamedTuple

from shapeinfer.dialects import Retyper, ir
from shapeinfer.rules import Abstract, Context, Op, Scalar, Tensor, dtypes
from transfer_functions.common.overflow import wrapped_exactly
from transfer_functions.iree import UTIL

_SOURCE = "util.source"  # on a load: the `Source` of its value


class Source(NamedTuple):
    initial_value: Any
    store: Op | None


def _name_in(op: Op) -> str | None:
    named = op.attrs.get("global")
    return named.name if isinstance(named, ir.SymbolRef) else None


def _put_initializers_first(module: ir.Module) -> list[ir.Function]:
    """They are solved in this order, so a load finds what they have stored."""
    functions = list(module.functions.values())
    first = [each for each in functions if each.op.name == "util.initializer"]
    for number, initializer in enumerate(first, 1):
        initializer.name = "util.initializer" + f" {number}" * (number > 1)
    module.functions = {each.name: each for each in (*first, *functions)}
    return first


def _sure_stores(initializers: list[ir.Function]) -> dict[str | None, Op]:
    """Those that surely run, and do so before any function can have been called."""
    found: dict[str | None, Op] = {}
    for body in (each.body for each in initializers if each.body):
        for op in body.walk():
            if op.unread or "call" in op.name:
                return found
            if op.name == "util.global.store" and op.parent is body.blocks[0]:
                found[_name_in(op)] = op
    return found


@UTIL.links
def link_globals(module: ir.Module) -> None:
    initializers = _put_initializers_first(module)
    fixed = {
        op.attrs.get("sym_name"): op
        for op in module.body.ops
        if op.name == "util.global" and not op.attrs.get("is_mutable")
        if "never" not in str(op.attrs.get("inlining_policy"))
    }
    if not fixed:
        return
    loads, writes = [], Counter[str | None]()
    for op in module.walk():
        if op.name == "util.global.load":
            loads.append(op)
        elif op.unread or "global" in op.attrs:
            writes.update(op.unread.symbols if op.unread else [_name_in(op)])
    stores = _sure_stores(initializers)
    early = {op for each in initializers if each.body for op in each.body.walk()}
    for load in loads:
        name = _name_in(load)
        store = stores.get(name)
        if name in fixed and writes[name] == bool(store):
            if not (store and load in early and load.start < store.start):
                load.attrs |= {_SOURCE: Source(fixed[name].attrs.get("initial_value"), store)}


def constant(cx: Context, value: Any) -> Abstract:
    """What an attribute says of the op's result."""
    type = cx.op.results[0].type
    if isinstance(value, ir.Literal) and isinstance(type, ir.TensorType):
        return Tensor.from_literal(value)
    if isinstance(value, int) and isinstance(type, ir.ScalarType) and type.kind in ("int", "bool"):
        return Scalar(type.kind, wrapped_exactly(int(value), type.dtype or dtypes.INT64))
    return cx.unknown()


@UTIL.rule("util.global")
def declare(cx: Context) -> None:
    """Its loads have been linked to it."""


@UTIL.rule("util.global.load")
def load(cx: Context) -> Abstract:
    initial_value, store = cx.op.attrs.get(_SOURCE, (None, None))
    if store is None:
        return constant(cx, initial_value)
    return cx.outer_value(store.operands[0]) or cx.unknown()


@UTIL.rule("util.global.address", "util.global.load.indirect")
def through_pointer(cx: Context) -> Abstract:
    return cx.unknown()


@UTIL.rule("util.global.store", "util.global.store.indirect", effects=True)
def store(cx: Context) -> None:
    """The global keeps its type, so a new one is cast back."""


UTIL.retype("util.global.*")(Retyper.keep)
