"""Folds: chains of shape ops that come to a constant, and ops that change nothing."""

from collections.abc import Sequence

from shapeinfer.dialects import ir
from shapeinfer.rules import Dim, FoldContext, Op, Ranked, Tensor, Value, dtypes
from transfer_functions.common.constants import known_vector
from transfer_functions.onnx import ONNX
from transfer_functions.onnx.node_inputs import in_mlir, onnx

LONGEST_VECTOR = 128  # as long as the pads of a tensor of the highest rank
# Ops whose floats are the same on every machine. Others may round differently at run time.
EXACT_ON_FLOATS = {
    *onnx("Abs Add Cast CastLike Ceil Div Floor Max Min Mul Neg Round Sqrt Sub"),
    *onnx("Concat ConstantOfShape Expand Gather Reshape Slice Squeeze Unsqueeze Where"),
}
ANY_CONSTANT = 9  # the first opset whose Constant holds more than floats
ANY_IDENTITY = 16  # the first opset whose Identity takes sequences and optionals alike


def _is_written_back(cx: FoldContext) -> bool:
    """A function of a .onnx model is solved for each call, but has one text for them all."""
    return in_mlir(cx.rewriter) or cx.rewriter.function.public


def _new_op(
    cx: FoldContext, name: str, operands: list[Value], like: Value, **attrs: object
) -> Value:
    """It is written as the folded op is. In a .onnx model it takes the name of `like`."""
    made = cx.build(name, operands, like.type, attrs)
    assert made.op
    made.op.written_as, made.op.label, made.trust = cx.op.written_as, cx.op.label, like.trust
    if not in_mlir(cx.rewriter):
        made.name = like.name
    return made


def _constant(cx: FoldContext, tensor: Tensor, like: Value) -> Value | None:
    literal = known_vector(tensor, LONGEST_VECTOR, signed=bool(cx.op.written_as))
    if literal is None or tensor.dtype is None:
        return None
    is_inner = cx.op.enclosing is not cx.rewriter.function.op
    if is_inner and not (tensor.dtype.is_float or in_mlir(cx.rewriter)):
        if cx.op.version < ANY_CONSTANT:
            return None  # it would be an initializer, which an old subgraph must take as an input
    if in_mlir(cx.rewriter) and not cx.op.written_as:  # its type must be that of its value
        like = Value(like.name, literal.type, cx.op)
    return _new_op(cx, "onnx.Constant", [], like, value=literal)


@ONNX.fold("onnx.*")
def to_constant(cx: FoldContext) -> Value | None:
    op = cx.op
    if not op.operands or len(op.results) != 1 or op.regions or cx.may_fail:
        return None
    result, rule = cx.result, cx.rewriter.rule(op)
    if not (isinstance(result, Tensor) and result.data and rule and rule.is_pure):
        return None
    if result.data.dtype.kind not in ("bool", "int", "uint") and op.name not in EXACT_ON_FLOATS:
        return None
    if op.written_as and ("onnx.Loop", 1) in (
        (u.name, n) for u, n in cx.rewriter.uses(op.results[0])
    ):
        return None  # torch-mlir drops the exit of a loop that starts on a literal
    return _constant(cx, result, op.results[0]) if _is_written_back(cx) else None


def _is_output(cx: FoldContext, value: Value) -> bool:
    return any(user.name == "onnx.return" for user, _ in cx.rewriter.uses(value))


def _unchanged(cx: FoldContext, data: Tensor) -> Value | None:
    """The first operand, if the result has its type. Each caller knows that no element moves."""
    result = cx.result
    if cx.may_fail or not isinstance(result, Tensor) or not _is_written_back(cx):
        return None
    if data.shape != result.shape or data.dtype is not result.dtype:
        return None
    if _is_output(cx, cx.op.results[0]):  # whose name must stay
        return _new_op(cx, "onnx.Identity", cx.operands[:1], cx.op.results[0])
    return cx.operands[0]


@ONNX.fold("onnx.Identity")
def identity(cx: FoldContext, input: Tensor) -> Value | None:
    return None if _is_output(cx, cx.op.results[0]) else _unchanged(cx, input)


@ONNX.fold("onnx.Reshape", "onnx.Expand", "onnx.Flatten", "onnx.Squeeze", "onnx.Tile")
def same_shape(cx: FoldContext, data: Ranked) -> Value | None:
    return _unchanged(cx, data)


