"""A dialect: one value that holds all that is known of a set of ops and their types."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from importlib import import_module
from pkgutil import iter_modules
from typing import Any, TypeVar

from shapeinfer.ir import Bounds, Family, Route, Type, Value
from shapeinfer.ir.user_code import guarded
from shapeinfer.registry.entries import Clause, DTypeSource, Entry, Rule

F = TypeVar("F", bound=Callable[..., Any])
S = TypeVar("S")

# Held while declarations are made, so that no thread finds half of an op's.
loading = threading.RLock()


class Dialect(Family):
    """Declare on it with its decorators, and hand it to a `Registry`. It is its types' `family`.

    `name` and `namespaces` are the prefixes of its ops. A large dialect names its `modules`, or
    packages of them, which are imported when the first such op is met. Its `rare` modules wait
    until an op has no rule or no syntax among the others, and may declare nothing else.

    With `short_names`, a declaration for `x.y` also serves the op `NAME.x.y`. `contracts` are those
    that it declares. The first is the default for a program that has its types.

    With `buffers`, its tensor types are memory. Their elements are never followed, and one without
    a rank is given none, since that would state a layout too.

    Where a rule is skipped, the program's multiply-adds are unknown. To narrow that, `multiplying`
    names the only ones among its modules and packages whose rules may state some.
    """

    def __init__(
        self,
        name: str,
        *namespaces: str,
        modules: Sequence[str] = (),
        rare: Sequence[str] = (),
        short_names: bool = False,
        contracts: Sequence[str] = (),
        buffers: bool = False,
        multiplying: Sequence[str] | None = None,
    ) -> None:
        super().__init__(name)
        self.buffers = buffers
        self.namespaces = frozenset([name, *namespaces])
        self.short_names, self.contracts = short_names, tuple(contracts)
        self._modules, self._rare, self._multiplying = modules, rare, multiplying
        self._loaded: set[bool] = set()
        # For each kind and name, in the order of their declaration.
        self.declared: dict[tuple[str, str], list[Any]] = {}

    def load(self, *, rare: bool = False) -> None:
        with loading:
            if rare not in self._loaded:
                for name in self._rare if rare else self._modules:
                    _import_tree(name, () if rare else self._rare)
                self._loaded.add(rare)

    @property
    def has_syntax(self) -> bool:
        """Whether it may bear on how a text is read."""
        is_lazy = bool(self._modules or self._rare)
        of_reading = ("syntax", "type", "bounds", "annotate", "link")
        return is_lazy or any(kind in of_reading for kind, _ in self.declared)

    def entries(self, *kinds: str) -> Iterator[Entry]:
        """The declarations of these kinds, for any name."""
        for (kind, _), declared in list(self.declared.items()):
            yield from declared if kind in kinds else ()

    def _may_multiply(self, function: Callable[..., Any]) -> bool:
        if self._multiplying is None:
            return True
        home = f"{getattr(function, '__module__', '')}."
        is_own = any(home.startswith(f"{name}.") for name in (*self._modules, *self._rare))
        return not is_own or any(home.startswith(f"{name}.") for name in self._multiplying)

    def _add(self, kind: str, names: Iterable[str], declared: object) -> None:
        for name in names:
            self.declared.setdefault((kind, name), []).append(declared)

    def _decorator(
        self, kind: str, names: tuple[str, ...], make: Callable[..., Entry] = Entry
    ) -> Callable[[F], F]:
        if not names or not all(isinstance(name, str) for name in names):
            raise TypeError(f'@{kind} takes the names of ops, as in @{kind}("acme.glu")')

        def decorate(function: F) -> F:
            self._add(kind, names, make(function))
            return function

        return decorate

    def _hook(
        self, kind: str, *names: str, returns: object = object, what: str = ""
    ) -> Callable[[F], F]:
        """For a function whose failure cannot be confined to one op, and so ends the work."""
        return self._decorator(kind, names, lambda f: Entry(guarded(f, returns, what)))

    # Ops

    def rule(
        self,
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
        promises: bool = False,
        calls: str | None = None,
        terminator: bool = False,
        routes: Route | Sequence[Route] = (),
    ) -> Callable[[F], F]:
        """Declare a function as the transfer function of these ops, from opset `since` on.

        When an argument is not known as well as its type hint asks, the rule is skipped. Then
        `otherwise`, a rule with looser hints, is tried; and the results keep the dtype that
        `dtype_from` names and the rank of the parameter `rank_from`.

        The rest describes the op. Its result shares memory with the parameter `views`, or can be
        the very object `may_return`. It `writes` into these parameters. It has other `effects`,
        such as printing or drawing random numbers. It only `casts` its operand to another static
        type. It `calls` the function that this attribute names. As a `terminator`, it ends a block
        and hands its operands to the op around it. Values take these `routes` through its regions.
        If its only effect is that it `promises` something of its first operand, `--until` drops it
        with that operand.
        """

        def make(function: Callable[..., Any]) -> Rule:
            return Rule(
                function,
                since,
                dtype_from=dtype_from,
                rank_from=rank_from,
                otherwise=otherwise,
                views=views,
                may_return=may_return,
                writes=(writes,) if isinstance(writes, str) else writes,
                effects=effects,
                casts=casts,
                promises=promises,
                calls=calls,
                terminator=terminator,
                routes=(routes,) if isinstance(routes, Route) else tuple(routes),
                may_multiply=self._may_multiply(function),
            )

        return self._decorator("rule", names, make)

    def variants(self, *namespaces: str) -> Callable[[F], F]:
        """Declare `f(name, find)`, which derives a `Rule` for an op that has none of its own."""
        return self._hook("variants", *namespaces, returns=Rule | None, what="a `Rule` or None")

    def fold(self, *names: str, since: int = 0) -> Callable[[F], F]:
        """Declare a function that names what can replace these ops, or returns None to decline.

        A name such as `acme.*` stands for a whole namespace, and is tried after the op's own folds.
        """
        return self._decorator("fold", names, lambda function: Entry(function, since))

    def retype(self, *names: str) -> Callable[[F], F]:
        """Declare `f(retyper, op)` for ops whose types are tied. A name may end in `.*`."""
        return self._hook("retype", *names)

    def syntax(self, form: S, *names: str) -> S:
        """These ops are read and written in this custom form. A name may end in `.*`."""
        if not (hasattr(form, "read") and names and all(isinstance(name, str) for name in names)):
            raise TypeError('`syntax` takes a form and names, as in syntax(Format("%0"), "acme.f")')
        self._add("syntax", names, form)
        return form

    # Types

    def reads_types(self, read: F) -> F:
        """Declare `f(parser, name) -> Type`, which reads what follows `!NAME.name`."""
        return self._hook("type", self.name, returns=Type, what="a type")(read)

    def spells_types(self, spell: F) -> F:
        """Declare `f(type) -> str` for the types of this family."""
        self.spell = guarded(spell, str, "a text")
        return spell

    def reads_bounds(self, read: F) -> F:
        """Declare `f(text) -> Bounds | None`, for a tensor's encoding that starts with `#NAME.`."""
        return self._hook("bounds", self.name, returns=Bounds | None, what="`Bounds` or None")(read)

    def builds_casts(self, build: F) -> F:
        """Declare `f(rewriter, before, value, type) -> Value`, for a type of this family.

        A function's `host` is asked first for MLIR's own types too, and may then give None.
        """
        return self._hook("cast", self.name, returns=Value | None, what="a `Value`")(build)

    def builds_constants(self, build: F) -> F:
        """Declare `f(rewriter, before, known, type)`, which gives a `Value`, or else None."""
        declare = self._hook("constant", self.name, returns=Value | None, what="a `Value` or None")
        return declare(build)

    # Whole functions and programs

    def annotates(self, annotate: F) -> F:
        """Declare `f(function)`, which notes what a function that has been read says of itself."""
        return self._hook("annotate", "")(annotate)

    def links(self, link: F) -> F:
        """Declare `f(module)`, which relates the parts of a module once all have been read."""
        return self._hook("link", "")(link)

    def rewrites(self, rewrite: F) -> F:
        """Declare `f(rewriter) -> changed`, which runs on a function before it gets new types."""
        return self._hook("rewrite", self.name)(rewrite)

    def tidies(self, tidy: F) -> F:
        """Declare `f(rewriter) -> ops removed`, which runs whenever nothing is left to fold."""
        return self._decorator("tidy", (self.name,))(tidy)

    def finishes(self, finish: F) -> F:
        """Declare `f(rewriter)`, which runs once all types are written, with folds or without."""
        return self._hook("finish", self.name)(finish)

    def binds_symbols(self, bind: F) -> F:
        """Declare `f(rewriter) -> changed`, which runs last, and only under `--bind-symbols`."""
        return self._hook("bind-symbols", self.name)(bind)

    def frees_batch(self, free: F) -> F:
        """Declare `f(rewriter) -> arguments`, which makes a function for one sample take a batch.

        Axis 0 of those arguments is the batch. To refuse, it reports an error.
        """
        return self._decorator("free-batch", (self.name,))(free)

    def contract(
        self, name: str, *, extends: str | tuple[str, ...] = (), warns: bool = False
    ) -> Callable[[F], F]:
        """Declare `f(item)`, which says why the contract refuses an item, or returns None.

        The type hint chooses the items: `Op`, or declared types such as `TensorType`. With
        `warns`, the ops that it names pass, with one warning for each reason.
        """
        bases = (extends,) if isinstance(extends, str) else extends
        return self._decorator("contract", (name,), lambda f: Clause(f, extends=bases, warns=warns))


def _import_tree(name: str, left_out: Sequence[str]) -> None:
    """A module, or a package and all below it, so that a new module is found by itself."""
    if name not in left_out:
        for module in iter_modules(getattr(import_module(name), "__path__", [])):
            _import_tree(f"{name}.{module.name}", left_out)
