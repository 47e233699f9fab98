"""Custom calls: those whose meaning is known by their target, and what any call says of itself."""

import re
from collections.abc import Callable, Sequence

from shapeinfer.dialects import Retyper, ir
from shapeinfer.rules import Abstract, Context, Dim, Op, Ranked, Shape, Tensor, Tuple, Unknown
from transfer_functions.common.reshaping import with_size
from transfer_functions.stablehlo import HLO, contents
from transfer_functions.stablehlo.attributes import fields, integers
from transfer_functions.stablehlo.hlo.tuples import refine_tuples
from transfer_functions.stablehlo.hlo.windows import padding_in, reduced_windows
from transfer_functions.stablehlo.operands import (
    declared_dtype,
    one_shape,
    require_axes,
    require_count,
    require_sizes,
)

Values = Sequence[Abstract]
SHAPE_OPERANDS = "indices_of_shape_operands"
WRAPPER = "stablehlo.shape_refinement_operand_wrapper"
# They say where a tensor lives or how it is laid out, and hand it on.
_ANNOTATIONS = {
    "Sharding", "LayoutConstraint", "annotate_device_placement", "MoveToHost", "MoveToDevice",
    "xla.sdy.FuncResultSharding", WRAPPER,
}  # fmt: skip
_WITHOUT_PRODUCTS = ("ApproxTopK", "stablehlo.", "lapack_")  # a factorization counts as none
_BOILERPLATE = re.compile(
    r"^Input shapes do not match the polymorphic shapes specification\. "
    r"|\.?\s+(?:Using the following polymorphic shapes|Please see https:).*",
    re.S,
)


def target_of(op: Op) -> str:
    return str(op.attrs.get("call_target_name")) if op.name == "stablehlo.custom_call" else ""


def options_of(op: Op) -> dict[str, object]:
    configs = (op.attrs.get(name) for name in ("mhlo.backend_config", "backend_config"))
    return next((each for each in configs if isinstance(each, dict)), {})


def aliases_of(op: Op) -> dict[int, int]:
    """For each result that is written over an operand, that operand's index."""
    found, listed = {}, op.attrs.get("output_operand_aliases")
    for alias in listed if isinstance(listed, list) else ():
        names = "output_tuple_indices operand_index operand_tuple_indices"
        result, operand, inside = fields(alias, names) if isinstance(alias, ir.Raw) else [()] * 3
        if operand and not inside and len(result) == (len(op.results) > 1):
            at = result[0] if result else 0
            if 0 <= at < len(op.results) and 0 <= operand[0] < len(op.operands):
                found[at] = operand[0]
    return found


def result_types(op: Op) -> Sequence[ir.Type]:
    """Older calls give their results as one tuple."""
    match [result.type for result in op.results]:
        case [ir.TupleType(items=items)]:
            return items
        case types:
            return types


def _ranked(cx: Context, operands: Values, count: int) -> list[Ranked]:
    require_count(cx, operands, count, "the list of operands")
    tensors = [each for each in operands if isinstance(each, Ranked)]
    return tensors if len(tensors) == count else cx.give_up("the rank of an operand is not known")


def _sizes(cx: Context, operand: Abstract) -> list[Dim]:
    elements = contents.listed(operand) if isinstance(operand, Tensor) else None
    if elements is None:
        cx.give_up("the elements of an operand that holds sizes are not known")
    return [cx.simplify(each + 0) for each in elements]


def _shape_assertion(cx: Context, operands: Values) -> Values:
    cx.require_at_least(len(operands), 1, "the number of operands")

    def shown(field: re.Match[str]) -> str:
        operand = operands[int(field[1]) + 1 :][:1]
        elements = contents.listed(operand[0]) if operand and isinstance(operand[0], Tensor) else []
        return str(cx.simplify(elements[0] + 0)) if elements else field[0]

    if not cx.proves(flag := cx.flag(operands[0])):
        message = _BOILERPLATE.sub("", str(cx.attrs.get("error_message", "")))
        said = re.sub(r"\{(\d{1,3})\}", shown, message)
        cx.require(flag, f"an assertion must hold: {said}" if said else "an assertion must hold")
    return ()


def _reduce_window(cx: Context, operands: Values) -> Values:
    *tensors, window, strides, base, dilations, padding = _ranked(
        cx, operands, 2 * len(cx.result_types) + 5
    )
    lists = (_sizes(cx, each) for each in (window, strides, base, dilations))
    return reduced_windows(cx, tensors, *lists, padding_in(cx, padding))


