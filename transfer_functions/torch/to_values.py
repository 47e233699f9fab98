"""Starts the rewrite into value semantics, for a function that needs it."""

from shapeinfer.dialects import Rewriter
from transfer_functions.torch import TORCH
from transfer_functions.torch.value_semantics.holders import holds_mutable


@TORCH.rewrites
def to_value_semantics(rewriter: Rewriter) -> bool:
    blocks = rewriter.body.blocks
    if len(blocks) > 1 or not any(holds_mutable(value.type) for value in rewriter.body.values()):
        return False
    if not (blocks[0].ops and (last := rewriter.rule(blocks[0].ops[-1])) and last.terminator):
        return False
    # Most programs have no mutable tensor, and should not pay for these imports.
    from transfer_functions.torch.value_semantics import aliasing, refusals, rewriting

    aliases = aliasing.Aliases(rewriter)
    converted, reasons = refusals.decide(aliases)
    rewriter.report(*reasons)
    if converted:
        rewriting.Conversion(rewriter, aliases, converted).run()
    return bool(converted)
