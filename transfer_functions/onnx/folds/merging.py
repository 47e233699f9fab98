"""Once nothing is left to fold: equal nodes become one, and what a model holds in vain goes."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from hashlib import blake2b
from math import prod
from typing import TypeVar

from shapeinfer.dialects import Rewriter, ir
from shapeinfer.rules import (
    Abstract,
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

T = TypeVar("T")


class Visible(dict[Hashable, T | None]):
    """What a graph can see: its own entries, and then those of the graphs around it."""

    def __init__(self, outer: Visible[T] | None = None) -> None:
        self._outer = outer

    def __missing__(self, key: Hashable) -> T | None:
        return None if self._outer is None else self._outer[key]


Earlier = Visible[Sequence[Value]]  # the results of nodes, by all that they are known as


@ONNX.tidies
def tidy(rewriter: Rewriter) -> int:
    if in_mlir(rewriter) or not may_edit_graph(rewriter):
        return 0  # compilers merge ops themselves
    [block] = rewriter.body.blocks
    count = _merge(rewriter, block, Visible()) + _name_outputs(rewriter, block)
    _keep_names_apart(rewriter, block, Visible())
    return count


def _merge(rewriter: Rewriter, block: ir.Block, earlier: Earlier) -> int:
    count, keys = 0, rewriter.notes(_Keys)
    for op in block.ops:
        if not rewriter.is_solved(op):
            continue
        if op.regions and op.name.startswith("onnx."):
            inner = (each for region in op.regions for each in region.blocks)
            count += sum(_merge(rewriter, each, Visible(earlier)) for each in inner)
        if op.regions or not ((rule := rewriter.rule(op)) and rule.is_pure):
            continue
        if op.name == "onnx.Constant" and not rewriter.is_used(op.results[0]):
            rewriter.erase(op)
            count += 1
        elif not is_quantizing(op):  # each user of a quantised value is given a node of its own
            contents = len(op.results) == 1 and keys.contents(op, rewriter.known(op.results[0]))
            count += _merge_op(rewriter, op, contents, keys.structure(op), earlier)
    return count


def _merge_op(
    rewriter: Rewriter, op: Op, contents: Hashable, structure: Hashable, earlier: Earlier
) -> bool:
    twin = earlier[structure] if structure else None
    same = (earlier[contents] if contents else None) or twin
    if same is None or any(is_output(rewriter, result) for result in op.results):
        for key in filter(None, (contents, structure)):
            earlier[key] = same or op.results
        return False
    was_used = any(map(rewriter.is_used, op.results))
    for result, value in zip(op.results, same):
        if _shape(rewriter, result) != _shape(rewriter, value):
            rewriter.solve_again()  # sizes that depend on contents have turned out to be the same
        rewriter.replace(result, value, before=op)
    if twin is same:  # it fails only where the other does
        rewriter.erase(op)
    return twin is same or was_used


def _shape(rewriter: Rewriter, value: Value) -> object:
    return getattr(rewriter.known(value), "shape", None)


class _Keys:
    """What nodes are known as. Equal nodes share their attributes and elements, and so a key."""

    def __init__(self) -> None:
        self._attributes: dict[Hashable, tuple[Hashable, list[object]]] = {}
        self._contents: dict[Hashable, Hashable] = {}

    def structure(self, op: Op) -> Hashable:
        if not op.operands:
            return None
        named = tuple([bool(each.name) for each in op.results])
        return op.name, *op.operands, self._of_attributes(op.attrs) if op.attrs else (), named

    def _of_attributes(self, attrs: Mapping[str, object]) -> Hashable:
        if (key := (*attrs, *map(id, attrs.values()))) not in self._attributes:
            frozen = tuple(sorted((name, _frozen(value)) for name, value in attrs.items()))
            self._attributes[key] = frozen, [*attrs.values()]  # which are known by `id`
        return self._attributes[key][0]

    def contents(self, op: Op, known: Abstract) -> Hashable:
        if not (isinstance(known, Tensor) and known.data and known.dtype):
            return None
        is_constant = op.name == "onnx.Constant"
        if is_constant and getattr(op.attrs.get("value"), "is_external", False):
            return None
        if (key := (known.data, known.dtype, known.shape, is_constant)) not in self._contents:
            self._contents[key] = _bytes_of(known) if is_constant else _sizes_in(known)
        return self._contents[key]


def _frozen(value: object) -> str:
    if isinstance(value, list):
        return str([_frozen(each) for each in value])
    return repr(value) if isinstance(value, int | float | str) else f"at {id(value)}"


def _bytes_of(known: Tensor) -> Hashable:
    array = numbers_in(known)
    return array is not None and (known.dtype, known.shape, blake2b(array.tobytes()).digest())


def _sizes_in(known: Tensor) -> Hashable:
    """A list of sizes is known by what they are proved to be."""
    data = known.data
    if not data or data.dtype.is_float or data.unknown or prod(data.shape) > LONGEST_LIST:
        return None
    elements = known.elements_at_hand
    return (known.dtype, known.shape, tuple(elements)) if elements else None


def _name_outputs(rewriter: Rewriter, block: ir.Block) -> int:
    """The node before an `Identity` can bear the output's name itself."""
    count = 0
    outputs = list(dict.fromkeys(block.ops[-1].operands))
    for output in outputs:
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
            outputs.append(source)  # which may be an `Identity` too
            count += 1
    return count


def _keep_names_apart(rewriter: Rewriter, block: ir.Block, seen: Visible[Value]) -> None:
    """A subgraph may use a name that is defined after it, until a fold moves that name up.

    Constants are defined first, wherever they stand.
    """
    ops = list(rewriter.ops_in(block))
    constants = (op.results[0] for op in ops if op.name == "onnx.Constant")
    for value in (*block.args, *constants):
        _define(rewriter, value, block, seen)
    for op in ops:
        for region in op.regions:
            _keep_names_apart(rewriter, region.blocks[0], Visible(seen))
        for value in op.results:
            _define(rewriter, value, block, seen)


def _define(rewriter: Rewriter, value: Value, block: ir.Block, seen: Visible[Value]) -> None:
    outer = seen[value.name] or value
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
