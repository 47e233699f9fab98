"""The old spellings of upstream MLIR, from 2021 on. Each is read, and written, as today's op."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from shapeinfer.dialects import ir
from shapeinfer.rules import Op
from shapeinfer.syntax import FUNCTION, GENERIC, Parser, Syntax, read_mixed, spell_attribute
from transfer_functions.mlir import STANDARD
from transfer_functions.mlir.linalg import syntax as linalg
from transfer_functions.mlir.op_parts import SEGMENTS

Types = Sequence[ir.Type]
Reader = Callable[[Parser, Op], Types]


def _moved(dialect: str, names: str) -> dict[str, str]:
    return {name: f"{dialect}.{name}" for name in names.split()}


# The ops of the standard dialect, which were written with `std.` or with no prefix.
_STANDARD = {
    **_moved("arith", "addi subi muli addf subf mulf divf remf negf cmpi cmpf select index_cast"),
    **_moved("arith", "trunci sitofp uitofp fptosi fptoui bitcast maxsi maxui minsi minui"),
    **_moved("math", "absf copysign exp exp2 log log2 log10 log1p sqrt rsqrt sin cos tanh powf"),
    **_moved("math", "atan atan2"),
    **_moved("cf", "br cond_br switch assert"),
    **_moved("tensor", "splat"),
    "and": "arith.andi", "or": "arith.ori", "xor": "arith.xori",
    "divi_signed": "arith.divsi", "divi_unsigned": "arith.divui",
    "remi_signed": "arith.remsi", "remi_unsigned": "arith.remui",
    "floordivi_signed": "arith.floordivsi", "ceildivi_signed": "arith.ceildivsi",
    "shift_left": "arith.shli",
    "shift_right_signed": "arith.shrsi", "shift_right_unsigned": "arith.shrui",
    "sexti": "arith.extsi", "zexti": "arith.extui",
    "fpext": "arith.extf", "fptrunc": "arith.truncf",
    "maxf": "arith.maximumf", "minf": "arith.minimumf",
    "ceilf": "math.ceil", "floorf": "math.floor", "fmaf": "math.fma",
    "subtensor": "tensor.extract_slice", "subtensor_insert": "tensor.insert_slice",
    "tensor_cast": "tensor.cast", "extract_element": "tensor.extract",
    "tensor_from_elements": "tensor.from_elements",
    "dynamic_tensor_from_elements": "tensor.generate", "yield": "tensor.yield",
}  # fmt: skip
_RENAMED = {
    **_STANDARD,
    **{f"std.{old}": new for old, new in _STANDARD.items()},
    "std.return": "func.return", "std.call": "func.call",
    "arith.maxf": "arith.maximumf", "arith.minf": "arith.minimumf", "math.abs": "math.absf",
    "linalg.tensor_collapse_shape": "tensor.collapse_shape",
    "linalg.tensor_expand_shape": "tensor.expand_shape",
    "tensor.pack": "linalg.pack", "tensor.unpack": "linalg.unpack",
}  # fmt: skip


def respell(op: Op, name: str) -> None:
    """Have an op that was read under an old name written under today's."""
    op.source = op.source.copy()
    op.name = op.source.name = name
    op.edited = True


def _today(parser: Parser, name: str) -> Syntax:
    syntax = parser.syntax_of(name)
    assert syntax
    return syntax


def _read_as(name: str) -> Reader:
    return lambda parser, op: _today(parser, name).read(parser, op)


def _old(read: Reader, name: Callable[[Op], str], form: str | None = None) -> Syntax:
    """`name` gives today's name for an op that has been read, and may bring the rest up to date.

    It is written in the form of that op, or else of the op `form`.
    """

    def finish(parser: Parser, op: Op) -> None:
        if (today := name(op)) != op.name:
            respell(op, today)
        if op.source.syntax is not GENERIC:
            op.source.syntax = _today(parser, form or today)

    return Syntax(read, GENERIC.write, finish)


STANDARD.syntax(FUNCTION.then(lambda parser, op: respell(op, "func.func")), "func", "builtin.func")


def _renamed(name: str) -> Syntax:
    return _old(_read_as(name), lambda op: name)


