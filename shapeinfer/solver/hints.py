"""Types that are only hints. They fill in what an op without a rule has left unknown."""

from __future__ import annotations

from contextlib import suppress

from shapeinfer import ir
from shapeinfer.domain import Abstract, Tensor, Unknown
from shapeinfer.domain.most_general import any_of_type
from shapeinfer.solver.beliefs import Belief
from shapeinfer.solver.state import SolverState
from shapeinfer.symbolic import Dim, Fact, Shape, dims
from shapeinfer.symbolic.parsing import SizeSyntaxError, parse_named

BELIEVED = "the types that the file stores after an op without a rule are true"


def with_hint(
    solver: SolverState, op: ir.Op, value: Abstract, type: ir.Type, what: str
) -> Abstract:
    if isinstance(value, Unknown):
        cause = value.cause or ir.Cause("unknown-operand", op, "the rule cannot tell this result")
        if not isinstance(type, ir.TensorType):
            is_stated = isinstance(type, ir.ListType | ir.OptionalType)
            return any_of_type(type, cause) if is_stated and _may_fill(solver, cause) else value
        value = Tensor(cause=cause)
    if not (isinstance(value, Tensor) and isinstance(type, ir.TensorType)):
        return value
    if solver.options.ignore_declared or (type.shape is None and type.dtype is None):
        return value
    if _contradicts(solver, value, type):
        if solver.hinted_sizes is not None:
            message = misstated(solver, what, type, value)
            solver.report(ir.Diagnostic("warning", "stale-type", message, op))
        return value
    dtype, shape = value.dtype, _filled_shape(solver, value, type)
    if dtype is None and type.dtype and _may_fill(solver, value.cause):
        dtype = type.dtype
    if shape == value.shape and dtype is value.dtype:
        return value
    return Tensor(shape, dtype, None, None if dtype and shape is not None else value.cause)


def _may_fill(solver: SolverState, cause: ir.Cause | None) -> bool:
    lacks_rule = cause is not None and cause.root.kind == "missing-transfer-function"
    if solver.options.ignore_declared or not (lacks_rule and solver.believes(Belief.HINTS)):
        return False
    solver.solution.assumptions.setdefault(BELIEVED, [])
    return True


def _contradicts(solver: SolverState, tensor: Tensor, type: ir.TensorType) -> bool:
    if tensor.dtype and type.dtype and tensor.dtype is not type.dtype:
        return True
    if tensor.shape is None or type.shape is None:
        return False
    numbers = ((a, b) for a, b in zip(tensor.shape, type.shape) if isinstance(b, int) and a != b)
    differ = (solver.scope.decide(Fact("==", a - b)) is False for a, b in numbers)
    return len(tensor.shape) != len(type.shape) or any(differ)


def _filled_shape(solver: SolverState, tensor: Tensor, type: ir.TensorType) -> Shape | None:
    shape = tensor.shape
    if type.shape is None:
        return shape
    if shape is None:
        if not _may_fill(solver, tensor.cause):
            return None
        shape = tuple(dims.symbol(None, origin=tensor.cause) for _ in type.shape)
    return tuple(_filled_size(solver, *pair) for pair in zip(shape, type.shape))


def _filled_size(solver: SolverState, size: Dim, stated: int | str | None) -> Dim:
    origin, named = getattr(size, "origin", None), solver.hinted_sizes
    if origin is None or stated is None or named is None or not _may_fill(solver, origin):
        return size
    if isinstance(stated, int):
        return stated
    with suppress(KeyError, SizeSyntaxError):
        found = named[stated] if stated in named else parse_named(stated, named)
        if dims.bounds(found)[1] >= 0 and not stated.isdigit():
            return solver.scope.simplify(found)
    return size


def misstated(solver: SolverState, what: str, type: ir.TensorType, tensor: Tensor) -> str:
    """What is not being recorded holds of one round of a loop, or of one call, and not of all."""
    stated = (str(size) if size is not None else "?" for size in type.shape or ())
    sizes = "*" if type.shape is None else ", ".join(stated)
    dtype = type.dtype.short if type.dtype else "?"
    verb = "is" if solver.recording else "can be"
    return f"{what} is declared as `{dtype}[{sizes}]`, but {verb} `{tensor}`"
