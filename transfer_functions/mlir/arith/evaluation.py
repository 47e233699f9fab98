"""What an op on numbers computes: for single elements, and for whole tensors."""

from collections.abc import Callable, Sequence
from typing import Any

from shapeinfer.rules import Context, Dim, DType, Op, Ratio, Tensor, dims, np
from transfer_functions.common import elements
from transfer_functions.mlir.arith import floats, integers
from transfer_functions.mlir.arith.integers import Meaning, Site
from transfer_functions.mlir.operands import dtype_of


def _constant(site: Site) -> Any:
    value = site.op.attrs["value"]
    if site.target.is_float:
        return elements.converted(site.cx, value, site.target)
    return integers.wrapped(int(value), site.target)


def _select(site: Site, condition: Dim, yes: Any, no: Any) -> Any:
    if isinstance(condition, int):
        return yes if condition else no
    if any(each is None or isinstance(each, float | complex | Ratio) for each in (yes, no)):
        return None
    return dims.select(condition, yes, no)


_TABLE = {
    **integers.MEANINGS,
    **floats.MEANINGS,
    "arith.constant index.constant index.bool.constant": _constant,
    "arith.select": _select,
}
# For each op, a meaning for each of its results.
MEANINGS: dict[str, tuple[Meaning, ...]] = {
    name: meanings if isinstance(meanings, tuple) else (meanings,)
    for names, meanings in _TABLE.items()
    for name in names.split()
}


def apply(meaning: Meaning, site: Site, values: Sequence[Any]) -> Any:
    """None if an operand is unknown, or if the result is undefined, as after a division by 0."""
    if meaning is not _select and any(value is None for value in values):
        return None
    if meaning is _select and values[0] is None:
        return None
    try:
        return meaning(site, *(int(value) if type(value) is bool else value for value in values))
    except (ArithmeticError, ValueError):
        return None


def without_facts(dim: Dim) -> Dim:
    """Elements are computed on demand, by which time other facts hold than at their op."""
    return dim


def deferred(
    cx: Context, name: str, source: DType, target: DType, op: Op | None = None, result: int = 0
) -> Callable[..., Any]:
    """The function of elements that the op of this name computes. `op` has its attributes."""
    site = Site(cx, op or Op(name, [], {}), source, target, without_facts)
    return lambda *values: apply(MEANINGS[name][result], site, values)


def evaluated(
    cx: Context, op: Op, values: Sequence[Any], simplify: Callable[[Dim], Dim] = without_facts
) -> list[Any]:
    """One element for each result."""
    found = []
    for meaning, result in zip(MEANINGS[op.name], op.results):
        source, target = dtype_of(op.operands[0] if op.operands else result), dtype_of(result)
        site = source and target and Site(cx, op, source, target, simplify)
        found.append(site and apply(meaning, site, values))
    return found


def elementwise(result: Tensor, function: Callable[..., Any], *operands: Tensor) -> Tensor:
    """`result`, whose elements `function` makes one by one of the operands'."""

    def on_arrays(*arrays: Any) -> Any:
        return np.frompyfunc(function, len(arrays), 1)(*arrays)

    return result.mapped(on_arrays, *operands, symbolic=function)
