"""Ops on the state of PyTorch itself: autograd, the generator, and objects made at run time."""

from shapeinfer.rules import Abstract, Context, Tensor, rule


@rule("aten.set_grad_enabled", "aten.manual_seed", "aten._print", "prims._sink_tokens", effects=True)
def setting(cx: Context) -> None:
    """No tensor changes."""


@rule("aten.requires_grad_", effects=True, may_return="self")
def requires_grad(cx: Context, self: Abstract) -> Abstract:
    return self


@rule("aten._make_dual", views="primal")
def make_dual(cx: Context, primal: Tensor) -> Tensor:
    cx.may_fail()
    return primal


@rule("prim.CreateObject", "prim.Enter", "prim.Exit", "prim.Load", "prim.Store", effects=True)
def unseen(cx: Context, *operands: Abstract) -> Abstract | None:
    """The methods behind a `with`, and the variables of a frame, are not in the file."""
    cx.escape(*operands)
    return cx.shared(cx.unknown()) if cx.op.results else None
