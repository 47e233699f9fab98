"""What rewrites ask about an op's operands. The answers hold just before the op."""

from shapeinfer.dialects import Rewriter, ir
from shapeinfer.rules import Abstract, Items, Op, Scalar, Tensor, Unknown, Value
from transfer_functions.torch.arguments import aten

# Each of these undoes itself.
SWAPPING = frozenset(aten("transpose.int swapaxes swapdims t mT numpy_T"))
_LIST_MAKERS = (
    "prim.ListConstruct", "aten.size", "aten.slice.t", "aten.add.t", "aten.list.t",
    "aten.mul.left_t",
)  # fmt: skip


def short_name(op: Op) -> str:
    return op.name.removeprefix("torch.").removesuffix(".default")


def made_by(value: Value, *names: str) -> Op | None:
    return value.op if value.op and short_name(value.op) in names else None


def is_value_tensor(value: Value) -> bool:
    return isinstance(value.type, ir.TensorType) and not value.type.mutable


def operand(rewriter: Rewriter, op: Op, index: int) -> Abstract:
    step = rewriter.step(op)
    return step.operands[index] if step and index < len(step.operands) else Unknown()


def as_tensor(known: Abstract) -> Tensor:
    return known if isinstance(known, Tensor) else Tensor()


def as_int(known: Abstract) -> int | None:
    """A bool counts as 0 or 1."""
    return known.value if isinstance(known, Scalar) and isinstance(known.value, int) else None


def as_ints(known: Abstract) -> list[int] | None:
    if not isinstance(known, Items) or known.items is None:
        return None
    numbers = [number for number in map(as_int, known.items) if number is not None]
    return numbers if len(numbers) == len(known.items) else None


def _only_reads_lists(rewriter: Rewriter, user: Op) -> bool:
    rule = rewriter.rule(user)
    if not rule or rule.calls or rule.terminator or user.regions:
        return False
    if user.name.endswith("Unpack") or short_name(user) == "aten.__getitem__.t":
        return True
    if rule.writes:
        return isinstance(user.operands[0].type, ir.TensorType)
    keeps_nothing = (isinstance(r.type, ir.TensorType | ir.ScalarType) for r in user.results)
    return bool(user.results) and all(keeps_nothing)


def never_changes(rewriter: Rewriter, items: Value) -> bool:
    """Whether a list is made here, and reaches nothing that could write into it."""
    return bool(made_by(items, *_LIST_MAKERS)) and rewriter.all_users(items, _only_reads_lists)


def axis_order(rewriter: Rewriter, op: Op, name: str) -> list[int] | None:
    """For each axis of a transposed tensor, the operand's axis that it is."""
    if name == "aten.permute":
        order = as_ints(operand(rewriter, op, 1))
        axes = None if order is None else [axis % len(order) for axis in order]
        return axes if axes is not None and len(set(axes)) == len(axes) else None
    rank = as_tensor(operand(rewriter, op, 0)).rank
    if rank is None or name not in SWAPPING:
        return None
    axes = list(range(rank))
    if name in ("aten.t", "aten.numpy_T") or rank < 2:
        return axes[::-1]
    given = (as_int(operand(rewriter, op, index)) for index in (1, 2))
    a, b = (-2, -1) if name == "aten.mT" else given
    if a is None or b is None or not all(-rank <= axis < rank for axis in (a, b)):
        return None
    axes[a], axes[b] = axes[b], axes[a]
    return axes
