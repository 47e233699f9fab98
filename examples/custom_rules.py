"""The rule that custom_op.mlir lacks: pass this file with `--rules`."""

from shapeinfer.rules import Context, Ranked, Tensor, rule


@rule("acme.glu", dtype_from="x")
def glu(cx: Context, x: Ranked) -> Tensor:
    """One half of the last axis gates the other."""
    cx.require_at_least(x.rank, 1, what="the rank of `x`")
    half = cx.require_divisible(x.shape[-1], 2, what="the last size of `x`")
    return x.with_shape([*x.shape[:-1], half])
