"""The pieces of a tensor that is still mutable become single views, which can be written back."""

from collections.abc import Sequence
from itertools import accumulate, pairwise

from shapeinfer.dialects import Rewriter, ir
from shapeinfer.rules import Abstract, FoldContext, Items, Op, Ranked, Value, dims
from transfer_functions.torch import TORCH, known
from transfer_functions.torch.arguments import aten
from transfer_functions.torch.building import Builder, Operand


def _takes_out(rewriter: Rewriter, user: Op) -> bool:
    if known.short_name(user) == "aten.__getitem__.t":
        return known.as_int(known.operand(rewriter, user, 1)) is not None
    return known.short_name(user) == "prim.ListUnpack"


def _pieces(cx: FoldContext) -> Sequence[Abstract]:
    """What is known of each piece, if they are mutable and are only taken out of their list."""
    source, listed = cx.operands[0].type, cx.op.results[0]
    if cx.may_fail or not (isinstance(source, ir.TensorType) and source.mutable):
        return ()
    is_taken_apart = cx.rewriter.is_used(listed) and cx.rewriter.all_users(listed, _takes_out)
    return cx.result.items or () if is_taken_apart and isinstance(cx.result, Items) else ()


def _list_of(cx: FoldContext, view: str, arguments: Sequence[Sequence[Operand]]) -> Value | None:
    build, listed = Builder(cx.rewriter, cx.op), cx.op.results[0].type
    if not arguments or not isinstance(listed, ir.ListType):
        return None
    views = [build.op(view, [cx.operands[0], *each], listed.element, "piece") for each in arguments]
    return build.op("prim.ListConstruct", views, listed, "pieces")


@TORCH.fold(*aten("chunk split.Tensor split.sizes split_with_sizes tensor_split.sections"))
def slices(cx: FoldContext, self: Ranked, how: Abstract, dim: int = 0) -> Value | None:
    shapes = [known.as_tensor(piece).shape for piece in _pieces(cx)]
    lengths = dims.numbers([shape and shape[dim] for shape in shapes])
    if lengths is None:
        return None
    bounds = pairwise(accumulate(lengths, initial=0))
    return _list_of(cx, "aten.slice.Tensor", [(dim, start, end, 1) for start, end in bounds])


@TORCH.fold("aten.unbind.int")
def selections(cx: FoldContext, self: Ranked, dim: int = 0) -> Value | None:
    return _list_of(cx, "aten.select.int", [(dim, index) for index in range(len(_pieces(cx)))])
