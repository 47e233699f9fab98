"""Which types the TOSA ops may be given."""

from shapeinfer.dialects import Retyper
from shapeinfer.rules import Op, Ranked, dims
from transfer_functions.mlir import TOSA
from transfer_functions.mlir.type_steps import seen


@TOSA.retype("tosa.*")
def retype_op(rx: Retyper, op: Op) -> None:
    """Any that are true, but TOSA's tensors cannot be declared empty."""
    known = [*seen(rx, op), *map(rx.rewriter.known, op.results)]
    if rx.rewriter.is_solved(op) and not any(
        0 in each.shape for each in known if isinstance(each, Ranked)
    ):
        rx.freely(op)


@TOSA.retype("tosa.scatter")
def retype_scatter(rx: Retyper, op: Op) -> None:
    """Today's verifier refuses more static indices than there are rows."""
    sizes = [each.shape[1] for each in seen(rx, op) if isinstance(each, Ranked) and each.rank > 1]
    numbers = dims.numbers(sizes[:2])
    if not numbers or numbers[0] >= numbers[-1]:
        retype_op(rx, op)


TOSA.retype("tosa.cond_if", "tosa.while_loop")(Retyper.freely)
_FIXED = "const custom variable_read variable_write yield"
TOSA.retype(*(f"tosa.{name}" for name in _FIXED.split()))(Retyper.keep)
