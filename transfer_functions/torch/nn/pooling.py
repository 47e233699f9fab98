"""Pools over the last one, two or three axes, and their inverses.

torch-mlir lowers ONNX's pools to these ops, with arguments that PyTorch refuses: a padding for each
end of an axis, or one above half the kernel; an average's dilations after its strides; and a whole
shape as the size to unpool to. It compiles them all, so none is a conflict.
"""

from collections.abc import Callable, Sequence

from shapeinfer.rules import Abstract, Context, Dim, Ranked, Shape, Tensor, dims, dtypes
from transfer_functions.common import windows
from transfer_functions.common.emptiness import may_fail_if_empty, require_filled
from transfer_functions.common.unchecked import OTHER_OPERANDS
from transfer_functions.torch import TORCH
from transfer_functions.torch.requirements import (
    repeated,
    require_min_rank,
    require_rank,
    require_shape,
)

Sizes = Sequence[Dim]
# The indices come second. The engine drops them for an op that has one result.
Pooled = tuple[Tensor, Tensor]


def _with_indices(self: Tensor, shape: Shape) -> Pooled:
    return self.with_shape(shape), Tensor(shape, dtypes.INT64)


def _split(cx: Context, self: Ranked, count: int) -> tuple[Shape, Shape]:
    """The channels with the batch, if there is one; and the axes that are pooled."""
    require_rank(cx, self, "self", count + 1, count + 2)
    cx.may_fail_on_contents()
    return self.shape[:-count], self.shape[-count:]


def _max_pool(count: int) -> Callable[..., Pooled]:
    def max_pool(
        cx: Context,
        self: Ranked,
        kernel_size: Sizes,
        stride: Sizes = (),
        padding: Sizes = (0,),
        dilation: Sizes = (1,),
        ceil_mode: bool = False,
    ) -> Pooled:
        shape, sizes = _split(cx, self, count)
        require_filled(cx, self.shape[-count - 1 :], "a size of a pooled image")
        kernel = repeated(cx, kernel_size, count, "kernel_size")
        steps = repeated(cx, stride or kernel, count, "stride")
        pads = (
            padding if len(padding) == 2 * count else [*repeated(cx, padding, count, "padding")] * 2
        )
        gaps = repeated(cx, dilation, count, "dilation")
        for size, width, step, gap, before, after in zip(
            sizes, kernel, steps, gaps, pads, pads[count:]
        ):
            cx.require_at_least(width, 1, "the kernel size")
            for pad in (before, after):
                cx.require_at_least(pad, 0, "the padding")
            pooled = windows.window_count(cx, size, width, step, before, after, gap, ceil=ceil_mode)
            cx.require_at_least(pooled, 1, "the pooled size")
            shape += (pooled,)
        return _with_indices(self, shape)

    return max_pool


def _avg_pool(count: int) -> Callable[..., Pooled]:
    max_pool = _max_pool(count)

    def avg_pool(
        cx: Context,
        self: Ranked,
        kernel_size: Sizes,
        stride: Sizes = (),
        padding: Sizes = (0,),
        ceil_mode: bool = False,
    ) -> Pooled:
        steps, gaps = (
            (stride[:count], stride[count:]) if len(stride) == 2 * count else (stride, (1,))
        )
        pooled = max_pool(cx, self, kernel_size, steps, padding, gaps, ceil_mode)
        kernel = repeated(cx, kernel_size, count, "kernel_size")
        for size, width in zip(self.shape[-count:], kernel) if count == 3 else ():
            if not cx.proves(fits := dims.at_least(size, width)):
                cx.may_fail("PyTorch refuses a kernel that is larger than the image", unless=fits)
        return pooled

    return avg_pool


def _adaptive_pool(count: int, *, any_rank: bool = False) -> Callable[..., Pooled]:
    def adaptive_pool(cx: Context, self: Ranked, output_size: Sizes) -> Pooled:
        sizes = windows.per_axis(cx, output_size, count, "`output_size`")
        if any_rank and not any(cx.equal(size, 1) is False for size in sizes):
            require_min_rank(cx, self, "self", count)  # pooling to 1 is a plain mean
            cx.may_fail_on_contents()
        else:
            _split(cx, self, count)
        if self.rank == count + 2 and "max" in cx.op_name:
            require_filled(cx, self.shape[1:2], "the number of channels")
        elif self.rank == count + 2 and count == 3:
            may_fail_if_empty(cx, self.shape[1:2])
        if not cx.op_name.endswith(f".adaptive_avg_pool{count}d"):
            require_filled(cx, self.shape[-count:], "a side of a pooled image")
        elif any(size != 1 for size in sizes):
            ones = dims.all_of(*(dims.equals(size, 1) for size in sizes))
            for side in self.shape[-count:]:
                cx.require_one_of(dims.less(0, side), ones, what="a pooled image must not be empty")
        return _with_indices(self, (*self.shape[:-count], *sizes))

    return adaptive_pool


def _fractional_pool(count: int) -> Callable[..., Pooled]:
    def fractional_pool(
        cx: Context, self: Ranked, kernel_size: Sizes, output_size: Sizes
    ) -> Pooled:
        kept, sizes = _split(cx, self, count)
        cx.may_fail(OTHER_OPERANDS)
        wanted = windows.per_axis(cx, output_size, count, "`output_size`")
        kernel = windows.per_axis(cx, kernel_size, count, "`kernel_size`")
        for size, width, pooled in zip(sizes, kernel, wanted):
            cx.require_at_least(size, pooled + width - 1, "the size that is pooled")
        return _with_indices(self, (*kept, *wanted))

    return fractional_pool


def _max_unpool(count: int) -> Callable[..., Tensor]:
    def max_unpool(cx: Context, self: Ranked, indices: Tensor, output_size: Sizes) -> Tensor:
        kept, _ = _split(cx, self, count)
        cx.may_fail("its indices are not compared with the size of its result")
        require_shape(cx, indices, self.shape, "indices")
        sizes = output_size[-count:] if len(output_size) == self.rank else output_size
        return self.with_shape((*kept, *windows.per_axis(cx, sizes, count, "`output_size`")))

    return max_unpool


def _declare(count: int, infer: Callable[..., object], *names: str) -> None:
    def outline(cx: Context, self: Ranked, *others: Abstract) -> Pooled:
        require_min_rank(cx, self, "self", count)
        return _with_indices(self, (*self.shape[:-count], *cx.unknown_shape(count)))

    full = (name.format(count) for name in names)
    TORCH.rule(*full, dtype_from=("self", dtypes.INT64), otherwise=outline)(infer)


MAX_POOLS = ("aten.max_pool{}d", "aten.max_pool{}d_with_indices", "aten.quantized_max_pool{}d")

for _count in (1, 2, 3):
    _declare(_count, _max_pool(_count), *MAX_POOLS)
    _declare(_count, _avg_pool(_count), "aten.avg_pool{}d")
    _declare(_count, _adaptive_pool(_count, any_rank=_count == 2), "aten.adaptive_avg_pool{}d")
    _declare(_count, _adaptive_pool(_count), "aten.adaptive_max_pool{}d")
for _count in (1, 2):
    _declare(_count, _max_pool(_count), "quantized.max_pool{}d")
for _count in (2, 3):
    _declare(_count, _adaptive_pool(_count), "aten._adaptive_avg_pool{}d")
    _declare(_count, _fractional_pool(_count), "aten.fractional_max_pool{}d")
    _declare(_count, _max_unpool(_count), "aten.max_unpool{}d")
