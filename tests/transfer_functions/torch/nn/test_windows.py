"""Convolutions, pools and resampling."""

from tests.transfer_functions.torch.recipes import FIELDS, NUMBERS, fuzzed, recipes, torch

PLAIN = FIELDS[:2]


def image(r, count, channels=None, batched=None):
    batch = r.sizes(r.flag() if batched is None else batched)
    return r(*batch, r.size() if channels is None else channels, *r.sizes(count, 3, 8))


def layer(r, count, transposed=False, batched=None):
    """The input, the weight, the bias, and the number of groups."""
    groups, taken, made = r.randint(1, 2), r.size(1, 2), r.size(1, 2)
    first = (groups * taken, made) if transposed else (groups * made, taken)
    weight = r(*first, *r.ints(count))
    return image(r, count, groups * taken, batched), weight, r.maybe(r(groups * made)), groups


def geometry(r, count):
    return r.per_axis(count), r.per_axis(count, 0, 2), r.per_axis(count, 1, 2)


def conv(count, named=False, batched=None):
    def make(r):
        (*tensors, groups), (stride, padding, dilation) = (
            layer(r, count, False, batched),
            geometry(r, count),
        )
        if named:
            padding = r.choice(["same", "valid"])
            stride = [1] if padding == "same" else stride
        return [*tensors, stride, padding, dilation, groups]

    return make


def conv_transpose(count):
    def make(r):
        (*tensors, groups), (stride, padding, dilation) = layer(r, count, True), geometry(r, count)
        return [*tensors, stride, padding, [r.randrange(step) for step in stride], groups, dilation]

    return make


def convolution(r):
    count, transposed = r.randint(1, 3), r.flag()
    *tensors, groups = layer(r, count, transposed, True)
    stride, padding, dilation = geometry(r, count)
    extra = [r.randrange(step) * transposed for step in stride]
    return [*tensors, stride, padding, dilation, transposed, extra, groups]


def vendor(r):
    x, weight, bias, *options, groups = conv(2, batched=1)(r)
    stride, padding, dilation = ((each * 2)[:2] for each in options)
    return [x, weight, bias, padding, stride, dilation, groups]


def cudnn(x, weight, padding, stride, dilation, groups):
    return torch.conv2d(x, weight, None, stride, padding, dilation, groups)


def slow(count, options):
    def make(r):
        x, kernel = image(r, count, 2, batched=1), r.ints(count)
        lists = [
            r.ints(count, 2, 3),
            r.ints(count, 0, 1),
            *(r.ints(count, 1, 1) for _ in range(options)),
        ]
        return [x, r(2, 2, *kernel), kernel, None, *lists]

    return make


def conv_tbc(r):
    batch, taken, made = r.sizes(3)
    return [
        r(r.size(3, 6), batch, taken),
        r(r.randint(1, 3), taken, made),
        r(made),
        r.randint(0, 2),
    ]


def patches(r):
    return [r.ints(2), r.ints(2, 1, 2), r.ints(2, 0, 2), r.ints(2)]


def col2im(r):
    x, options = image(r, 2), patches(r)
    try:
        return [torch.ops.aten.im2col(x, *options), list(x.shape[-2:]), *options]
    except RuntimeError:
        return [x, list(x.shape[-2:]), *options]


