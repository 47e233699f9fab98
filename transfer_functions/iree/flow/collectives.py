"""Ops that exchange tensors among the devices of a channel, whose number is not known."""

from shapeinfer.dialects import Retyper
from shapeinfer.rules import Abstract, Context, Dim, Op, Tensor
from transfer_functions.iree import FLOW
from transfer_functions.iree.shaped import Layout, Operands

_NAMES = ("all_gather", "all_reduce", "all_to_all", "reduce_scatter", "send_recv")


def _layout(op: Op) -> Layout:
    """The target and its sizes, the source and the channel; and then perhaps two devices."""
    return Layout("1*11" + "11" * op.name.endswith("send_recv"), {0: 1}, like=0)


@FLOW.rule(*(f"flow.collective.{name}" for name in _NAMES), effects=True)
def collective(cx: Context, *operands: Abstract) -> Tensor:
    given = Operands(cx, _layout(cx.op), operands)
    target, source = given.tensor(0), given.tensor(2)
    if cx.op.name.endswith(("all_gather", "reduce_scatter")):
        cx.may_fail("one tensor must have the elements of the other once for each device")
    else:
        cx.require_equal(target.numel, source.numel, "the number of elements")
    return target.without_data()


@FLOW.retype("flow.collective.*")
def retype_collective(rx: Retyper, op: Op) -> None:
    _layout(op).retype(rx, op)


@FLOW.rule("flow.channel.default", "flow.channel.split", effects=True)
def channel(cx: Context) -> Abstract:
    return cx.unknown()


@FLOW.rule("flow.channel.rank", "flow.channel.count")
def of_channel(cx: Context) -> Dim:
    """A device that takes no part has the rank -1."""
    return cx.unknown_int()
