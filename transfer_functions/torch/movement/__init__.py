"""Ops that rearrange elements by their positions alone: views, reshapes, joins and borders."""
