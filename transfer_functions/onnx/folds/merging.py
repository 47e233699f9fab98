"""Once nothing is left to fold: equal nodes become one, and what a model holds in vain goes."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Hashable, Sequence
from hashlib import blake2b
from math import prod

from shapeinfer.dialects import Rewriter, ir
from shapeinfer.rules import (
    Op,
    Tensor,
    Value,
)
from transfer_functions.common.constants import LONGEST_LIST, numbers_in
from transfer_functions.onnx import ONNX
from transfer_functions.onnx.folds.building import (
    is_output,
    may_edit_graph,
)
from transfer_functions.onnx.folds.constants import is_quantizing
from transfer_functions.onnx.node_inputs import in_mlir

Earlier = ChainMap[Hashable, Sequence[Value]]  # what a node can see, by all that it is known as


@ONNX.tidies
def tidy(rewriter: Rewriter) -> int:
    if in_mlir(rewriter) or not may_edit_graph(rewriter):
        return 0  # compilers merge ops themselves
    [block] = rewriter.body.blocks
    count = _merge(rewriter, block, ChainMap()) + _name_outputs(rewriter, block)
    _keep_names_apart(rewriter, block, ChainMap())
    return count


def _merge(rewriter: Rewriter, block: ir.Block, earlier: Earlier) -> int:
    count = 0
    for op in block.ops:
        rule = rewriter.rule(op)
        if op.regions and rewriter.is_solved(op) and op.name.startswith("onnx."):
            inner = (each for region in op.regions for each in region.blocks)
            count += sum(_merge(rewriter, each, earlier.new_child()) for each in inner)
        if op.regions or not (rule and rule.is_pure and rewriter.is_solved(op)):
            continue
        if op.name == "onnx.Constant" and not rewriter.is_used(op.results[0]):
            rewriter.erase(op)
            count += 1
        elif not is_quantizing(op):  # each user of a quantised value is given a node of its own
            count += _merge_op(rewriter, op, earlier)
    return count


def _merge_op(rewriter: Rewriter, op: Op, earlier: Earlier) -> bool:
    structure = _structure(op)
    keys = [key for key in (_contents(rewriter, op), structure) if key]
    same = next((earlier[key] for key in keys if key in earlier), None)
    if same is None or any(is_output(rewriter, result) for result in op.results):
        earlier.update(dict.fromkeys(keys, same or op.results))
        return False
    is_twin = earlier.get(structure) is same
    was_used = any(map(rewriter.is_used, op.results))
    for result, value in zip(op.results, same):
        if _shape(rewriter, result) != _shape(rewriter, value):
            rewriter.solve_again()  # sizes that depend on contents have turned out to be the same
        rewriter.replace(result, value, before=op)
    if is_twin:  # it fails only where the other does
        rewriter.erase(op)
    return is_twin or was_used


def _shape(rewriter: Rewriter, value: Value) -> object:
    return getattr(rewriter.known(value), "shape", None)


def _structure(op: Op) -> Hashable:
    if not op.operands:
        return None
    attrs = tuple(sorted((name, _frozen(value)) for name, value in op.attrs.items()))
    return op.name, tuple(op.operands), attrs, tuple(bool(each.name) for each in op.results)


def _frozen(value: object) -> str:
    if isinstance(value, list):
        return str([_frozen(each) for each in value])
    return repr(value) if isinstance(value, int | float | str) else f"at {id(value)}"


def _contents(rewriter: Rewriter, op: Op) -> Hashable:
    """A constant by its bytes, and a list of sizes by what they are proved to be."""
    known = rewriter.known(op.results[0]) if len(op.results) == 1 else None
    if not (isinstance(known, Tensor) and known.data and known.dtype):
        return None
    if op.name == "onnx.Constant":
        literal = op.attrs.get("value")
        array = None if getattr(literal, "is_external", False) else numbers_in(known)
        return array is not None and (known.dtype, known.shape, blake2b(array.tobytes()).digest())
    if known.dtype.is_float or known.data.unknown or prod(known.data.shape) > LONGEST_LIST:
        return None
    elements = known.elements_at_hand
    return (known.dtype, known.shape, tuple(elements)) if elements else None


def _name_outputs(rewriter: Rewriter, block: ir.Block) -> int:
    """The node before an `Identity` can bear the output's name itself."""
    count = 0
    for output in dict.fromkeys(block.ops[-1].operands):
        op = output.op
        if op is None or op.name != "onnx.Identity" or op.parent is not block:
            continue
        [source] = op.operands
        maker = source.op
        if maker and maker.operands and maker.parent is block and not is_output(rewriter, source):
            rewriter.replace(output, source, before=op)
            rewriter.erase(op)
            source.name = output.name
            rewriter.set_type(source, output.type)
            count += 1
    return count


def _keep_names_apart(rewriter: Rewriter, block: ir.Block, seen: ChainMap[str, Value]) -> None:
    """A subgraph may use a name that is defined after it, until a fold moves that name up.

    Constants are defined first, wherever they stand.
    """
    ops = list(rewriter.ops_in(block))
    constants = (op.results[0] for op in ops if op.name == "onnx.Constant")
    for value in (*block.args, *constants):
        _define(rewriter, value, block, seen)
    for op in ops:
        for region in op.regions:
            _keep_names_apart(rewriter, region.blocks[0], seen.new_child())
        for value in op.results:
            _define(rewriter, value, block, seen)


def _define(rewriter: Rewriter, value: Value, block: ir.Block, seen: ChainMap[str, Value]) -> None:
    outer = seen.get(value.name, value)
    if value.name and outer is not value:
        renamed = outer if _is_bound_by_name(rewriter, value, block) else value
        if renamed is value or _is_our_constant(rewriter, outer):
            renamed.name = rewriter.fresh_name(renamed.name)
            rewriter.mark_edited(renamed)
            seen[renamed.name] = renamed
    seen[value.name] = value


def _is_bound_by_name(rewriter: Rewriter, value: Value, block: ir.Block) -> bool:
    """Only ONNX's own ops take the inputs and outputs of their graphs by position."""
    holder = block.region.op if block.region else None
    if holder is not rewriter.function.op and holder and holder.name.startswith("onnx."):
        return False
    return value.op is None or is_output(rewriter, value)


def _is_our_constant(rewriter: Rewriter, value: Value) -> bool:
    return bool(value.op and value.op.source is None and not is_output(rewriter, value))
