"""Borders. PyTorch lists the amounts as (before, after) pairs, starting at the last axis."""

from collections.abc import Callable, Sequence

from shapeinfer.rules import Context, Dim, Ranked, Scalar, Tensor, dims
from transfer_functions.common.elements import alike
from transfer_functions.common.padding import Edge, pad_array, padded
from transfer_functions.torch import TORCH

MODES = ("reflect", "replicate", "circular", "constant")  # in the order of their codes
_IN_NUMPY = {"reflect": "reflect", "replicate": "edge", "circular": "wrap"}


def _edges(cx: Context, self: Ranked, pad: Sequence[Dim]) -> list[Edge]:
    cx.require(int(len(pad) % 2 == 0), "the amounts of padding must come in pairs")
    cx.require_at_least(self.rank, len(pad) // 2, "the rank of the padded tensor")
    return list(zip(reversed(range(self.rank)), pad[::2], pad[1::2]))


@TORCH.rule("aten.constant_pad_nd", dtype_from="self", rank_from="self")
def constant_pad(
    cx: Context, self: Ranked, pad: Sequence[Dim], value: Scalar | None = None
) -> Tensor:
    edges = _edges(cx, self, pad)
    for axis, before, after in edges:
        cropped = dims.maximum(-before, 0) + dims.maximum(-after, 0)
        cx.require_at_most(cropped, self.shape[axis], f"what is cropped from dim {axis}")
    result = self.with_shape(padded(cx, self.shape, edges))
    fill = 0 if value is None else value.value
    if fill != 0 and not (self.dtype and self.dtype.bits >= 64 and type(fill) is int):
        cx.may_fail_on_contents()  # the value may not fit the dtype
    if not isinstance(fill, int | float | complex):
        return result

    def bordered(array: object) -> object:
        return pad_array(array, edges, fill=fill)

    result = result.computed(bordered, self, symbolic=bordered if type(fill) is int else None)
    return result.picked_from(self, alike(self.with_shape(()), fill))


def _repeating_pad(cx: Context, self: Ranked, pad: Sequence[Dim], mode: str) -> Tensor:
    """The border repeats elements of the tensor, which has one or two leading axes."""
    edges = _edges(cx, self, pad)
    leading = self.rank - len(edges)
    cx.require(int(leading in (1, 2)), f"{mode} padding must leave one or two dims unpadded")
    for axis, before, after in edges if mode != "replicate" else ():
        most = self.shape[axis] - (mode == "reflect")
        cx.require_at_most(before, most, f"the padding before dim {axis}")
        cx.require_at_most(after, most, f"the padding after dim {axis}")
    shape = padded(cx, self.shape, edges)
    if mode != "circular":
        for axis in range(leading - 1, self.rank):
            cx.require_at_least(self.shape[axis], 1, f"dim {axis}")
    if not all(cx.proves(dims.at_least(amount, 0)) for amount in pad):
        cx.may_fail("its kernels differ in whether they may crop to nothing")
    return self.with_shape(shape).moved(lambda x: pad_array(x, edges, _IN_NUMPY[mode]), self)


def _sizes_only(cx: Context, self: Ranked, pad: Sequence[Dim]) -> Tensor:
    return self.with_shape(padded(cx, self.shape, _edges(cx, self, pad)))


@TORCH.rule("aten.pad", dtype_from="self", rank_from="self", otherwise=_sizes_only)
def pad(
    cx: Context,
    self: Ranked,
    pad: Sequence[Dim],
    mode: str = "constant",
    value: Scalar | None = None,
) -> Tensor:
    cx.require(int(mode in MODES), f"`{mode}` is no mode of padding")
    if mode == "constant":
        return constant_pad(cx, self, pad, value)
    if value is not None and value.value != 0:
        cx.may_fail_on_contents()
    if mode != "circular":
        cx.require(int(len(pad) in (2, 4, 6)), f"{mode} padding is for one to three dims")
    return _repeating_pad(cx, self, pad, mode)


@TORCH.rule("aten._pad_enum", dtype_from="self", rank_from="self", otherwise=_sizes_only)
def pad_by_code(
    cx: Context, self: Ranked, amounts: Sequence[Dim], mode: int, value: Scalar | None = None
) -> Tensor:
    cx.require(int(0 <= mode < len(MODES)), f"{mode} is no mode of padding")
    return pad(cx, self, amounts, MODES[mode], value)


@TORCH.rule("aten._pad_circular", dtype_from="self", rank_from="self")
def circular_pad(cx: Context, self: Ranked, pad: Sequence[Dim]) -> Tensor:
    return _repeating_pad(cx, self, pad[: len(pad) // 2 * 2], "circular")


def _pad_of(mode: str, count: int) -> Callable[..., Tensor]:
    def pad_axes(cx: Context, self: Ranked, padding: Sequence[Dim]) -> Tensor:
        cx.require_exactly(len(padding), 2 * count, "the number of amounts of padding")
        return _repeating_pad(cx, self, padding, mode)

    return pad_axes


for _name, _mode in (("reflection", "reflect"), ("replication", "replicate")):
    for _count in (1, 2, 3):
        _declare = TORCH.rule(f"aten.{_name}_pad{_count}d", dtype_from="self", rank_from="self")
        _declare(_pad_of(_mode, _count))
