"""`cf`: branches between blocks, and assertions."""
