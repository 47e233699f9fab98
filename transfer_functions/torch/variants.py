"""The other forms of an op, each derived from its rule: in place, `out=`, `_copy` and so on."""

from collections.abc import Callable
from dataclasses import replace

from shapeinfer.rules import Abstract, Context, Rule, Tensor, variants
from transfer_functions.common.elements import cast

Find = Callable[[str], Rule | None]
NAMESPACES = ("aten", "prims", "quantized", "quantized_decomposed", "torchvision")

# In-place forms whose op is not named as they are.
IRREGULAR_IN_PLACE = {
    "float_power_.Scalar": "float_power.Tensor_Scalar",
    "float_power_.Tensor": "float_power.Tensor_Tensor",
    "floor_divide_.Tensor": "floor_divide",
    "ldexp_": "ldexp.Tensor",
    "normal_": "normal_functional",
    "pow_.Scalar": "pow.Tensor_Scalar",
    "pow_.Tensor": "pow.Tensor_Tensor",
    "transpose_": "transpose.int",
}


def _parts(name: str) -> tuple[str, str, str]:
    """The namespace, the stem, and the overload with its dot."""
    namespace, _, rest = name.partition(".")
    stem, dot, overload = rest.partition(".")
    return namespace, stem, dot + overload


def _named(find: Find, namespace: str, name: str) -> Rule | None:
    return find(f"torch.{namespace}.{name}")


@variants(*NAMESPACES)
def default_overload(name: str, find: Find) -> Rule | None:
    return find(f"torch.{name.removesuffix('.default')}") if name.endswith(".default") else None


@variants("valsem")
def with_value_semantics(name: str, find: Find) -> Rule | None:
    return find(f"torch.{name.removeprefix('valsem.')}") if "." in name else None


@variants("aten")
def copying(name: str, find: Find) -> Rule | None:
    """`view_copy` is `view`, in memory of its own."""
    namespace, stem, overload = _parts(name)
    base = stem.endswith("_copy") and _named(find, namespace, stem.removesuffix("_copy") + overload)
    return replace(base, views=None, may_return=None) if base and base.is_pure else None


@variants("aten")
def functional(name: str, find: Find) -> Rule | None:
    """It returns what its op would write into operands, after that op's own results."""
    namespace, stem, overload = _parts(name)
    plain = stem.removesuffix("_functional")
    base = plain != stem and _named(find, namespace, plain + overload)
    if not base or not base.writes:
        return None
    positions = [base.signature.position(each) for each in base.writes]

    def apply(cx: Context, *operands: Abstract) -> tuple[Abstract, ...]:
        written = [cx.read(operands[at]) for at in positions if at < len(operands)]
        new = [each.without_data() if isinstance(each, Tensor) else each for each in written]
        return (*cx.apply(base, operands)[: -len(positions)], *new)

    return Rule(apply, effects=base.effects)


@variants("aten")
def in_place(name: str, find: Find) -> Rule | None:
    """`add_.Tensor` checks what `add.Tensor` checks, and puts the result into `self`."""
    namespace, stem, overload = _parts(name)
    if stem.startswith("__i") and stem.endswith("__"):
        plain = f"__{stem[3:]}{overload}"
    elif stem.endswith("_") and not stem.endswith("__"):
        plain = IRREGULAR_IN_PLACE.get(stem + overload, stem[:-1] + overload)
    else:
        return None
    base = _named(find, namespace, plain)
    if base is None:
        return None

    def apply(cx: Context, self: Abstract, *others: Abstract) -> Abstract:
        results, target = cx.apply(base, [self, *others]), cx.read(self)
        if not isinstance(target, Tensor):
            return self
        result = results[0] if results and isinstance(results[0], Tensor) else Tensor()
        if base.views:  # `t_`, `unsqueeze_`
            cx.update(self, result)
        else:
            result = _fitted(cx, result, target)
        return result if isinstance(self, Tensor) else self  # a value cannot be written into

    return Rule(apply, writes=("self",), effects=base.effects)


def _fitted(cx: Context, result: Tensor, target: Tensor) -> Tensor:
    """The result with the shape and dtype of the tensor that it is written into."""
    if result.shape is None or target.shape is None:
        cx.may_fail()
        return target.without_data()
    cx.require_same_shape(target.shape, result.shape, "`self` and the result")
    if result.dtype is not target.dtype:
        cx.may_fail()
    return cast(cx, result, target.dtype) if result.data else target.without_data()
