"""What is left of an answer when an argument is not known: rules for `otherwise`."""

from collections.abc import Callable

from shapeinfer.rules import Context, Dim, Items, Ranked, Tensor


def of_rank(cx: Context, like: Tensor, rank: Dim) -> Tensor:
    """A tensor of the same dtype, of which at most the rank is known."""
    rank = cx.simplify(rank)
    if not isinstance(rank, int):
        return like.with_shape(None)
    cx.require_at_least(rank, 0, "the rank of the result")
    return like.with_shape(cx.unknown_shape(min(rank, 100)))  # the solver reports a huge rank


def rank_changed_by(change: int) -> Callable[..., Tensor]:
    def partial(cx: Context, self: Ranked) -> Tensor:
        return of_rank(cx, self, self.rank + change)

    return partial


def one_axis_for_each_size(cx: Context, self: Tensor, size: Items) -> Tensor:
    return of_rank(cx, self, size.length)


def same_type(cx: Context, self: Tensor) -> Tensor:
    return self.without_data()
