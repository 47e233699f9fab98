"""A cast that states more sizes than its source has folds into the op that made the source."""

from itertools import islice, takewhile

from shapeinfer.dialects import Retyper, Rewriter
from shapeinfer.rules import FoldContext, Op, Ranked, Value
from transfer_functions.mlir import TENSOR
from transfer_functions.mlir.linalg.maps import NAMES, indexing_maps, is_windowed
from transfer_functions.mlir.op_parts import shape_of
from transfer_functions.mlir.tensor.making import same_encoding

# These drop the operand that gave the size. The cast promises that it is that number.
_SIZED = ("tensor.empty", "tensor.splat")
_READING = ("tensor.generate", "tensor.extract_slice")
# These go on to assert the size, themselves or by a cast of their destination.
_ASSERTING = {
    *NAMES, "tensor.cast", "tensor.insert", "tensor.insert_slice", "tensor.pad", "tensor.reshape",
    "tensor.expand_shape",
}  # fmt: skip


def _between(maker: Op, cast: Op) -> list[Op] | None:
    """Those that have operands. None if the maker is too new to stand in its block."""
    ops = maker.parent.ops if maker.parent else []
    if maker not in ops:
        return None
    between = takewhile(lambda op: op.start < cast.start, islice(ops, ops.index(maker) + 1, None))
    return [op for op in between if op.parent and op.operands]


def _takes_sizes(rewriter: Rewriter, maker: Op, cast: Op) -> bool:
    """In another block, the cast would speak for only some of the runs."""
    if maker.parent is not cast.parent:
        return False
    if maker.name in NAMES and is_windowed(indexing_maps(maker) or ()):
        return False  # the verifier would hold the new sizes against the inputs'
    if maker.name in _READING:  # it must not read more in a run that an assertion then ends
        between = _between(maker, cast)
        rules = (rewriter.rule(op) for each in between or () for op in each.walk())
        return between is not None and all(r and (r.is_pure or r.terminator) for r in rules)
    # Other ops could learn from an earlier assertion, and so change on a second run.
    return maker.name in _SIZED or (maker.name in _ASSERTING and _between(maker, cast) == [])


@TENSOR.fold("tensor.cast")
def fold_into_maker(cx: FoldContext) -> Value | Op | None:
    rewriter, source, result = cx.rewriter, cx.operands[0], cx.op.results[0]
    known, old, new = rewriter.known(source), shape_of(source), shape_of(result)
    if not (source.op and isinstance(known, Ranked) and old and new and same_encoding(cx)):
        return None
    if not any(before is None and after is not None for before, after in zip(old, new)):
        return None
    if any(isinstance(size, int) and n not in (None, size) for size, n in zip(known.shape, new)):
        return None  # no run gets here
    only_use = len(rewriter.uses(source)) == 1 and rewriter.is_used(result)
    if not (only_use and _takes_sizes(rewriter, source.op, cx.op)):
        return None
    sizes = (size if stated is None else stated for size, stated in zip(known.shape, new))
    retyper = Retyper(rewriter)
    rewriter.describe(source, known.with_shape(tuple(sizes)))
    retyper.visit(source.op)
    retyper.accept(cx.op)
    if not retyper.finish():
        return None
    return source if source.type == result.type else cx.op
