"""Rewrites code on mutable tensors (`!torch.tensor`) into code on values (`!torch.vtensor`).

`aliasing` finds which tensors share memory, `refusals` decides which groups of them must stay as
they are, and `rewriting` changes the others. docs/torch.md tells the whole of it.
"""
