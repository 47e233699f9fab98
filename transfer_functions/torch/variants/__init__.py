"""The other forms of an op, each derived from its rule: in place, `out=`, `_copy` and so on."""
