"""Ops that work on each element by itself. A new one is a word in one of these tables."""
