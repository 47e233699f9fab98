"""Einstein sums. Their dtype follows from the ops that PyTorch computes them with."""

from collections.abc import Sequence
from functools import reduce

from shapeinfer.rules import NONE, Abstract, Context, Dim, DType, Tensor
from transfer_functions.common.einsum import ELLIPSIS, Equation, einsum_shape, parse_equation
from transfer_functions.torch import TORCH
from transfer_functions.torch.promotion import promote_types, to_accumulator


def _outline(cx: Context, equation: Abstract, tensors: Sequence[Tensor]) -> Tensor:
    """The dtype, unless `sum` might widen it."""
    found = {tensor.dtype for tensor in tensors}
    found |= set(map(to_accumulator, found))
    return Tensor(None, found.pop() if len(found) == 1 else None)


def _sizes(equation: Equation, tensors: Sequence[Tensor], label: str) -> list[Dim]:
    """The size of a label in each operand that has it."""
    return [
        (tensor.shape or ())[at if at < f"{term}.".index(ELLIPSIS) else at - len(term)]
        for term, tensor in zip(equation.inputs, tensors)
        if (at := term.find(label)) >= 0
    ]


def _dtype(cx: Context, equation: Equation, tensors: Sequence[Tensor]) -> DType | None:
    """A label that two operands share is summed by `bmm`, which takes one dtype and keeps it.

    A label of one operand goes to `sum`, which widens integers. The rest is `mul`, which promotes.
    """
    summed = set("".join(equation.inputs)) - set(equation.output)
    if ELLIPSIS in summed or any(tensor.rank is None for tensor in tensors):
        return None
    found = {tensor.dtype for tensor in tensors}
    dtype = reduce(promote_types, found)
    if len(tensors) == 1:
        return to_accumulator(dtype) if summed else dtype
    shared = alone = False
    for label in summed:
        sizes = _sizes(equation, tensors, label)
        stretched = [cx.equal(size, 1) for size in sizes]
        if stretched.count(False) > 1 or (len(sizes) > 1 and set(stretched) == {None}):
            if None in stretched and len(set(sizes)) > 1:
                return None
            shared = True
        elif None in stretched:
            return None
        else:
            alone |= False in stretched
    if shared and (alone or len(found) > 1):
        return None
    return to_accumulator(dtype) if alone else dtype


@TORCH.rule("aten.einsum", otherwise=_outline)
def einsum(cx: Context, equation: str, tensors: Sequence[Tensor]) -> Tensor:
    shape = einsum_shape(cx, equation, [tensor.shape for tensor in tensors], counts_outer=False)
    cx.may_fail_on_contents()
    dtype = _outline(cx, NONE, tensors).dtype
    return Tensor(shape, dtype or _dtype(cx, parse_equation(cx, equation), tensors))
