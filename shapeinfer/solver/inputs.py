"""The arguments of an entry function: from its types, the file's annotations and the user."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import islice, product
from math import inf
from typing import NoReturn

from shapeinfer import ir
from shapeinfer.domain import Abstract, Scalar, Tensor
from shapeinfer.domain.bounds import CONTENTS
from shapeinfer.domain.meet import meet
from shapeinfer.domain.most_general import any_of_type
from shapeinfer.ir.program import no_such
from shapeinfer.solver.beliefs import Belief
from shapeinfer.solver.input_types import is_symbol_name, parse_input
from shapeinfer.solver.signals import Conflict
from shapeinfer.solver.state import SolverState
from shapeinfer.symbolic import Dim, Fact, dims
from shapeinfer.symbolic.parsing import SizeSyntaxError, names_in, parse_named, parse_size

EXPORTED_LEAST = 2  # `torch.export` gives every dynamic size this least value, needed or not
MOST_READINGS = 1024  # of one `--assume`, whose names each stand on several axes


def matches(given: str, arg: ir.Value) -> bool:
    return arg.name in (given, f"%{given}")


def by_spelling(args: Sequence[ir.Value]) -> dict[str, list[ir.Value]]:
    """The arguments that each name `matches`. A model may have thousands."""
    found: dict[str, list[ir.Value]] = {}
    for arg in args:
        for name in {arg.name, arg.name.removeprefix("%")}:
            found.setdefault(name, []).append(arg)
    return found


def _not_a_tensor(arg: ir.Value) -> NoReturn:
    is_int = isinstance(arg.type, ir.ScalarType) and arg.type.kind == "int"
    way_out = "; give its value with `--assume`" if is_int else ""
    raise ir.InputError(f"input `{arg.name}` is not a tensor{way_out}")


def _names_in(sizes: Sequence[int | str | None] | None) -> set[str]:
    texts = (size for size in sizes or () if isinstance(size, str))
    return {name for text in texts for name in re.findall(r"\w+", text)}


def _is_symbol(size: Dim) -> bool:
    return size in dims.symbols_in(size)


def _as_written(type: ir.TensorType) -> str:
    """With its names, though they may stand for numbers by now."""
    sizes = ", ".join("?" if size is None else str(size) for size in type.shape or ())
    return f"{type.dtype.short if type.dtype else '?'}[{sizes}]"


class Inputs:
    """Names the sizes of one function's arguments.

    The user's names, and those of a promise, are one symbol each. A type that is only a default
    gives way to the user's, and nothing checks its names: each is a mere label of its axis.
    """

    def __init__(self, solver: SolverState, function: ir.Function, *, is_entry: bool) -> None:
        self.solver, self.function = solver, function
        self.symbols: dict[str, Dim] = {}
        self._is_entry = is_entry
        given = solver.options.inputs.items() if is_entry else ()
        named = by_spelling(function.args)
        self._given = {
            arg: parse_input(name, text) if self._may_be_tensor(arg) else _not_a_tensor(arg)
            for name, text in given
            for arg in named.get(name, ())
        }
        stated = (each for arg in function.args for each in self._statements(arg))
        self._taken = {name for each in stated for name in _names_in(each.shape)}
        self._taken |= _names_in([n for axes in function.labels.values() for n in axes.values()])
        self._users_names = {n for each in self._given.values() for n in _names_in(each.shape)}
        self._labelled: dict[str, list[Dim]] = {}  # the sizes of the axes that bear each label
        self._replaced: dict[str, list[Dim]] = {}  # and of those that bore it
        self._is_resized = False
        self._equated: list[tuple[Dim, Dim]] = []  # a size that is given, and the declared one
        self._yielding = self._exported_sizes_given()

    def _may_be_tensor(self, arg: ir.Value) -> bool:
        is_typed_so = isinstance(arg.type, ir.TensorType) or arg.type is ir.UNSTATED
        return is_typed_so or arg in self.function.bounds

    def _statements(self, arg: ir.Value) -> list[ir.TensorType]:
        """What is said of a tensor, the user's word first, since its names win."""
        own = [arg.type] if isinstance(arg.type, ir.TensorType) else []
        given = [self._given[arg]] if arg in self._given else []
        return given + self.function.bounds.get(arg, []) + own

    def _exported_sizes_given(self) -> list[str]:
        """The symbols for which the user gives a number, and whose least value gives way to it."""
        fixed = [
            size
            for arg, given in self._given.items()
            for bound in self.function.bounds.get(arg, ())
            for size, text in zip(bound.shape or (), given.shape or ())
            if str(text).isdigit()
        ]
        ranges = self.function.symbol_ranges.items()
        names = _names_in(fixed)
        return [name for name, (least, _) in ranges if least == EXPORTED_LEAST and name in names]

    def arguments(self) -> list[Abstract]:
        args = [self._with_any_contents(self._argument(arg)) for arg in self.function.args]
        for name in self._yielding:
            size = self.symbols.get(name, EXPORTED_LEAST)
            if not self.solver.scope.learn(Fact(">=", size - EXPORTED_LEAST)):
                message = (
                    f"`{name}` is given as {self.solver.scope.simplify(size)}, but the program was "
                    f"exported for sizes from {EXPORTED_LEAST} on"
                )
                self.solver.report(
                    ir.Diagnostic("warning", "stale-type", message, self.function.op)
                )
        return args

    def tied_names(self) -> set[str]:
        """Those that the user's types and the declared ones together do not leave free."""
        if not self._given:
            return set()
        users = self._users_names & self.symbols.keys()
        declared = self.function.symbol_ranges.keys() & self.symbols.keys()
        sizes = {name: self.solver.scope.simplify(size) for name, size in self.symbols.items()}
        replaced = {name: axes for name, axes in self._replaced.items() if name not in sizes}
        return {
            *(name for name, size in sizes.items() if isinstance(size, int)),
            *(name for name in users if not _is_symbol(sizes[name])),
            *(name for name, axes in replaced.items() if not all(map(_is_symbol, axes))),
            *self._tied_among(users, [a for a, b in self._equated if not _is_symbol(b)]),
            *self._tied_among(declared, [b for a, b in self._equated if not _is_symbol(a)]),
        }

    def _tied_among(self, names: set[str], held: list[Dim]) -> list[str]:
        """Those that share a size, or are part of one that is `held` to a number or a formula."""
        simplify = self.solver.scope.simplify
        sizes = {name: simplify(self.symbols[name]) for name in names}
        parts = {symbol for size in held for symbol in dims.symbols_in(size)}
        uses = Counter([*sizes.values(), *map(simplify, parts)])
        return [name for name, size in sizes.items() if uses[size] > 1]

    def _with_any_contents(self, arg: Abstract) -> Abstract:
        return arg.with_bounds(CONTENTS) if self._is_entry and isinstance(arg, Tensor) else arg

    def hinted_sizes(self) -> dict[str, Dim] | None:
        """What each label means in a hint. None if the hints were written for other sizes."""
        labels = self._labelled | self._replaced
        found = {n: {*self._labelled.get(n, ()), *self._replaced.get(n, ())} for n in labels}
        agreed = {name: sizes.pop() for name, sizes in found.items() if len(sizes) == 1}
        return None if self._is_resized else agreed

    def _argument(self, arg: ir.Value) -> Abstract:
        message = f"the argument `{arg.name}` has no full type"
        untyped = ir.Cause("untyped-argument", self.function.op, message, arg)
        if isinstance(arg.type, ir.ScalarType) and arg.type.kind == "int":
            return Scalar("int", self._invent(arg, "", -inf), arg.type.dtype)
        if not self._may_be_tensor(arg):
            return any_of_type(arg.type, untyped)
        if arg.trust == "default" and isinstance(arg.type, ir.TensorType):
            return self._replacing(arg, arg.type, untyped)
        statements = self._statements(arg)
        tensor = Tensor(cause=untyped)
        for statement in statements:
            shape = None
            if statement.shape is not None:
                rank = len(statement.shape)
                alike = [each for each in statements if each.shape and len(each.shape) == rank]
                shape = [self._size(arg, axis, [statement, *alike]) for axis in range(rank)]
            stated = Tensor(shape, statement.dtype)
            met = meet(tensor, stated, self._equate)
            if met is None:
                written = _as_written(statement) if _names_in(statement.shape) else stated
                message = f"the argument `{arg.name}` is `{written}`, but is given as `{tensor}`"
                message += self._where(_names_in(statement.shape))
                self.solver.conflict(self.function.op, Conflict(message))
                return stated
            tensor = met
        return tensor

    def _where(self, names: Collection[str]) -> str:
        """What the file, and the inputs so far, have said of these sizes."""
        said = []
        for name in sorted(self.function.symbol_ranges.keys() & names & self.symbols.keys()):
            least, most = self.function.symbol_ranges[name]
            if isinstance(size := self.solver.scope.simplify(self.symbols[name]), int):
                said.append(f"`{name}` is already {size}")
            elif most is not None and most < dims.INT64_MAX - 1:
                said.append(f"`{name}` is from {least or 0} to {most}")
            elif least:
                said.append(f"`{name}` is at least {least}")
        return f", where {' and '.join(said)}" if said else ""

    def _replacing(self, arg: ir.Value, default: ir.TensorType, untyped: ir.Cause) -> Tensor:
        """The user's type, and the default where that says nothing."""
        given = self._given.get(arg, ir.TensorType(ir.FOREIGN, None, None))
        dtype, old, new = given.dtype or default.dtype, default.shape, given.shape
        self._is_resized |= default.dtype not in (None, dtype)
        if new is None:
            if old is None:
                return Tensor(None, dtype, None, untyped)
            new = (None,) * len(old)
        elif old is None or len(old) != len(new):
            self._is_resized |= old is not None
            old = (None,) * len(new)
        shape = []
        for axis, (stated, wanted) in enumerate(zip(old or (), new)):
            if wanted is None and isinstance(stated, str):
                shape.append(self._label(arg, axis, stated))
                continue
            shape.append(size := self._stated(arg, axis, stated if wanted is None else wanted))
            self._is_resized |= isinstance(stated, int) and size != stated
            if isinstance(stated, str):
                self._replaced.setdefault(stated, []).append(size)
        return Tensor(shape, dtype, None, None if dtype else untyped)

    def _label(self, arg: ir.Value, axis: int, label: str) -> Dim:
        sizes = self._labelled.setdefault(label, [])
        if not sizes and label not in self._users_names:
            sizes.append(self._named(label, arg))
            self.solver.solution.labels[sizes[0]] = label
            return sizes[0]
        own_name, shared = self._free_name(f"{arg.name}_dim{axis}"), self._named(label, arg)
        if self.solver.believes(Belief.NAMES):
            self.symbols[own_name] = shared
            belief = f"the axes of the inputs that are named `{label}` have one size"
            equalities = self.solver.solution.assumptions.setdefault(belief, [])
            equalities.append(f"{own_name} == {shared}")
        sizes += [shared, self._named(own_name, arg)]
        self.solver.solution.labels[sizes[-1]] = label
        return sizes[-1]

    def _equate(self, a: Dim, b: Dim) -> Dim | None:
        if a != b:
            self._equated.append((a, b))
        return self.solver.scope.simplify(a) if self.solver.scope.learn(Fact("==", a - b)) else None

    def _size(self, arg: ir.Value, axis: int, statements: Sequence[ir.TensorType]) -> Dim:
        """As the first of the statements that says anything of this axis has it."""
        said = (each.shape[axis] for each in statements if each.shape)
        stated = next((size for size in said if size is not None), None)
        label = self.function.labels.get(arg, {}).get(axis)
        if label is None:
            if isinstance(stated, str) and stated not in self.symbols and stated.isidentifier():
                self._name_given_number(stated, arg, axis, len(statements[0].shape or ()))
            return self._stated(arg, axis, stated)
        if stated is not None:
            self._replaced.setdefault(label, []).append(size := self._stated(arg, axis, stated))
            return size
        if (key := f"{arg.name} _dim{axis}") not in self.symbols:
            self.symbols[key] = self._label(arg, axis, label)
        return self.symbols[key]

    def _stated(self, arg: ir.Value, axis: int, size: int | str | None) -> Dim:
        if not isinstance(size, str):
            return self._invent(arg, f"_dim{axis}", 0) if size is None else size
        try:
            return parse_size(size, lambda name: self._named(name, arg))
        except SizeSyntaxError:
            return self._named(size, arg)

    def _name_given_number(self, name: str, arg: ir.Value, axis: int, rank: int) -> None:
        """The file's name for a size that the user has fixed needs no symbol, and so no sympy."""
        given = self._given[arg].shape if arg in self._given else None
        if given and len(given) == rank and (text := str(given[axis])).isdecimal():
            least, most = self._range_of(name, 0)
            if least <= int(text) <= most:
                self.symbols[name] = int(text)

    def _range_of(self, name: str, low: float) -> tuple[float, float]:
        if name in self.solver.options.doubted_ranges:
            return low, inf
        least, most = self.function.symbol_ranges.get(name, (None, None))
        least = None if name in self._yielding else least
        high = inf if most is None or most >= dims.INT64_MAX - 1 else most
        return max(low, least or low), high

    def _named(self, name: str, arg: ir.Value, low: float = 0) -> Dim:
        if name not in self.symbols:
            shown = name if is_symbol_name(name) else self._free_name(name)
            origin = ir.Cause("input", self.function.op, f"a size of `{arg.name}`", arg)
            self.symbols[name] = dims.symbol(shown, *self._range_of(name, low), origin)
            self.symbols.setdefault(shown, self.symbols[name])
        return self.symbols[name]

    def _free_name(self, wish: str) -> str:
        name = re.sub(r"\W+", "_", wish, flags=re.ASCII).strip("_") or "n"
        name = name if is_symbol_name(name) else f"n_{name}"
        while name in self._taken:
            name += "_"
        self._taken.add(name)
        return name

    def _invent(self, arg: ir.Value, suffix: str, low: float) -> Dim:
        key = f"{arg.name} {suffix}"
        if key not in self.symbols:
            self.symbols[key] = self._named(self._free_name(arg.name + suffix), arg, low)
        return self.symbols[key]

    def assume(self, text: str) -> bool:
        """Make the user's condition a fact. False if it names a size that this function lacks.

        What is said of a label is said of each axis that bears it.
        """
        names = names_in(text, {*self.symbols, *self._replaced})
        meanings = {name: sizes for name in names if (sizes := self._meanings(name))}
        for reading in islice(product(*meanings.values()), MOST_READINGS):
            try:
                flag = parse_named(text, self.symbols | dict(zip(meanings, reading)))
            except KeyError:
                return False
            except SizeSyntaxError as error:
                if any("." in name and name not in meanings for name in names):
                    return False  # a name like the file's own, but misspelled
                raise ir.InputError(f"`{text}` is not a condition: {error}") from error
            if not self.solver.scope.learn(Fact("!=", flag)):
                raise ir.InputError(f"the assumption `{text}` cannot hold{self._where(names)}")
        return True

    def _meanings(self, name: str) -> list[Dim]:
        if name not in self.symbols:
            return list(dict.fromkeys(self._replaced.get(name, ())))
        size = self.symbols[name]
        groups = (each for each in self._labelled.values() if each[0] == size)
        is_label = name == str(size) or name in self._labelled
        return list(dict.fromkeys(next(groups, [size]) if is_label else [size]))


def unknown_assumption(text: str, known: list[str]) -> ir.InputError:
    names = [name for name in known if not re.fullmatch(r".* (_dim\d+)?", name)]  # our own keys
    missing = next((name for name in names_in(text, names) if name not in names), text)
    return ir.InputError(f"in `{text}`, " + no_such("size named", missing, names))
