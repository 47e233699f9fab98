"""Holds what is inferred of a value against the type that the file declares for it."""

from __future__ import annotations

from dataclasses import replace

from shapeinfer import ir
from shapeinfer.domain import NONE, Abstract, Maybe, Ref, Scalar, Tensor, Unknown
from shapeinfer.domain.meet import meet
from shapeinfer.domain.most_general import any_of_type
from shapeinfer.ir.ops import Trust
from shapeinfer.solver.checks import Checks
from shapeinfer.solver.hints import misstated, with_hint
from shapeinfer.solver.signals import Conflict
from shapeinfer.solver.state import SolverState
from shapeinfer.symbolic import Dim, Fact


class _TypeChecks(Checks):
    """What these require names the value, and so is no answer for another op."""

    __slots__ = ()

    def __exit__(self, *error: object) -> None:
        self._record.is_personal = bool(self._record.requirements)
        super().__exit__(*error)


def as_declared(
    solver: SolverState, op: ir.Op, value: Abstract, type: ir.Type, trust: Trust, what: str
) -> Abstract:
    """The value, with what its type adds. Raises `Conflict` if a promise is broken."""
    if trust == "default":  # `Inputs` has weighed it against the user's word
        return value
    if trust == "hint":
        return with_hint(solver, op, value, type, what)
    if isinstance(type, ir.TensorType):
        if isinstance(type.encoding, ir.Bounds) and not solver.options.ignore_declared:
            return _bounded(solver, op, value, type, trust, what)
        if isinstance(value, Tensor):
            return _tensor(solver, op, value, type, trust, what)
        if isinstance(value, Ref) and isinstance(now := solver.read(value), Tensor):
            met = _tensor(solver, op, now, type, trust, what)
            if not type.mutable:
                return met
            if met != now and not value.escaped:
                solver.heap.store(value, met)
            return value
    elif isinstance(type, ir.ScalarType) and isinstance(value, Scalar):
        return _scalar(value, type)
    elif isinstance(type, ir.NoneType) and isinstance(value, Tensor):  # a result not asked for
        return NONE
    if isinstance(value, Maybe) and isinstance(type, ir.TensorType | ir.ScalarType | ir.ListType):
        return as_declared(solver, op, value.value, type, trust, what)
    wrong_kind = isinstance(type, ir.TensorType | ir.ScalarType) and trust == "promise"
    if isinstance(value, Unknown) or wrong_kind:
        cause = value.cause or ir.Cause("unknown-operand", op, "the rule cannot tell this result")
        return believed(solver, type, trust, cause)
    return value


def believed(solver: SolverState, type: ir.Type, trust: Trust, cause: ir.Cause) -> Abstract:
    """What the type alone says of a value."""
    ignored = solver.options.ignore_declared
    if not (ignored or trust == "doubt"):
        return any_of_type(type, cause)

    def loosened(inner: ir.Type) -> ir.Type:
        if isinstance(inner, ir.ListType | ir.OptionalType) and trust != "promise":
            return replace(inner, element=loosened(inner.element))
        if not isinstance(inner, ir.TensorType):
            return inner
        keeps_dtype = not ignored or (trust == "promise" and inner.family is ir.BUILTIN)
        return replace(inner, shape=None, dtype=inner.dtype if keeps_dtype else None)

    return any_of_type(loosened(type), cause)


def _bounded(
    solver: SolverState, op: ir.Op, value: Abstract, type: ir.TensorType, trust: Trust, what: str
) -> Abstract:
    met = as_declared(solver, op, value, replace(type, encoding=None), trust, what)
    if isinstance(type.encoding, ir.Bounds) and isinstance(met, Tensor) and trust == "promise":
        with _TypeChecks(solver, op) as cx:
            for axis, (size, most) in enumerate(zip(met.shape or (), type.encoding.highest)):
                if most is not None and most >= 0:
                    cx.require_at_most(size, most, f"dim {axis} of {what}")
    return met


def _scalar(value: Scalar, type: ir.ScalarType) -> Abstract:
    if type.kind in (value.kind, "number"):
        return value if value.dtype is type.dtype else Scalar(value.kind, value.value, type.dtype)
    if {type.kind, value.kind} == {"bool", "int"}:
        return Scalar(type.kind, value.value, type.dtype)
    return any_of_type(type, value.cause)


def _tensor(
    solver: SolverState, op: ir.Op, tensor: Tensor, type: ir.TensorType, trust: Trust, what: str
) -> Tensor:
    if type.shape is None or type.shape == tensor.shape:
        if type.dtype is None or type.dtype is tensor.dtype:
            return tensor
    if solver.options.ignore_declared:
        keeps_dtype = tensor.dtype is None and type.family is ir.BUILTIN
        return Tensor(tensor.shape, type.dtype, None, tensor.cause) if keeps_dtype else tensor
    cause = tensor.cause or ir.Cause("unknown-operand", op, "this size cannot be told")
    if type.shape is not None and tensor.shape is not None and len(type.shape) == len(tensor.shape):
        sizes = [new if isinstance(new, int) else old for old, new in zip(tensor.shape, type.shape)]
        stated = Tensor(sizes, type.dtype)
    else:
        found = any_of_type(type, cause)
        assert isinstance(found, Tensor)
        stated = found
    sides: list[object] = [tensor.dtype, type.dtype]

    def promised(inferred: Dim, declared: Dim) -> Dim | None:
        sides[:] = inferred, declared
        try:
            with _TypeChecks(solver, op) as cx:
                return cx.require_equal(inferred, declared, f"the type of {what}")
        except Conflict:
            return None

    def doubted(inferred: Dim, declared: Dim) -> Dim | None:
        return None if solver.scope.decide(Fact("==", inferred - declared)) is False else inferred

    met = meet(tensor, stated, promised if trust == "promise" else doubted)
    if met is None:
        message = misstated(solver, what, type, tensor)
        if trust == "promise":
            same_dtype = None in (tensor.dtype, type.dtype) or tensor.dtype is type.dtype
            ranks_differ = same_dtype and tensor.rank != stated.rank
            raise Conflict(message, *(() if ranks_differ else sides))
        solver.report(ir.Diagnostic("warning", "stale-type", message, op))
        return tensor
    if trust == "doubt":
        return Tensor(tensor.shape, met.dtype, tensor.data, tensor.cause, tensor.bounds)
    if tensor.shape is None and met.shape is not None:
        solver.checks = True
    return met
