"""Ops that apply a region along axes, and the batch norms."""

from shapeinfer.rules import Context, Dim, Ranked, Tensor
from transfer_functions.common.reshaping import without_axes
from transfer_functions.stablehlo import HLO, arithmetic, contents
from transfer_functions.stablehlo.attributes import integers
from transfer_functions.stablehlo.bodies import keep_bodies, run_bodies
from transfer_functions.stablehlo.operands import (
    declared_dtype,
    like,
    one_shape,
    require_axes,
    require_count,
)

# Neither the order nor the number of times that the initial value is used changes their result,
# if that value is the identity given here.
_IDENTITIES = {"add": 0, "multiply": 1, "maximum": None, "minimum": None, "and": None, "or": None}


def _reducer(cx: Context) -> str:
    """The name of the one op that the body applies to its two arguments, if it is so simple."""
    match [op for region in cx.op.regions for op in region.walk()]:
        case []:
            return str(cx.attrs.get("applies", ""))
        case [op, last] if op.parent and last.operands == op.results:
            return op.name if set(op.operands) == set(op.parent.args) else ""
    return ""


def _total(cx: Context, result: Tensor, x: Ranked, init: Tensor) -> Tensor:
    """`result`, with the element that all those of `x` reduce to."""
    name, dtype = _reducer(cx).removeprefix("stablehlo."), result.dtype
    start = contents.numbers(init)
    if not (dtype and dtype is x.dtype and name in _IDENTITIES and start and x.data):
        return result
    elements = None if x.data.unknown else contents.listed(x)
    if elements is None or _IDENTITIES[name] not in (None, start[0]):
        return result
    total: Dim | None = +start[0]
    for each in elements:
        total = (
            None if total is None else arithmetic.element(cx, name, dtype, dtype, total, each + 0)
        )
    return contents.holding(result, [total])


@HLO.rule("stablehlo.reduce")
def reduce(cx: Context, *operands: Ranked) -> tuple[Tensor, ...]:
    count, axes = len(cx.result_types), integers(cx, "dimensions")
    require_count(cx, operands, 2 * count, "the list of inputs and initial values")
    whole = one_shape(cx, operands[:count], "the inputs")
    require_axes(cx, axes, len(whole))
    run_bodies(cx)
    shape, inputs = without_axes(whole, axes), enumerate(operands[:count])
    results = tuple(Tensor(shape, declared_dtype(cx, at) or x.dtype) for at, x in inputs)
    return (_total(cx, results[0], *operands),) if count == 1 and not shape else results


@HLO.rule("stablehlo.map")
def map_(cx: Context, *inputs: Ranked) -> Tensor:
    shape = one_shape(cx, inputs)
    run_bodies(cx)
    return Tensor(shape, declared_dtype(cx))


@HLO.rule("stablehlo.sort")
def sort(cx: Context, *inputs: Ranked, dimension: int = -1) -> tuple[Tensor, ...]:
    shape = one_shape(cx, inputs)
    cx.normalize_axis(dimension, len(shape))
    run_bodies(cx)
    return tuple(like(cx, x, shape, at) for at, x in enumerate(inputs))


HLO.retype("stablehlo.reduce", "stablehlo.map", "stablehlo.sort")(keep_bodies)


def _normalized(cx: Context, x: Ranked, axis: int, *statistics: Ranked) -> tuple[Tensor, ...]:
    """A tensor like `x`, and two with a number for each feature."""
    require_axes(cx, [axis], x.rank)
    features = one_shape(cx, [x.with_shape([x.shape[axis]]), *statistics], "the features")
    shapes = (*x.shape[:axis], *features, *x.shape[axis + 1 :]), features, features
    return tuple(like(cx, x, shape, at) for at, shape in enumerate(shapes))


@HLO.rule("stablehlo.batch_norm_inference", "stablehlo.batch_norm_training")
def batch_norm(cx: Context, x: Ranked, *others: Ranked, feature_index: int) -> tuple[Tensor, ...]:
    return _normalized(cx, x, feature_index, *others)


@HLO.rule("stablehlo.batch_norm_grad")
def batch_norm_grad(
    cx: Context,
    x: Ranked,
    scale: Ranked,
    mean: Ranked,
    variance: Ranked,
    grad_output: Ranked,
    *,
    feature_index: int,
) -> tuple[Tensor, ...]:
    x = x.with_shape(one_shape(cx, (x, grad_output), "the operand and its gradient"))
    return _normalized(cx, x, feature_index, scale, mean, variance)
