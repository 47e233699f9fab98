"""What an op on numbers computes: for single elements, and for whole tensors."""

from collections.abc import Callable, Sequence
from typing import Any

from shapeinfer.rules import Context, Dim, DType, Op, Ratio, Tensor, dims
from transfer_functions.common import elements
from transfer_functions.common.libraries import np
from transfer_functions.common.overflow import wrapped_exactly
from transfer_functions.mlir.arith import floats, index, integers
from transfer_functions.mlir.arith.integers import Meaning, Site
from transfer_functions.mlir.op_parts import dtype_of


def _constant(site: Site) -> Any:
    value = site.op.attrs["value"]
    if site.target.is_float:
        return elements.converted(site.cx, value, site.target)
    return wrapped_exactly(int(value), site.target)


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
MEANINGS |= {
    name: tuple(map(index.on_any_target, meanings))
    for name, meanings in MEANINGS.items()
    if name.startswith("index.") and name not in index.ALIKE
}


def apply(meaning: Meaning, site: Site, values: Sequence[Any]) -> Any:
    """None if an operand is unknown, or if the result is undefined, as after a division by 0."""
    if meaning is not _select and any(value is None for value in values):
        return None
    if meaning is _select and values[0] is None:
        return None
    values = [int(value) if type(value) is bool else value for value in values]
    for value in values if site.source.is_integer else ():
        site.cx.held(value, *site.source.limits)
    try:
        return meaning(site, *values)
    except (ArithmeticError, ValueError):
        return None


def deferred(
    cx: Context, name: str, source: DType, target: DType, op: Op | None = None, result: int = 0
) -> Callable[..., Any]:
    """The function of elements that the op of this name computes. `op` has its attributes."""
    site = Site(cx, op or Op(name, [], {}), source, target)
    return lambda *values: apply(MEANINGS[name][result], site, values)


def evaluated(cx: Context, op: Op, values: Sequence[Any]) -> list[Any]:
    """One element for each result."""
    found = []
    for meaning, result in zip(MEANINGS[op.name], op.results):
        source, target = dtype_of(op.operands[0] if op.operands else result), dtype_of(result)
        site = source and target and Site(cx, op, source, target)
        found.append(site and apply(meaning, site, values))
    return found


def elementwise(result: Tensor, function: Callable[..., Any], *operands: Tensor) -> Tensor:
    """`result`, whose elements `function` makes one by one of the operands'."""

    def on_arrays(*arrays: Any) -> Any:
        return np.frompyfunc(function, len(arrays), 1)(*arrays)

    return result.mapped(on_arrays, *operands, symbolic=function)
