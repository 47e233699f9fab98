"""A write fails if the result has another shape than its target, or a higher kind of dtype.

Its twin checks neither, so ops that follow it do. Folds remove those that prove to be needless.
"""

from dataclasses import replace

from shapeinfer.dialects import Retyper, Rewriter, ir
from shapeinfer.rules import NONE, Op, Shape, Tensor, Value
from transfer_functions.torch import known
from transfer_functions.torch.arguments import aten
from transfer_functions.torch.building import Builder
from transfer_functions.torch.promotion import code_of
from transfer_functions.torch.types import BOOL, INT
from transfer_functions.torch.value_semantics.roles import target_of
from transfer_functions.torch.variants.names import parts

# These count in the dtype of their target, unless their last input names one: it must be that.
_ACCUMULATING = ("cumprod", "cumsum", "mean", "nanmean", "nansum", "prod", "sum")
# These convert nothing: the result must have the very dtype of the target.
_EXACT = aten("""
    abs_ absolute_ all any argmax argmin argsort bincount binary_cross_entropy_with_logits bucketize
    count_nonzero dist fft_hfft fft_hfft2 fft_hfftn fft_irfft fft_irfft2 fft_irfftn float_power
    float_power_ frobenius_norm hash_tensor isin isinf isnan isneginf isposinf linalg_matrix_norm
    linalg_norm linalg_svdvals linalg_vector_norm log_softmax multinomial nonzero nonzero_static
    norm nuclear_norm searchsorted signbit softmax trace view_as_real_copy view_copy
    __lshift__ __rshift__ rsub prod.out sum.out
""")


def dtype_test(name: str, *, names_a_dtype: bool) -> str | None:
    """The op that tells whether a write may go from its result's dtype to its target's."""
    stem = parts(name)[0]
    if f"aten.{stem}" in _EXACT or name.removeprefix("torch.") in _EXACT:
        return "aten.eq.int"
    if stem.removesuffix("_") in _ACCUMULATING:
        return "aten.eq.int" if names_a_dtype else None
    return "aten.can_cast"


def _stretches_to(shape: Shape | None, target: Shape | None) -> bool:
    if shape is None or target is None or len(shape) > len(target):
        return shape == ()
    return all(size in (1, other) for size, other in zip(shape[::-1], target[::-1]))


class Fitting:
    """Made before the op becomes its twin."""

    def __init__(self, rewriter: Rewriter, op: Op) -> None:
        at, stem = target_of(op), parts(op.name)[0].removesuffix("_")
        seen = [known.operand(rewriter, op, index) for index in range(len(op.operands))]
        step, shape = rewriter.step(op), known.as_tensor(seen[at]).shape
        may_fail = step is not None and step.checks and stem != "copy"
        others = (each.shape for each in seen[1:] if isinstance(each, Tensor) and not at)
        self._may_grow = may_fail and not all(_stretches_to(each, shape) for each in others)
        test = dtype_test(op.name, names_a_dtype=seen[at - 1] != NONE)
        self._test = test if may_fail else None
        self._old, self._known = op.operands[at], seen[at]

    def fitted(self, build: Builder, result: Value) -> Value:
        """What the target holds once the twin's result is written into it."""
        old, type = self._old, Retyper.narrowed(result.type, self._known)
        assert isinstance(type, ir.TensorType)
        shape = None if self._may_grow else type.shape
        build.rewriter.set_type(result, replace(type, shape=shape, dtype=None, element=None))
        if self._test:
            codes = [build.op("prim.dtype", [each], INT, "dtype") for each in (result, old)]
            fits = build.op(self._test, codes, BOOL, "fits")
            assert fits.op
            fits.op.written_as = "torch.operator" if self._test == "aten.can_cast" else None
            attrs = {"message": "the result cannot be cast to the dtype of its target"}
            build.rewriter.build(build.anchor, "torch.runtime.assert", [fits], [], attrs)
        if self._may_grow:
            return build.op("aten.copy", [old, result, False], type)
        if (code := code_of(type.dtype)) is None:
            return build.op("aten.type_as", [result, old], type)
        return build.op("aten.to.dtype", [result, code, False, False, None], type)
