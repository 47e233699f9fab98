"""Forms that put an op's result into a tensor that exists: `add_.Tensor` and `add.out`."""

from shapeinfer.rules import Abstract, Context, Rule, Scalar, Tensor, variants
from transfer_functions.common.elements import cast
from transfer_functions.torch.promotion import category, code_of
from transfer_functions.torch.variants.names import Find, parts, without_out, without_underscore


def _tensor(value: Abstract) -> Tensor:
    return value if isinstance(value, Tensor) else Tensor(cause=value.cause)


def _returned(target: Abstract, contents: Tensor) -> Abstract:
    """The object that was written into; but a value cannot change, and a new one stands for it."""
    return contents if isinstance(target, Tensor) else target


def fitted(cx: Context, result: Tensor, target: Tensor) -> Tensor:
    """The result with the shape and dtype of the tensor that it is written into."""
    if result.dtype is None or result.dtype is not target.dtype:
        cx.may_fail()
    if result.dtype and target.dtype and category(target.dtype) < category(result.dtype) < 4:
        message = f"the result is {result.dtype.short}, and does not fit `self`"
        cx.fail(f"{message}, which is {target.dtype.short}", result.dtype, target.dtype)
    if result.shape is None or target.shape is None:
        cx.may_fail()
        return target.with_shape(result.shape if target.shape is None else target.shape)
    cx.require_same_shape(target.shape, result.shape, "`self` and the result")
    return cast(cx, result, target.dtype) if result.data else target.without_data()


@variants("aten")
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
        return _returned(self, fitted(cx, result, _tensor(cx.read(self))))

    return Rule(apply, writes=("self",), effects=base.effects or bool(base.writes))


@variants("aten")
def with_out(name: str, find: Find) -> Rule | None:
    """The last operands, one for each result, take the results' shapes and keep their dtypes."""
    plain = without_out(name)
    base = plain and find(plain)
    if not base:
        return None
    counts_in_dtype = parts(name)[0] in ("arange", "range")

    def apply(cx: Context, *operands: Abstract) -> tuple[Abstract, ...]:
        cx.may_fail()
        count = len(cx.op.results)
        if not 0 < count <= len(operands):  # it writes into the tensors of a list
            cx.escape(*operands)
            return ()
        inputs, outs = list(operands[:-count]), operands[-count:]
        dtypes = [_tensor(cx.read(out)).dtype for out in outs]
        if counts_in_dtype:
            code = code_of(dtypes[0])
            inputs.append(Scalar("int", cx.unknown_size() if code is None else code))
        shapes = [_tensor(result).shape for result in cx.apply(base, inputs)]
        new = list(map(Tensor, shapes, dtypes))
        for out, contents in zip(outs, new):
            cx.update(out, contents)
        return tuple(map(_returned, outs, new))

    return Rule(apply, writes=("operands",), effects=base.effects)
