"""Interpolation, and sampling at the points of a grid."""

from collections.abc import Callable, Sequence
from math import isfinite

from shapeinfer.rules import Abstract, Context, Dim, Ranked, Shape, Tensor
from transfer_functions.common.emptiness import require_filled
from transfer_functions.common.overflow import provided_within
from transfer_functions.common.ranks import shape_at_rank
from transfer_functions.common.ratios import IS_EXACT
from transfer_functions.common.windows import per_axis
from transfer_functions.torch import TORCH
from transfer_functions.torch.arguments import aten
from transfer_functions.torch.requirements import require_min_rank, require_shape

Sizes = Sequence[Dim]
Scales = Sequence[float]

# The stems of the ops, by the number of axes that they resize.
UPSAMPLERS = {
    1: ("upsample_nearest1d", "_upsample_nearest_exact1d", "upsample_linear1d"),
    2: (
        "upsample_nearest2d", "_upsample_nearest_exact2d", "upsample_bilinear2d",
        "upsample_bicubic2d", "_upsample_bilinear2d_aa", "_upsample_bicubic2d_aa",
        "_upsample_lanczos2d_aa",
    ),
    3: ("upsample_nearest3d", "_upsample_nearest_exact3d", "upsample_trilinear3d"),
}  # fmt: skip
MAX_DENOMINATOR = 10_000


def scaled(cx: Context, size: Dim, scale: float) -> Dim:
    """`floor(size * scale)`, with the product rounded to a double as PyTorch's is."""
    if not (isfinite(scale) and 0 < scale < 2**63):
        cx.fail(f"the scale factor {scale} is out of range")
    if isinstance(size, int):
        return int(size * scale)
    from fractions import Fraction

    exact = Fraction(scale)
    meant = exact.limit_denominator(MAX_DENOMINATOR)
    if float(meant) != scale:
        return cx.unknown_size()
    top, bottom = meant.as_integer_ratio()
    if not provided_within(cx, size, 0, 2**50 // top, IS_EXACT):
        return cx.unknown_size()
    # A double that falls short of its fraction can leave a whole product one too low: 90 * 0.7 is
    # 62.99.... It cannot if it is within half of the finest spacing of doubles.
    if exact >= meant * (1 - Fraction(1, 2**54)):
        return size * top // bottom
    if (most := cx.bounds(size)[1]) <= MAX_DENOMINATOR:
        multiples = range(0, int(most) + 1, bottom)
        if all(int(each * scale) == each * top // bottom for each in multiples):
            return size * top // bottom
    return cx.unknown_size((size * top - 1) // bottom, size * top // bottom)


def _resized(cx: Context, shape: Shape, sizes: Sizes | None, scales: Scales | None) -> Shape:
    count = len(shape) - 2
    if sizes is not None and scales is None:
        sizes = per_axis(cx, sizes, count, "the output size")
    elif sizes is None and scales is not None:
        if len(scales) != count:
            cx.fail(f"there must be {count} scale factors, but there are {len(scales)}")
        sizes = [scaled(cx, size, scale) for size, scale in zip(shape[2:], scales)]
    else:
        cx.fail("exactly one of the output size and the scale factors must be given")
    require_filled(cx, (*shape[1:], *sizes), "a size of a resized image")
    return (*shape[:2], *sizes)


def _declare_upsampler(count: int, stems: Sequence[str]) -> None:
    def outline(cx: Context, self: Tensor, *others: Abstract) -> Tensor:
        kept = shape_at_rank(cx, self, count + 2, "`self`")[:2]
        return self.with_shape((*kept, *cx.unknown_shape(count)))

    def nearest(
        cx: Context, self: Tensor, output_size: Sizes | None, scale_factors: Scales | None
    ) -> Tensor:
        shape = _resized(
            cx, shape_at_rank(cx, self, count + 2, "`self`"), output_size, scale_factors
        )
        for size in shape[2:]:
            cx.require_at_least(size, 1, "the output size")
        return self.with_shape(shape)

    def smooth(
        cx: Context,
        self: Tensor,
        output_size: Sizes | None,
        align_corners: Abstract,
        scale_factors: Scales | None,
    ) -> Tensor:
        return nearest(cx, self, output_size, scale_factors)

    def to_size(cx: Context, self: Tensor, output_size: Sizes) -> Tensor:
        return nearest(cx, self, output_size, None)

    for stem in stems:
        TORCH.rule(f"aten.{stem}", otherwise=outline)(to_size)
        TORCH.rule(f"aten.{stem}.vec", otherwise=outline)(nearest if "nearest" in stem else smooth)


for _count, _stems in UPSAMPLERS.items():
    _declare_upsampler(_count, _stems)


def _outline(cx: Context, input: Ranked, *others: Abstract) -> Tensor:
    return input.with_shape((*input.shape[:2], *cx.unknown_shape(input.rank - 2)))


@TORCH.rule(
    *aten("""
    __interpolate __interpolate.size_list __interpolate.scale_list
    __interpolate.size_list_scale_list __upsample __upsample.size_list __upsample_nearest
    __upsample_nearest.size_list __upsample_bilinear __upsample_bilinear.size_list
    __upsample_bilinear.scale_list __upsample_bilinear.size_list_scale_list
    """),
    dtype_from="input",
    otherwise=_outline,
)
def interpolate(
    cx: Context,
    input: Ranked,
    size: Sizes | Dim | None = None,
    scale_factor: Scales | float | None = None,
) -> Tensor:
    """TorchScript's own form of `torch.nn.functional.interpolate`."""
    require_min_rank(cx, input, "input", 3)
    count = input.rank - 2
    sizes = size if size is None or isinstance(size, Sequence) else [size] * count
    scales = [scale_factor] * count if isinstance(scale_factor, int | float) else scale_factor
    return input.with_shape(_resized(cx, input.shape, sizes, scales))


def _sampler(fixed_rank: int | None) -> Callable[..., Tensor]:
    def grid_sampler(cx: Context, input: Tensor, grid: Tensor) -> Tensor:
        rank = fixed_rank or input.rank or grid.rank
        if rank is None:
            cx.give_up("the ranks of the input and the grid are not known")
        if rank not in (4, 5):
            cx.fail(f"the input and the grid must have rank 4 or 5, but have rank {rank}")
        batch, channels = shape_at_rank(cx, input, rank, "`input`")[:2]
        grids, *points, coordinates = shape_at_rank(cx, grid, rank, "`grid`")
        cx.require_exactly(coordinates, rank - 2, "the last dim of `grid`")
        require_filled(cx, shape_at_rank(cx, input, rank, "`input`")[2:], "a side of the image")
        cx.may_fail_on_contents()
        return input.with_shape((cx.require_equal(batch, grids, "the batch"), channels, *points))

    return grid_sampler


TORCH.rule("aten.grid_sampler", dtype_from="input")(_sampler(None))
TORCH.rule("aten.grid_sampler_2d", "aten._grid_sampler_2d_cpu_fallback")(_sampler(4))
TORCH.rule("aten.grid_sampler_3d")(_sampler(5))


@TORCH.rule("aten.affine_grid_generator", dtype_from="theta")
def affine_grid_generator(cx: Context, theta: Tensor, size: Sizes) -> Tensor:
    if len(size) not in (4, 5):
        cx.fail(f"`size` must have 4 or 5 entries, but has {len(size)}")
    batch, _, *image = size
    require_shape(cx, theta, (batch, len(image), len(image) + 1), "theta")
    return theta.with_shape((batch, *image, len(image)))
