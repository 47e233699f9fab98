"""An op that writes into a tensor has a twin, which returns what it would write."""

from shapeinfer.rules import Op, Value
from transfer_functions.torch import known
from transfer_functions.torch.arguments import aten
from transfer_functions.torch.variants.names import parts, without_out, without_underscore

# The ops that these are named after take other operands, or may give another result.
_WITHOUT_TWIN = (
    "resize_", "resize_as_", "set_", "rrelu_with_noise_", "as_strided_", "linspace", "logspace",
    "resize", "resize_as", "set", "_reshape_alias_copy", "_cholesky_solve_helper",
    *aten("copy_.Tensor copy_.int copy_.float _index_put_impl_.hacked_twin"),
)  # fmt: skip
# The `out=` form of these has no dtype, layout, device and pinning. How many operands follow those.
_AFTER_OPTIONS = {
    **dict.fromkeys(("new_empty", "new_empty_strided", "new_full", "new_ones", "new_zeros"), 0),
    **dict.fromkeys(("empty_like", "full_like", "ones_like", "zeros_like"), 1),
    **dict.fromkeys(("rand_like", "randint_like", "randn_like"), 1),
    "_to_copy": 2,
}
# torch-mlir has these ops, but their in-place or `out=` forms only as `torch.operator`.
REGISTERED = aten("""
    t transpose.int squeeze squeeze.dim detach pow.Tensor_Scalar pow.Tensor_Tensor addbmm addmm
    cumprod cumsum deg2rad rad2deg float_power.Tensor_Tensor floor_divide floor_divide.Scalar
    fmod.Tensor remainder.Scalar remainder.Tensor gelu mish ldexp.Tensor nan_to_num renorm
    scatter.reduce xlogy.Tensor __and__.Scalar __and__.Tensor __or__.Tensor __lshift__.Scalar
    __rshift__.Scalar exponential normal_functional random random.from add.Tensor sub.Tensor
    mul.Tensor div.Tensor maximum minimum mm bmm matmul neg abs exp log sqrt sigmoid tanh clamp
""")


def twin_of(op: Op) -> str | None:
    name = known.short_name(op)
    if name == "aten.bernoulli_.float":
        return "torch.valsem.aten.bernoulli.float"
    if not name.startswith("aten.") or name in _WITHOUT_TWIN or parts(name)[0] in _WITHOUT_TWIN:
        return None
    return without_out(name) or without_underscore(name)


def operands_of_twin(op: Op) -> list[Value | None]:
    """None stands for an option that the twin is to take from its first operand."""
    name = known.short_name(op)
    if not without_out(name):
        return [*(reversed(op.operands) if name == "aten.polygamma_" else op.operands)]
    inputs, following = op.operands[:-1], _AFTER_OPTIONS.get(parts(name)[0])
    if following is None:
        return [*inputs]
    at = len(inputs) - following
    return [*inputs[:at], None, None, None, None, *inputs[at:]]
