"""Elementwise ops, reductions and products."""

from collections.abc import Iterator

from transfer_functions.onnx.batching.lanes import Lane, all_but, follow, same_axes
from transfer_functions.onnx.batching.layouts import UnprovedError
from transfer_functions.onnx.batching.nodes import Node, batches
from transfer_functions.onnx.node_inputs import microsoft, onnx

UNARY = """Abs Acos Acosh Asin Asinh Atan Atanh BitwiseNot Cast Ceil Celu Clip Cos Cosh Elu Erf Exp
    Floor Gelu HardSigmoid HardSwish Identity IsInf IsNaN LeakyRelu Log Mish Neg Not Reciprocal Relu
    Round Selu Shrink Sigmoid Sign Sin Sinh Softplus Softsign Sqrt Swish Tan Tanh ThresholdedRelu"""
BROADCASTING = """Add And BitShift BitwiseAnd BitwiseOr BitwiseXor Div Equal Greater GreaterOrEqual
    Less LessOrEqual Max Mean Min Mod Mul Or Pow Sub Sum Where Xor"""
REDUCTIONS = "L1 L2 LogSum LogSumExp Max Mean Min Prod Sum SumSquare"


@batches(*onnx(UNARY), *microsoft("Gelu QuickGelu"))
def unary(node: Node) -> None:
    node.require_shared(*range(1, len(node.operands)))
    node.use(0, node.live[0].value)
    node.gives(node.live[0].layout)


@batches("onnx.CastLike")
def cast_like(node: Node) -> None:
    """Of the second operand, only the dtype is read."""
    for index, live in node.live.items():
        node.use(index, live.value)
    if 0 in node.live:
        node.gives(node.live[0].layout)


@batches("onnx.Dropout")
def dropout(node: Node) -> None:
    if node.has(2) and node.elements(2) != [False]:
        raise UnprovedError("it may draw random numbers")
    follow(node, same_axes(node, range(node.rank)))


@batches(*onnx(BROADCASTING))
def broadcasting(node: Node) -> None:
    """The ops that take any number of operands broadcast them only from opset 8 on."""
    operands, axes = range(len(node.operands)), range(-len(node.result_shape()), 0)
    is_strict = node.op.version < 8 and node.op.name in onnx("Max Mean Min Sum")
    broadcast = () if is_strict else operands
    follow(node, (Lane(dict.fromkeys(operands, axis), [axis], broadcast) for axis in axes))


@batches("onnx.PRelu")
def prelu(node: Node) -> None:
    follow(node, (Lane({0: axis, 1: axis}, [axis], [1]) for axis in range(-node.rank, 0)))


@batches(*onnx("QuantizeLinear DequantizeLinear"))
def quantize(node: Node) -> None:
    scale = node.shape(1)
    if len(scale) > 1 or node.attr("block_size"):
        raise UnprovedError("its scales are given by blocks")
    scaled = [] if scale in ((), (1,)) else [node.axis(1)]
    follow(node, same_axes(node, all_but(node.rank, *scaled)))


def _reduce(node: Node, axes: list[int]) -> None:
    kept, keeps_rank = all_but(node.rank, *axes), node.attr("keepdims", 1)
    if not kept:
        raise UnprovedError("it reduces over all axes, and so would mix the samples")
    follow(node, (Lane({0: axis}, [axis if keeps_rank else at]) for at, axis in enumerate(kept)))


@batches(*(f"onnx.Reduce{name}" for name in REDUCTIONS.split()))
def reduction(node: Node) -> None:
    by_default = [] if node.attr("noop_with_empty_axes") else list(range(node.rank))
    _reduce(node, node.axes(1, node.rank) or by_default)


@batches(*onnx("ArgMax ArgMin"))
def position_of_extreme(node: Node) -> None:
    _reduce(node, [node.axis(0)])


@batches(*onnx("Softmax LogSoftmax Hardmax"))
def softmax(node: Node) -> None:
    """Before opset 13, it works on all axes from `axis` on."""
    is_old = node.op.version < 13
    follow(
        node, same_axes(node, range(node.axis(1)) if is_old else all_but(node.rank, node.axis(-1)))
    )


@batches(*onnx("LpNormalization TopK"))
def along_one_axis(node: Node) -> None:
    follow(node, same_axes(node, all_but(node.rank, node.axis(-1))))


