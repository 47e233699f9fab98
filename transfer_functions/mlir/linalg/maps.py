"""Indexing maps: which element of each operand a point of a structured op's loops uses."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from shapeinfer.dialects import ir
from shapeinfer.rules import Op, Tensor

Maps = Sequence[ir.AffineMap]

# A letter for each loop, and a word for each operand that is no scalar.
_CONTRACTIONS = {
    "dot": "k k ",
    "matvec": "mk k m",
    "vecmat": "k kn n",
    "matmul": "mk kn mn",
    "matmul_transpose_a": "km kn mn",
    "matmul_transpose_b": "mk nk mn",
    "quantized_matmul": "mk kn mn",
    "mmt4d": "MKmk NKnk MNmn",
    "batch_matvec": "bmk bk bm",
    "batch_vecmat": "bk bkn bn",
    "batch_matmul": "bmk bkn bmn",
    "batch_matmul_transpose_a": "bkm bkn bmn",
    "batch_matmul_transpose_b": "bmk bnk bmn",
    "batch_reduce_matmul": "bmk bkn mn",
    "quantized_batch_matmul": "bmk bkn bmn",
    "batch_mmt4d": "bMKmk bNKnk bMNmn",
    "fill_rng_2d": "mn",
}
# The names of these spell the layouts of the input and of the filter.
_WINDOWED = """
    conv_1d conv_1d_ncw_fcw conv_1d_nwc_wcf conv_2d conv_2d_nchw_fchw conv_2d_nchw_fchw_q
    conv_2d_ngchw_fgchw conv_2d_ngchw_gfchw conv_2d_ngchw_gfchw_q conv_2d_nhwc_fhwc
    conv_2d_nhwc_fhwc_q conv_2d_nhwc_hwcf conv_2d_nhwc_hwcf_q conv_2d_nhwgc_gfhwc
    conv_2d_nhwgc_gfhwc_q conv_3d conv_3d_ncdhw_fcdhw conv_3d_ndhwc_dhwcf conv_3d_ndhwc_dhwcf_q
    depthwise_conv_1d_ncw_cw depthwise_conv_1d_nwc_wc depthwise_conv_1d_nwc_wcm
    depthwise_conv_2d_nchw_chw depthwise_conv_2d_nhwc_hwc depthwise_conv_2d_nhwc_hwc_q
    depthwise_conv_2d_nhwc_hwcm depthwise_conv_2d_nhwc_hwcm_q depthwise_conv_3d_ncdhw_cdhw
    depthwise_conv_3d_ndhwc_dhwc depthwise_conv_3d_ndhwc_dhwcm
    pooling_nchw_max pooling_nchw_sum pooling_ncw_max pooling_ncw_sum pooling_ndhwc_max
    pooling_ndhwc_min pooling_ndhwc_sum pooling_nhwc_max pooling_nhwc_max_unsigned pooling_nhwc_min
    pooling_nhwc_min_unsigned pooling_nhwc_sum pooling_nwc_max pooling_nwc_max_unsigned
    pooling_nwc_min pooling_nwc_min_unsigned pooling_nwc_sum
"""
_ELEMENTWISE = """
    abs add ceil copy div div_unsigned elementwise elemwise_binary elemwise_unary erf exp fill floor
    log map max min mul negf powf reciprocal round rsqrt select softmax sqrt square sub tanh
