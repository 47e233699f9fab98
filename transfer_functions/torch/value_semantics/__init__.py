"""Rewrites code on mutable tensors (`!torch.tensor`) into code on values (`!torch.vtensor`).

`aliasing` finds which tensors share memory, `refusals` decides which groups of them must stay as
they are, and `rewriting` changes the others. docs/refinement.md tells the whole of it.
"""

from shapeinfer.rules import Rewriter, function_pass
from transfer_functions.torch.value_semantics.holders import holds_mutable


@function_pass("rewrite", "torch")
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
    rewriter.solution.diagnostics += reasons
    if converted:
        rewriting.Conversion(rewriter, aliases, converted).run()
    return bool(converted)
