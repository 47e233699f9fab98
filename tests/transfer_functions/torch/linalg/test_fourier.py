from tests.transfer_functions.torch.recipes import FIELDS, fuzzed, recipes, torch

SIGNALS = (*FIELDS, torch.int32, torch.bool)
STEMS = ("fft", "ifft", "rfft", "ihfft", "irfft", "hfft")


def family(suffix):
    return " ".join(f"fft_{stem}{suffix}" for stem in STEMS)


def one_axis(r):
    shape = r.shape(1)
    return [r(*shape), r.maybe(r.size(1, 7)), r.axis(len(shape))]


def several(r, optional=True):
    shape = r.shape(1, 4)
    axes = r.axes(len(shape), 0)
    sizes = [r.choice([-1, r.size(1, 7)]) for _ in axes]
    return [r(*shape), r.maybe(sizes), r.maybe(axes) if optional else axes]


def kernel(r):
    shape = r.shape(1, 4)
    return [r(*shape), [axis % len(shape) for axis in r.axes(len(shape))], 0]


def complex_to_real(r):
    x, axes, normalization = kernel(r)
    return [x, axes, normalization, 2 * x.shape[axes[-1]] - 1]


def framing(r):
    points = r.randint(2, 9)
    width = r.maybe(r.randint(1, points))
    window = r.maybe(r(width or points) + 1)
    return [points, r.maybe(r.randint(1, 2)), width, window]


def stft(r, centered=False):
    signal, center = r(*r.shape(0, 1), r.size(8, 20)), [r.flag(), "reflect"] * centered
    flags = [r.maybe(r.flag()) for _ in range(3)]
    return [signal, *framing(r), *center, False, *flags]


def istft(r):
    points, hop, width, window = framing(r)
    whole = r.flag()
    spectra = r(*r.shape(0, 1), points if whole else points // 2 + 1, r.size(2, 6))
    as_complex = whole and r.flag()
    window = window if as_complex or window is None else window.real
    length = r.maybe(r.randint(1, 9))
    return [spectra, points, hop, width, window, r.flag(), False, None, length, as_complex]


test_against_pytorch = fuzzed([
    *recipes(family(""), one_axis, dtypes=SIGNALS, strict=True),
    *recipes(family("n"), several, dtypes=SIGNALS),
    *recipes(family("2"), lambda r: several(r, optional=False), dtypes=SIGNALS),
    *recipes("fft_fftshift fft_ifftshift", lambda r: several(r)[::2], dtypes=SIGNALS),
    *recipes("_fft_c2c", lambda r: [*kernel(r), r.flag()], dtypes=FIELDS[2:], fragile=True),
    *recipes("_fft_r2c", lambda r: [*kernel(r), r.flag()], dtypes=FIELDS[:2], fragile=True),
    *recipes("_fft_c2r", complex_to_real, dtypes=FIELDS[2:], fragile=True),
    *recipes("prims::fft_r2c", lambda r: [*kernel(r)[:2], r.flag()],
             dtypes=FIELDS[:2], fragile=True),
    *recipes("prims::fft_c2c", lambda r: [*kernel(r)[:2], True], dtypes=FIELDS[2:], fragile=True),
    *recipes("prims::fft_c2r", lambda r: [*kernel(r)[:2], 1], dtypes=FIELDS[2:], fragile=True),
    *recipes("fft_fftfreq fft_rfftfreq", lambda r: [r.size(), 1.0, r.maybe(r.code(torch.float64))]),
    *recipes("stft", stft, dtypes=FIELDS, strict=True),
    *recipes("stft.center", lambda r: stft(r, centered=True), dtypes=FIELDS, strict=True),
    *recipes("istft", istft, dtypes=FIELDS[2:]),
])  # fmt: skip
