"""Turns each dynamic op into its static twin, once its sizes are numbers. XLA compiles no other."""

import re
from collections.abc import Collection, Sequence
from typing import Any

from shapeinfer.dialects import Retyper, ir
from shapeinfer.rules import FoldContext, Op, Ranked, Tensor, Value, dtypes
from shapeinfer.syntax import GENERIC, spell_attribute
from transfer_functions.stablehlo import HLO, contents
from transfer_functions.stablehlo.attributes import integers_in, word
from transfer_functions.stablehlo.hlo.casts import integer_literal
from transfer_functions.stablehlo.hlo.custom_calls import (
    SHAPE_OPERANDS,
    WRAPPER,
    aliases_of,
    options_of,
    result_types,
    target_of,
)

_CALL_ATTRIBUTES = (
    "call_target_name", "api_version", "backend_config", "called_computations", "has_side_effect",
    "operand_layouts", "result_layouts", SHAPE_OPERANDS,
)  # fmt: skip
_LAYOUT = re.compile(r"dense<[^<>]*>\s*:\s*tensor<[^<>]*>|#[\w$.]+")


def _as_written(op: Op) -> list[dict[str, str]]:
    """The texts of its properties and of its attributes, each `name = value`, to be changed."""
    op.source = op.source.copy()
    op.source.attributes = op.source.attributes or {}
    return [each for each in (op.source.extra, op.source.attributes) if isinstance(each, dict)]


def _spelled(value: Any) -> str:
    if isinstance(value, list):
        return f"array<i64{': ' * bool(value)}{', '.join(map(str, value))}>"
    return spell_attribute(value)


def _restate(
    cx: FoldContext,
    name: str,
    operands: Sequence[Value],
    without: Collection[str] = (),
    *,
    generic: bool = False,
    **attrs: Any,
) -> Op:
    """Make the op another in place, so that its name, location and other attributes stay."""
    op = cx.op
    cx.rewriter.set_operands(op, operands)
    cx.rewriter.rename(op, name)
    op.attrs, op.source = dict(op.attrs), op.source.copy()
    if generic:
        op.source.syntax = GENERIC
    for entries in (op.attrs, *_as_written(op)):
        for key in (*without, *attrs):
            entries.pop(key, None)
    op.attrs |= attrs
    if op.source.syntax is GENERIC:
        _as_written(op)[0].update({k: f"{k} = {_spelled(value)}" for k, value in attrs.items()})
    return op


def _is_static(*values: Value) -> bool:
    return all(isinstance(each.type, ir.TensorType) and each.type.is_static for each in values)


def _numbers(cx: FoldContext, first: int) -> list[list[int]] | None:
    """The elements of the operands from this one on, if all are known."""
    found = [contents.numbers(each) for each in cx.rewriter.operands_at(cx.op)[first:]]
    known = [each for each in found if each is not None]
    return known if len(known) == len(found) and cx.rewriter.is_solved(cx.op) else None


