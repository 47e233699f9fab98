"""Gives a rule its arguments: operands by position and attributes by name, each as it is hinted."""

from __future__ import annotations

import typing
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from types import NoneType, UnionType
from typing import Any, NamedTuple

from shapeinfer.domain import (
    NONE,
    Abstract,
    Constant,
    Items,
    Ranked,
    Scalar,
    Tensor,
    Tuple,
    abstract,
)
from shapeinfer.ir import UnreadAttributes
from shapeinfer.symbolic import Dim, Ratio, Scope, dims

UNMET: Any = object()
Converter = Callable[[Abstract, Scope], Any]
_SYMBOLIC = typing.get_args(Dim)[1]


class UnmetError(Exception):
    """An argument is not known as well as the rule's type hint asks."""

    def __init__(self, parameter: Parameter, position: int | None) -> None:
        self.parameter, self.position = parameter, position


class Parameter(NamedTuple):
    name: str
    hint: Any
    convert: Converter | None  # None takes an operand or an attribute as it is
    default: Any


def _number(value: Abstract, scope: Scope) -> Any:
    """A scalar's value, or the one element of a tensor."""
    if isinstance(value, Scalar):
        return value.value
    if isinstance(value, Tensor) and value.data and all(size == 1 for size in value.data.shape):
        elements = value.elements
        return _element(elements[0], scope) if elements else None
    return None


def _element(element: Any, scope: Scope) -> Any:
    if isinstance(element, int):
        return int(element)
    return element if isinstance(element, float | complex | Ratio) else scope.simplify(element)


def _numbers(accept: Callable[[Any], bool], finish: Callable[[Any], Any]) -> Converter:
    def convert(value: Abstract, scope: Scope) -> Any:
        number = _number(value, scope)
        return finish(number) if accept(number) else UNMET

    return convert


def _same(value: Any) -> Any:
    return value


_LEAVES: dict[Any, Converter] = {
    int: _numbers(lambda n: type(n) is int, _same),
    bool: _numbers(lambda n: type(n) is int, bool),
    float: _numbers(lambda n: type(n) in (int, float), float),
    Ratio: _numbers(lambda n: isinstance(n, Ratio), _same),
    _SYMBOLIC: _numbers(lambda n: dims.is_symbolic(n) and not isinstance(n, Ratio), _same),
    NoneType: lambda value, _: None if value == NONE else UNMET,
}


@cache
def converter(hint: Any) -> Converter:
    if hint in _LEAVES:
        return _LEAVES[hint]
    origin, inner = typing.get_origin(hint), typing.get_args(hint)
    if origin in (UnionType, typing.Union):
        return _first_of([converter(choice) for choice in inner])
    if origin in (Sequence, list, tuple):
        return _sequence_of(converter(inner[0]))
    if hint is Any:
        return lambda value, _: value
    if issubclass(hint, Abstract):
        return lambda value, _: value if isinstance(value, hint) else UNMET
    return lambda value, _: (
        value.value if isinstance(value, Constant) and isinstance(value.value, hint) else UNMET
    )


def _first_of(choices: list[Converter]) -> Converter:
    def convert(value: Abstract, scope: Scope) -> Any:
        for choice in choices:
            if (converted := choice(value, scope)) is not UNMET:
                return converted
        return UNMET

    return convert


def _sequence_of(each: Converter) -> Converter:
    def convert(value: Abstract, scope: Scope) -> Any:
        items: Sequence[Abstract] | None = None
        if isinstance(value, Items | Tuple):
            items = value.items
        elif isinstance(value, Ranked) and value.rank <= 1:
            elements = [] if value.shape == (0,) else value.elements
            if elements is not None:
                items = [abstract(_element(element, scope)) for element in elements]
        if items is None:
            return UNMET
        converted = tuple([each(item, scope) for item in items])
        return UNMET if any(item is UNMET for item in converted) else converted

    return convert


class Signature:
    """A rule's parameters after the context."""

    def __init__(self, function: Callable[..., Any]) -> None:
        code, hints = function.__code__, typing.get_type_hints(function)
        count, end = code.co_argcount, code.co_argcount + code.co_kwonlyargcount
        defaults = dict(zip(code.co_varnames[:count][::-1], (function.__defaults__ or ())[::-1]))
        defaults |= function.__kwdefaults__ or {}

        def parameter(name: str) -> Parameter:
            hint = hints.get(name, Any)
            convert = None if hint in (Any, Abstract) else converter(hint)
            return Parameter(name, hint, convert, defaults.get(name, UNMET))

        self.positional = [parameter(name) for name in code.co_varnames[1:count]]
        self.keywords = [parameter(name) for name in code.co_varnames[count:end]]
        has_rest = code.co_flags & 0x04  # inspect.CO_VARARGS, without that slow import
        self.rest = parameter(code.co_varnames[end]) if has_rest else None

    def position(self, name: str) -> int:
        names = [each.name for each in (*self.positional, *filter(None, [self.rest]))]
        return names.index(name)

    def parameter(self, name: str) -> Parameter:
        return [*self.positional, *filter(None, [self.rest])][self.position(name)]

    def bind(
        self,
        raw: Sequence[Abstract],
        seen: Sequence[Abstract],
        attrs: Mapping[str, Any],
        scope: Scope,
    ) -> tuple[list[Any], dict[str, Any]]:
        """`raw` holds the operands as they are, and `seen` with mutable objects read out.

        Operands beyond the parameters are ignored. A parameter beyond the operands is looked for
        among the attributes, and one that is given None takes its default. An attribute that was
        not read does not.
        """
        parameters = self.positional
        if isinstance(attrs, UnreadAttributes):
            seen = seen[: attrs.operands]
        if self.rest:
            parameters = parameters + [self.rest] * (len(seen) - len(parameters))
        args = []
        for position, (parameter, value) in enumerate(zip(parameters, seen)):
            if parameter.convert is None:
                args.append(raw[position])
                continue
            converted = parameter.convert(value, scope)
            if converted is UNMET:
                if value != NONE or parameter.default is UNMET:
                    raise UnmetError(parameter, position)
                converted = parameter.default
            args.append(converted)
        if len(args) < len(parameters):
            args += [_attribute(parameter, attrs, scope) for parameter in parameters[len(args) :]]
        if not self.keywords:
            return args, {}
        return args, {each.name: _attribute(each, attrs, scope) for each in self.keywords}


def _attribute(parameter: Parameter, attrs: Mapping[str, Any], scope: Scope) -> Any:
    name = parameter.name if parameter.name in attrs else parameter.name.removesuffix("_")
    value = attrs.get(name, UNMET)
    if value is UNMET:
        value = UNMET if isinstance(attrs, UnreadAttributes) else parameter.default
    elif parameter.convert and type(value) is not parameter.hint:
        value = parameter.convert(abstract(value), scope)
    if value is UNMET:
        raise UnmetError(parameter, None)
    return value
