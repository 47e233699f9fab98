"""Forms that put an op's result into a tensor that exists: `add_.Tensor` and `add.out`."""

from shapeinfer.dialects import Rule
from shapeinfer.rules import Abstract, Context, Ranked, Scalar, Shape, Tensor, dims
from transfer_functions.common.elements import cast, is_whole
from transfer_functions.common.unchecked import UNRANKED
from transfer_functions.torch import TORCH
from transfer_functions.torch.promotion import code_of
from transfer_functions.torch.variants.names import Find, parts, without_out, without_underscore


def _tensor(value: Abstract) -> Tensor:
    return value if isinstance(value, Tensor) else Tensor(cause=value.cause)


def _returned(target: Abstract, contents: Tensor) -> Abstract:
    """The object that was written into; but a value cannot change, and a new one stands for it."""
    return contents if isinstance(target, Tensor) else target


def _fitted(cx: Context, result: Tensor, target: Tensor) -> Tensor:
    """The result with the shape and dtype of the tensor that it is written into."""
    if result.dtype is None or result.dtype is not target.dtype:
        cx.may_fail_on_contents()
    if result.dtype and result.dtype.is_float and target.dtype and is_whole(target.dtype):
        message = f"the result is {result.dtype.short}, and does not fit `self`"
        cx.fail(f"{message}, which is {target.dtype.short}", result.dtype, target.dtype)
    if result.shape is None or target.shape is None:
        cx.may_fail(UNRANKED)
        return target.with_shape(result.shape if target.shape is None else target.shape)
    cx.require_same_shape(target.shape, result.shape, "`self` and the result")
    return cast(cx, result, target.dtype) if result.data else target.without_data()


@TORCH.variants("aten")
def in_place(name: str, find: Find) -> Rule | None:
    plain = without_underscore(name)
    base = plain and find(plain)
    if not base or parts(name)[0].startswith("_foreach_"):
        return None

    def apply(cx: Context, self: Abstract, *others: Abstract) -> Abstract:
        result = _tensor(next(iter(cx.apply(base, [self, *others])), Tensor()))
        if base.views:  # `t_`, `unsqueeze_`
            cx.update(self, result)
            return _returned(self, result)
        return _returned(self, _fitted(cx, result, _tensor(cx.read(self))))

    return Rule(apply, writes=("self",), effects=base.effects or bool(base.writes))


def _resized(cx: Context, stem: str, out: Tensor, shape: Shape | None) -> Shape | None:
    """Most ops give `out` the result's shape. Some keep a shape that has room for the result."""
    ranges, others = ("arange", "range", "linspace", "logspace"), ("normal", "rrelu_with_noise")
    if stem not in ranges + others or out.shape == shape:
        return shape
    if not isinstance(out, Ranked) or shape is None:
        return None
    has_room = cx.equal(out.numel, dims.product(shape))
    if stem in others:
        return shape if out.numel == 0 and has_room is False else None
    return shape if out.rank == 1 or has_room is False else out.shape if has_room else None


@TORCH.variants("aten")
def with_out(name: str, find: Find) -> Rule | None:
    """The last operands, one for each result, take the results' shapes and keep their dtypes."""
    plain = without_out(name)
    base = plain and find(plain)
    if not base:
        return None
    stem = parts(name)[0]

    def apply(cx: Context, *operands: Abstract) -> tuple[Abstract, ...]:
        cx.may_fail_on_contents()
        count = len(cx.result_types)
        if not 0 < count <= len(operands):  # it writes into the tensors of a list
            cx.escape(*operands)
            return ()
        inputs, outs = list(operands[:-count]), operands[-count:]
        before = [_tensor(cx.read(out)) for out in outs]
        if stem in ("arange", "range"):  # they count in the dtype of `out`
            code = code_of(before[0].dtype)
            inputs.append(Scalar("int", cx.unknown_size() if code is None else code))
        shapes = (_tensor(result).shape for result in cx.apply(base, inputs))
        after = [old.with_shape(_resized(cx, stem, old, new)) for old, new in zip(before, shapes)]
        for out, contents in zip(outs, after):
            cx.update(out, contents)
        return tuple(map(_returned, outs, after))

    return Rule(apply, writes=("operands",), effects=base.effects or bool(base.writes))
