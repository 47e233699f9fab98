"""Tells a model's work on tensors from its weights and its arithmetic on sizes."""

from __future__ import annotations

from collections.abc import Set

from shapeinfer.diagnostics import Analysis
from shapeinfer.diagnostics.slots import shape_elements
from shapeinfer.domain import Abstract, Constant, Items, Scalar, Tensor, Tuple
from shapeinfer.ir import Function, Op, Value
from shapeinfer.report.page.nodes import Role
from shapeinfer.symbolic import dims

FEW_ARGUMENTS = 8


class Folding:
    """Ops are asked about in program order. Those that are `marked` are never folded away."""

    def __init__(self, analysis: Analysis, marked: Set[Op | None]) -> None:
        self._analysis, self._marked = analysis, marked
        self._folded: dict[Value, Role] = {}
        self.needs_no_input: set[Op | None] = set()  # but for its sizes, as a causal mask

    def parameters(self, function: Function) -> set[Value]:
        """Arguments that are weights: with a default, or many fixed ones beside a free one."""
        tensors = [(arg, self._analysis.known(arg)) for arg in function.args]
        fixed = {arg for arg, known in tensors if _is_fixed_floats(known)}
        are_weights = len(fixed) > FEW_ARGUMENTS and any(map(self._analysis.is_open, function.args))
        found = {*function.defaults, *(fixed if are_weights else ())}
        self._folded.update(dict.fromkeys(found, "weight"))
        return found

    def role(self, op: Op) -> Role:
        role = self._role(op)
        if role in ("weight", "size", "literal"):
            self._folded.update(dict.fromkeys(op.results, role))
        elif not op.regions and all(
            each in self._folded or each.op in self.needs_no_input for each in op.operands
        ):
            self.needs_no_input.add(op)
        return role

    def _role(self, op: Op) -> Role:
        analysis, rule = self._analysis, self._analysis.options.registry.rule(op)
        if op in self._marked or op.regions or op.successors or op.fills_buffers:
            return "op"
        if rule is None or rule.writes:
            return "op"
        results = [analysis.known(each) for each in op.results]
        if not results:
            return "op" if rule.calls else "check"
        has_tensors = any(isinstance(each, Tensor) for each in results)
        if not op.operands and not has_tensors and not rule.calls:
            return "literal"
        if all(map(_is_about_sizes, results)):
            return "size"
        sources = [self._folded.get(each) for each in op.operands]
        if all(sources) and not rule.calls and not any(map(analysis.is_open, op.results)):
            if not has_tensors and not any(map(_holds_tensors, results)):
                return "size"
            if has_tensors and (rule.is_pure or not sources):
                is_scalar = all(getattr(each, "shape", None) == () for each in results)
                return "size" if is_scalar and "size" in sources else "weight"
        items = results[0].items if isinstance(results[0], Items | Tuple) else None
        return "pack" if items and tuple(analysis.operands(op)) == items else "op"


def _is_fixed_floats(known: Abstract) -> bool:
    is_fixed = isinstance(known, Tensor) and known.static_shape is not None
    return is_fixed and isinstance(known, Tensor) and bool(known.dtype and known.dtype.is_float)


def _holds_tensors(known: Abstract) -> bool:
    if isinstance(known, Items | Tuple):
        return known.items is None or any(map(_holds_tensors, known.items))
    return not isinstance(known, Scalar | Constant)


def _is_about_sizes(known: Abstract) -> bool:
    """Whether it is only numbers that the inputs' sizes settle."""
    if isinstance(known, Items | Tuple):
        return known.items is not None and all(map(_is_about_sizes, known.items))
    if isinstance(known, Tensor):
        return shape_elements(known) is not None
    if isinstance(known, Scalar):
        return known.value is not None and all(s.name for s in dims.symbols_in(known.value))
    return isinstance(known, Constant)