@ONNX.fold("onnx.Cast", "onnx.CastLike")
def same_dtype(cx: FoldContext, input: Tensor) -> Value | None:
    """A cast to a float of 8 bits or fewer saturates even then."""
    dtype = input.dtype
    return _unchanged(cx, input) if dtype and not (dtype.is_float and dtype.bits <= 8) else None


@ONNX.fold("onnx.Concat", "onnx.Split")
def one_piece(cx: FoldContext, data: Ranked) -> Value | None:
    pieces = cx.operands if cx.op.name == "onnx.Concat" else cx.op.results
    return _unchanged(cx, data) if len(pieces) == 1 else None


@ONNX.fold("onnx.Slice")
def whole_slice(
    cx: FoldContext,
    data: Ranked,
    starts: Sequence[Dim],
    ends: Sequence[Dim],
    axes: Sequence[int] = (),
    steps: Sequence[int] = (),
) -> Value | None:
    return _unchanged(cx, data) if all(step > 0 for step in steps) else None


@ONNX.fold("onnx.Pad")
def no_padding(cx: FoldContext, data: Ranked, pads: Sequence[int]) -> Value | None:
    return None if any(pads) else _unchanged(cx, data)


@ONNX.fold("onnx.Transpose")
def same_order(cx: FoldContext, data: Ranked, *, perm: Sequence[int] = ()) -> Value | None:
    order = list(perm or range(data.rank)[::-1])
    return _unchanged(cx, data) if order == sorted(order) else None


@ONNX.fold("onnx.Reshape", since=5)
def copied_sizes(
    cx: FoldContext, data: Ranked, shape: Sequence[Dim], *, allowzero: bool = False
) -> Op | None:
    """A computed size that is the input's own on that axis can be the constant 0: "copy it"."""
    same = [size == entry for size, entry in zip(data.shape, shape)] + [False] * len(shape)
    entries = [0 if not isinstance(e, int) and copy else e for e, copy in zip(shape, same)]
    if allowzero or entries == list(shape) or not all(isinstance(e, int) for e in entries):
        return None
    if not _is_written_back(cx) or _unchanged_shape(cx, data):
        return None
    old, tensor = cx.operands[1], Tensor.of(entries, dtypes.INT64)
    like = Value(
        cx.rewriter.fresh_name(f"{cx.op.results[0].name.lstrip('%')}_shape"), old.type, cx.op
    )
    if (made := _constant(cx, tensor, like)) is None:
        return None
    cx.rewriter.describe(made, tensor)
    cx.rewriter.set_operands(cx.op, [cx.operands[0], made])
    return cx.op


def _unchanged_shape(cx: FoldContext, data: Ranked) -> bool:
    return not cx.may_fail and isinstance(cx.result, Tensor) and cx.result.shape == data.shape


def _was_entered(cx: FoldContext, block: ir.Block) -> bool:
    """Retyping may have put casts in a block that the solver never saw."""
    rewriter = cx.rewriter
    rules = (rewriter.rule(op) for op in rewriter.ops_in(block) if rewriter.step(op))
    return any(not (rule and rule.casts) for rule in rules)


@ONNX.fold("onnx.If")
def known_branch(cx: FoldContext) -> list[Value] | None:
    """The solver enters only the branches that can run."""
    op = cx.op
    entered = [block for region in op.regions for block in region.blocks if _was_entered(cx, block)]
    if len(entered) != 1 or not cx.rewriter.is_solved(op) or not _is_written_back(cx):
        return None
    renamed = (cx.rewriter.known(result) for result in op.results if _is_output(cx, result))
    if 0 < op.version < ANY_IDENTITY and not all(isinstance(each, Tensor) for each in renamed):
        return None
    outputs = cx.rewriter.inline(entered[0], op)
    return [
        value
        if _can_stand_for(cx, value, result)
        else _new_op(cx, "onnx.Identity", [value], result)
        for value, result in zip(outputs, op.results)
    ]


def _can_stand_for(cx: FoldContext, value: Value, result: Value) -> bool:
    """An output keeps its name. In MLIR a sequence keeps its type, as no cast changes a list's."""
    if in_mlir(cx.rewriter):
        return value.type == result.type or isinstance(result.type, ir.TensorType)
    return not _is_output(cx, result)
