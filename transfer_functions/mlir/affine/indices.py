"""One index as several, and back. The size of the outermost dim may be left out of the basis."""

from collections.abc import Sequence

from shapeinfer.rules import Context, Dim, dims, dtypes
from transfer_functions.common.overflow import wrapped
from transfer_functions.mlir import AFFINE
from transfer_functions.mlir.op_parts import DYNAMIC, mixed


def _inner_sizes(cx: Context, basis: Sequence[Dim], count: int) -> Sequence[Dim]:
    if not count or len(basis) not in (count - 1, count):
        cx.fail(f"a basis of {len(basis)} sizes does not fit {count} indices")
    return basis[len(basis) - count + 1 :]


@AFFINE.rule("affine.linearize_index")
def linearize(cx: Context, *operands: Dim, static_basis: Sequence[int]) -> Dim:
    count = len(operands) - static_basis.count(DYNAMIC)
    sizes = _inner_sizes(cx, mixed(cx, static_basis, iter(operands[count:])), max(count, 0))
    total = operands[0]
    for index, size in zip(operands[1:], sizes):
        total = total * size + index
    return wrapped(cx, total, dtypes.INDEX)


@AFFINE.rule("affine.delinearize_index")
def delinearize(
    cx: Context, index: Dim, *operands: Dim, static_basis: Sequence[int]
) -> tuple[Dim, ...]:
    """A size that is not positive leaves the results undefined, which is no failure."""
    count = len(cx.result_types)
    sizes = _inner_sizes(cx, mixed(cx, static_basis, iter(operands)), count)
    is_defined = all(cx.proves(dims.less(0, size)) for size in sizes)
    if not (is_defined and cx.fits(dims.product(sizes), None, dims.INT64_MAX)):
        return tuple(cx.unknown_int() for _ in range(count))
    found = []
    for size in reversed(sizes):
        found.append(index % size)
        index //= size
    return index, *reversed(found)
