"""Applies one op's rule, and keeps what can be kept when the rule cannot answer."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod
from typing import Any

from shapeinfer import limits
from shapeinfer.domain import Abstract, Items, Maybe, Ref, Scalar, Tensor, Tuple, Unknown
from shapeinfer.domain.data import Data, objects
from shapeinfer.ir import Cause, Diagnostic, DType, InputError, ListType, Op, Value
from shapeinfer.registry import Entry, Rule
from shapeinfer.registry.binding import Signature, UnmetError
from shapeinfer.solver.context import Context
from shapeinfer.solver.signals import Conflict, GiveUp, Unreachable
from shapeinfer.solver.state import SolverState
from shapeinfer.symbolic import Fact, Shape, dims

Values = Sequence[Abstract]
SMALL_VECTOR = 16  # an integer tensor up to this length may be a shape


def apply_rule(solver: SolverState, op: Op, rule: Rule | None, raw: Values, seen: Values) -> Values:
    """One abstract value for each result of the op."""
    if rule is None:
        cause = Cause("missing-transfer-function", op, f"there is no rule for `{op.name}`")
        return _opaque(solver, op, raw, cause)
    try:
        results = answer(solver, op, rule, raw, seen)
        if rule.writes:
            solver.heap.forget_elements()
        return results
    except Conflict as conflict:
        return _opaque(solver, op, raw if not rule.is_pure else (), solver.failure(op, conflict))
    except (Unreachable, InputError, MemoryError):
        raise
    except Exception as error:
        solver.report(report := crash_report("rule", op, rule, error))
        return _opaque(solver, op, raw, Cause("internal-error", op, report.message))


def answer(solver: SolverState, op: Op, rule: Rule, raw: Values, seen: Values) -> Values:
    try:
        results = _call(solver, op, rule.function, rule.signature, raw, seen)
    except (UnmetError, GiveUp) as reason:
        return _partial(solver, op, rule, raw, seen, _why(op, reason, seen))
    return [_checked(solver, op, result, seen) for result in results]


def _call(
    solver: SolverState, op: Op, function: Any, signature: Signature, raw: Values, seen: Values
) -> list[Abstract]:
    args, keywords = signature.bind(raw, seen, op.attrs, solver.scope)
    with Context(solver, op) as cx:
        return cx.answer(function(cx, *args, **keywords)).results


def _checked(solver: SolverState, op: Op, result: Abstract, seen: Values) -> Abstract:
    """The result in its simplest form, and with the reason for whatever it lacks."""
    if not isinstance(result, Tensor):
        if isinstance(result, Scalar) and result.value is None and result.cause is None:
            return Scalar(result.kind, None, result.dtype, _inherited(op, seen))
        if isinstance(result, Items | Tuple) and not _fits(result, limits.NESTED_ITEMS):
            cause = Cause("limit", op, "the lists or tuples are nested too deeply to follow")
            solver.heap.escape(result, cause)
            return Unknown(cause)
        return result
    shape = result.shape
    if shape is not None:
        if len(shape) > limits.RANK:
            cause = Cause("limit", op, f"the rank is above the limit of {limits.RANK}")
            return Tensor(None, result.dtype, None, cause)
        for size in shape:
            if type(size) is not int or not 0 <= size <= dims.INT64_MAX:
                result = _with_valid_sizes(solver, op, result)
                break
    if (shape is None or result.dtype is None) and result.cause is None:
        return Tensor(result.shape, result.dtype, result.data, _inherited(op, seen))
    return result


def _fits(container: Items | Tuple, room: int) -> bool:
    if isinstance(container, Items) and container.kinds.isdisjoint((Items, Tuple)):
        return room > 0
    share = room // (len(container.items or ()) + 1)
    inner = (item for item in container.items or () if isinstance(item, Items | Tuple))
    return room > 0 and all(_fits(item, share) for item in inner)


def _with_valid_sizes(solver: SolverState, op: Op, tensor: Tensor) -> Tensor:
    assert tensor.shape is not None
    shape = _valid(solver, op, tensor.shape)
    return Tensor(shape, tensor.dtype, tensor.data, tensor.cause, tensor.bounds)


def _valid(solver: SolverState, op: Op, given: Shape) -> Shape:
    """Afterwards, the facts say that no size is negative."""
    shape = tuple(size if dims.is_symbolic(size) else dims.as_size(size) for size in given)
    for size in shape:
        least = dims.bounds(size)[0]
        if least > dims.INT64_MAX:
            raise Conflict(
                f"the result would have the size {size}, which 64 bits cannot hold", size
            )
        if least < 0 and solver.scope.decide(Fact(">=", size)) is not True:
            solver.checks = True
            if not solver.scope.learn(Fact(">=", size)):
                raise Conflict(f"the result would have the negative size {size}", size)
            solver.needs(op, (Fact(">=", size),), "a size of the result must not be negative")
    return solver.scope.simplify_shape(shape)


def with_named_elements(op: Op, value: Value, tensor: Tensor) -> Tensor:
    """Give a short integer vector a symbol for each element, so that its uses as a shape agree."""
    shape, dtype = tensor.static_shape, tensor.dtype
    if shape is None or len(shape) > 1 or dtype is None or sum(shape) > SMALL_VECTOR:
        return tensor
    if dtype.kind not in ("bool", "int", "uint"):
        return tensor
    low = -float("inf") if dtype.kind == "int" else 0
    high = 1 if dtype.kind == "bool" else float("inf")
    made: list[Any] = []

    def symbols() -> list[Any]:
        cause = Cause("data-dependent", op, "this number depends on a tensor's contents", value)
        made[:] = made or [dims.symbol(None, low, high, cause) for _ in range(prod(shape))]
        return made

    data = Data(shape, dtype, lambda: objects(symbols()).reshape(shape))
    data.listing = symbols
    data.unknown = data.symbolic = True
    return Tensor(shape, dtype, data)


def cause_in(value: Abstract, *, sizes: bool = False) -> Cause | None:
    """Why a value is not fully known. With `sizes`, a symbol that no input gives counts too."""
    if value.cause:
        return value.cause
    numbers: Sequence[object] = ()
    if isinstance(value, Maybe):
        return cause_in(value.value, sizes=sizes)
    if isinstance(value, Items | Tuple):
        inner = value.items if value.items is not None else [value.element]
        for item in inner:
            if item and (found := cause_in(item, sizes=sizes)):
                return found
        numbers = [value.length] if isinstance(value, Items) else ()
    elif sizes and isinstance(value, Scalar):
        numbers = [value.value]
    elif sizes and isinstance(value, Tensor):
        elements = value.elements_at_hand if (value.rank or 0) <= 1 else None
        numbers = [*(value.shape or ()), *(elements or ())]
    symbols = [s for n in numbers for s in dims.symbols_in(n) if s.name is None and s.origin]
    return min(symbols, key=lambda s: s.birth).origin if symbols and sizes else None


def _inherited(op: Op, seen: Values) -> Cause:
    for operand in seen:
        if cause := cause_in(operand):
            return cause
    return Cause("unknown-operand", op, "the result cannot be told from what is known here")


def _why(op: Op, reason: UnmetError | GiveUp, seen: Values) -> Cause:
    if isinstance(reason, GiveUp):
        inherited = next(filter(None, map(cause_in, seen)), None)
        if inherited and reason.kind == "unknown-operand":
            return inherited
        return Cause(reason.kind, op, reason.message)
    name = reason.parameter.name
    if reason.position is None:
        return Cause("unknown-operand", op, f"`{name}` is missing, or not of the expected kind")
    operand, value = op.operands[reason.position], seen[reason.position]
    if isinstance(value, Tensor) and value.cause:
        return value.cause
    message = f"the rule needs to know `{name}`, which is `{operand.name}`"
    return Cause("unknown-operand", op, message, operand, cause_in(value, sizes=True))


def _partial(
    solver: SolverState, op: Op, rule: Rule, raw: Values, seen: Values, cause: Cause
) -> list[Abstract]:
    solver.checks, solver.records = True, None
    if solver.recording:
        solver.solution.skipped[op] = cause
    if rule.may_multiply:
        solver.work.append(cause)
    if rule.fallback:
        try:
            results = _call(solver, op, rule.otherwise, rule.fallback, raw, seen)
        except (UnmetError, GiveUp):
            pass
        else:
            return [_blamed(_checked(solver, op, result, seen), cause) for result in results]
    is_stub = cause.op is op and cause.kind == "missing-transfer-function"
    if op.regions or rule.calls or is_stub:
        return _opaque(solver, op, raw, cause)
    for name in rule.writes:  # a rule that asks for the object itself may have meant to reshape it
        for written in operand_named(rule, name, raw):
            if _is_list(written) or rule.signature.parameter(name).convert is None:
                solver.heap.escape(Tuple(tuple(raw)) if _is_list(written) else written, cause)

    def tensor_named(name: str) -> Tensor:
        named = operand_named(rule, name, seen)
        if named and isinstance(named[0], Items):
            named = named[0].items or [named[0].element or Unknown()]
        return named[0] if named and isinstance(named[0], Tensor) else Tensor()

    sources = rule.dtype_from
    rank = tensor_named(rule.rank_from).rank if rule.rank_from else None
    results = []
    for index, result in enumerate(op.results):
        if isinstance(sources, tuple):
            source = sources[index] if index < len(sources) else None
        else:
            source = sources
        dtype = tensor_named(source).dtype if isinstance(source, str) else source
        results.append(_hollow(result.type, dtype, rank, cause))
    return results


def operand_named(rule: Rule, name: str, operands: Values) -> Values:
    """The one operand for this parameter of the rule, or none if the op leaves it out."""
    position = rule.signature.position(name)
    return operands[position : position + 1]


def _is_list(value: Abstract) -> bool:
    return isinstance(value, Ref) and isinstance(value.contents, Items)


def _hollow(type: object, dtype: DType | None, rank: int | None, cause: Cause) -> Abstract:
    if dtype is None and rank is None:
        return Unknown(cause)
    if isinstance(type, ListType):
        return Items.alike(Tensor(None, dtype, None, cause), dims.symbol(None, origin=cause))
    shape = None if rank is None else [dims.symbol(None, origin=cause) for _ in range(rank)]
    return Tensor(shape, dtype, None, None if dtype and shape is not None else cause)


def _blamed(result: Abstract, cause: Cause) -> Abstract:
    if isinstance(result, Tensor) and result.cause:
        return Tensor(result.shape, result.dtype, result.data, cause)
    return result


def _opaque(solver: SolverState, op: Op, raw: Values, cause: Cause) -> list[Abstract]:
    """An op that we cannot follow may do anything to what it can reach."""
    solver.checks, solver.records = True, None
    if solver.recording:
        solver.solution.skipped[op] = cause
    solver.work.append(cause)
    inner = (operand for each in op.walk() if each is not op for operand in each.operands)
    captured = [solver.env[value] for value in inner if value in solver.env]
    solver.heap.escape(Tuple((*raw, *captured)), cause)
    solver.heap.forget_elements()
    return [Unknown(cause)] * len(op.results)


def crash_report(kind: str, op: Op, entry: Entry, error: Exception) -> Diagnostic:
    """Says where a rule or a fold raised: in its own file, if the traceback passes through it."""
    import traceback

    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if frame.filename == entry.function.__code__.co_filename]
    frame = (own or frames)[-1]
    message = f"the {kind} for `{op.name}` raised {type(error).__name__}: {error}"
    notes = [f"at {frame.filename}:{frame.lineno}"]
    return Diagnostic("warning", "internal-error", message, op, notes=notes)
