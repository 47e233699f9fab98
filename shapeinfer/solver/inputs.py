"""The arguments of an entry function: from its types, the file's annotations and the user."""

from __future__ import annotations

import keyword
import re
from collections.abc import Iterator, Sequence
from math import inf
from typing import NoReturn

from shapeinfer import ir
from shapeinfer.domain import Abstract, Scalar, Tensor
from shapeinfer.domain.declared import any_of_type
from shapeinfer.domain.meet import meet
from shapeinfer.ir import dtypes
from shapeinfer.ir.program import no_such
from shapeinfer.solver.signals import Conflict
from shapeinfer.solver.solver import Solver
from shapeinfer.symbolic import Dim, Fact, dims
from shapeinfer.symbolic.parsing import SizeSyntaxError, parse_size

_SPECIFICATION = re.compile(r"\s*([^\W\d]\w*|)\s*(?:\[(.*)\])?\s*", re.S)
_HYPHENATED = re.compile(r"[^\W\d]\w*(-[^\W\d]\w*)+")
_RESERVED = ("min", "max")


def is_symbol_name(text: str) -> bool:
    usable = text.isidentifier() and not keyword.iskeyword(text) and text not in _RESERVED
    return usable and (text.isascii() or _survives_parsing(text))


def _survives_parsing(name: str) -> bool:
    import unicodedata

    return unicodedata.normalize("NFKC", name) == name


def matches(given: str, arg: ir.Value) -> bool:
    return arg.name in (given, f"%{given}")


def _may_be_tensor(arg: ir.Value) -> bool:
    return isinstance(arg.type, ir.TensorType) or arg.type is ir.UNSTATED


def _not_a_tensor(arg: ir.Value) -> NoReturn:
    is_int = isinstance(arg.type, ir.ScalarType) and arg.type.kind == "int"
    way_out = "; give its value with `--assume`" if is_int else ""
    raise ir.InputError(f"input `{arg.name}` is not a tensor{way_out}")


def parse_input(name: str, text: str) -> ir.TensorType:
    """`[batch, 128]`, `f32[batch, ?]` or `f32`."""
    found = _SPECIFICATION.fullmatch(text)
    if not found or not (found[1] or found[2] is not None):
        raise ir.InputError(f"input `{name}`: `{text}` is not a type such as `f32[batch, 128]`")
    dtype = dtypes.find(found[1])
    if found[1] and dtype is None:
        raise ir.InputError(f"input `{name}`: `{found[1]}` is not a dtype such as `f32` or `int64`")
    if found[2] is None or found[2].strip() == "*":
        return ir.TensorType("", None, dtype)
    shape = tuple(None if size == "?" else size for size in _split_sizes(found[2]))
    for size in filter(None, shape):
        try:
            least, most = dims.bounds(parse_size(size, dims.symbol))
        except SizeSyntaxError as error:
            raise ir.InputError(f"input `{name}`: `{size}` is not a size: {error}") from error
        if least > dims.INT64_MAX:
            raise ir.InputError(f"input `{name}`: `{size}` does not fit 64 bits")
        if most < 0:
            raise ir.InputError(f"input `{name}`: `{size}` is negative; write `?` for any size")
    if "" in shape:
        raise ir.InputError(f"input `{name}`: a size is missing in `{text}`")
    return ir.TensorType("", shape, dtype)


def _split_sizes(text: str) -> Iterator[str]:
    depth = start = 0
    for at, character in enumerate(text):
        depth += (character == "(") - (character == ")")
        if character == "," and depth == 0:
            yield text[start:at].strip()
            start = at + 1
    if text[start:].strip():
        yield text[start:].strip()


def _is_label(size: str) -> bool:
    """A file's name such as `224` or `seq-len` only looks like arithmetic: any size runs."""
    try:
        return bool(_HYPHENATED.fullmatch(size)) or isinstance(parse_size(size, dims.symbol), int)
    except SizeSyntaxError:
        return False