for _name, _new in _RENAMED.items():
    STANDARD.syntax(_renamed(_new), _name)


def _read_constant(parser: Parser, op: Op) -> Types:
    return _read_as("func.constant" if parser.peek("@") else "arith.constant")(parser, op)


def _constant_name(op: Op) -> str:
    return "func.constant" if isinstance(op.attrs.get("value"), ir.SymbolRef) else "arith.constant"


STANDARD.syntax(_old(_read_constant, _constant_name), "constant", "std.constant")


def _by_operand(question: str) -> None:
    """`dim` and `rank` took tensors and memrefs alike."""

    def name(op: Op) -> str:
        of_tensor = not any(value.type.family.buffers for value in op.operands[:1])
        return f"{'tensor' if of_tensor else 'memref'}.{question}"

    syntax = _old(_read_as(f"tensor.{question}"), name, f"tensor.{question}")
    STANDARD.syntax(syntax, question, f"std.{question}")


_by_operand("dim")
_by_operand("rank")


def _read_init_tensor(parser: Parser, op: Op) -> Types:
    _, op.operands = read_mixed(parser)
    parser.attr_dict(op)
    parser.expect(":")
    return (parser.type(),)


STANDARD.syntax(_old(_read_init_tensor, lambda op: "tensor.empty"), "linalg.init_tensor")


def _pad_name(op: Op) -> str:
    for last in [op for region in op.regions for block in region.blocks for op in block.ops[-1:]]:
        if last.name == "linalg.yield":
            respell(last, "tensor.yield")
    return "tensor.pad"


STANDARD.syntax(_old(_read_as("tensor.pad"), _pad_name), "linalg.pad_tensor")


def _reshape_name(op: Op) -> str:
    """One op went both ways, and its groups of dims could be written as affine maps."""
    groups = op.attrs.get("reassociation")
    if isinstance(groups, list) and all(isinstance(group, ir.AffineMap) for group in groups):
        op.attrs["reassociation"] = [group.apply(range(group.dims), ()) for group in groups]
        op.source.extra.pop("reassociation", None)
    types = [value.type for value in (*op.operands, *op.results)]
    ranks = [len(type.shape or ()) for type in types if isinstance(type, ir.TensorType)]
    return "tensor.expand_shape" if ranks[:1] < ranks[-1:] else "tensor.collapse_shape"


STANDARD.syntax(_old(_read_as("tensor.collapse_shape"), _reshape_name), "linalg.tensor_reshape")


def _read_fill(parser: Parser, op: Op) -> Types:
    """`linalg.fill(%value, %target) : A, B -> B`; at first with the target before the value."""
    if not parser.peek("("):
        return linalg.STRUCTURED.read(parser, op)
    op.operands = parser.operands_in("()")
    parser.expect(":")
    parser.typed(op.operands, parser.types())
    op.operands.sort(key=lambda value: not isinstance(value.type, ir.ScalarType))
    op.attrs[SEGMENTS], op.source.extra, op.edited = [1, 1], linalg.Written(), True
    return parser.result_types() if parser.accept("->") else ()


STANDARD.syntax(Syntax(_read_fill, linalg.STRUCTURED.write), "linalg.fill")


def _transposed(product: str, side: str) -> Syntax:
    """Today a product says by its maps which operand is transposed."""
    count = 4 if product == "batch_matmul" else 3
    *batch, m, n, k = [("d", at) for at in range(count)]
    indices = ((k, m), (k, n), (m, n)) if side == "a" else ((m, k), (n, k), (m, n))
    maps = [ir.AffineMap(count, 0, (*batch, *pair)) for pair in indices]

    def name(op: Op) -> str:
        op.attrs["indexing_maps"], spelled = maps, f"indexing_maps = {spell_attribute(maps)}"
        if op.source.syntax is GENERIC:
            op.source.extra["indexing_maps"] = spelled
        else:
            op.source.extra = op.source.extra._replace(head=f" {spelled}{op.source.extra.head}")
        return f"linalg.{product}"

    return _old(linalg.STRUCTURED.read, name)


for _product in ("matmul", "batch_matmul"):
    for _side in "ab":
        STANDARD.syntax(_transposed(_product, _side), f"linalg.{_product}_transpose_{_side}")
