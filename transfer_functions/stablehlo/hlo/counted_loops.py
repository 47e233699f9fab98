"""Loops that count, as those of `scan` and `fori_loop` do."""

import re
from collections.abc import Sequence

from shapeinfer.dialects import ir
from shapeinfer.rules import Abstract, Context, Dim, Op, Ranked, Tensor, Unknown, Value, dims
from transfer_functions.stablehlo import contents
from transfer_functions.stablehlo.attributes import word

Values = Sequence[Abstract]
_MAY_MULTIPLY = re.compile(r"dot|einsum|convolution|dynamic_conv|composite|custom_call")


class Counter:
    """The `i` of a loop that runs while `i < n` and adds 1.

    Its number of rounds is known beforehand, and its sum cannot overflow.
    """

    def __init__(self, at: int, limit: Value, steady: set[int]) -> None:
        self._at, self._limit, self._steady = at, limit, steady

    @staticmethod
    def of(op: Op) -> "Counter | None":
        blocks = [block for region in op.regions for block in region.blocks if block.ops]
        if len(blocks) != 2 or len(op.regions) != 2:
            return None
        cond, body = blocks
        handed = body.ops[-1].operands
        test = cond.ops[-1].operands[0].op if cond.ops[-1].operands else None
        if not (test and test.name == "stablehlo.compare" and len(test.operands) == 2):
            return None
        counter, limit = test.operands
        if word(test.attrs.get("comparison_direction")) != "LT" or counter not in cond.args:
            return None
        if not len(cond.args) == len(body.args) == len(handed) == len(op.operands):
            return None
        at = cond.args.index(counter)
        steady = {index for index, arg in enumerate(body.args) if handed[index] is arg}
        changing = {arg for index, arg in enumerate(cond.args) if index not in steady}
        for inner in cond.walk():
            if _MAY_MULTIPLY.search(inner.name):  # the test is not counted in the cost
                return None
            if inner.regions or not changing.isdisjoint(inner.operands):
                changing.update(inner.results)
        is_counted = limit not in changing and _adds_one(handed[at], body.args[at])
        return Counter(at, limit, steady) if is_counted else None

    def run(self, cx: Context, initial: Values) -> tuple[Abstract, ...] | None:
        first = cx.read(initial[self._at])
        cx.run(0, initial, counts=False)
        start, limit = _number(cx, first), _number(cx, cx.current(self._limit))
        if start is None or limit is None or not isinstance(first, Tensor):
            return None
        states: list[Values] = []

        def counted(carried: Values, rounds: Dim) -> list[Abstract]:
            counter = contents.holding(first, [cx.simplify(start + rounds)])
            return [counter if at == self._at else each for at, each in enumerate(carried)]

        def step(round: Dim, carried: Values) -> tuple[Dim, Values]:
            after = cx.run(1, counted(carried, round))
            states.extend([carried, after])
            return 1, [first if at == self._at else each for at, each in enumerate(after)]

        trips = cx.simplify(dims.maximum(limit - start, 0))
        carried, _ = cx.loop(step, initial, trips=trips)
        tested = [self._at_any_test(cx, at, each, states) for at, each in enumerate(initial)]
        cx.run(0, tested, counts=False)
        return tuple(counted(carried, trips))

    def _at_any_test(self, cx: Context, at: int, first: Abstract, states: list[Values]) -> Abstract:
        """What holds of a carried value each time that the condition is tested."""
        if at in self._steady:
            return first
        seen = [cx.read(each) for each in (first, *(state[at] for state in states))]
        shapes = {each.shape if isinstance(each, Ranked) else None for each in seen}
        if len(shapes) == 1 and isinstance(seen[0], Ranked):
            return seen[0].without_data()
        return Unknown(cx.cause("disagreement", "the rounds of the loop disagree"))


def _number(cx: Context, known: Abstract) -> Dim | None:
    """The element of a scalar, if the inputs' sizes decide it."""
    if not (isinstance(known, Ranked) and known.data and not known.data.unknown and not known.rank):
        return None
    elements = contents.listed(known)
    if not elements or not all(symbol.name for symbol in dims.symbols_in(elements[0])):
        return None
    return cx.simplify(elements[0] + 0)


def _adds_one(sum: Value, counter: Value) -> bool:
    op = sum.op
    if not (op and op.name == "stablehlo.add" and len(op.operands) == 2 and counter in op.operands):
        return False
    step = op.operands[op.operands[0] is counter].op
    literal = step.attrs.get("value") if step and step.name == "stablehlo.constant" else None
    return isinstance(literal, ir.Literal) and contents.numbers(Tensor.from_literal(literal)) == [1]
