"""For each op, which axes of its tensors have one size, and what else it needs of them.

An op's function labels each axis of each tensor operand. Axes with one label must agree, and None
is the label of an axis that is free. It needs only ranks, so it serves the rule and the retyper.
"""

from collections.abc import Callable, Hashable, Sequence

from shapeinfer.dialects import ir
from shapeinfer.rules import Op
from transfer_functions.mlir.op_parts import integers_in

Labels = list[Sequence[Hashable]]
Labelling = Callable[[Op, Sequence[int]], Labels]  # from the ranks of the tensor operands

AXES: dict[str, Labelling] = {}
# The last two are the names that these had first.
MAPPINGS = tuple(f"iree_linalg_ext.map_{name}" for name in ("load", "store", "gather", "scatter"))


class MalformedError(Exception):
    """The op's attributes do not fit its operands."""


def _labels(*names: str) -> Callable[[Labelling], Labelling]:
    def declare(function: Labelling) -> Labelling:
        AXES.update((f"iree_linalg_ext.{name}", function) for name in names)
        return function

    return declare


def dimension_of(op: Op, rank: int) -> int:
    axis = op.attrs.get("dimension")
    if type(axis) is not int or not 0 <= axis < rank:
        raise MalformedError(f"`dimension` must name one of {rank} dims")
    return axis


def maps_of(op: Op) -> list[ir.AffineMap]:
    """Those of the operands that are not scalars."""
    maps = op.attrs.get("indexing_maps")
    if not isinstance(maps, list) or len(maps) != len(op.operands):
        raise MalformedError("each operand must have an indexing map")
    if not all(isinstance(each, ir.AffineMap) for each in maps):
        raise MalformedError("`indexing_maps` must hold affine maps")
    pairs = zip(maps, op.operands)
    return [each for each, operand in pairs if not isinstance(operand.type, ir.ScalarType)]


@_labels(
    "attention", "online_attention", "exp_reduction", "custom_op", "quantize_affine",
    "dequantize_affine",
)  # fmt: skip
def by_maps(op: Op, ranks: Sequence[int]) -> Labels:
    """The label is the loop, or the symbol, that alone indexes the axis."""
    return [
        [index if isinstance(index, tuple) and len(index) == 2 else None for index in each.results]
        or [None] * rank * op.name.endswith("custom_op")  # which then takes the operand whole
        for each, rank in zip(maps_of(op), ranks)
    ]


@_labels("sort")
def sort(op: Op, ranks: Sequence[int]) -> Labels:
    dimension_of(op, ranks[0])
    return [range(ranks[0])] * len(ranks)


@_labels("fft")
def fft(op: Op, ranks: Sequence[int]) -> Labels:
    """The real and the imaginary coefficients, if any; and then the two parts of the signal."""
    return [[("coefficient", at) for at in range(ranks[0])]] * (len(ranks) - 2) + [
        range(ranks[-1])
    ] * 2


def _without(rank: int, axis: int) -> list[int]:
    return [each for each in range(rank) if each != axis]


@_labels("scan")
def scan(op: Op, ranks: Sequence[int]) -> Labels:
    """The input, the output, and the last of each row."""
    return [range(ranks[0])] * 2 + [_without(ranks[0], dimension_of(op, ranks[0]))]


@_labels("arg_compare")
def arg_compare(op: Op, ranks: Sequence[int]) -> Labels:
    """The values and perhaps their indices; and then the chosen ones of each."""
    reduced = _without(ranks[0], dimension_of(op, ranks[0]))
    return [range(ranks[0])] * (len(ranks) - 2) + [reduced] * 2


@_labels("topk", "topk_v2")
def topk(op: Op, ranks: Sequence[int]) -> Labels:
    """Indices come in only if they also go out."""
    axis, outputs = dimension_of(op, ranks[0]), min(len(ranks) - 1, 2)
    chosen = ["k" if each == axis else each for each in range(ranks[0])]
    return [range(ranks[0])] * (len(ranks) - outputs) + [chosen] * outputs


@_labels("scatter", "gather")
def indexed(op: Op, ranks: Sequence[int]) -> Labels:
    """The indices, and perhaps a mask, stand between the slices and the tensor that they index.

    The last axis of the indices may be left out if each is a single number.
    """
    depth, is_scatter = len(integers_in(op.attrs.get("dimension_map"))), "scatter" in op.name
    slices, whole = (ranks[0], ranks[-1]) if is_scatter else (ranks[-1], ranks[0])
    inner = [("slice", axis) for axis in range(whole - depth)]
    batch = list(range(slices - len(inner)))
    if len(ranks) < 3 or not 0 < depth <= whole:
        raise MalformedError(f"`dimension_map` must name from 1 to {whole} dims")
    indices = batch if depth == 1 and ranks[1] == len(batch) else [*batch, "depth"]
    ends: Labels = [[*batch, *inner], [*[None] * depth, *inner]]
    first, last = ends if is_scatter else ends[::-1]
    return [first, indices, *[batch] * (len(ranks) - 3), last]


@_labels("group_matmul")
def group_matmul(op: Op, ranks: Sequence[int]) -> Labels:
    """The rows, the weights of each expert, where each one's rows end, and the output."""
    return ["tn", "enm", "e", "tm"]


@_labels("winograd.input_transform", "winograd.output_transform")
def winograd_image(op: Op, ranks: Sequence[int]) -> Labels:
    """A single tile has rank 2. The transformed side is T x T x N x H' x W' x C."""
    is_nchw = integers_in(op.attrs.get("image_dimensions")) == [2, 3]
    sides: Labels = ["nchw" if is_nchw else "nhwc", "TTnHWc"] if max(ranks) > 2 else ["hw", "TT"]
    return sides if "input" in op.name else sides[::-1]


@_labels("winograd.filter_transform")
def winograd_filter(op: Op, ranks: Sequence[int]) -> Labels:
    is_fchw = integers_in(op.attrs.get("kernel_dimensions")) == [2, 3]
    return ["fcKK" if is_fchw else "KKcf", "TTcf"] if max(ranks) > 2 else ["KK", "TT"]


@_labels("im2col", "group_mmt4d", *(name.partition(".")[2] for name in MAPPINGS))
def unrelated(op: Op, ranks: Sequence[int]) -> Labels:
    return [[None] * rank for rank in ranks]
