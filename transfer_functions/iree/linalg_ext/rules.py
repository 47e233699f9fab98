"""One rule serves all these ops: each result is like its output, whose axes are tied to others."""

from collections.abc import Callable, Hashable, Mapping, Sequence

from shapeinfer.dialects import Retyper, ir
from shapeinfer.rules import Abstract, Context, Dim, Op, Ranked, Tensor, dims
from transfer_functions.iree import LINALG_EXT
from transfer_functions.iree.linalg_ext.axes import AXES, Labels, MalformedError, dimension_of
from transfer_functions.iree.shaped import as_it_comes
from transfer_functions.mlir.bodies import solve_body
from transfer_functions.mlir.op_parts import integers_in
from transfer_functions.mlir.type_steps import demand_shape, give_shape, seen, static_sizes

Sizes = Mapping[Hashable, Dim]  # by the label of an axis


def _tensor_positions(op: Op) -> list[int]:
    """The outputs are the last of them."""
    return [at for at, each in enumerate(op.operands) if not isinstance(each.type, ir.ScalarType)]


def _labels(cx: Context, tensors: Sequence[Ranked]) -> Labels:
    if len(tensors) < max(len(cx.op.results), 1):
        cx.fail("each result must have an output")
    try:
        labels = AXES[cx.op.name](cx.op, [each.rank for each in tensors])
    except MalformedError as error:
        cx.fail(str(error))
    cx.require_exactly(len(tensors), len(labels), "the number of tensors")
    return labels


@LINALG_EXT.rule(*AXES)
def into_outputs(cx: Context, *operands: Abstract) -> tuple[Tensor, ...]:
    op, positions = cx.op, _tensor_positions(cx.op)
    tensors = [each for at in positions if isinstance(each := cx.read(operands[at]), Ranked)]
    if not op.results:
        cx.escape(*operands)  # it writes into buffers
    if len(tensors) < len(positions):
        cx.give_up("the operands are not all tensors with a rank")
    labels = _labels(cx, tensors)
    sizes: dict[Hashable, Dim] = {}
    for at, tensor, axes in zip(positions, tensors, labels):
        name = op.operands[at].name
        cx.require_exactly(tensor.rank, len(axes), f"the rank of `{name}`")
        for axis, (label, size) in enumerate(zip(axes, tensor.shape)):
            if label is not None:
                what = f"dim {axis} of `{name}`"
                sizes[label] = cx.require_equal(sizes.get(label, size), size, what)
    if further := _FURTHER.get(op.name.partition(".")[2]):
        further(cx, sizes, labels)
    if op.name == "iree_linalg_ext.custom_op":
        _solve_tile(cx, operands, dict(zip(positions, labels)))
    else:
        solve_body(cx, [size for tensor in tensors for size in tensor.shape if size == 0])
    return tuple(each.without_data() for each in tensors[len(tensors) - len(op.results) :])


def _solve_tile(
    cx: Context, operands: Sequence[Abstract], labels: Mapping[int, Sequence[Hashable]]
) -> None:
    """The body sees any part of each loop, and all of each axis that a symbol indexes."""
    tiles: dict[Hashable, Dim] = {}

    def size_in_tile(label: Hashable, size: Dim) -> Dim:
        if isinstance(label, tuple) and label[0] == "s":
            return size
        made = cx.data_dependent()
        return made if label is None else tiles.setdefault(label, made)

    args = [cx.read(operand) for operand in operands]
    for at, axes in labels.items():
        if isinstance(whole := args[at], Ranked):
            args[at] = whole.with_shape(map(size_in_tile, axes, whole.shape))
    cx.may_fail("its body runs on tiles, whose sizes the compiler chooses")
    solve_body(cx, (), args)


def _attention(cx: Context, sizes: Sizes, labels: Labels) -> None:
    """The scores of queries and keys, and then those times the values."""
    query, key, value = (set(each) for each in labels[:3])
    summed = (query & key) - value
    for loops in (query | key, (query | key | value) - summed):
        cx.multiply_adds(*(size for label, size in sizes.items() if label in loops))


def _group_matmul(cx: Context, sizes: Sizes, labels: Labels) -> None:
    """Each row meets the weights of one expert."""
    cx.multiply_adds(*(sizes[label] for label in "tnm"))


def _indexed(cx: Context, sizes: Sizes, labels: Labels) -> None:
    if "depth" in sizes:
        depth = len(integers_in(cx.op.attrs["dimension_map"]))
        cx.require_exactly(sizes["depth"], depth, "the last size of the indices")
    cx.may_fail_on_contents()