def _rng_bit_generator(cx: Context, operands: Values) -> Values:
    state, shape = _ranked(cx, operands, 2)
    output = Tensor(require_sizes(cx, _sizes(cx, shape)), declared_dtype(cx, 1))
    return state.without_data(), output


def _largest(cx: Context, inputs: Sequence[Ranked], axis: int, k: Ranked) -> Values:
    shape, [size, *_] = one_shape(cx, inputs), _sizes(cx, k) or cx.fail("`k` is empty")
    require_axes(cx, [axis], len(shape))
    cx.require_at_least(size, 0, "`k`")
    cx.require_at_most(size, shape[axis], "`k`")
    kept = with_size(shape, axis, size)
    return [Tensor(kept, declared_dtype(cx, at)) for at in range(len(cx.result_types))]


def _top_k(cx: Context, operands: Values) -> Values:
    x, k = _ranked(cx, operands, 2)
    return _largest(cx, [x], x.rank - 1, k)


def _approx_top_k(cx: Context, operands: Values) -> Values:
    """Unless it aggregates, how many it keeps is up to the backend."""
    count, options = len(cx.result_types), options_of(cx.op)
    axis = options.get("reduction_dim")
    if SHAPE_OPERANDS in cx.attrs or not options.get("aggregate_to_topk", True):
        return _as_it_says(cx, operands)
    if not isinstance(axis, int):
        cx.give_up("`reduction_dim` is missing")
    tensors = _ranked(cx, operands, 2 * count + 1)
    return _largest(cx, tensors[:count], axis, tensors[-1])


def _stated_shapes(cx: Context, operands: Values) -> list[Shape]:
    indices = integers(cx, SHAPE_OPERANDS)
    if not all(0 <= index < len(operands) for index in indices):
        cx.fail(f"`{SHAPE_OPERANDS}` names an operand that the call lacks")
    return [require_sizes(cx, _sizes(cx, operands[index])) for index in indices]


def _as_it_says(cx: Context, operands: Values) -> Values:
    """A result's shape is in an operand, or is that of the operand which it is written over."""
    op, target = cx.op, target_of(cx.op)
    cause = cx.cause("external-function", f"the custom call `{target}` does not say its shape")
    results: list[Abstract] = [Unknown(cause)] * len(op.results)
    hands_on = target in _ANNOTATIONS and len(op.results) == 1 and bool(operands)
    if not hands_on and any(isinstance(x, Tensor) and x.static_shape is None for x in operands):
        cx.may_fail(f"what `{target}` needs of its operands is not known")
    if op.results and not (hands_on or target.startswith(_WITHOUT_PRODUCTS)):
        cx.multiply_adds_unknown(f"what `{target}` computes is not known")
    for at, index in ({0: 0} if hands_on else aliases_of(op)).items():
        if isinstance(source := operands[index], Tensor):
            results[at] = Tensor(source.shape, declared_dtype(cx, at))
    if SHAPE_OPERANDS not in op.attrs:
        return results
    shapes, types = _stated_shapes(cx, operands), result_types(op)
    tensors = [Tensor(s, t.dtype) for s, t in zip(shapes, types) if isinstance(t, ir.TensorType)]
    if not len(shapes) == len(types) == len(tensors):
        return results
    if any(isinstance(result.type, ir.TupleType) for result in op.results):
        return [Tuple(tuple(tensors))]
    for aliased, shape in zip(results, shapes):
        if isinstance(aliased, Ranked):
            cx.require_same_shape(aliased.shape, shape, "a result and its stated shape")
    return tensors


_TARGETS: dict[str, Callable[[Context, Values], Values]] = {
    "shape_assertion": _shape_assertion,
    "stablehlo.dynamic_reduce_window": _reduce_window,
    "stablehlo.dynamic_rng_bit_generator": _rng_bit_generator,
    "stablehlo.dynamic_top_k": _top_k,
    "stablehlo.dynamic_approx_top_k": _approx_top_k,
}


@HLO.rule("stablehlo.custom_call", effects=True)
def custom_call(cx: Context, *operands: Abstract, call_target_name: str) -> tuple[Abstract, ...]:
    return tuple(_TARGETS.get(call_target_name, _as_it_says)(cx, list(map(cx.read, operands))))


@HLO.retype("stablehlo.custom_call")
def retype_custom_call(retyper: Retyper, op: Op) -> None:
    """A result has the very type of the operand that it is written over."""
    listed = op.attrs.get("output_operand_aliases")
    if isinstance(listed, list) and len(listed) > len(aliases_of(op)):
        return  # they lie inside tuples, whose types stay
    retyper.freely(op)
    refine_tuples(retyper, op)
    for at, index in aliases_of(op).items():
        retyper.tie([op.results[at]], [(op, index)])
