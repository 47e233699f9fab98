"""Tuples. They have no cast, so one gets a new type only if it is at once taken apart."""

from shapeinfer.dialects import Retyper, ir
from shapeinfer.rules import Abstract, Context, FoldContext, Op, Tuple, Value
from transfer_functions.stablehlo import HLO


@HLO.rule("stablehlo.tuple")
def tuple_(cx: Context, *items: Abstract) -> Abstract:
    return Tuple(items)


HLO.retype("stablehlo.tuple")(Retyper.keep)  # its type spells those of its operands


@HLO.rule("stablehlo.get_tuple_element")
def get_tuple_element(cx: Context, whole: Tuple, *, index: int) -> Abstract:
    if not 0 <= index < len(whole.items):
        cx.fail(f"a tuple of {len(whole.items)} has no element {index}")
    return whole.items[index]


@HLO.fold("stablehlo.get_tuple_element")
def element_put_in(cx: FoldContext, *, index: int) -> Value | None:
    maker = cx.operands[0].op
    if maker and maker.name == "stablehlo.tuple" and 0 <= index < len(maker.operands):
        return maker.operands[index]
    return None


def refine_tuples(retyper: Retyper, op: Op) -> None:
    for result in op.results:
        type, known = result.type, retyper.rewriter.known(result)
        users = {user.name for user, _ in retyper.rewriter.uses(result)}
        if isinstance(type, ir.TupleType) and isinstance(known, Tuple):
            if users <= {"stablehlo.get_tuple_element"} and len(type.items) == len(known.items):
                items = tuple(map(retyper.narrowed, type.items, known.items))
                retyper.give(result, ir.TupleType(type.family, items))
