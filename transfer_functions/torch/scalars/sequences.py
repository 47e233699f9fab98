"""Functions of lists of numbers, which shape code is made of."""

from collections.abc import Callable, Sequence

from shapeinfer.rules import Context, Dim, Items, Scalar, dims, dtypes
from transfer_functions.common import elements as el
from transfer_functions.common.broadcasting import broadcast_shapes
from transfer_functions.common.elements import Kernel
from transfer_functions.common.overflow import provided_within
from transfer_functions.torch import TORCH
from transfer_functions.torch.arguments import aten
from transfer_functions.torch.scalars.arithmetic import calculated


def _equal(cx: Context, a: Items, b: Items) -> Dim:
    if a.items is None or b.items is None:
        return dims.all_of(dims.equals(a.length, b.length), cx.data_dependent(0, 1))
    if a.length != b.length:
        return 0
    return dims.all_of(*(_same(cx, *pair) for pair in zip(a.items, b.items)))


def _same(cx: Context, a: object, b: object) -> Dim:
    if isinstance(a, Scalar) and isinstance(b, Scalar):
        return cx.flag(calculated(cx, el.EQ, a, b, gives="bool"))
    return cx.data_dependent(0, 1)


@TORCH.rule(*aten("eq.int_list eq.float_list eq.bool_list"))
def equal(cx: Context, a: Items, b: Items) -> Scalar:
    return Scalar.flag(_equal(cx, a, b))


@TORCH.rule(*aten("ne.int_list ne.float_list ne.bool_list"))
def differ(cx: Context, a: Items, b: Items) -> Scalar:
    return Scalar.flag(1 - _equal(cx, a, b))


@TORCH.rule("aten.__contains__.int_list", "aten.__contains__.float_list")
def contains(cx: Context, list: Sequence[Scalar], item: Scalar) -> Scalar:
    return Scalar.flag(dims.any_of(*(_same(cx, each, item) for each in list)))


@TORCH.rule("aten.all.bool", "aten.all.int")
def all_(cx: Context, self: Sequence[Dim]) -> Scalar:
    return Scalar.flag(dims.all_of(*(dims.differs(each, 0) for each in self)))


@TORCH.rule("aten.any.bool", "aten.any.int")
def any_(cx: Context, self: Sequence[Dim]) -> Scalar:
    return Scalar.flag(dims.any_of(*(dims.differs(each, 0) for each in self)))


@TORCH.rule("aten.sum.int", "aten.sum.bool")
def sum_(cx: Context, self: Sequence[Dim]) -> Dim:
    """TorchScript adds in 32 bits, and compilers in 64."""
    total = sum(self)
    fits = provided_within(cx, total, *dtypes.INT32.limits, "the sum of a list fits 32 bits")
    return total if fits else cx.unknown_int(like=total)


def extreme(kernel: Kernel) -> Callable[[Context, Sequence[Scalar]], Scalar]:
    def infer(cx: Context, self: Sequence[Scalar]) -> Scalar:
        if not self:
            cx.fail("the list is empty")
        found = self[0]
        for each in self[1:]:
            found = calculated(cx, kernel, found, each)
        return found

    return infer


TORCH.rule("prim.min.self_int")(extreme(el.MINIMUM))
TORCH.rule("prim.max.self_int")(extreme(el.MAXIMUM))


@TORCH.rule("aten._infer_size", "aten.broadcast_shapes", "prim.BroadcastSizes")
def broadcast_sizes(cx: Context, *shapes: Sequence[Dim]) -> list[Dim]:
    return list(broadcast_shapes(cx, *map(tuple, shapes)) or ())


@TORCH.rule("aten.Size")
def as_size(cx: Context, sizes: Items) -> Items:
    return sizes
