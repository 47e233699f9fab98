"""`_foreach_add` and its kin apply an op to each tensor of a list, as optimizers do."""

from collections.abc import Sequence

from shapeinfer.dialects import Rule
from shapeinfer.rules import Abstract, Context, Items
from transfer_functions.common.unchecked import UNKNOWN_ITEMS
from transfer_functions.torch import TORCH
from transfer_functions.torch.variants.names import Find, full_name, parts, without_out

# The overload whose operands stand in the same places.
_RENAMED = dict.fromkeys(("norm", "powsum"), "norm.ScalarOpt_dtype")


def _base(stem: str, find: Find) -> Rule | None:
    """The rule for tensors also takes scalars in their place."""
    if stem in _RENAMED:
        return find(full_name(_RENAMED[stem]))
    overloads = ("Tensor_Tensor", "Tensor", "")
    return next(filter(None, (find(full_name(stem, each)) for each in overloads)), None)


def _calls(cx: Context, operands: Sequence[Abstract]) -> list[list[Abstract]]:
    """The operands of each call: one item of every list, and the others as they are."""
    seen = [cx.read(operand) for operand in operands]
    lists = [each for each in seen if isinstance(each, Items)]
    if not lists or any(each.items is None for each in lists):
        cx.give_up("the tensors in the list are not known")
    count = len(lists[0].items or ())
    for each in lists:
        cx.require_exactly(each.length, count, "the length of each list")
    columns = [each.items or () if isinstance(each, Items) else [each] * count for each in seen]
    return [list(call) for call in zip(*columns)]


@TORCH.variants("aten")
def for_each(name: str, find: Find) -> Rule | None:
    stem, _ = parts(name)
    plain = stem.removeprefix("_foreach_")
    base = plain != stem and not without_out(name) and _base(plain.removesuffix("_"), find)
    if not base:
        return None

    def in_place(cx: Context, self: Items | Abstract) -> None:
        cx.may_fail(UNKNOWN_ITEMS)

    def apply(cx: Context, *operands: Abstract) -> list[Abstract]:
        cx.may_fail(UNKNOWN_ITEMS)
        return [cx.apply(base, call)[0] for call in _calls(cx, operands)]

    return Rule(in_place, writes=("self",)) if plain.endswith("_") else Rule(apply)
