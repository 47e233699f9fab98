"""The decorators that declare rules, and the sets in which their declarations gather."""

from __future__ import annotations

import sys
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any, TypeVar

from shapeinfer.registry.entries import Clause, DTypeSource, Entry, Rule

F = TypeVar("F", bound=Callable[..., Any])

# For each kind of declaration and each name, the entries in the order of their declaration.
RuleSet = dict[tuple[str, str], list[Entry]]

# What each top-level package or script has declared. A registry chooses among these.
declared: dict[str, RuleSet] = {}
# Where users' declarations go instead, while a registry is taking them for itself.
capturing: ContextVar[RuleSet | None] = ContextVar("capturing", default=None)


def _caller_set() -> RuleSet:
    frame = sys._getframe(1)
    while frame.f_globals is globals() and frame.f_back:
        frame = frame.f_back
    package, captured = frame.f_globals.get("__name__", "").partition(".")[0], capturing.get()
    if captured is not None and package != "transfer_functions":
        return captured
    return declared.setdefault(package, {})


def _declare(kind: str, names: tuple[str, ...], make: Callable[..., Entry]) -> Callable[[F], F]:
    if not names or not all(isinstance(name, str) for name in names):
        raise TypeError(f'@{kind} takes the names of ops, as in @{kind}("aten.relu")')
    target = _caller_set()

    def decorate(function: F) -> F:
        entry = make(function)
        for name in names:
            target.setdefault((kind, name.removeprefix("torch.")), []).append(entry)
        return function

    return decorate


def rule(
    *names: str,
    since: int = 0,
    dtype_from: DTypeSource = None,
    rank_from: str | None = None,
    otherwise: Callable[..., Any] | None = None,
    views: str | None = None,
    may_return: str | None = None,
    writes: str | tuple[str, ...] = (),
    effects: bool = False,
    casts: bool = False,
    calls: str | None = None,
    terminator: bool = False,
) -> Callable[[F], F]:
    """Declare a function as the transfer function of these ops, from opset `since` on.

    When an argument is not known as well as its type hint asks, the rule is skipped. Then
    `otherwise`, a rule with looser hints, is tried; and the results keep the dtype that
    `dtype_from` names and the rank of the parameter `rank_from`.

    The rest describes the op. Its result shares memory with the parameter `views`, or can be the
    very object `may_return`. It `writes` into these parameters. It has other `effects`, such as
    printing or drawing random numbers. It only `casts` its operand to another static type. It
    `calls` the function that this attribute names. As a `terminator`, it ends a block and hands
    its operands to the op around it.
    """
    written = (writes,) if isinstance(writes, str) else writes
    traits = (views, may_return, written, effects, casts, calls, terminator)
    return _declare(
        "rule", names, lambda f: Rule(f, since, dtype_from, rank_from, otherwise, *traits)
    )


def fold(*names: str, since: int = 0) -> Callable[[F], F]:
    """Declare a function that names what can replace these ops, or returns None to decline.

    A name such as `aten.*` stands for a whole namespace, and is tried after the op's own folds.
    """
    return _declare("fold", names, lambda function: Entry(function, since))


def contract(name: str, *, extends: str | tuple[str, ...] = ()) -> Callable[[F], F]:
    """Declare `f(item)`, which says why the contract refuses an item, or returns None.

    The type hint chooses the items: `Op`, or declared types such as `TensorType`.
    """
    bases = (extends,) if isinstance(extends, str) else extends
    return _declare("contract", (name,), lambda function: Clause(function, extends=bases))


def retype(*names: str) -> Callable[[F], F]:
    """Declare which types these ops may be given. A name may end in `.*`.

    An op without such a function keeps all its types, behind casts.
    """
    return _declare("retype", names, Entry)


def variants(*namespaces: str) -> Callable[[F], F]:
    """Declare `f(name, find)`, which derives a `Rule` for an op that has none of its own."""
    return _declare("variants", namespaces, Entry)


def builder(kind: str, *families: str) -> Callable[[F], F]:
    """Declare how a `cast` or a `constant` is built for these families of types."""
    return _declare(kind, families, Entry)


def function_pass(stage: str, *dialects: str) -> Callable[[F], F]:
    """Declare `f(rewriter) -> changed` for each function that uses these dialects.

    The stage `rewrite` comes before types are written back, and `bind-symbols` after the folds.
    """
    return _declare(stage, dialects, Entry)
