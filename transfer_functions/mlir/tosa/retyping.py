"""Which types the TOSA ops may be given."""

from shapeinfer.rules import Op, Ranked, Retyper, dims, retype
from transfer_functions.mlir.retyping import any_types, is_solved, seen


@retype("tosa.*")
def retype_op(rx: Retyper, op: Op) -> None:
    """Any that are true, but TOSA's tensors cannot be declared empty."""
    known = [*seen(rx, op), *map(rx.rewriter.known, op.results)]
    if is_solved(rx, op) and not any(0 in each.shape for each in known if isinstance(each, Ranked)):
        any_types(rx, op)


@retype("tosa.scatter")
def retype_scatter(rx: Retyper, op: Op) -> None:
    """Today's verifier refuses more static indices than there are rows."""
    sizes = [each.shape[1] for each in seen(rx, op) if isinstance(each, Ranked) and each.rank > 1]
    numbers = dims.numbers(sizes[:2])
    if not numbers or numbers[0] >= numbers[-1]:
        retype_op(rx, op)


@retype("tosa.const", "tosa.custom", "tosa.variable_read", "tosa.variable_write", "tosa.yield")
def keep_types(rx: Retyper, op: Op) -> None:
    """Something else has fixed them."""
