"""A contract by its name, and the ops and values of a program that break it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, get_type_hints

from shapeinfer import ir
from shapeinfer.diagnostics import Analysis
from shapeinfer.domain import Tensor, Unknown
from shapeinfer.ir.program import no_such
from shapeinfer.ir.user_code import user_error
from shapeinfer.registry import Registry
from shapeinfer.registry.entries import Clause
from shapeinfer.solver.call_graph import CallGraph


class Breach(NamedTuple):
    item: ir.Op | ir.Value
    type: ir.Type | None  # of a value, as it was judged
    reasons: tuple[str, ...]  # noun phrases: what the contract refuses


class Contract:
    """It judges these `modules`, or else all."""

    def __init__(
        self, name: str, registry: Registry, modules: Sequence[ir.Module] | None = None
    ) -> None:
        self.name, self._modules = name, modules
        self._clauses = [(each, _subject(each)) for each in _clauses(name, registry, set())]
        self._types: dict[ir.Type, tuple[str, ...]] = {}

    @classmethod
    def defaults(cls, program: ir.Program, registry: Registry) -> list[Contract]:
        """Each chunk has that of its own types."""
        chunks: dict[int, list[ir.Module]] = {}
        for module in program.modules:
            chunks.setdefault(module.chunk, []).append(module)
        judged: dict[str, list[ir.Module]] = {}
        for modules in chunks.values():
            families = {each.type.family for each in _values_in_functions(modules)}
            judged.setdefault(registry.default_contract(families), []).extend(modules)
        return [cls(name, registry, modules) for name, modules in judged.items()]

    def _judged(self, program: ir.Program) -> Sequence[ir.Module]:
        return program.modules if self._modules is None else self._modules

    def refusals(self, type: ir.Type) -> tuple[str, ...]:
        """The members of a tuple are judged as if they stood alone, too."""
        if type not in self._types:
            members = type.items if isinstance(type, ir.TupleType) else ()
            inner = (reason for member in members for reason in self.refusals(member))
            self._types[type] = tuple(dict.fromkeys([*self._ask(type), *inner]))
        return self._types[type]

    def cautions(self, program: ir.Program) -> dict[str, list[ir.Op]]:
        """The ops that pass with a warning, by its reason."""
        found: dict[str, list[ir.Op]] = {}
        is_any = any(clause.warns for clause, _ in self._clauses)
        for op in (
            (op for module in self._judged(program) for op in module.walk()) if is_any else ()
        ):
            for reason in self._ask(op, warns=True):
                found.setdefault(reason, []).append(op)
        return found

    def _ask(self, item: object, *, warns: bool = False) -> Iterator[str]:
        for clause, subject in self._clauses:
            if clause.warns == warns and isinstance(item, subject):
                try:
                    reason = clause.function(item)
                except Exception as error:
                    raise user_error(error, clause.function.__code__.co_filename) from error
                if reason:
                    yield str(reason)

    def breaches(self, analysis: Analysis, *, as_inferred: bool = False) -> Iterator[Breach]:
        """In program order. The types are those that the file declares, unless `as_inferred`."""
        program = analysis.program
        modules = self._judged(program)
        for module in modules:
            declared = _unused_declarations(analysis, module)
            for op in module.walk():
                reasons = tuple(self._ask(op))
                if op.unread or op in declared:
                    others = map(self.refusals, filter(_is_open, declared.get(op) or _in_text(op)))
                    reasons = tuple(dict.fromkeys(sum(others, reasons)))
                if reasons:
                    yield Breach(op, None, reasons)
        for value in (*_values_beside_functions(modules), *_values_in_functions(modules)):
            type = _judged_type(analysis, value, as_inferred)
            # Where types are only annotations, a result without a name is one that is left out.
            if type and (value.name or program.has_casts) and (reasons := self.refusals(type)):
                yield Breach(value, type, reasons)


def _values_in_functions(modules: Sequence[ir.Module]) -> Iterator[ir.Value]:
    bodies = (function.body for module in modules for function in module.functions.values())
    return (value for body in bodies if body for value in body.values())


def _values_beside_functions(modules: Sequence[ir.Module]) -> Iterator[ir.Value]:
    for op in (op for module in modules for op in module.body.ops if not op.isolated):
        yield from (value for region in op.regions for value in region.values())
        yield from op.results


def _is_open(type: ir.Type) -> bool:
    return isinstance(type, ir.TensorType) and not (type.is_static and type.dtype)


def _in_text(op: ir.Op) -> list[ir.Type]:
    """The types that an op which is kept as text spells, and that none of its values has."""
    values = (*op.operands, *op.results)
    if op.unread is None or any(v.type is ir.UNSTATED and v.may_be_tensor for v in values):
        return []  # that value is refused itself
    own = [value.type for value in values]
    return [type for type in op.unread.types if type not in own]


def _unused_declarations(analysis: Analysis, module: ir.Module) -> dict[ir.Op, list[ir.Type]]:
    """The types of the functions without a body. One that is called is judged at its calls."""
    declared = [function for function in module.functions.values() if not function.body]
    calls = CallGraph(module, analysis.options.registry).sites if declared else {}
    return {
        function.op: [*each.inputs, *each.results]
        for function in declared
        for each in function.op.attrs.values()
        if isinstance(each, ir.FunctionType) and function not in calls
    }


def _clauses(name: str, registry: Registry, seen: set[str]) -> list[Clause]:
    seen.add(name)
    own = registry.clauses(name)
    if not own:
        raise ir.InputError(no_such("contract", name, registry.names("contract")))
    bases = (base for clause in own for base in clause.extends if base not in seen)
    return [*(clause for base in bases for clause in _clauses(base, registry, seen)), *own]


def _subject(clause: Clause) -> Any:
    """The class of the items that the clause asks for."""
    code = clause.function.__code__
    first = code.co_varnames[0] if code.co_argcount else ""
    return get_type_hints(clause.function).get(first, object)


def _judged_type(analysis: Analysis, value: ir.Value, as_inferred: bool) -> ir.Type | None:
    """None for what has no declared type, and is known to be no tensor."""
    type, known = value.type, analysis.solution.values.get(value)
    if type is ir.UNSTATED:
        if not (isinstance(known, Tensor) or (isinstance(known, Unknown) and value.may_be_tensor)):
            return None
        type = ir.TensorType(ir.FOREIGN, None, None)
        as_inferred |= not value.may_be_tensor  # its op's text settles it, and a rule has said how
    if not (as_inferred and isinstance(type, ir.TensorType) and isinstance(known, Tensor)):
        return type
    sizes = tuple(size if isinstance(size, int) else None for size in known.shape or ())
    return replace(type, shape=None if known.shape is None else sizes, dtype=known.dtype)