def _pairs(padding: Sequence[int]) -> ir.Literal:
    return integer_literal(padding, ir.TensorType(ir.BUILTIN, (len(padding) // 2, 2), dtypes.INT64))


@HLO.fold(
    "stablehlo.dynamic_broadcast_in_dim", "stablehlo.dynamic_reshape", "stablehlo.dynamic_iota"
)
def drop_shape_operand(cx: FoldContext) -> Op | None:
    op, hints = cx.op, ("known_expanding_dimensions", "known_nonexpanding_dimensions")
    if not (_is_static(*op.operands[:-1], *op.results) and cx.rewriter.is_solved(op)):
        return None
    return _restate(cx, op.name.replace("dynamic_", ""), op.operands[:-1], hints)


@HLO.fold("stablehlo.dynamic_pad")
def static_pad(cx: FoldContext) -> Op | None:
    if not (known := _numbers(cx, 2)):
        return None
    names = "edge_padding_low", "edge_padding_high", "interior_padding"
    attrs: dict[str, Any] = dict(zip(names, known))
    return _restate(cx, "stablehlo.pad", cx.operands[:2], **attrs)


@HLO.fold("stablehlo.dynamic_gather")
def static_gather(cx: FoldContext) -> Op | None:
    known = _numbers(cx, 2)
    return (
        _restate(cx, "stablehlo.gather", cx.operands[:2], slice_sizes=known[0]) if known else None
    )


@HLO.fold("stablehlo.dynamic_conv")
def static_convolution(cx: FoldContext) -> Op | None:
    if not (known := _numbers(cx, 2)):
        return None
    return _restate(cx, "stablehlo.convolution", cx.operands[:2], padding=_pairs(known[0]))


def _element(cx: FoldContext, vector: Value, type: ir.TensorType, at: int) -> Value:
    known, scalar = cx.rewriter.known(vector), type.with_shape(())
    elements = contents.listed(known) if isinstance(known, Ranked) else None
    if elements and type.dtype and isinstance(elements[at], int):
        if constant := cx.constant(Tensor.of([elements[at]], type.dtype, ()), scalar):
            return constant
    attrs = {"start_indices": [at], "limit_indices": [at + 1], "strides": [1]}
    one = cx.build("stablehlo.slice", [vector], type.with_shape((1,)), attrs, hint="start")
    return cx.build("stablehlo.reshape", [one], scalar, hint="start")


@HLO.fold("stablehlo.real_dynamic_slice")
def static_slice(cx: FoldContext) -> Op | None:
    if known := _numbers(cx, 1):
        attrs: dict[str, Any] = dict(zip(("start_indices", "limit_indices", "strides"), known))
        return _restate(cx, "stablehlo.slice", cx.operands[:1], **attrs)
    strides, result = _numbers(cx, 3), cx.result
    sizes = result.static_shape if isinstance(result, Ranked) else None
    if not strides or set(strides[0]) != {1} or sizes is None:
        return None
    x, starts = cx.operands[:2]
    if not isinstance(type := starts.type, ir.TensorType) or type.dtype is dtypes.INDEX:
        return None
    scalars = [_element(cx, starts, type, axis) for axis in range(len(sizes))]
    return _restate(cx, "stablehlo.dynamic_slice", [x, *scalars], slice_sizes=list(sizes))


@HLO.fold("stablehlo.set_dimension_size")
def static_size(cx: FoldContext, x: Ranked, size: int, *, dimension: int) -> Value | Op | None:
    if not cx.rewriter.is_solved(cx.op) or cx.may_fail:
        return None
    if x.shape[dimension] == size:
        return cx.operands[0]
    sizes = list(x.static_shape or ())
    if not sizes or size > sizes[dimension]:
        return None
    sizes[dimension] = size
    attrs: dict[str, Any] = {"start_indices": [0] * x.rank, "strides": [1] * x.rank}
    source = cx.rewriter.cast(cx.op, cx.operands[0], Retyper.narrowed(cx.operands[0].type, x))
    return _restate(cx, "stablehlo.slice", [source], ["dimension"], limit_indices=sizes, **attrs)


@HLO.retype("stablehlo.set_dimension_size")
def keep_room(retyper: Retyper, op: Op) -> None:
    """The operand's type says how far the axis can grow, and the result's carries that on."""


# Custom calls


def _static_reduce_window(cx: FoldContext) -> Op | None:
    op, rewriter, count = cx.op, cx.rewriter, len(cx.op.results)
    known, called = _numbers(cx, 2 * count), op.attrs.get("called_computations")
    if not (known and isinstance(called, list) and called and isinstance(called[0], ir.SymbolRef)):
        return None
    reducer = rewriter.module.functions.get(called[0].name)
    if reducer is None or reducer.body is None:
        return None
    names = "window_dimensions", "window_strides", "base_dilations", "window_dilations"
    attrs: dict[str, Any] = dict(zip(names, known), padding=_pairs(known[-1]))
    operands = op.operands[: 2 * count]
    _restate(cx, "stablehlo.reduce_window", operands, _CALL_ATTRIBUTES, generic=True, **attrs)
    block = ir.Block("^bb0")
    op.regions = [ir.Region(op, [block])]
    args = [rewriter.add_value(block, arg.type, "element") for arg in reducer.args]
    call = rewriter.build(
        block, "func.call", args, reducer.result_types, {"callee": called[0]}, hint="reduced"
    )
    rewriter.build(block, "stablehlo.return", call.results, checks=False)
    return op


def _static_rng(cx: FoldContext) -> Op | None:
    algorithm = word(cx.op.attrs.get("rng_algorithm"))
    if not (algorithm and _is_static(*cx.op.results)):
        return None
    attribute = ir.Raw(f"#stablehlo<rng_algorithm {algorithm}>")
    name, state = "stablehlo.rng_bit_generator", cx.operands[:1]
    return _restate(cx, name, state, _CALL_ATTRIBUTES, generic=True, rng_algorithm=attribute)


def _static_top_k(cx: FoldContext) -> Op | None:
    if not (known := _numbers(cx, 1)):
        return None
    return _restate(
        cx, "chlo.top_k", cx.operands[:1], _CALL_ATTRIBUTES, generic=True, k=known[0][0]
    )


def _static_approx_top_k(cx: FoldContext) -> Op | None:
    op, known = cx.op, _numbers(cx, 2 * len(cx.op.results))
    if not known or len(known) > 1 or not options_of(op):
        return None
    key = next(name for name, value in op.attrs.items() if value is options_of(op))
    for entries in _as_written(op):
        if key in entries:
            if not entries[key].endswith("}"):  # an alias
                return None
            entries[key] = f"{entries[key][:-1]}, top_k = {known[0][0]} : i64}}"
    op.attrs |= {key: {**options_of(op), "top_k": known[0][0]}}
    return _restate(cx, op.name, op.operands[:-1], call_target_name="ApproxTopK")


def _without_shape_operands(cx: FoldContext) -> Op | None:
    op, indices = cx.op, set(integers_in(cx.op.attrs[SHAPE_OPERANDS]) or ())
    kept = [at for at in range(len(op.operands)) if at not in indices]
    moves_an_alias = any(kept[index : index + 1] != [index] for index in aliases_of(op).values())
    is_static = all(isinstance(each, ir.TensorType) and each.is_static for each in result_types(op))
    if moves_an_alias or not is_static:
        return None
    for entries in _as_written(op):
        if "operand_layouts" in entries:
            layouts = _LAYOUT.findall(entries["operand_layouts"])
            if len(layouts) != len(op.operands):
                return None
            entries["operand_layouts"] = (
                f"operand_layouts = [{', '.join(layouts[at] for at in kept)}]"
            )
    return _restate(cx, op.name, [op.operands[at] for at in kept], [SHAPE_OPERANDS])


_STATIC_FORMS = {
    "stablehlo.dynamic_reduce_window": _static_reduce_window,
    "stablehlo.dynamic_rng_bit_generator": _static_rng,
    "stablehlo.dynamic_top_k": _static_top_k,
    "stablehlo.dynamic_approx_top_k": _static_approx_top_k,
}


@HLO.fold("stablehlo.custom_call")
def static_call(cx: FoldContext) -> Op | list[Value] | None:
    op, target = cx.op, target_of(cx.op)
    if not cx.rewriter.is_solved(op):
        return None
    if target == "shape_assertion":
        return None if cx.may_fail or op.results else []
    if target == WRAPPER:
        return None if cx.may_fail or len(op.results) != 1 else op.operands[:1]
    if SHAPE_OPERANDS in op.attrs:
        return _without_shape_operands(cx)
    return _STATIC_FORMS[target](cx) if target in _STATIC_FORMS else None
