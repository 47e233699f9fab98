"""Forms that change nothing: other spellings of an op, and those that copy where it would share."""

from dataclasses import replace

from shapeinfer.dialects import Rule
from shapeinfer.rules import Abstract, Context, Tensor
from transfer_functions.torch import TORCH
from transfer_functions.torch.variants.names import Find, full_name, parts


@TORCH.variants("aten", "prims", "quantized", "quantized_decomposed", "torchvision")
def default_overload(name: str, find: Find) -> Rule | None:
    return find(f"torch.{name.removesuffix('.default')}") if name.endswith(".default") else None


@TORCH.variants("valsem")
def with_value_semantics(name: str, find: Find) -> Rule | None:
    return find(f"torch.{name.removeprefix('valsem.')}") if "." in name else None


@TORCH.variants("aten")
def copying(name: str, find: Find) -> Rule | None:
    """`view_copy` is `view`, in memory of its own."""
    stem, overload = parts(name)
    base = stem.endswith("_copy") and find(full_name(stem.removesuffix("_copy"), overload))
    return replace(base, views=None, may_return=None) if base and base.is_pure else None


@TORCH.variants("aten")
def functional(name: str, find: Find) -> Rule | None:
    """It returns what its op would write into operands, after that op's own results."""
    stem, overload = parts(name)
    plain = stem.removesuffix("_functional")
    base = plain != stem and find(full_name(plain, overload))
    if not base or not base.writes:
        return None
    positions = [base.signature.position(each) for each in base.writes]

    def apply(cx: Context, *operands: Abstract) -> tuple[Abstract, ...]:
        written = [cx.read(operands[at]) for at in positions if at < len(operands)]
        new = [each.without_data() if isinstance(each, Tensor) else each for each in written]
        return (*cx.apply(base, operands)[: -len(positions)], *new)

    return Rule(apply, effects=base.effects)
