"""Once dispatches have been formed, IREE lowers no `tensor.cast` between them, only a reshape."""

from shapeinfer.dialects import Retyper, Rewriter, ir
from shapeinfer.rules import Op, Scalar, Tensor, Value
from transfer_functions.iree import FLOW, HAL, UTIL
from transfer_functions.iree.shaped import CONVERTED, NewTypes
from transfer_functions.mlir.op_parts import SEGMENTS, shape_of

_DISPATCHES = ("flow.dispatch", "flow.dispatch.workgroups", "flow.dispatch.region")


def _is_between_dispatches(op: Op) -> bool:
    around = op.enclosing
    while around and not around.isolated and around.name not in _DISPATCHES:
        around = around.enclosing
    return bool(around and around.name.startswith("util."))


def _size(rewriter: Rewriter, cast: Op, axis: int, number: int | None) -> Value:
    constant = Scalar("int", axis if number is None else number, ir.INDEX.dtype)
    made = rewriter.constant(cast, constant, ir.INDEX)
    assert made
    if number is not None:
        return made
    operands = [cast.operands[0], made]
    dim = rewriter.build(cast, "tensor.dim", operands, [ir.INDEX], hint="dim", checks=False)
    return dim.results[0]


def _as_reshape(rewriter: Rewriter, cast: Op) -> None:
    [source], [result] = cast.operands, cast.results
    old, new = shape_of(source), shape_of(result)
    if old is None or new is None:
        return
    sizes = {
        axis: _size(rewriter, cast, axis, b if a is None else a)
        for axis, (a, b) in enumerate(zip(old, new))
        if None in (a, b)
    }
    groups = [[sizes[axis] for axis in sizes if shape[axis] is None] for shape in (old, new)]
    operands, attrs = [source, *groups[0], *groups[1]], {SEGMENTS: [1, *map(len, groups)]}
    name = "flow.tensor.reshape"
    made = rewriter.build(cast, name, operands, [result.type], attrs, hint="cast", checks=False)
    rewriter.replace(result, made.results[0], before=cast)
    rewriter.erase(cast)


@FLOW.finishes
@HAL.finishes
@UTIL.finishes
def reshape_for_casts(rewriter: Rewriter) -> None:
    """Only those that we have added."""
    casts = (op for op in rewriter.body.walk() if op.name == "tensor.cast" and op.source is None)
    ours = list(filter(_is_between_dispatches, casts))
    if ours and any(op.name in _DISPATCHES for op in rewriter.module.walk()):
        for cast in ours:
            _as_reshape(rewriter, cast)


def _needs(rx: Retyper, user: Op, index: int, type: ir.Type) -> bool:
    """Whether this use would only be given its type again, through a cast."""
    rewriter = rx.rewriter
    rule = rewriter.rule(user)
    holder = user.enclosing if rule and rule.terminator else user
    if holder is rewriter.function.op:
        return rewriter.function.result_types[index:][:1] == [type]
    if rule and rule.calls and isinstance(named := user.attrs.get(rule.calls), ir.SymbolRef):
        callee = rewriter.module.functions.get(named.name)
        return not (callee and callee.body) or all(
            arg.type == type and (callee.public or rx.best(arg) == type)
            for arg in callee.args[index:][:1]
        )
    around = holder and rewriter.rule(holder)
    for route in around.routes if around else ():
        for values, uses in route.lanes(holder) if holder else ():
            if (user, index) in uses:
                return any(rx.best(value) == type for value in values)
    return user.name.startswith("util.global.") or not rx.takes_new_types(user)


@FLOW.retype("flow.tensor.reshape")
def retype_reshape(rx: Retyper, op: Op) -> None:
    """One that stands for a cast stays as it is, or each run would add another."""
    if rx.rewriter.is_solved(op):
        types, [result] = NewTypes(rx, op, CONVERTED), op.results
        known = [rx.rewriter.known(value) for value in (op.operands[0], result)]
        is_cast = len({each.shape for each in known if isinstance(each, Tensor)}) == 1
        if is_cast and all(_needs(rx, *use, result.type) for use in rx.rewriter.uses(result)):
            types.results = [result.type]
        types.write()