def pool(count, dilated=True):
    def make(r):
        kernel = r.per_axis(count, 1, 4)
        stride, padding = r.choice([[], r.per_axis(count)]), [r.randint(0, min(kernel) // 2)]
        return [
            image(r, count),
            kernel,
            stride,
            padding,
            *[r.per_axis(count, 1, 2)] * dilated,
            r.flag(),
        ]

    return make


def quantized_pool(count):
    def with_quantized_input(r):
        x, *lists, ceil_mode = pool(count)(r)
        lists = [(each * count)[:count] for each in lists]  # these kernels read past a short list
        return [r.quantized(*x.shape), *lists, ceil_mode]

    return with_quantized_input


def adaptive(count):
    return lambda r: [image(r, count), r.sizes(count)]


def fractional(count):
    def make(r):
        x = image(r, count, batched=1)
        return [x, r.ints(count, 1, 2), r.ints(count), r(*x.shape[:2], count)]

    return make


def unpool(count):
    def make(r):
        x = image(r, count)
        return [x, r.labels(*x.shape), r.sizes(count, 4, 9), *[[1] * 3, [0] * 3] * (count == 3)]

    return make


def upsample(count, smooth, listed):
    def make(r):
        x, sizes = image(r, count, batched=1), r.sizes(count, 1, 9)
        scales = [r.choice([0.5, 0.7, 1.0, 1.5, 2.0, 2.3, 1 / 3]) for _ in range(count)]
        if not listed:
            return [x, sizes, *[False] * smooth]
        return (
            [x, sizes, *[False] * smooth, None]
            if r.flag()
            else [x, None, *[False] * smooth, scales]
        )

    return make


def upsamplers(count, stems):
    for stem in stems.split():
        smooth = "nearest" not in stem
        yield from recipes(stem, upsample(count, smooth, False), dtypes=PLAIN)
        yield from recipes(f"{stem}.vec", upsample(count, smooth, True), dtypes=PLAIN)


def interpolate(r):
    count = r.randint(1, 3)
    x, size, scale = upsample(count, False, True)(r)
    if r.flag():
        size, scale = size and size[0], scale and scale[0]
    return [x, size, scale]


def scripted(name):
    """The overload's name says which of the size and the factor is a list."""

    def make(r):
        x, factor = image(r, 2, batched=1), 2.3 if "interpolate" in name else 2
        size = r.ints(2, 1, 9) if "size_list" in name else r.randint(1, 9)
        scale = [factor, factor + 1] if "scale_list" in name else factor
        return [x, size, None] if r.flag() else [x, None, scale]

    return recipes(name, make, dtypes=PLAIN, fragile=True)


def grid_sample(count):
    def make(r):
        x = image(r, count, batched=1)
        return [x, r(x.shape[0], *r.sizes(count), count), 0, 0, False]

    return make


def affine_grid(r):
    count, batch = r.randint(2, 3), r.size()
    return [r(batch, count, count + 1), [batch, *r.sizes(count + 1)], r.flag()]


def of_rank(count):
    suffix = ".input" * (count > 1)
    yield from recipes(f"conv{count}d", conv(count), dtypes=NUMBERS[:-1], strict=True)
    yield from recipes(f"conv{count}d.padding", conv(count, named=True), strict=True)
    yield from recipes(f"conv_transpose{count}d{suffix}", conv_transpose(count), dtypes=FIELDS)
    yield from recipes(f"max_pool{count}d max_pool{count}d_with_indices", pool(count), strict=True)
    yield from recipes(f"quantized_max_pool{count}d", quantized_pool(count), fragile=True)
    yield from recipes(f"avg_pool{count}d", pool(count, dilated=False), strict=True)
    yield from recipes(f"adaptive_avg_pool{count}d adaptive_max_pool{count}d", adaptive(count))
    if count < 3:
        yield from recipes(f"quantized::max_pool{count}d", quantized_pool(count), fragile=True)
    if count > 1:
        yield from recipes(f"slow_conv_dilated{count}d", slow(count, 1), fragile=True)
        yield from recipes(f"slow_conv_transpose{count}d", slow(count, 2), fragile=True)
        yield from recipes(f"_adaptive_avg_pool{count}d", adaptive(count))
        yield from recipes(f"fractional_max_pool{count}d", fractional(count), fragile=True)
        yield from recipes(f"max_unpool{count}d", unpool(count), dtypes=PLAIN, strict=True)
        yield from recipes(f"grid_sampler grid_sampler_{count}d", grid_sample(count), strict=True)


SCRIPTED = """
    __interpolate.size_list __interpolate.scale_list __interpolate.size_list_scale_list __upsample
    __upsample.size_list __upsample_nearest __upsample_nearest.size_list __upsample_bilinear
    __upsample_bilinear.size_list __upsample_bilinear.scale_list
    __upsample_bilinear.size_list_scale_list
"""
test_against_pytorch = fuzzed([
    *of_rank(1),
    *of_rank(2),
    *of_rank(3),
    *recipes("convolution", convolution),
    *recipes("convolution_overrideable", convolution, reference=torch.convolution),
    *recipes("_convolution", lambda r: [*convolution(r), *[False] * 4]),
    *recipes("_convolution.deprecated", lambda r: [*convolution(r), *[False] * 3]),
    *recipes("_convolution_mode", conv(2, named=True, batched=1)),
    *recipes("mkldnn_convolution", vendor, dtypes=PLAIN[:1], fragile=True),
    *recipes("cudnn_convolution", lambda r: [*(call := vendor(r))[:2], *call[3:]], reference=cudnn),
    *recipes("thnn_conv2d", slow(2, 0), fragile=True),
    *recipes("conv_tbc", conv_tbc, strict=True),
    *recipes("im2col", lambda r: [image(r, 2), *patches(r)], dtypes=FIELDS, strict=True),
    *recipes("col2im", col2im, dtypes=FIELDS, strict=True),
    *upsamplers(1, "upsample_nearest1d _upsample_nearest_exact1d upsample_linear1d"),
    *upsamplers(2, """
        upsample_nearest2d _upsample_nearest_exact2d upsample_bilinear2d upsample_bicubic2d
        _upsample_bilinear2d_aa _upsample_bicubic2d_aa _upsample_lanczos2d_aa
    """),
    *upsamplers(3, "upsample_nearest3d _upsample_nearest_exact3d upsample_trilinear3d"),
    *recipes("__interpolate", interpolate, reference=torch.nn.functional.interpolate),
    *(recipe for name in SCRIPTED.split() for recipe in scripted(name)),
    *recipes("_grid_sampler_2d_cpu_fallback", grid_sample(2), dtypes=PLAIN[:1]),
    *recipes("affine_grid_generator", affine_grid),
])  # fmt: skip
