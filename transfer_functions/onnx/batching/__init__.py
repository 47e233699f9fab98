"""Makes a model for one sample take a batch. See docs/batch.md.

The model is a function of one sample. A value that no sample's contents reach is *shared*, and is
computed as before. Each other value is *live*, and holds all samples in a known `Layout`. Each op
with a live operand has a rule that keeps this so, or else the model is refused.
"""
