"""A size as a sympy expression: the methods by which sympy and its users take one apart.

Sizes have operators and print themselves, but the algorithms behind that are written in terms of
sizes. So a symbol is given those algorithms when it is made, as `Operations`, and hands them on to
each size that is built from it, much as an element of a ring knows its ring.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, NoReturn, Protocol

from shapeinfer.lazy import import_part

if TYPE_CHECKING:

    class Expr:
        """sympy ships no type annotations."""

    class SympySymbol:
        """Nor for this."""
else:
    Expr = import_part("sympy.core.expr").Expr
    SympySymbol = import_part("sympy.core.symbol").Symbol

__all__ = ["Expr", "Expression", "Operations", "SympySymbol"]


class Operations(Protocol):
    """What a size needs beyond sums and products. `operations.py` provides it."""

    def floor_div(self, a: Any, b: Any, /) -> Any: ...
    def modulo(self, a: Any, b: Any, /) -> Any: ...
    def ramp(self, size: Any, /) -> Any: ...
    def bounds_of_definition(self, size: Any, /) -> tuple[float, float]: ...
    def text(self, size: Any, /) -> str: ...
    def reduced_for_pickle(self, size: Any, /) -> tuple[Any, ...]: ...
    def stock_form(self, size: Any, /, *, by_name: bool) -> Any: ...
    def arguments(self, size: Any, /) -> tuple[Any, ...]: ...
    def with_arguments(self, size: Any, arguments: tuple[Any, ...], /) -> Any: ...
    def substituted(self, size: Any, changes: Any, /, *, simultaneous: bool) -> Any: ...


def _only_with_stock(compute: Callable[[Any, Any], Any], *, explain: bool) -> Any:
    """An operator whose result is no size. In a rule, `n / 2` and `n < 2` are mistakes."""

    def method(self: Expression, other: object) -> Any:
        found = self.mixed(compute, other)
        if found is NotImplemented and explain:
            self.refuse()
        return found

    return method


def _of_stock_form(name: str) -> Any:
    def method(self: Expression, *arguments: Any, **options: Any) -> Any:
        stock = [each.doit() if isinstance(each, Expression) else each for each in arguments]
        return getattr(self.doit(), name)(*stock, **options)

    return method


def _not_on_sizes(size: Expression, *_: object) -> NoReturn:
    raise TypeError(f"`{size}` is symbolic, and has no bitwise operators")


class Expression(Expr):
    """What can be a size stays one. Anything else is computed on the stock form."""

    is_integer = True
    is_commutative = True
    is_number = False
    _op_priority = 11.0  # above `Expr`'s, so that `x + size` comes to us as `size + x` does

    operations: Operations

    def doit(self, **hints: object) -> Any:
        """The same size in sympy's stock classes, over the same symbols."""
        return self.operations.stock_form(self, by_name=False)

    # sympy's functions and classes take the stock form in a size's place, and so never hold one.
    # They would not look into our classes: `solve` would find no solutions.
    __sympy__ = None
    _sympy_ = doit

    def mixed(self, compute: Callable[[Any, Any], Any], other: object) -> Any:
        """The result of an operator whose other side is a stock expression."""
        if isinstance(other, Expr) and not isinstance(other, Expression):
            return compute(self.doit(), other)
        return NotImplemented

    def refuse(self) -> NoReturn:
        raise TypeError(f"`{self}` is symbolic: compare it with `cx.proves` or `cx.require`")

    def __bool__(self) -> NoReturn:
        self.refuse()

    if not TYPE_CHECKING:  # so that mypy finds these mistakes in rules
        __int__ = __float__ = refuse
        __lt__ = _only_with_stock(operator.lt, explain=True)
        __le__ = _only_with_stock(operator.le, explain=True)
        __gt__ = _only_with_stock(operator.gt, explain=True)
        __ge__ = _only_with_stock(operator.ge, explain=True)
        __pow__ = _only_with_stock(operator.pow, explain=True)
        __truediv__ = _only_with_stock(operator.truediv, explain=False)
        __rtruediv__ = _only_with_stock(lambda a, b: b / a, explain=False)
        # sympy would take a symbol for a truth value, so that `n & 1` were `n`.
        __and__ = __or__ = __xor__ = __lshift__ = __rshift__ = __invert__ = _not_on_sizes
        __rand__ = __ror__ = __rxor__ = __rlshift__ = __rrshift__ = _not_on_sizes

    # The tree

    @property
    def args(self) -> tuple[Any, ...]:
        return self.operations.arguments(self)

    def func(self, *arguments: Any) -> Any:
        return self.operations.with_arguments(self, arguments)

    def _hashable_content(self) -> tuple[Any, ...]:
        return self.args

    def atoms(self, *types: Any) -> Any:
        """Those of the stock form, with our own symbols."""
        return {getattr(each, "original", each) for each in self.doit().atoms(*types)}

    # These methods know only sympy's own sums and products.
    as_coeff_Add = _of_stock_form("as_coeff_Add")
    as_coeff_Mul = _of_stock_form("as_coeff_Mul")
    as_independent = _of_stock_form("as_independent")
    as_numer_denom = _of_stock_form("as_numer_denom")
    as_poly = _of_stock_form("as_poly")
    coeff = _of_stock_form("coeff")
    diff = _of_stock_form("diff")
    equals = _of_stock_form("equals")

    def sort_key(self, order: object = None) -> Any:
        return self.operations.stock_form(self, by_name=True).sort_key(order)

    # Substitution

    def subs(self, *changes: Any, simultaneous: bool = False, **hints: object) -> Any:
        """As sympy's. A symbol may also be given by its name, or by a stock symbol of that name."""
        pairs = [changes] if len(changes) == 2 else changes[0]
        return self.operations.substituted(self, pairs, simultaneous=simultaneous)

    def xreplace(self, rule: Mapping[Any, Any]) -> Any:
        """Symbols are replaced as by `subs`, which leaves out the side of a choice not taken."""
        if all(isinstance(old, Expression) and not old.args for old in rule):
            return self.subs(rule, simultaneous=True)
        return Expr.xreplace(self, rule)  # type: ignore[attr-defined]

    def evalf(self, *arguments: Any, subs: Any = (), **options: Any) -> Any:
        return self.subs(subs or ()).doit().evalf(*arguments, **options)

    n = evalf

    # Printing and copying

    def __repr__(self) -> str:
        return self.operations.text(self)

    __str__ = __repr__

    def __format__(self, spec: str) -> str:
        return format(str(self), spec)

    def _print_stock_form(self, printer: Any) -> Any:
        return printer._print(self.operations.stock_form(self, by_name=True))

    def _sympystr(self, printer: object) -> str:
        return str(self)

    _latex = _pretty = _sympyrepr = _ccode = _print_stock_form
    _pythoncode = _lambdacode = _numpycode = _mpmathcode = _print_stock_form

    def __deepcopy__(self, memo: object) -> Expression:
        return self

    def __reduce_ex__(self, protocol: object) -> tuple[Any, ...]:
        return self.operations.reduced_for_pickle(self)
