"""What is put into a list, a tuple or an optional, only to be taken out again."""

from collections.abc import Sequence

from shapeinfer.dialects import ir
from shapeinfer.rules import Abstract, FoldContext, Value
from transfer_functions.torch import TORCH, known


def _items(cx: FoldContext) -> Sequence[Value] | None:
    container = cx.operands[0]
    made = known.made_by(container, "prim.ListConstruct", "prim.TupleConstruct")
    if made is None or cx.may_fail:
        return None
    is_fixed = isinstance(container.type, ir.TupleType)
    return made.operands if is_fixed or known.never_changes(cx.rewriter, container) else None


def _as_results(cx: FoldContext, values: Sequence[Value]) -> Sequence[Value] | None:
    """The values, if at most a cast of a tensor stands between them and the op's results."""

    def fits(have: ir.Type, wanted: ir.Type) -> bool:
        if isinstance(have, ir.TensorType) and isinstance(wanted, ir.TensorType):
            return have.mutable == wanted.mutable and have.is_compatible(wanted)
        return have == wanted

    pairs = zip(values, cx.op.results)
    same = len(values) == len(cx.op.results) and all(fits(a.type, b.type) for a, b in pairs)
    return values if same else None


@TORCH.fold("prim.ListUnpack", "prim.TupleUnpack")
def unpack(cx: FoldContext, container: Abstract) -> Sequence[Value] | None:
    items = _items(cx)
    return _as_results(cx, items) if items else None


@TORCH.fold("aten.__getitem__.t", "prim.TupleIndex")
def item(cx: FoldContext, container: Abstract, index: int) -> Sequence[Value] | None:
    items = _items(cx)
    return _as_results(cx, [items[index]]) if items and -len(items) <= index < len(items) else None


@TORCH.fold("prim.unchecked_cast", "aten._unwrap_optional")
def unwrap(cx: FoldContext, optional: Abstract) -> Sequence[Value] | None:
    made = known.made_by(cx.operands[0], "derefine")
    return _as_results(cx, made.operands) if made else None
