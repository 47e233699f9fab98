"""A write fails if the result has another shape than its target, or a higher kind of dtype.

Its twin checks neither, so ops that follow it do. Folds remove those that prove to be needless.
"""

from dataclasses import replace

from shapeinfer.rules import Op, Rewriter, Shape, Tensor, Value, ir, narrowed
from transfer_functions.torch import known
from transfer_functions.torch.building import BOOL, INT, Builder
from transfer_functions.torch.promotion import code_of
from transfer_functions.torch.value_semantics.roles import target_of
from transfer_functions.torch.variants.names import parts

# These count in the dtype of their target, where their twins would widen it.
_ACCUMULATING = ("cumprod", "cumsum", "nansum", "prod", "sum")


def _stretches_to(shape: Shape | None, target: Shape | None) -> bool:
    if shape is None or target is None or len(shape) > len(target):
        return shape == ()
    return all(size in (1, other) for size, other in zip(shape[::-1], target[::-1]))


class Fitting:
    """Made before the op becomes its twin."""

    def __init__(self, rewriter: Rewriter, op: Op) -> None:
        at, stem = target_of(op), parts(op.name)[0].removesuffix("_")
        seen = [known.operand(rewriter, op, index) for index in range(len(op.operands))]
        step, shape = rewriter.solution.steps.get(op), known.as_tensor(seen[at]).shape
        may_fail = step is not None and step.checks and stem != "copy"
        others = (each.shape for each in seen[1:] if isinstance(each, Tensor) and not at)
        self._may_grow = may_fail and not all(_stretches_to(each, shape) for each in others)
        self._may_rise = may_fail and stem not in _ACCUMULATING
        self._old, self._known = op.operands[at], seen[at]

    def fitted(self, build: Builder, result: Value) -> Value:
        """What the target holds once the twin's result is written into it."""
        old, type = self._old, narrowed(result.type, self._known)
        assert isinstance(type, ir.TensorType)
        shape = None if self._may_grow else type.shape
        build.rewriter.set_type(result, replace(type, shape=shape, dtype=None, element=None))
        if self._may_rise:
            codes = [build.op("prim.dtype", [each], INT, "dtype") for each in (result, old)]
            fits = build.op("aten.can_cast", codes, BOOL, "fits")
            assert fits.op
            fits.op.carrier = "torch.operator"
            attrs = {"message": "the result cannot be cast to the dtype of its target"}
            build.rewriter.build(build.anchor, "torch.runtime.assert", [fits], [], attrs)
        if self._may_grow:
            return build.op("aten.copy", [old, result, False], type)
        if (code := code_of(type.dtype)) is None:
            return build.op("aten.type_as", [result, old], type)
        return build.op("aten.to.dtype", [result, code, False, False, None], type)