class Inputs:
    """Names the sizes of one function's arguments. One name is one symbol."""

    def __init__(self, solver: Solver, function: ir.Function, *, is_entry: bool) -> None:
        self.solver, self.function = solver, function
        self.symbols: dict[str, Dim] = {}
        given = solver.options.inputs.items() if is_entry else ()
        self._given = {
            arg: parse_input(name, text) if _may_be_tensor(arg) else _not_a_tensor(arg)
            for name, text in given
            for arg in function.args
            if matches(name, arg)
        }
        stated = (t for arg in function.args for t in self._statements(arg) if t.shape)
        written = (size for t in stated for size in t.shape or () if isinstance(size, str))
        self._taken = {name for size in written for name in re.findall(r"\w+", size)}

    def _statements(self, arg: ir.Value) -> list[ir.TensorType]:
        """What is said of a tensor, the user's word first, since its names win."""
        own = [arg.type] if isinstance(arg.type, ir.TensorType) else []
        given = [self._given[arg]] if arg in self._given else []
        return given + self.function.bounds.get(arg, []) + own

    def arguments(self) -> list[Abstract]:
        return [self._argument(arg) for arg in self.function.args]

    def _argument(self, arg: ir.Value) -> Abstract:
        message = f"the argument `{arg.name}` has no full type"
        untyped = ir.Cause("untyped-argument", self.function.op, message, arg)
        if isinstance(arg.type, ir.ScalarType) and arg.type.kind == "int":
            return Scalar("int", self._invent(arg, "", -inf), arg.type.dtype)
        if not _may_be_tensor(arg):
            return any_of_type(arg.type, untyped)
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
                message = f"the argument `{arg.name}` is `{stated}`, but is given as `{tensor}`"
                self.solver.conflict(self.function.op, Conflict(message))
                return stated
            tensor = met
        return tensor

    def _equate(self, a: Dim, b: Dim) -> Dim | None:
        return (
            self.solver.scope.simplify(a) if self.solver.scope.assume(Fact("==", a - b)) else None
        )

    def _size(self, arg: ir.Value, axis: int, statements: Sequence[ir.TensorType]) -> Dim:
        """As the first of the statements that says anything of this axis has it."""
        said = ((each, each.shape[axis]) for each in statements if each.shape)
        statement, size = next((pair for pair in said if pair[1] is not None), (None, None))
        if isinstance(size, int):
            return size
        if not isinstance(size, str):
            return self._invent(arg, f"_dim{axis}", 0)
        if statement is arg.type and _is_label(size):
            return self._named(size, arg)
        try:
            return parse_size(size, lambda name: self._named(name, arg))
        except SizeSyntaxError:
            return self._named(size, arg)

    def _named(self, name: str, arg: ir.Value, low: float = 0) -> Dim:
        if name not in self.symbols:
            least, most = self.function.symbol_ranges.get(name, (None, None))
            shown = name if is_symbol_name(name) else self._free_name(name)
            origin = ir.Cause("input", self.function.op, f"a size of `{arg.name}`", arg)
            high = inf if most is None or most >= dims.INT64_MAX - 1 else most
            self.symbols[name] = dims.symbol(shown, max(low, least or low), high, origin)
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
        """Make the user's condition a fact. False if it names a size that this function lacks."""
        try:
            flag = parse_size(text, self.symbols.__getitem__)
        except KeyError:
            return False
        except SizeSyntaxError as error:
            raise ir.InputError(f"`{text}` is not a condition: {error}") from error
        if not self.solver.scope.assume(Fact("!=", flag)):
            raise ir.InputError(f"the assumption `{text}` cannot hold")
        return True


def unknown_assumption(text: str, known: list[str]) -> ir.InputError:
    names = [name for name in known if is_symbol_name(name)]
    words = re.findall(r"[^\W\d]\w*", text)
    missing = next((w for w in words if w not in names and is_symbol_name(w)), text)
    return ir.InputError(f"in `{text}`, " + no_such("size named", missing, names))