@batches("onnx.CumSum")
def running_sum(node: Node) -> None:
    follow(node, same_axes(node, all_but(node.rank, *node.axes(1, node.rank, "axis") or ())))


@batches("onnx.MeanVarianceNormalization")
def standardize(node: Node) -> None:
    axes = [axis % node.rank for axis in node.attr("axes", [0, 2, 3])]
    if not axes:
        raise UnprovedError("it reduces over all axes, and so would mix the samples")
    follow(node, same_axes(node, all_but(node.rank, *axes)))


@batches("onnx.DFT")
def fourier(node: Node) -> None:
    """The last axis holds the parts of a complex number."""
    default = node.attr("axis", 1) if node.op.version < 20 else -2
    [axis] = node.axes(2, node.rank, "axes") or [default % node.rank]
    follow(node, same_axes(node, all_but(node.rank - 1, axis)))


def _matmul_lanes(node: Node, a: int, b: int) -> Iterator[Lane]:
    a_rank, b_rank = len(node.shape(a)), len(node.shape(b))
    if b_rank == 1:
        yield from (Lane({a: axis}, [axis]) for axis in range(a_rank - 1))
    elif a_rank == 1:
        yield from (Lane({b: axis}, [axis]) for axis in range(b_rank - 2))
    else:
        for axis in range(-max(a_rank, b_rank), -2):
            yield Lane({a: axis, b: axis}, [axis], (a, b))
        yield Lane({a: -2}, [-2])
    if b_rank > 1:
        yield Lane({b: -1}, [-1])


@batches("onnx.MatMul")
def matmul(node: Node) -> None:
    if len(node.live) == 2 == node.rank == len(node.shape(1)):
        product = node.build.node("MatMul", node.stacked(0), node.stacked(1))
        node.becomes(node.build.unstacked(product, node.result_shape()))
    else:
        follow(node, _matmul_lanes(node, 0, 1))


@batches("onnx.Det")
def determinant(node: Node) -> None:
    follow(node, same_axes(node, range(node.rank - 2)))


@batches(*onnx("MatMulInteger QLinearMatMul"))
def quantized_matmul(node: Node) -> None:
    """A scale or a zero point for each row or column ties that operand's axes."""
    b, of_a, of_b = (
        (1, [2], [3]) if node.op.name == "onnx.MatMulInteger" else (3, [1, 2, 6, 7], [4, 5])
    )
    ranks = {at: len(node.shape(at)) for at in of_a + of_b if node.has(at)}
    listed = {at for at in ranks if node.shape(at) not in ((), (1,))}
    if listed & {*of_a} or any(rank > 1 for rank in ranks.values()):
        raise UnprovedError("it has a scale or a zero point for each row")
    lanes = _matmul_lanes(node, 0, b)
    follow(node, (lane for lane in lanes if 0 in lane.operands or not listed))


@batches("onnx.Gemm")
def gemm(node: Node) -> None:
    rows = Lane({0: 1 if node.attr("transA") else 0, 2: -2}, [0], [2])
    columns = Lane({1: 0 if node.attr("transB") else 1, 2: -1}, [1], [2])
    follow(node, [rows, columns])


def _labels(term: str, rank: int) -> list[str | int]:
    """A label for each axis. Those under the ellipsis are numbered from its end."""
    head, _, tail = term.partition("...")
    return [*head, *range(len(head) + len(tail) - rank, 0), *tail]


@batches("onnx.Einsum")
def einsum(node: Node) -> None:
    left, arrow, right = node.attr("equation").replace(" ", "").partition("->")
    if not arrow:
        right = "..." + "".join(sorted(c for c in left if c.isalpha() and left.count(c) == 1))
    terms = [_labels(term, len(node.shape(at))) for at, term in enumerate(left.split(","))]
    shape, lanes = node.result_shape(), []
    for axis, label in enumerate(_labels(right, len(shape))):
        axes = {at: term.index(label) for at, term in enumerate(terms) if label in term}
        if all(
            terms[at].count(label) == 1 and node.shape(at)[axes[at]] == shape[axis] for at in axes
        ):
            lanes.append(Lane(axes, [axis]))
    follow(node, lanes)
