"""How much of a value is unknown, to choose between two true descriptions of it."""

from __future__ import annotations

from shapeinfer import limits
from shapeinfer.domain.values import Abstract, Items, Maybe, Scalar, Tensor, Tuple, Unknown
from shapeinfer.symbolic import Dim, dims

_NO_RANK_OR_DTYPE = limits.RANK + 1  # worse than any number of unknown sizes
_NOTHING_KNOWN = 3 * limits.RANK  # and worse than a tensor that lacks both


def vagueness(value: Abstract, mark: int, counter: Dim = 0) -> int:
    """Counts the sizes with a symbol made since `mark`, other than the counter's."""

    def of_size(size: object) -> int:
        symbols = dims.symbols_in(size) - dims.symbols_in(counter)
        return any(symbol.birth > mark or symbol is Items.varies() for symbol in symbols)

    def of_value(value: Abstract) -> int:
        if isinstance(value, Tensor):
            sizes = _NO_RANK_OR_DTYPE if value.shape is None else sum(map(of_size, value.shape))
            return sizes + (_NO_RANK_OR_DTYPE if value.dtype is None else 0)
        if isinstance(value, Scalar):
            return of_size(value.value)
        if isinstance(value, Items) and value.element:
            totals = sum(map(of_size, value.totals)) if value.totals else None
            each = of_value(value.element)
            return of_size(value.length) + (each if totals is None else min(each, totals))
        if isinstance(value, Items | Tuple):
            return sum(map(of_value, value.items or ()))
        if isinstance(value, Maybe):
            return of_value(value.value)
        return _NOTHING_KNOWN if isinstance(value, Unknown) else 0

    return of_value(value)
