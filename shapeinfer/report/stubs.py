"""Writes a rule for the user to fill in, from how a program uses the op."""

from __future__ import annotations

import json
import keyword
import re
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import NamedTuple

from shapeinfer import ir
from shapeinfer.diagnostics import Analysis, printable
from shapeinfer.diagnostics.kinds import MISSING
from shapeinfer.domain import NONE, Abstract, Constant, Items, Scalar, Tensor

IMPORTS = """\
from collections.abc import Sequence

from shapeinfer.rules import Abstract, Context, Dim, Ranked, Tensor, rule"""

_SCALARS = {"int": "Dim", "bool": "bool", "float": "float"}
_TAKEN = ("cx", "rule", "Abstract", "Context", "Dim", "Ranked", "Sequence", "Tensor")
LINE = 100


class Use(NamedTuple):
    """One place where an op stands, as plain text: the types seen, and the hints that fit them."""

    seen: tuple[str, ...]
    operands: tuple[str, ...]
    attributes: tuple[tuple[str, str], ...]
    result: str


def use_of(analysis: Analysis, op: ir.Op) -> Use:
    known = analysis.operands(op)
    seen, hints = tuple(map(analysis.names.value, known)), tuple(map(_hint, known, op.operands))
    return Use(seen, hints, tuple(_attributes(op)), _result(op))


def stub(name: str, uses: Sequence[Use]) -> str:
    """It loads as it is, and claims nothing until it is filled in."""
    operands = list(_positional(uses))
    attributes = [each for each in _keywords(uses) if not re.match(r"x\d+:", each)]
    parameters = ["cx: Context", *operands, *["*"] * bool(attributes), *attributes]
    function, result = _identifier(name), uses[0].result
    header = f"def {function}({', '.join(parameters)}) -> {result}:"
    if len(header) > LINE:
        header = "\n".join(
            [f"def {function}(", *(f"    {p}," for p in parameters), f") -> {result}:"]
        )
    is_in_place = operands and re.search(r"[^_]_(\.\w+)?$", name)
    traits = ', writes="x0", may_return="x0"' if is_in_place else ""
    seen = ", ".join(uses[0].seen)
    example = ", as in `return Tensor(x0.shape, x0.dtype)`" * ("x0: Ranked" in operands)
    return "\n".join(
        [
            f"@rule({_literal(name)}{traits})",
            header,
            f"    # Seen with ({printable(seen)}).",
            f"    # Put the result in the place of the next line{example}.",
            f'    cx.give_up({_literal(f"the rule for `{name}` is not filled in")}, "{MISSING}")',
        ]
    )


def _literal(text: str) -> str:
    return json.dumps(text) if text.isascii() else ascii(text)


def _identifier(name: str) -> str:
    made = re.sub(r"\W+", "_", name, flags=re.ASCII).lstrip("_").lower()
    return made if _is_free(made) else f"op_{made}"


def _is_free(name: str) -> bool:
    usable = name.isidentifier() and name.isascii() and not keyword.iskeyword(name)
    return usable and name not in (*_TAKEN, "__debug__", "bool", "float", "int", "str")


def _positional(uses: Sequence[Use]) -> Iterator[str]:
    """Each hint admits all that was seen there. One that some use leaves out gets a default."""
    for index, seen in enumerate(zip_longest(*(use.operands for use in uses))):
        hints = sorted({hint or "None" for hint in seen}, key=lambda h: (h == "None", h))
        hint = "Abstract" if "Abstract" in hints or hints == ["None"] else " | ".join(hints)
        yield f"x{index}: {hint}" + " = None" * (None in seen)


def _hint(known: Abstract, operand: ir.Value | None = None) -> str:
    if isinstance(known, Tensor) or (operand and operand.type is ir.UNSTATED and known.cause):
        return "Ranked"
    if isinstance(known, Scalar) and known.value is not None:
        return _SCALARS.get(known.kind, "Abstract")
    if isinstance(known, Items) and known.items is not None:
        inner = {_hint(item) for item in known.items} or {"Dim"}
        return "Abstract" if "Abstract" in inner else f"Sequence[{' | '.join(sorted(inner))}]"
    if isinstance(known, Constant):
        return "None" if known == NONE else "str" if isinstance(known.value, str) else "Abstract"
    return "Abstract"


def _keywords(uses: Sequence[Use]) -> Iterator[str]:
    given = [dict(use.attributes) for use in uses]
    for name, hint in {name: hint for each in given for name, hint in each.items()}.items():
        yield f"{name}: {hint}" + " | None = None" * any(name not in each for each in given)


def _attributes(op: ir.Op) -> Iterator[tuple[str, str]]:
    for name, value in op.attrs.items():
        parameter, hint = name + "_" * keyword.iskeyword(name), _attribute_hint(value)
        if hint and _is_free(parameter) and not (op.written_as and name == "name"):
            yield parameter, hint


def _attribute_hint(value: object) -> str | None:
    if isinstance(value, list | tuple):
        inner = _attribute_hint(value[0]) if value else "int"
        return inner and f"Sequence[{inner}]"
    if isinstance(value, ir.Literal):
        return "Ranked"
    return type(value).__name__ if type(value) in (bool, int, float, str) else None


def _result(op: ir.Op) -> str:
    def hint(type: ir.Type) -> str:
        if isinstance(type, ir.ScalarType):
            return _SCALARS.get(type.kind, "Abstract")
        if isinstance(type, ir.ListType):
            return f"list[{hint(type.element)}]"
        return "Tensor" if isinstance(type, ir.TensorType) or type is ir.UNSTATED else "Abstract"

    hints = [hint(result.type) for result in op.results]
    return f"tuple[{', '.join(hints)}]" if len(hints) > 1 else hints[0] if hints else "None"
