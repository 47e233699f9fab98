"""Ops on the state of PyTorch itself: autograd, the generator, and objects made at run time."""

from shapeinfer.rules import Abstract, Context, Tensor
from transfer_functions.common.unchecked import OTHER_OPERANDS
from transfer_functions.torch import TORCH
from transfer_functions.torch.arguments import aten


@TORCH.rule(
    *aten("set_grad_enabled manual_seed _print _linalg_check_errors prims._sink_tokens"),
    effects=True,
)
def setting(cx: Context) -> None:
    """No tensor changes."""


@TORCH.rule("aten.requires_grad_", effects=True, may_return="self")
def requires_grad(cx: Context, self: Abstract) -> Abstract:
    return self


@TORCH.rule(*aten("_no_grad_fill_ _no_grad_zero_"), writes="tensor")
@TORCH.rule(*aten("_no_grad_normal_ _no_grad_uniform_"), writes="tensor", effects=True)
def initialized(cx: Context, tensor: Abstract) -> Abstract:
    """What `torch.nn.init` becomes in TorchScript."""
    cx.may_fail_on_contents()
    return tensor.without_data() if isinstance(tensor, Tensor) else tensor


@TORCH.rule("prim.data", views="a")
def data(cx: Context, a: Tensor) -> Tensor:
    return a


@TORCH.rule("aten._make_dual", views="primal")
def make_dual(cx: Context, primal: Tensor) -> Tensor:
    cx.may_fail(OTHER_OPERANDS)
    return primal


@TORCH.rule("prim.CreateObject", "prim.Enter", "prim.Exit", "prim.Load", "prim.Store", effects=True)
def unseen(cx: Context, *operands: Abstract) -> Abstract | None:
    """The methods behind a `with`, and the variables of a frame, are not in the file."""
    cx.escape(*operands)
    return cx.shared(cx.unknown()) if cx.op.results else None
