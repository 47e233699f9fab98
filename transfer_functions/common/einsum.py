"""Einstein summation."""

from collections.abc import Sequence
from typing import NamedTuple

from shapeinfer.rules import Context, Dim, Shape
from transfer_functions.common.broadcasting import broadcast_shapes, broadcast_size
from transfer_functions.common.unchecked import UNRANKED

ELLIPSIS = "."  # in a parsed term


class Equation(NamedTuple):
    """Each term has one character for each axis, and at most one `ELLIPSIS`."""

    inputs: list[str]
    output: str


def parse_equation(cx: Context, text: str) -> Equation:
    """Without `->`, the output is the ellipsis and then, sorted, the labels that occur once."""
    left, arrow, right = text.replace(" ", "").partition("->")
    inputs = [_term(cx, term) for term in left.split(",")]
    labels = "".join(inputs)
    if not arrow:
        once = sorted(label for label in set(labels) - {ELLIPSIS} if labels.count(label) == 1)
        return Equation(inputs, ELLIPSIS * (ELLIPSIS in labels) + "".join(once))
    output = _term(cx, right)
    for label in output.replace(ELLIPSIS, ""):
        if label not in labels or output.count(label) > 1:
            cx.fail(f"the output's label `{label}` must occur once there, and in some operand")
    return Equation(inputs, output)


def _term(cx: Context, text: str) -> str:
    before, ellipsis, after = text.partition("...")
    letters = before + after
    if letters and not (letters.isascii() and letters.isalpha()):
        cx.fail(f"the term `{text}` may hold only letters and one `...`")
    return before + ELLIPSIS + after if ellipsis else before


def einsum_shape(
    cx: Context, text: str, shapes: Sequence[Shape | None], *, counts_outer: bool = True
) -> Shape | None:
    """Between operands a label broadcasts, and so do the ellipses. None is an unknown rank.

    It states its multiply-adds: also those of a product without a sum, if it `counts_outer`.
    """
    inputs, output = parse_equation(cx, text)
    if len(inputs) != len(shapes):
        cx.fail(f"the equation has {len(inputs)} operands, but the op has {len(shapes)}")
    sizes: dict[str, Dim] = {}
    batches: list[Shape | None] = []
    for term, shape in zip(inputs, shapes):
        labelled, batch = _labelled(cx, term, shape)
        batches.append(batch)
        for label, size in labelled.items():
            sizes[label] = broadcast_size(cx, sizes.get(label, 1), size, f"the label `{label}`")
    batch = broadcast_shapes(cx, *batches)
    _count(cx, Equation(inputs, output), sizes, batch, counts_outer)
    before, ellipsis, after = output.partition(ELLIPSIS)
    middle = batch if ellipsis else ()
    if middle is None:
        return None
    return (*(sizes[label] for label in before), *middle, *(sizes[label] for label in after))


def _count(
    cx: Context, equation: Equation, sizes: dict[str, Dim], batch: Shape | None, outer: bool
) -> None:
    """Operands are multiplied from the left. A label that only one has is summed before that."""
    held = set(equation.inputs[0])
    for at, term in enumerate(equation.inputs[1:], 2):
        needed = set(equation.output).union(*equation.inputs[at:])
        summed = (held & set(term)) - needed
        held = (held | set(term)) & needed
        if summed or outer:
            labels = held | summed
            if ELLIPSIS in labels and batch is None:
                cx.multiply_adds_unknown("the rank of an operand is not known")
            factors = (size for label, size in sizes.items() if label in labels)
            cx.multiply_adds(*factors, *(batch or () if ELLIPSIS in labels else ()))


def _labelled(cx: Context, term: str, shape: Shape | None) -> tuple[dict[str, Dim], Shape | None]:
    """The size of each label of one operand, and the sizes under its ellipsis."""
    before, ellipsis, after = term.partition(ELLIPSIS)
    if shape is None:
        cx.may_fail(UNRANKED)
        return {label: cx.unknown_size() for label in before + after}, None if ellipsis else ()
    end = len(shape) - len(after)
    if end < len(before) or (end > len(before) and not ellipsis):
        cx.fail(f"the term `{term.replace(ELLIPSIS, '...')}` does not fit rank {len(shape)}")
    sizes: dict[str, Dim] = {}
    for label, size in zip(before + after, (*shape[: len(before)], *shape[end:])):
        sizes[label] = cx.require_equal(sizes.get(label, size), size, f"the diagonal `{label}`")
    return sizes, shape[len(before) : end]
