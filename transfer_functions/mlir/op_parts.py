"""What the upstream dialects have in common in their types, operands and attributes."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import Any, TypeVar

from shapeinfer.dialects import ir
from shapeinfer.rules import Abstract, Context, Dim, DType, Op, Scalar, Tensor, Value, dims, dtypes
from shapeinfer.syntax import Parser
from transfer_functions.common.elements import alike

T = TypeVar("T")

DYNAMIC = -(2**63)  # in a list of numbers, the place of an operand
SEGMENTS = "operandSegmentSizes"
INDEX = ir.ScalarType(ir.BUILTIN, "int", "index", dtypes.INDEX)


def dtype_of(value: Value) -> DType | None:
    """The declared type of a number, or of a tensor's elements. Upstream always states it."""
    return value.type.dtype if isinstance(value.type, ir.TensorType | ir.ScalarType) else None


def shape_of(value: Value) -> tuple[Any, ...] | None:
    """The declared sizes, with None for `?`."""
    return value.type.shape if isinstance(value.type, ir.TensorType) else None


def result_dtype(cx: Context, index: int = 0) -> DType | None:
    return dtype_of(cx.op.results[index]) if index < len(cx.op.results) else None


def segments(cx: Context, operands: Sequence[T], count: int) -> list[Sequence[T]]:
    """The operands of an op with several groups of varying length, group by group."""
    sizes = segment_sizes(cx.op)
    if len(sizes) != count or sum(sizes) != len(operands):
        cx.fail(f"`{SEGMENTS}` does not fit the operands")
    return [operands[start:end] for start, end in pairwise([0, *accumulate(sizes)])]


def segment_sizes(op: Op) -> list[int]:
    return integers_in(op.attrs.get(SEGMENTS, op.attrs.get("operand_segment_sizes")))


def integers_in(attribute: Any) -> list[int]:
    """A list of numbers, which the generic form may spell as a dense tensor. No budget holds."""
    if isinstance(attribute, ir.Literal):
        array = attribute.load()
        return [] if array is None else list(map(int, array.flat))
    return attribute or []


def mixed(cx: Context, numbers: Sequence[int | None], operands: Iterator[Dim]) -> list[Dim]:
    """A list such as `[4, %n]`. The next operand stands for each `DYNAMIC` or None."""
    found = [next(operands, None) if n in (DYNAMIC, None) else n for n in numbers]
    if any(each is None for each in found):
        cx.fail("a size or an offset is dynamic, but has no operand")
    return [each for each in found if each is not None]


def number(value: Abstract) -> int | None:
    """The integer that a value is known to be."""
    return value.value if isinstance(value, Scalar) and type(value.value) is int else None


def extents(cx: Context, tensor: Tensor, length: int | None = None) -> list[Dim]:
    """The elements of a vector of sizes, with a symbol for each that is not known."""
    if tensor.shape is not None:
        cx.require_exactly(len(tensor.shape), 1, "the rank of a list of sizes")
        if length is not None:
            cx.require_exactly(tensor.shape[0], length, "the length of the list of sizes")
        elif isinstance(tensor.shape[0], int):
            length = tensor.shape[0]
    if length is None or length > 1024:
        cx.give_up("the length of the list of sizes is not known")
    elements = tensor.elements
    if elements is None:
        return [cx.unknown_int() for _ in range(length)]
    return [cx.simplify(element) for element in elements]


def filled(result: Tensor, element: Abstract) -> Tensor:
    value = element.value if isinstance(element, Scalar) else None
    made = result if value is None else result.mapped(lambda: value)
    made = made.settled() if dims.is_symbolic(value) else made
    return alike(made, value) if made.dtype and made.dtype.is_integer else made


def read_group(parser: Parser, keyword: str) -> list[Value]:
    """`ins(%a, %b : A, B)`, if it comes."""
    if not parser.accept(keyword):
        return []
    parser.expect("(")
    values = parser.typed_operands()
    parser.expect(")")
    return values
