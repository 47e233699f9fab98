"""Branches, loops, variables, and ops that a backend defines."""

from collections.abc import Sequence

from shapeinfer.rules import Abstract, Context, Dim, Op, Retyper, retype, rule


@rule("tosa.yield", terminator=True)
def yield_(cx: Context) -> None:
    """The solver hands the operands to the op around it."""


@rule("tosa.cond_if")
def cond_if(cx: Context, condition: Abstract, *inputs: Abstract) -> tuple[Abstract, ...]:
    return cx.branch(cx.flag(condition), lambda: cx.run(0, inputs), lambda: cx.run(1, inputs))


@rule("tosa.while_loop")
def while_loop(cx: Context, *inputs: Abstract) -> tuple[Abstract, ...]:
    def round(number: Dim, carried: Sequence[Abstract]) -> tuple[Dim, Sequence[Abstract]]:
        go_on = cx.flag(cx.run(0, carried)[0])
        return go_on, cx.branch(go_on, lambda: cx.run(1, carried), lambda: carried)

    return cx.loop(round, inputs)[0]


@rule("tosa.variable_read", "tosa.variable_write", effects=True)
def variable(cx: Context) -> tuple[Abstract, ...]:
    return tuple(cx.unknown(result.type) for result in cx.op.results)


@retype("tosa.cond_if")
def retype_cond_if(rx: Retyper, op: Op) -> None:
    blocks = [block for region in op.regions for block in region.blocks]
    for at in range(len(op.operands) - 1):
        if args := [block.args[at] for block in blocks if block.args]:
            rx.tie(args, [(op, at + 1)])
    for at, result in enumerate(op.results):
        rx.tie([result], [(block.ops[-1], at) for block in blocks])


@retype("tosa.while_loop")
def retype_while_loop(rx: Retyper, op: Op) -> None:
    test, body = (region.blocks[0] for region in op.regions)
    for at, values in enumerate(zip(op.results, test.args, body.args)):
        rx.tie(values, [(op, at), (body.ops[-1], at)])
