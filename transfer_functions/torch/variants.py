"""In-place forms, derived from the rule of the op that they are a form of."""

from collections.abc import Callable

from shapeinfer.rules import Abstract, Context, Rule, Tensor, variants


@variants("aten")
def in_place(name: str, find: Callable[[str], Rule | None]) -> Rule | None:
    """`add_.Tensor` checks what `add.Tensor` checks, and returns `self` as it was."""
    namespace, stem, *overload = name.split(".")
    if not stem.endswith("_") or stem.endswith("__"):
        return None
    base = find(".".join(["torch", namespace, stem[:-1], *overload]))
    if base is None:
        return None

    def apply(cx: Context, self: Abstract, *others: Abstract) -> Abstract:
        result, target = cx.apply(base, [self, *others])[0], cx.read(self)
        if base.views and isinstance(result, Tensor):  # `t_`, `unsqueeze_`
            cx.update(self, result)
        elif isinstance(result, Tensor) and isinstance(target, Tensor):
            if result.shape is not None and target.shape is not None:
                cx.require_same_shape(target.shape, result.shape, "`self` and the result")
        return self

    return Rule(apply, writes=("self",), effects=base.effects)
