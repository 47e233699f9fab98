"""Loads and stores inside a dispatch, and what the stores leave in its results."""

from collections.abc import Sequence
from typing import Any

from shapeinfer.dialects import Retyper, ir
from shapeinfer.rules import Abstract, Context, Dim, Op, Ranked, Tensor, Value
from transfer_functions.iree import FLOW
from transfer_functions.iree.flow.tensors import require_inside, updated
from transfer_functions.iree.flow.types import access_of
from transfer_functions.iree.shaped import Layout, NewTypes, Operands, as_it_comes
from transfer_functions.mlir.op_parts import DYNAMIC, shape_of
from transfer_functions.mlir.tensor.slices import Slice, extract_slice, insert_slice, kept_axes
from transfer_functions.mlir.type_steps import MixedLists, best_sizes, demand_shape, give_shape


def in_both(name: str) -> tuple[str, str]:
    """Today's name, and the one from before `iree_tensor_ext` was split off."""
    return f"iree_tensor_ext.dispatch.{name}", f"flow.dispatch.{name}"


LOADS, STORES = in_both("tensor.load"), in_both("tensor.store")
_TIE = "flow.dispatch.tie_shape"
_LOAD, _STORE = Layout("1****", {0: 1}), Layout("11****", {1: 2})
_LISTS = ("static_offsets", "static_sizes", "static_strides")


def _entries(cx: Context, given: Operands, whole: Ranked) -> list[Dim]:
    """The offsets, sizes and strides that are operands. The part must lie inside the whole."""
    entries = [size for group in (-3, -2, -1) for size in given.sizes(group)]
    require_inside(cx, whole, *Slice.of(cx, whole, entries))
    return entries


@FLOW.rule(*LOADS)
def load(cx: Context, *operands: Abstract) -> Tensor:
    given = Operands(cx, _LOAD, operands)
    source = given.tensor(0)
    if access_of(cx.op.operands[0].type) != "readonly":
        source = source.without_data()
    return extract_slice(cx, source, *_entries(cx, given, source))


@FLOW.rule(*STORES, writes="operands")
def store(cx: Context, *operands: Abstract) -> None:
    given = Operands(cx, _STORE, operands)
    target = given.tensor(1).without_data()
    insert_slice(cx, given.tensor(0), target, *_entries(cx, given, target))


def _make_static(rx: Retyper, op: Op, part: Value, found: Sequence[Any]) -> list[int | None]:
    """State the entries that are numbers. Returns the sizes that the part's type must have."""
    written = [op.attrs[name] for name in _LISTS]
    first = len(op.operands) - sum(entries.count(DYNAMIC) for entries in written)
    kept = kept_axes(written[1], getattr(rx.before(part), "shape", None) or ()) or []
    lists = MixedLists(rx, op, first, *_LISTS)
    offsets, sizes, strides = lists.numbers
    for axis, size in zip(kept, found):
        sizes[axis] = size if sizes[axis] is None else sizes[axis]
    natural = [None if offset is None or offset < 0 else offset for offset in offsets]
    lists.make_static(natural, sizes, [step if step and step > 0 else None for step in strides])
    return [sizes[axis] for axis in kept]


@FLOW.retype(*LOADS)
def retype_load(rx: Retyper, op: Op) -> None:
    if rx.rewriter.is_solved(op):
        [result] = op.results
        shape = _make_static(rx, op, result, best_sizes(rx, result) or ())
        NewTypes(rx, op, _LOAD).write()
        give_shape(rx, result, shape)


@FLOW.retype(*STORES)
def retype_store(rx: Retyper, op: Op) -> None:
    if rx.rewriter.is_solved(op):
        value = op.operands[0]
        shape = _make_static(rx, op, value, getattr(as_it_comes(rx, value), "shape", None) or ())
        NewTypes(rx, op, _STORE).write()
        demand_shape(rx, op, 0, shape)


def users_of(binding: Value) -> list[Op]:
    """Of a block's argument, and of each name that a tie gives it. The ties are left out."""
    assert isinstance(binding.owner, ir.Block) and binding.owner.region
    names, users = {binding}, []
    for op in binding.owner.region.walk():
        if not names.isdisjoint(op.operands):
            if op.name == _TIE:
                names.update(op.results)
            else:
                users.append(op)
    return users


def can_take_new_types(block: ir.Block) -> bool:
    """There is no cast for a binding, so each user must follow its type."""
    users = (op for op in block.region.walk() if op.name not in (*LOADS, *STORES, _TIE))  # type: ignore[union-attr]
    return not any(access_of(operand.type) for op in users for operand in op.operands)


def only_store(binding: Value) -> Op | None:
    """The one op that writes into it, if that surely runs and says in numbers where."""
    writers = [op for op in users_of(binding) if op.name not in LOADS]
    if len(writers) != 1 or writers[0].name not in STORES or writers[0].parent is not binding.owner:
        return None
    offsets, sizes, strides = (writers[0].attrs.get(name) for name in _LISTS)
    if not all(isinstance(each, list) for each in (offsets, sizes, strides)):
        return None
    return None if DYNAMIC in offsets or set(strides) - {1} else writers[0]  # type: ignore[operator,arg-type]


def after_store(target: Ranked, store: Op, stored: Abstract) -> Tensor:
    """What a binding holds in the end, if this has been its `only_store`."""
    offsets, sizes = [store.attrs[name] for name in _LISTS[:2]]
    kept = kept_axes(sizes, shape_of(store.operands[0]) or ())
    if not isinstance(stored, Ranked) or kept is None or stored.dtype is not target.dtype:
        return target.without_data()
    known = dict(zip(kept, stored.shape))
    return updated(target, stored, offsets, [known.get(axis, 1) for axis in range(len(sizes))])