def _topk(cx: Context, sizes: Sizes, labels: Labels) -> None:
    """Only `topk_v2` needs this: `topk` keeps what its output held if elements are too few."""
    length = sizes[dimension_of(cx.op, len(labels[0]))]
    cx.require_at_most(sizes["k"], length, "the number of chosen elements")


def _fft(cx: Context, sizes: Sizes, labels: Labels) -> None:
    cx.require_at_least(len(labels[-1]), 1, "the rank of the signal")
    length = sizes[labels[-1][-1]]
    if not isinstance(length, int):
        cx.may_fail("the length of the signal must be a power of two")
    elif length.bit_count() > 1:
        cx.fail(f"the length of the signal must be a power of two, but is {length}", length)


def _winograd(cx: Context, sizes: Sizes, labels: Labels) -> None:
    tile, kernel = (cx.op.attrs.get(name) for name in ("output_tile_size", "kernel_size"))
    if not (type(tile) is int and type(kernel) is int and tile > 0):
        cx.fail("`output_tile_size` and `kernel_size` must be positive numbers")
    cx.require_exactly(sizes["T"], tile + kernel - 1, "the size of a transformed tile")
    if "K" in sizes:
        cx.require_exactly(sizes["K"], kernel, "the size of the kernel")
    for image, tiles in ("hH", "wW") if "H" in sizes else ():
        if "input" in cx.op.name:
            count = dims.ceil_div(sizes[image] - kernel + 1, tile)
            cx.require_exactly(sizes[tiles], count, "the number of tiles")
        else:
            cx.require_exactly(sizes[image], sizes[tiles] * tile, "a size of the image")


def _unchecked(why: str) -> Callable[[Context, Sizes, Labels], None]:
    return lambda cx, sizes, labels: cx.may_fail(why)


_FURTHER: dict[str, Callable[[Context, Sizes, Labels], None]] = {
    **dict.fromkeys(("attention", "online_attention"), _attention),
    **dict.fromkeys(("scatter", "gather"), _indexed),
    **{f"winograd.{part}_transform": _winograd for part in ("input", "filter", "output")},
    **dict.fromkeys(
        ("map_store", "map_scatter"), _unchecked("the indices that it computes must be in range")
    ),
    "group_matmul": _group_matmul,
    "group_mmt4d": _unchecked("its tiles must be those of a matrix product"),
    "im2col": _unchecked("its windows must lie inside the input"),
    "topk_v2": _topk,
    "fft": _fft,
}


@LINALG_EXT.retype(*AXES)
def retype_into_outputs(rx: Retyper, op: Op) -> None:
    """Some verifiers compare sizes as they are written, so tied axes become static together."""
    if not (rx.rewriter.is_solved(op) and op.results):
        return
    positions, known = _tensor_positions(op), seen(rx, op)
    if not all(isinstance(as_it_comes(rx, op.operands[at]), ir.TensorType) for at in positions):
        return
    shapes = [static_sizes(known[at], op.operands[at]) or () for at in positions]
    labels = AXES[op.name](op, list(map(len, shapes)))
    pairs = [pair for axes, shape in zip(labels, shapes) for pair in zip(axes, shape)]
    if rx.rewriter.function.enforces(op):
        numbers = {label: size for label, size in pairs if None not in (label, size)}
        shapes = [tuple(map(numbers.get, axes, shape)) for axes, shape in zip(labels, shapes)]
    else:  # one axis says nothing of another, so a tie that is partly dynamic keeps its types
        dynamic = {label for label, size in pairs if size is None} - {None}
        before = (getattr(rx.before(op.operands[at]), "shape", None) or () for at in positions)
        shapes = [
            tuple(old if label in dynamic else new for label, old, new in zip(*each))
            for each in zip(labels, before, shapes)
        ]
    for at, shape in zip(positions, shapes):
        demand_shape(rx, op, at, shape)
    for result, shape in zip(op.results, shapes[len(shapes) - len(op.results) :]):
        give_shape(rx, result, shape)


@LINALG_EXT.rule("iree_linalg_ext.index")
def index(cx: Context) -> Dim:
    return cx.data_dependent()


@LINALG_EXT.rule("iree_linalg_ext.yield", terminator=True)
def yield_(cx: Context) -> None:
    """The solver hands the operands to the op around it."""
