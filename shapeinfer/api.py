"""The library's functions."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from types import UnionType
from typing import TYPE_CHECKING

from shapeinfer import driver, frontends, limits
from shapeinfer.analyses.shortening import with_short_sizes
from shapeinfer.analysing import analyse
from shapeinfer.contracts import Contract, check_in_place
from shapeinfer.diagnostics import Finding
from shapeinfer.diagnostics.kinds import known_kinds
from shapeinfer.ir import Program
from shapeinfer.registry import Registry
from shapeinfer.report.facts import Facts
from shapeinfer.solver import Options
from shapeinfer.specialising import Request, specialised

if TYPE_CHECKING:
    from onnx import ModelProto

    from shapeinfer.report.summary import Summary

# An argument's type is a text such as "f32[batch, 8]", or its sizes, such as ("batch", 8).
Inputs = Mapping[str, str | Sequence[int | str | None]]


@limits.on_deep_stack
def load(
    source: str | os.PathLike[str] | ModelProto, *, registry: Registry | None = None
) -> Program:
    """Read a file or a model. Raises `InputError` if it cannot be read."""
    return frontends.read(source, registry or Registry.ambient())


@limits.on_deep_stack
def parse(text: str, name: str = "<text>", *, registry: Registry | None = None) -> Program:
    """Read MLIR from a string. `name` stands for it in messages."""
    _expect(text, str, "a str")
    return frontends.read_text(text, name, registry or Registry.ambient())


def _expect(given: object, kind: type | UnionType, what: str) -> None:
    if not isinstance(given, kind):
        raise TypeError(f"expected {what}, not {type(given).__name__}")


def _options(
    program: Program,
    inputs: Inputs | None,
    assume: Sequence[str],
    ignore_declared: bool,
    budget: int,
    registry: Registry | None,
    deny: Sequence[str],
) -> Options:
    _expect(program, Program, "what `shapeinfer.load` or `parse` returns")
    _expect(inputs, Mapping | None, "a mapping from names to types for `inputs`")
    _expect(budget, int, "an int for `budget`")
    _expect(registry, Registry | None, "a `Registry` for `registry`")
    types = {str(name): _spelled(each) for name, each in (inputs or {}).items()}
    conditions, kinds = _texts(assume, "texts for `assume`"), _texts(deny, "kinds for `deny`")
    registry = registry or Registry.ambient()
    return Options(registry, types, conditions, ignore_declared, budget, known_kinds(kinds))


def _texts(given: Sequence[str], what: str) -> list[str]:
    _expect(given, Iterable, what)
    texts = [given] if isinstance(given, str) else list(given)
    for text in texts:
        _expect(text, str, what)
    return texts


def _request(
    values: Mapping[str, object] | None,
    freeze_defaults: bool,
    until: Sequence[str],
    keep_inputs: bool = False,
) -> Request:
    _expect(values, Mapping | None, "a mapping from names to contents for `values`")
    names = _texts(until, "names for `until`")
    contents = {str(name): each for name, each in (values or {}).items()}
    return Request(contents, freeze_defaults, names, keep_inputs)


def _as_read_by(registry: Registry | None, program: Program) -> Program:
    return program.read_with(registry) if registry else program


def _spelled(type: str | Sequence[int | str | None]) -> str:
    _expect(type, Sequence, "a text or a sequence of sizes for each of `inputs`")
    if isinstance(type, str):
        return type
    return f"[{', '.join('?' if size is None else str(size) for size in type)}]"


@limits.on_deep_stack
def infer(
    program: Program,
    *,
    inputs: Inputs | None = None,
    assume: Sequence[str] = (),
    ignore_declared: bool = False,
    budget: int = limits.CONSTANT_ELEMENTS,
    registry: Registry | None = None,
    values: Mapping[str, object] | None = None,
    freeze_defaults: bool = False,
    until: Sequence[str] = (),
    deny: Sequence[str] = (),
) -> Facts:
    """Infer every value's type. A conflict is among the `diagnostics`, and is not raised."""
    options = _options(program, inputs, assume, ignore_declared, budget, registry, deny)
    request = _request(values, freeze_defaults, until)
    analysis = analyse(*specialised(_as_read_by(registry, program), options, request))
    return Facts(with_short_sizes(analysis))


@limits.on_deep_stack
def summary(
    program: Program,
    function: str | None = None,
    *,
    inputs: Inputs | None = None,
    assume: Sequence[str] = (),
    ignore_declared: bool = False,
    budget: int = limits.CONSTANT_ELEMENTS,
    registry: Registry | None = None,
    values: Mapping[str, object] | None = None,
    freeze_defaults: bool = False,
    until: Sequence[str] = (),
    deny: Sequence[str] = (),
) -> Summary:
    """Which sizes the function accepts, and what it costs. By default it is the main one."""
    from shapeinfer.report.summary import Summarised

    options = _options(program, inputs, assume, ignore_declared, budget, registry, deny)
    _expect(function, str | None, "a name for `function`")
    request = _request(values, freeze_defaults, until)
    analysis = analyse(*specialised(_as_read_by(registry, program), options, request))
    return Summarised(analysis, analysis.program.function(function)).summary()


@limits.on_deep_stack
def refine(
    program: Program,
    *,
    inputs: Inputs | None = None,
    assume: Sequence[str] = (),
    ignore_declared: bool = False,
    budget: int = limits.CONSTANT_ELEMENTS,
    registry: Registry | None = None,
    values: Mapping[str, object] | None = None,
    freeze_defaults: bool = False,
    until: Sequence[str] = (),
    deny: Sequence[str] = (),
    fold: bool = True,
    keep_signatures: bool = False,
    bind_symbols: bool = False,
    free_batch: str | None = None,
    verify: bool = False,
) -> Program:
    """A refined copy, with the warnings as its `diagnostics`. A conflict raises `ConflictError`."""
    options = _options(program, inputs, assume, ignore_declared, budget, registry, deny)
    _expect(free_batch, str | None, "a name for `free_batch`")
    refined, _, warnings = driver.refined(
        _as_read_by(registry, program).copy(),
        options,
        _request(values, freeze_defaults, until, keep_signatures),
        fold=fold,
        keep_signatures=keep_signatures,
        bind_symbols=bind_symbols,
        free_batch=free_batch,
        verify=verify,
    )
    refined.diagnostics = warnings
    return refined


@limits.on_deep_stack
def check(
    program: Program,
    contract: str | None = None,
    *,
    inputs: Inputs | None = None,
    assume: Sequence[str] = (),
    ignore_declared: bool = False,
    budget: int = limits.CONSTANT_ELEMENTS,
    registry: Registry | None = None,
    values: Mapping[str, object] | None = None,
    freeze_defaults: bool = False,
    until: Sequence[str] = (),
    deny: Sequence[str] = (),
    profile: str | None = None,
) -> list[Finding]:
    """What breaks the contract. An error is what `refine` cannot mend."""
    options = _options(program, inputs, assume, ignore_declared, budget, registry, deny)
    _expect(profile, str | None, "a text for `profile`")
    chosen = None if contract is None else Contract(contract, options.registry)
    request = _request(values, freeze_defaults, until)
    copy = _as_read_by(registry, program).copy()
    return check_in_place(*specialised(copy, options, request), chosen, profile)
