"""Dispatches. Each states the sizes of its results, and its body is solved for what it is given."""

from collections.abc import Callable, Sequence

from shapeinfer.dialects import Retyper, Rewriter, Route, ir
from shapeinfer.rules import (
    Abstract,
    Context,
    Dim,
    FoldContext,
    Op,
    Ranked,
    Value,
    dims,
)
from transfer_functions.iree import FLOW
from transfer_functions.iree.flow.bindings import (
    STORES,
    after_store,
    can_take_new_types,
    in_both,
    only_store,
)
from transfer_functions.iree.flow.types import access_of
from transfer_functions.iree.forms import ties_of
from transfer_functions.iree.shaped import Layout, NewTypes, Operands, as_size, as_stated
from transfer_functions.mlir.bodies import MOST_POINTS
from transfer_functions.mlir.size_lists import fold_sizes
from transfer_functions.mlir.type_steps import give_shape

REGION = Layout("**", result_sizes=0)  # and then the workload
DISPATCH = Layout("****", {1: 2}, result_sizes=3)  # the workload comes first
CALL = Layout("***", {0: 1}, result_sizes=2)

_LEFT_TO_THE_COMPILER = in_both("workgroup_count_from_slice")
_OF_WORKGROUPS = tuple(f"flow.dispatch.workgroup.{name}" for name in ("id", "count", "size"))

# Solves a body for these arguments, and returns what is known of these of its values.
Run = Callable[[Sequence[Abstract], Sequence[Value]], Sequence[Abstract]]


def runs_as_a_whole(body: ir.Region, count: ir.Region | None) -> bool:
    """Whether the body does all the work at once, and is yet to be shared out to workgroups."""
    if count and count.blocks and not any(op.name in _LEFT_TO_THE_COMPILER for op in count.walk()):
        makers = (number.op for last in count.exits for number in last.operands)
        return all(op and op.name == "arith.constant" and op.attrs["value"] == 1 for op in makers)
    return not any(op.name in _OF_WORKGROUPS for op in body.walk())


def _is_small(result: Abstract) -> bool:
    return isinstance(result, Ranked) and isinstance(n := result.numel, int) and n <= MOST_POINTS


def launch(
    cx: Context, given: Operands, block: ir.Block, run: Run, workgroups: Dim | None
) -> tuple[Abstract, ...]:
    """The block takes the arguments, and then each result that is not tied to one of them.

    It runs once for each of the workgroups, or with None just once.
    """
    passed, results, places = list(given.groups[1]), given.results(), []
    for result, tie in zip(results, ties_of(cx.op)):
        places.append(len(passed) if tie is None else tie)
        passed += [result] if tie is None else []
    cx.require_exactly(len(block.args), len(passed), "the number of the body's arguments")
    cx.require_at_most(max(places, default=-1), len(passed) - 1, "the argument of a tied result")
    if workgroups is not None:
        cx.loop(lambda round, _: (1, run(passed, ())), [], trips=workgroups)
        return tuple(results)
    # Sizes that are computed in a dispatch come back as the elements of a small result.
    stores = {
        index: store
        for index, at in enumerate(places)
        if _is_small(results[index]) and (store := only_store(block.args[at]))
    }
    stored = run(passed, [store.operands[0] for store in stores.values()])
    for (index, store), value in zip(stores.items(), stored):
        before, result = passed[places[index]], results[index]
        if isinstance(before, Ranked) and before.without_data() == result:
            results[index] = after_store(before, store, value)
    return tuple(results)


def _workgroups(cx: Context, workload: Sequence[Abstract]) -> Dim | None:
    """How many there are, as the op's second region computes it. None if it does not matter."""
    count = cx.op.regions[1] if len(cx.op.regions) > 1 and cx.op.regions[1].blocks else None
    numbers = cx.run(count, workload) if count else None
    if runs_as_a_whole(cx.op.regions[0], count):
        return None
    if numbers is None:
        return cx.data_dependent()
    return dims.product(dims.maximum(as_size(cx, number), 0) for number in numbers)


