"""The multiply-adds of layers. Biases, masks and padding make no difference to them."""

from collections.abc import Sequence

from shapeinfer.rules import Context, Dim

Sizes = Sequence[Dim]

NOT_COUNTED = "the rule of this op does not count its multiply-adds"
BY_CONTENTS = "the multiply-adds of this op depend on the contents of a tensor"
UNRANKED = "the rank of an operand is not known"


def count_convolution(cx: Context, batch: Sizes, places: Sizes, weight: Sizes) -> None:
    """All of the weight is used once at each place: of the result, or if transposed the input."""
    cx.multiply_adds(*batch, *places, *weight)


def count_attention(cx: Context, queries: Sizes, keys: Dim, width: Dim, value_width: Dim) -> None:
    """Each query of each head is multiplied by all keys, and its scores by all values."""
    cx.multiply_adds(*queries, keys, width)
    cx.multiply_adds(*queries, keys, value_width)


def count_recurrence(cx: Context, steps: Sizes, gates: int, features: Dim, hidden: Dim) -> None:
    """At each step, each gate multiplies the input and the last state."""
    cx.multiply_adds(*steps, gates, hidden, features)
    cx.multiply_adds(*steps, gates, hidden, hidden)
