"""Tensors that enter and leave. A buffer view is described as the tensor that it holds.

Its elements never are: they can be overwritten.
"""

from collections.abc import Sequence

from shapeinfer.dialects import Retyper, ir
from shapeinfer.rules import Abstract, Context, Dim, DType, Op, Ranked, Tensor, Value
from shapeinfer.syntax import GENERIC, spell
from transfer_functions.iree import HAL
from transfer_functions.iree.shaped import (
    Layout,
    NewTypes,
    Operands,
    as_it_comes,
    dynamic_count,
    with_sizes,
)

IMPORT = Layout("1***", result_sizes=1)  # and then a fence and an offset
_EXPORT = Layout("1*", {0: 1})
_STORED = {
    "hal.tensor.alias": Layout("1*1*", {0: 1}, like=0),
    "hal.tensor.transients": Layout("1*1", {0: 1}, like=0),
}


def is_view(value: Value) -> bool:
    return value.type == ir.OtherType(HAL, "!hal.buffer_view")


def is_checked_import(op: Op) -> bool:
    """Whether it fails unless its source is a view of the stated shape."""
    groups = IMPORT.values(op) if op.name == "hal.tensor.import" else None
    return bool(groups and is_view(groups[0][0]) and not groups[3])


def _held(cx: Context, type: object, sizes: Sequence[Dim]) -> Tensor:
    """What the buffer holds. Its type has as many `?`s as the program's tensor."""
    if not isinstance(type, ir.TensorType) or dynamic_count(type) != len(sizes):
        cx.give_up("the type of what the buffer holds does not fit the sizes")
    return with_sizes(cx, type, iter(sizes))


def _is_same_storage(a: DType, b: DType) -> bool:
    """The runtime does not tell signs apart, and keeps a bool in a byte."""
    whole = all(each.is_integer or each.kind == "bool" for each in (a, b))
    return a is b or (whole and (max(a.bits, 8) == max(b.bits, 8) or "index" in (a.name, b.name)))


@HAL.rule("hal.tensor.import", effects=True)
def import_(cx: Context, *operands: Abstract) -> Tensor:
    given = Operands(cx, IMPORT, operands)
    result, [view] = given.result(), given.groups[0]
    if not (is_checked_import(cx.op) and isinstance(view, Ranked)):
        cx.may_fail("the buffer must be large enough, and a view of it must have this shape")
        return result
    held = _held(cx, cx.op.attrs.get("target_encoding", cx.op.results[0].type), given.sizes(1))
    cx.require_same_shape(view.shape, held.shape or (), "the buffer view and its tensor")
    if view.dtype and held.dtype and not _is_same_storage(view.dtype, held.dtype):
        cx.require_same_dtype(view.dtype, held.dtype, what="the buffer view and its tensor")
    return result


@HAL.rule("hal.tensor.export")
def export(cx: Context, *operands: Abstract) -> Abstract:
    given = Operands(cx, _EXPORT, operands)
    if not is_view(cx.op.results[0]):
        return cx.unknown()
    return _held(cx, cx.op.attrs.get("source_encoding", cx.op.operands[0].type), given.sizes(1))


def _follow(op: Op, key: str, old: ir.Type, new: ir.Type) -> None:
    """The type of what the buffer holds takes the sizes that the tensor's type has taken."""
    held = op.attrs.get(key)
    if isinstance(held, ir.TensorType) and held.shape is not None and old != new:
        pairs = zip(getattr(old, "shape", None) or (), getattr(new, "shape", None) or ())
        sizes = (now for was, now in pairs if was is None)
        shape = tuple(next(sizes) if n is None else n for n in held.shape)
        op.attrs |= {key: held.with_shape(shape)}
        op.source = op.source.copy()
        for written in (op.source.extra, op.source.attributes):
            if op.source.syntax is GENERIC and key in (written or ()):
                written[key] = f"{key} = {spell(op.attrs[key])}"


@HAL.retype("hal.tensor.import")
def retype_import(rx: Retyper, op: Op) -> None:
    if rx.rewriter.is_solved(op):
        types = NewTypes(rx, op, IMPORT)
        _follow(op, "target_encoding", op.results[0].type, types.results[0])
        types.write()


@HAL.retype("hal.tensor.export")
def retype_export(rx: Retyper, op: Op) -> None:
    if rx.rewriter.is_solved(op):
        types = NewTypes(rx, op, _EXPORT)
        _follow(op, "source_encoding", rx.before(op.operands[0]), types.operands[0])
        types.write()


@HAL.rule(*_STORED, effects=True)
def in_storage(cx: Context, *operands: Abstract) -> Tensor:
    given = Operands(cx, _STORED[cx.op.name], operands)
    source, [storage] = given.tensor(0), given.groups[2]
    if cx.op.name == "hal.tensor.alias" and isinstance(storage, Ranked):
        if storage.dtype is source.dtype:
            cx.require_at_least(storage.numel, source.numel, "the room in the storage")
            return source
    cx.may_fail("the storage must be large enough")
    return source


for _name, _layout in _STORED.items():
    HAL.retype(_name)(_layout.retype)


@HAL.rule("hal.tensor.barrier", effects=True)
def barrier(cx: Context, *operands: Abstract) -> tuple[Abstract, ...]:
    return operands[:-1]


@HAL.retype("hal.tensor.barrier")
def retype_barrier(rx: Retyper, op: Op) -> None:
    for index, (operand, result) in enumerate(zip(op.operands, op.results)):
        rx.demand(op, index, type := as_it_comes(rx, operand))
        rx.give(result, type)


@HAL.rule("hal.buffer_view.dim")
def dim(cx: Context, view: Ranked, *, index: int) -> Dim:
    cx.require_at_least(index, 0, "the index of the dim")
    return view.shape[cx.normalize_axis(index, view.rank)]


@HAL.rule("hal.buffer_view.rank")
def rank(cx: Context, view: Ranked) -> int:
    return view.rank


@HAL.rule("hal.buffer_view.assert", effects=True)
def assert_(cx: Context, view: Ranked, type: Abstract, encoding: Abstract, *sizes: Dim) -> None:
    cx.require_same_shape(view.shape, sizes, "the buffer view and what is asserted of it")
    cx.may_fail_on_contents()


@HAL.rule("hal.buffer_view.create")
def create(cx: Context, buffer: Abstract, *numbers: Dim) -> Tensor:
    """After the offset, the length, the element type and the encoding come the sizes."""
    cx.may_fail("the buffer must be large enough")
    return Tensor(numbers[4:], None)


@HAL.rule(
    *(f"hal.buffer_view.{name}" for name in ("buffer", "element_type", "encoding_type")),
    *(f"hal.{name}" for name in ("element_type", "encoding_type", "devices.count", "devices.get")),
)
def of_the_runtime(cx: Context) -> Abstract:
    return cx.unknown()


@HAL.rule(
    *(f"hal.fence.{name}" for name in ("create", "join", "query", "signal", "fail", "await")),
    "hal.buffer_view.trace",
    effects=True,
)
def on_the_runtime(cx: Context) -> tuple[Abstract, ...]:
    return tuple(cx.unknown(result.type) for result in cx.op.results)