@FLOW.rule("flow.dispatch.workgroups")
def workgroups(cx: Context, *operands: Abstract) -> tuple[Abstract, ...]:
    def run(args: Sequence[Abstract], wanted: Sequence[Value]) -> Sequence[Abstract]:
        cx.run(0, args)
        return [cx.current(value) for value in wanted]

    given = Operands(cx, DISPATCH, operands)
    if not (cx.op.regions and cx.op.regions[0].blocks):
        cx.fail("the dispatch has no body")
    return launch(cx, given, cx.op.regions[0].blocks[0], run, _workgroups(cx, given.groups[0]))


def new_types(rx: Retyper, op: Op) -> tuple[NewTypes, list[ir.Type]]:
    """Also the types of what the body takes. A tied result goes on having its argument's."""
    types, span = NewTypes(rx, op, DISPATCH), DISPATCH.spans(op)[1]
    taken = [types.operands[at] for at in span]
    for index, (result, tie) in enumerate(zip(op.results, ties_of(op))):
        if tie is None:
            taken.append(types.results[index])
        elif tie < len(span) and rx.before(op.operands[span[tie]]) == result.type:
            types.results[index] = taken[tie]
    return types, taken


@FLOW.retype("flow.dispatch.workgroups")
def retype_workgroups(rx: Retyper, op: Op) -> None:
    """A binding must be dynamic just where its tensor is, for it is given the same sizes."""
    block = op.regions[0].blocks[0]
    if can_take_new_types(block) and all(map(rx.rewriter.is_reached, block.args)):
        types, taken = new_types(rx, op)
        types.write()
        for arg, type in zip(block.args, taken):
            if isinstance(type, ir.TensorType) and access_of(arg.type):
                give_shape(rx, arg, type.shape)  # type: ignore[arg-type]


def _only_computes(rewriter: Rewriter, op: Op) -> bool:
    """Whether it does nothing but fill its results."""
    inner = (each for each in op.walk() if each.name not in STORES)
    return all(r and (r.is_pure or r.terminator) for r in map(rewriter.rule, inner))


@FLOW.fold("flow.dispatch.workgroups")
def fold_workgroups(cx: FoldContext) -> Value | list[Value] | None:
    """One that has computed sizes becomes a constant, or goes with the last of its users."""
    if cx.may_fail or not cx.op.results:
        return None
    is_used = any(map(cx.rewriter.is_used, cx.op.results))
    if is_used and not getattr(cx.result, "data", None):
        return None
    if not _only_computes(cx.rewriter, cx.op):
        return None
    return fold_sizes(cx) if is_used else []


@FLOW.rule("flow.dispatch.region", routes=Route(yields={0: 0}, results=0))
def region(cx: Context, *operands: Abstract) -> tuple[Abstract, ...]:
    given = Operands(cx, REGION, operands)
    for count in (each for each in cx.op.regions[1:] if each.blocks):
        cx.run(count, given.groups[1])
    found = []
    for stated, value in zip(given.results(), map(cx.read, cx.run(0))):
        if isinstance(stated, Ranked) and isinstance(value, Ranked):
            value = as_stated(cx, value, stated, "a result and its stated sizes")
        found.append(value if isinstance(value, Ranked) else stated)
    return tuple(found)


@FLOW.retype("flow.dispatch.region")
def retype_region(rx: Retyper, op: Op) -> None:
    NewTypes(rx, op, REGION).write()
    for last in op.regions[0].exits:
        for index, result in enumerate(op.results):
            rx.demand(last, index, result.type)


@FLOW.rule("flow.call", effects=True)
def call(cx: Context, *operands: Abstract) -> tuple[Abstract, ...]:
    """The callee is outside the file, and keeps its types."""
    cx.may_fail("what the callee needs is not in the file")
    return tuple(Operands(cx, CALL, operands).results())


@FLOW.rule("flow.return", terminator=True)
def return_(cx: Context) -> None:
    """The solver hands the operands to the op around it."""


@FLOW.rule(*in_both("workload.ordinal"))
def ordinal(cx: Context, operand: Abstract) -> Abstract:
    return operand


@FLOW.rule(
    *_LEFT_TO_THE_COMPILER,
    *_OF_WORKGROUPS,
    "iree_tensor_ext.dispatch.workgroup_count_split_reduction_modifier",
)
def of_workgroups(cx: Context) -> tuple[Dim, ...]:
    return tuple(cx.data_dependent() for _ in cx.op.results)