"""
_SPATIAL = "dhw"


def _picking(loops: int, axes: Sequence[int]) -> ir.AffineMap:
    return ir.AffineMap(loops, 0, tuple(("d", axis) for axis in axes))


@cache
def _spelled(words: str) -> Maps:
    letters = list(dict.fromkeys(words.replace(" ", "")))
    return [_picking(len(letters), [*map(letters.index, word)]) for word in words.split(" ")]


def _layouts(name: str) -> tuple[str, str, str]:
    """Those of the input, the filter and the result."""
    parts = name.removeprefix("linalg.").removeprefix("depthwise_").split("_")
    if parts[0] == "pooling":
        return parts[1], "".join(letter for letter in parts[1] if letter in _SPATIAL), parts[1]
    image, filter = parts[2:4] or [_SPATIAL[-int(parts[1][0]) :]] * 2
    return (
        image,
        filter,
        image.replace("c", "f") if "f" in filter else image + "m" * ("m" in filter),
    )


def _per_axis(value: Any, count: int) -> Sequence[int] | None:
    if isinstance(value, ir.Literal):
        value = Tensor.from_literal(value).elements
    return value if isinstance(value, list) and len(value) == count else None


def _windowed(op: Op, ranks: Sequence[int]) -> Maps | None:
    """A capital letter is the loop over the window, and a small one that over the result."""
    image, filter, result = _layouts(op.name)
    axes = [letter for letter in image if letter in _SPATIAL]
    window = "".join(letter.upper() if letter in axes else letter for letter in filter)
    read, within, written = _spelled(f"{image} {window} {result}")
    strides, dilations = (
        _per_axis(op.attrs.get(name, [1] * len(axes)), len(axes))
        for name in ("strides", "dilations")
    )
    if strides is None or dilations is None:
        return None
    indices = list(read.results)
    for letter, stride, dilation in zip(axes, strides, dilations):
        at, offset = image.index(letter), within.results[filter.index(letter)]
        indices[at] = ("+", ("*", indices[at], stride), ("*", offset, dilation))
    return [ir.AffineMap(read.dims, 0, tuple(indices)), within, written]


def _contraction(op: Op, ranks: Sequence[int]) -> Maps:
    return _spelled(_CONTRACTIONS[op.name.removeprefix("linalg.")])


def _elementwise(op: Op, ranks: Sequence[int]) -> Maps:
    """The old `elemwise` ops spread an operand of rank 0."""
    spreads = op.name.startswith("linalg.elemwise")
    return [_picking(ranks[-1], range(0 if spreads and not rank else ranks[-1])) for rank in ranks]


def _others(loops: int, axes: Any) -> ir.AffineMap | None:
    if not isinstance(axes, list):
        return None
    return _picking(loops, [axis for axis in range(loops) if axis not in axes])


def _transpose(op: Op, ranks: Sequence[int]) -> Maps | None:
    order = op.attrs.get("permutation")
    if not isinstance(order, list) or sorted(order) != list(range(len(order))):
        return None
    return [_picking(len(order), axes) for axes in (range(len(order)), order)]


def _broadcast(op: Op, ranks: Sequence[int]) -> Maps | None:
    read = _others(ranks[-1], op.attrs.get("dimensions"))
    return [read, _picking(ranks[-1], range(ranks[-1]))] if read else None


def _reduce(op: Op, ranks: Sequence[int]) -> Maps | None:
    written, count = _others(ranks[0], op.attrs.get("dimensions")), len(ranks) // 2
    return [_picking(ranks[0], range(ranks[0]))] * count + [written] * count if written else None


_MAKERS: dict[str, Callable[[Op, Sequence[int]], Maps | None]] = {
    f"linalg.{name}": maker
    for names, maker in [
        (_CONTRACTIONS, _contraction),
        (_WINDOWED.split(), _windowed),
        (_ELEMENTWISE.split(), _elementwise),
        (["transpose"], _transpose),
        (["broadcast"], _broadcast),
        (["reduce"], _reduce),
    ]
    for name in names
}
NAMES = (*_MAKERS, "linalg.generic", "linalg.contract", "linalg.scaled_contract")


def indexing_maps(op: Op) -> Maps | None:
    """One for each operand. None if they are malformed, or if the op works on buffers."""
    types = [operand.type for operand in op.operands]
    shapes = [each.shape if isinstance(each, ir.TensorType) else None for each in types]
    ranks = [len(shape) for shape in shapes if shape is not None]
    if not ranks or len(ranks) + sum(isinstance(each, ir.ScalarType) for each in types) < len(
        types
    ):
        return None
    maps = op.attrs.get("indexing_maps")
    if maps is None and op.name in _MAKERS:
        made = _MAKERS[op.name](op, ranks)
        if made is None or len(made) != len(ranks):
            return None
        rest, nothing = iter(made), _picking(made[0].dims, ())
        return [nothing if shape is None else next(rest) for shape in shapes]
    if not isinstance(maps, list) or len(maps) != len(types):
        return None
    fit = all(
        isinstance(m, ir.AffineMap) and (m.dims, m.symbols) == (maps[0].dims, 0) for m in maps
    )
    return maps if fit else None


def loop_of(index: ir.AffineExpr) -> int | None:
    """The loop whose counter is the whole index."""
    return index[1] if isinstance(index, tuple) and index[0] == "d" else None


def is_windowed(maps: Maps) -> bool:
    """Whether some index is computed from the counters, as in a convolution."""
    indices = (index for map in maps for index in map.results if not isinstance(index, int))
    return None in map(loop_of, indices)
