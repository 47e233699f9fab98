"""Fourier transforms and their windows. A complex number is a last axis of size 2."""

from shapeinfer.rules import Context, Dim, Ranked, Tensor
from transfer_functions.common.emptiness import may_fail_if_empty
from transfer_functions.common.reshaping import with_size
from transfer_functions.common.unchecked import UNFOLLOWED
from transfer_functions.onnx import ONNX
from transfer_functions.onnx.codes import FLOAT, dtype_of_code
from transfer_functions.onnx.node_inputs import onnx, size_at, size_in


@ONNX.rule(*onnx("BlackmanWindow HammingWindow HannWindow"))
def window(cx: Context, size: Dim | Tensor, *, output_datatype: int = FLOAT) -> Tensor:
    return Tensor([size_in(cx, size)], dtype_of_code(cx, output_datatype))


@ONNX.rule("onnx.MelWeightMatrix")
def mel_weight_matrix(
    cx: Context,
    num_mel_bins: Dim | Tensor,
    dft_length: Dim | Tensor,
    *,
    output_datatype: int = FLOAT,
) -> Tensor:
    cx.may_fail(UNFOLLOWED)
    shape = [size_in(cx, dft_length) // 2 + 1, size_in(cx, num_mel_bins)]
    return Tensor(shape, dtype_of_code(cx, output_datatype))


@ONNX.rule("onnx.DFT", since=20, dtype_from="input", rank_from="input")
def dft(
    cx: Context,
    input: Ranked,
    dft_length: Dim | Tensor | None = None,
    axis: int | Tensor = -2,
    *,
    inverse: bool = False,
    onesided: bool = False,
) -> Tensor:
    """A one-sided transform keeps half the spectrum; its inverse gives real numbers."""
    cx.require_at_least(input.rank, 2, "the rank of the input")
    cx.require_at_least(input.shape[-1], 1, "the last dim")
    cx.require_at_most(input.shape[-1], 2, "the last dim")
    may_fail_if_empty(cx, input.shape)
    if isinstance(axis, Tensor) or (onesided and (inverse or input.shape[-1] != 1)):
        cx.may_fail(UNFOLLOWED)
    signal, parts = input.shape[:-1], 1 if onesided and inverse else 2
    if isinstance(axis, Tensor):
        kept = dft_length is None and not onesided
        return input.with_shape([*(signal if kept else cx.unknown_shape(len(signal))), parts])
    axis = cx.normalize_axis(cx.normalize_axis(axis, input.rank), len(signal))
    if dft_length is not None:
        length = size_in(cx, dft_length)
    else:
        length = 2 * (signal[axis] - 1) if onesided and inverse else signal[axis]
    length = length // 2 + 1 if onesided and not inverse else length
    return input.with_shape([*with_size(signal, axis, length), parts])


@ONNX.rule("onnx.DFT", dtype_from="input", rank_from="input")
def dft_with_axis_attribute(
    cx: Context,
    input: Ranked,
    dft_length: Dim | Tensor | None = None,
    *,
    axis: int = 1,
    inverse: bool = False,
    onesided: bool = False,
) -> Tensor:
    return dft(cx, input, dft_length, axis, inverse=inverse, onesided=onesided)


@ONNX.rule("onnx.STFT", dtype_from="signal")
def stft(
    cx: Context,
    signal: Tensor,
    frame_step: Dim | Tensor,
    window: Tensor | None = None,
    frame_length: Dim | Tensor | None = None,
    *,
    onesided: bool = True,
) -> Tensor:
    batch, samples = size_at(cx, signal, 0), size_at(cx, signal, 1)
    if window and (frame_length is None or isinstance(frame_length, Tensor)):
        frame = size_at(cx, window, 0)
    else:
        frame = samples if frame_length is None else size_in(cx, frame_length)
    step = size_in(cx, frame_step)
    cx.require_at_least(step, 1, "the step between frames")
    cx.require_at_least(samples, frame, "the length of the signal")
    if window:
        cx.require_equal(size_at(cx, window, 0), frame, "the length of the window and of a frame")
    if signal.rank != 2 and size_at(cx, signal, -1) != 1:
        cx.may_fail("it may be given complex numbers")
    cx.may_fail_on_contents()
    bins = frame // 2 + 1 if onesided else frame
    return signal.with_shape([batch, (samples - frame) // step + 1, bins, 2])
