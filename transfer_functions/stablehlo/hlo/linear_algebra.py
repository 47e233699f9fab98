"""Products, factorizations and Fourier transforms."""

from typing import Any

from shapeinfer.dialects import ir
from shapeinfer.rules import Context, Dim, Ranked, Tensor
from transfer_functions.common.einsum import einsum_shape
from transfer_functions.stablehlo import HLO
from transfer_functions.stablehlo.attributes import integers, word
from transfer_functions.stablehlo.contraction import contracted, dot_numbers
from transfer_functions.stablehlo.hlo.elementwise import complex_dtype, real_dtype
from transfer_functions.stablehlo.operands import declared_dtype, like, one_dtype


@HLO.rule("stablehlo.dot_general")
def dot_general(cx: Context, lhs: Ranked, rhs: Ranked, *, dot_dimension_numbers: ir.Raw) -> Tensor:
    shape = contracted(cx, lhs.shape, rhs.shape, dot_numbers(dot_dimension_numbers))
    return Tensor(shape, declared_dtype(cx) or lhs.dtype)


@HLO.rule("stablehlo.dot")
def dot(cx: Context, lhs: Ranked, rhs: Ranked) -> Tensor:
    for side in (lhs, rhs):
        if side.rank not in (1, 2):
            cx.fail(f"the rank of an operand must be 1 or 2, but is {side.rank}")
    shape = contracted(cx, lhs.shape, rhs.shape, [(), (), [lhs.rank - 1], [0]])
    return Tensor(shape, declared_dtype(cx) or lhs.dtype)


@HLO.rule("stablehlo.einsum", "stablehlo.unary_einsum")
def einsum(cx: Context, first: Ranked, *others: Ranked, einsum_config: str) -> Tensor:
    shape = einsum_shape(cx, einsum_config, [each.shape for each in (first, *others)])
    return Tensor(shape, declared_dtype(cx) or first.dtype)


def _order(cx: Context, a: Ranked) -> Dim:
    """Of a batch of square matrices."""
    cx.require_at_least(a.rank, 2, "the rank of the matrix")
    return cx.require_equal(a.shape[-2], a.shape[-1], "the sides of the square matrix")


@HLO.rule("stablehlo.cholesky")
def cholesky(cx: Context, a: Ranked) -> Tensor:
    order = _order(cx, a)
    return like(cx, a, (*a.shape[:-2], order, order))


@HLO.rule("stablehlo.triangular_solve")
def triangular_solve(cx: Context, a: Ranked, b: Ranked, *, left_side: bool) -> Tensor:
    order = _order(cx, a)
    cx.require_equal(a.rank, b.rank, "the rank of the operands")
    wanted = (order, b.shape[-1]) if left_side else (b.shape[-2], order)
    shape = cx.require_same_shape(b.shape, (*a.shape[:-2], *wanted), "`b` and the system")
    return Tensor(shape, one_dtype(cx, a, b))


@HLO.rule("stablehlo.fft")
def fft(cx: Context, x: Ranked, *, fft_type: Any) -> Tensor:
    kind, lengths = word(fft_type), integers(cx, "fft_length")
    cx.require_at_least(len(lengths), 1, "the number of lengths")
    cx.require_at_least(x.rank, len(lengths), "the rank of the operand")
    if kind in ("FFT", "IFFT"):
        return like(cx, x, x.shape)
    halved = (*lengths[:-1], lengths[-1] and lengths[-1] // 2 + 1)
    taken, made = (lengths, halved) if kind == "RFFT" else (halved, lengths)
    cx.require_same_shape(x.shape[-len(lengths) :], taken, "the last axes and the lengths")
    dtype = complex_dtype(x.dtype) if kind == "RFFT" else real_dtype(x.dtype)
    return Tensor((*x.shape[: -len(lengths)], *made), dtype)
