"""Solves one op by itself, for operands that are written in a line."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

from shapeinfer import ir
from shapeinfer.diagnostics import ConflictError, finding_of
from shapeinfer.domain import Abstract, Items, Tensor, abstract
from shapeinfer.domain.mapping import unbounded
from shapeinfer.registry import Registry
from shapeinfer.solver import Belief, Options, Solution
from shapeinfer.solver.input_types import parse_input
from shapeinfer.solver.solver import Solver
from shapeinfer.symbolic import Dim, Fact, dims
from shapeinfer.symbolic.parsing import parse_size

Results = int | type[list[Any]] | Sequence[ir.Type]
_LIST = ir.ListType(ir.FOREIGN, ir.UNSTATED)
_MUTABLE = ir.TensorType(ir.FOREIGN, None, None, mutable=True)
_INPUT = ir.Cause("input", None, "a size of an operand")
_UNTOLD = ir.Cause("untyped-argument", None, "the operand has no full type")


@cache
def _symbol(name: str) -> Dim:
    return dims.symbol(name, origin=_INPUT)


def size(text: str) -> Dim:
    """A size such as `2*n + 1`. One name is one symbol, which is never negative."""
    return parse_size(text, _symbol)


def tensor(text: str, elements: Sequence[Any] | None = None) -> Tensor:
    """`f32[n + 1, 3]`, `f32[?, 3]`, `f32[*]` or `?[2]`. An element may be the text of a size."""
    stated = parse_input("tensor", text.removeprefix("?"))
    shape = None
    if stated.shape is not None:
        unknown = (dims.symbol(None, origin=_UNTOLD) for _ in stated.shape)
        shape = [next(unknown) if each is None else size(str(each)) for each in stated.shape]
    made = Tensor(
        shape, stated.dtype, None, None if stated.dtype and shape is not None else _UNTOLD
    )
    if elements is None:
        return made
    if made.dtype is None or made.static_shape is None:
        raise ValueError("a tensor with elements needs a dtype and a static shape")
    numbers = [size(each) if isinstance(each, str) else each for each in elements]
    return Tensor.of(numbers, made.dtype, made.static_shape)


class Outcome(NamedTuple):
    results: list[Abstract]
    facts: list[Fact]  # what the op has taught
    may_fail: bool
    solution: Solution


def solve_op(
    name: str,
    operands: Sequence[object],
    attrs: Mapping[str, Any],
    results: Results,
    version: int,
    registry: Registry | None,
    assume: Sequence[str] = (),
    beliefs: Belief = Belief.ORDINARY,
) -> Outcome:
    block, solution = ir.Block(), Solution()
    solver = Solver(
        ir.Module(block), Options(registry or Registry.ambient(), beliefs=beliefs), solution
    )
    op = ir.Op(name, [ir.Value(f"%arg{n}", ir.UNSTATED, block) for n in range(len(operands))], {})
    op.attrs, op.version = dict(attrs), version
    op.results = [ir.Value(f"%{n}", type, op) for n, type in enumerate(_types(results))]
    block.append(op)
    rule = solver.options.registry.rule(op)
    if rule is None:
        raise AssertionError(f"there is no rule for `{name}`")
    for text in assume:
        solver.scope.learn(Fact("!=", size(text)))
    for target, value in zip(op.operands, map(abstract, operands)):
        if rule.writes and isinstance(value, Tensor | Items):
            target.type = _MUTABLE if isinstance(value, Tensor) else _LIST
            value = solver.heap.allocate(value)
        solver.witness(solver.read(value))
        solver.bind(target, value)
    solver.run_block(block, [])
    for found in solution.diagnostics:
        if found.kind == "internal-error":
            raise AssertionError(" ".join([found.message, *found.notes]))
    known = [solver.read(solver.env[result]) for result in op.results]
    return Outcome(known, solver.scope.facts, solution.steps[op].checks, solution)


def _types(results: Results) -> Sequence[ir.Type]:
    if isinstance(results, int):
        return [ir.UNSTATED] * results
    return [_LIST] if isinstance(results, type) else results


def infer_op(
    name: str,
    /,
    *operands: object,
    results: Results = 1,
    version: int = 0,
    registry: Registry | None = None,
    assume: Sequence[str] = (),
    **attrs: Any,
) -> Any:
    """What the rule makes of one op. Raises `ConflictError` if it proves that the op fails.

    An operand is a `tensor`, a `size`, a plain Python value, or a list of these. `results` is their
    number (several come as a tuple), `list` for one list, or their declared types. `version` is
    the opset, and other keywords are attributes. Of a result with known elements, compare
    `.without_data()` with a `tensor`, and `.elements` with a list.
    """
    outcome = solve_op(name, operands, attrs, results, version, registry, assume)
    if outcome.solution.errors:
        raise ConflictError([finding_of(each) for each in outcome.solution.errors])
    found = [_comparable(result) for result in outcome.results]
    return found[0] if len(found) == 1 else tuple(found)


def _comparable(value: Abstract) -> Abstract:
    """Without the bounds of elements, which no written `tensor` has."""
    if isinstance(value, Items) and value.items:
        return Items.of(map(_comparable, value.items))
    return unbounded(value)
