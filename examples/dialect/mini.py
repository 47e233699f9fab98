"""A whole dialect in one file. Pass it with `--rules`; docs/dialects.md walks through it."""

from shapeinfer.dialects import Dialect, Rewriter, Route, ir
from shapeinfer.rules import Abstract, Context, FoldContext, Op, Ranked, Tensor, TensorType, Value
from shapeinfer.syntax import CALL, FUNCTION, TERMINATOR, ParseError, Parser, formats, spell_shaped

MINI = Dialect("mini", contracts=["mini-device"])

# Its type: `!mini.array<2x?xf32>`


@MINI.reads_types
def read_type(parser: Parser, name: str) -> TensorType:
    if name != "array":
        raise ParseError(f"there is no type `!mini.{name}`", parser.pos)
    return parser.shaped(MINI)


@MINI.spells_types
def spell_type(type: TensorType) -> str:
    return f"!mini.array{spell_shaped(type)}"


# Its syntax. An op that is not named here takes the generic form.

MINI.syntax(FUNCTION, "mini.func")
MINI.syntax(CALL, "mini.call")
MINI.syntax(TERMINATOR, "mini.return", "mini.yield")
formats(
    MINI,
    "mini",
    {
        "cast": "%0 {} : $0 to <results>",
        "tile": "%0 by #times:int {} : $0 -> <results>",
        "repeat": "#times:int from %0 {} : $0 -> <results> <region>",
    },
)

# Functions and casts


@MINI.rule("mini.return", "mini.yield", terminator=True)
def leave(cx: Context) -> None:
    """The operands go to the op around the block, or to the caller."""


@MINI.rule("mini.call", calls="callee")
def call(cx: Context, *args: Abstract, callee: ir.SymbolRef) -> tuple[Abstract, ...]:
    return cx.call(callee.name, args)


@MINI.rule("mini.cast", casts=True)
def cast(cx: Context, x: Tensor) -> Tensor:
    return x


@MINI.builds_casts
def build_cast(rewriter: Rewriter, before: Op | ir.Block, value: Value, type: ir.Type) -> Value:
    made = rewriter.build(before, "mini.cast", [value], [type], hint="cast", checks=False)
    return made.results[0]


# An op with a fold, and an op with a region


@MINI.rule("mini.tile", dtype_from="x", rank_from="x")
def tile(cx: Context, x: Ranked, *, times: int) -> Tensor:
    """So many copies of `x`, one after another along its first axis."""
    cx.require_at_least(x.rank, 1, what="the rank of `x`")
    cx.require_at_least(times, 0, what="`times`")
    return x.with_shape([times * x.shape[0], *x.shape[1:]])


@MINI.fold("mini.tile")
def tiled_once(cx: FoldContext, x: Ranked, *, times: int) -> Value | None:
    return cx.operands[0] if times == 1 and not cx.may_fail else None


@MINI.rule("mini.repeat", routes=Route(operands=0, args=0, yields=0, results=0))
def repeat(cx: Context, x: Tensor, *, times: int) -> tuple[Abstract, ...]:
    """Runs its region so many times, each time on what the last round has yielded."""
    cx.require_at_least(times, 0, what="`times`")
    carried, _ = cx.loop(lambda round, carried: (1, cx.run(0, carried)), [x], trips=times)
    return carried


# What its backend takes


@MINI.contract("mini-device", extends="ranked")
def fits_the_device(type: TensorType) -> str | None:
    return "an array of more than 3 axes" if len(type.shape or ()) > 3 else None
