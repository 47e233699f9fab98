"""Discrete Fourier transforms. The spectrum of a real signal is kept up to its middle."""

from collections.abc import Callable, Sequence
from typing import Literal, TypeAlias

from shapeinfer.rules import NONE, Abstract, Constant, Context, Dim, Ranked, Tensor, dims
from transfer_functions.common.emptiness import may_fail_if_empty
from transfer_functions.common.unchecked import UNFOLLOWED
from transfer_functions.torch import TORCH
from transfer_functions.torch.arguments import Code, checked_axis
from transfer_functions.torch.promotion import (
    DEFAULT_FLOAT,
    chosen_dtype,
    promote_types,
    to_complex,
    to_real,
)
from transfer_functions.torch.requirements import require_rank, require_shape

Kind: TypeAlias = Literal["complex", "from real", "to real"]
Sizes: TypeAlias = Sequence[Dim]
KINDS: dict[str, Kind] = {
    "fft": "complex",
    "ifft": "complex",
    "rfft": "from real",
    "ihfft": "from real",
    "irfft": "to real",
    "hfft": "to real",
}


def _typed(kind: Kind, self: Tensor, shape: Sizes | None) -> Tensor:
    dtype = to_complex(self.dtype)
    return Tensor(shape, to_real(dtype) if kind == "to real" else dtype)


def _transformed(
    cx: Context, kind: Kind, self: Ranked, points: Sequence[Dim | None], axes: Sequence[int]
) -> Tensor:
    """`points` says to what length each axis is cut or padded. Only the last axis is halved."""
    cx.require_equal(len(points), len(axes), "the numbers of sizes and of dims")
    cx.require_at_least(len(axes), int(kind != "complex"), "the number of dims")
    shape, normal = list(self.shape), cx.normalize_axes(axes, self.rank)
    for axis, wanted in zip(normal, points):
        last = axis == normal[-1]
        whole = 2 * (shape[axis] - 1) if last and kind == "to real" else shape[axis]
        count = whole if wanted is None else dims.select(dims.equals(wanted, -1), whole, wanted)
        cx.require_at_least(count, 1, f"the number of points along dim {axis}")
        shape[axis] = count // 2 + 1 if last and kind == "from real" else count
    cx.may_fail_on_contents()
    may_fail_if_empty(cx, self.shape)
    return _typed(kind, self, shape)


def _outline(kind: Kind) -> Callable[..., Tensor]:
    def outline(cx: Context, self: Tensor) -> Tensor:
        return _typed(kind, self, None if self.rank is None else cx.unknown_shape(self.rank))

    return outline


def _declare(stem: str, kind: Kind) -> None:
    @TORCH.rule(f"aten.fft_{stem}", otherwise=_outline(kind))
    def one_axis(cx: Context, self: Ranked, n: Dim | None = None, dim: int = -1) -> Tensor:
        if n is not None:
            cx.require_at_least(n, 1, "the number of points")
        return _transformed(cx, kind, self, [n], [dim])

    @TORCH.rule(f"aten.fft_{stem}n", otherwise=_outline(kind))
    def any_axes(
        cx: Context, self: Ranked, s: Sizes | None = None, dim: Sequence[int] | None = None
    ) -> Tensor:
        axes = range(-(self.rank if s is None else len(s)), 0) if dim is None else dim
        return _transformed(cx, kind, self, [None] * len(axes) if s is None else s, axes)

    @TORCH.rule(f"aten.fft_{stem}2", otherwise=_outline(kind))
    def two_axes(
        cx: Context, self: Ranked, s: Sizes | None = None, dim: Sequence[int] = (-2, -1)
    ) -> Tensor:
        return any_axes(cx, self, s, dim)


for _stem, _kind in KINDS.items():
    _declare(_stem, _kind)


@TORCH.rule("aten._fft_c2c", "prims.fft_c2c", "aten.fft_fftshift", "aten.fft_ifftshift")
def same_size(cx: Context, self: Tensor, dim: Sizes | Abstract = NONE) -> Tensor:
    for axis in dim if isinstance(dim, Sequence) else ():
        checked_axis(cx, self, axis)
    cx.may_fail(UNFOLLOWED)
    return self.with_shape(self.shape)


@TORCH.rule("aten._fft_r2c", otherwise=_outline("from real"))
def real_to_complex(
    cx: Context, self: Ranked, dim: Sequence[int], normalization: Abstract, onesided: bool
) -> Tensor:
    return _transformed(cx, "from real" if onesided else "complex", self, [None] * len(dim), dim)


@TORCH.rule("aten._fft_c2r", otherwise=_outline("to real"))
def complex_to_real(
    cx: Context, self: Ranked, dim: Sequence[int], normalization: Abstract, last_dim_size: Dim
) -> Tensor:
    return _transformed(cx, "to real", self, [last_dim_size], dim[-1:])


@TORCH.rule("prims.fft_r2c", otherwise=_outline("from real"))
def primitive_real_to_complex(
    cx: Context, self: Ranked, dim: Sequence[int], onesided: bool
) -> Tensor:
    return real_to_complex(cx, self, dim, NONE, onesided)


@TORCH.rule("prims.fft_c2r", otherwise=_outline("to real"))
def primitive_complex_to_real(
    cx: Context, self: Ranked, dim: Sequence[int], last_dim_size: Dim
) -> Tensor:
    return complex_to_real(cx, self, dim, NONE, last_dim_size)


@TORCH.rule("aten.fft_fftfreq")
def fftfreq(cx: Context, n: Dim, d: Abstract = NONE, dtype: Code = None) -> Tensor:
    return Tensor((n,), chosen_dtype(cx, dtype, DEFAULT_FLOAT))


@TORCH.rule("aten.fft_rfftfreq")
def rfftfreq(cx: Context, n: Dim, d: Abstract = NONE, dtype: Code = None) -> Tensor:
    return fftfreq(cx, n // 2 + 1, d, dtype)


def _hop(cx: Context, n_fft: Dim, hop_length: Dim | None, width: Dim, window: Tensor | None) -> Dim:
    hop = n_fft // 4 if hop_length is None else hop_length
    cx.require_at_least(hop, 1, "`hop_length`")
    cx.require_at_most(width, n_fft, "`win_length`")
    require_shape(cx, window, (width,), "window")
    cx.may_fail_on_contents()
    return hop


@TORCH.rule("aten.stft.center")
def centered_stft(
    cx: Context,
    self: Tensor,
    n_fft: Dim,
    hop_length: Dim | None = None,
    win_length: Dim | None = None,
    window: Tensor | None = None,
    center: Dim = 1,
    pad_mode: Abstract = NONE,
    normalized: Abstract = NONE,
    onesided: Dim | None = None,
    return_complex: bool | None = None,
    align_to_window: Dim = 0,
) -> Tensor:
    """A spectrum for each frame. By default, it is whole and complex if an operand is complex."""
    require_rank(cx, self, "self", 1, 2)
    width = n_fft if win_length is None else win_length
    hop = _hop(cx, n_fft, hop_length, width, window)
    dtype = promote_types(self.dtype, (window or self).dtype)
    if dtype is None and return_complex is None:
        cx.give_up("whether the signal is complex is not known")
    as_complex = return_complex or (return_complex is None and dtype and dtype.is_complex)
    result = Tensor(None, to_complex(dtype) if as_complex else to_real(dtype))
    if self.shape is None:
        return result
    if onesided is None:
        onesided = int(not dtype.is_complex) if dtype else cx.unknown_size(0, 1)
    may_fail_if_empty(cx, (*self.shape[:-1], width))
    if center == 1 and pad_mode in (NONE, Constant("reflect")):
        cx.require_at_least(self.shape[-1], n_fft // 2 + 1, "the length of a reflected signal")
    elif center != 0 and pad_mode != Constant("constant"):
        cx.may_fail("the padding of the signal is not followed")
    length = self.shape[-1] + center * 2 * (n_fft // 2)
    cx.require_at_least(length, n_fft, "the length of the signal")
    frames = (length - dims.select(align_to_window, width, n_fft)) // hop + 1
    frequencies = dims.select(onesided, n_fft // 2 + 1, n_fft)
    parts = [] if as_complex else [2]
    return Tensor([*self.shape[:-1], frequencies, frames, *parts], result.dtype)


@TORCH.rule("aten.stft")
def stft(
    cx: Context,
    self: Tensor,
    n_fft: Dim,
    hop_length: Dim | None = None,
    win_length: Dim | None = None,
    window: Tensor | None = None,
    normalized: Abstract = NONE,
    onesided: Dim | None = None,
    return_complex: bool | None = None,
    align_to_window: Dim = 0,
) -> Tensor:
    options = (normalized, onesided, return_complex, align_to_window)
    return centered_stft(cx, self, n_fft, hop_length, win_length, window, 0, NONE, *options)


@TORCH.rule("aten.istft")
def istft(
    cx: Context,
    self: Tensor,
    n_fft: Dim,
    hop_length: Dim | None = None,
    win_length: Dim | None = None,
    window: Tensor | None = None,
    center: Dim = 1,
    normalized: Abstract = NONE,
    onesided: Abstract = NONE,
    length: Dim | None = None,
    return_complex: bool = False,
) -> Tensor:
    cx.may_fail(UNFOLLOWED)
    require_rank(cx, self, "self", 2, 3)
    hop = _hop(cx, n_fft, hop_length, n_fft if win_length is None else win_length, window)
    signal = self.dtype if return_complex else to_real(self.dtype)
    dtype = signal if window is None else promote_types(signal, window.dtype)
    if self.shape is None:
        return Tensor(None, dtype)
    if length is None:
        length = n_fft + hop * (self.shape[-1] - 1) - center * 2 * (n_fft // 2)
    return Tensor((*self.shape[:-2], length), dtype)
