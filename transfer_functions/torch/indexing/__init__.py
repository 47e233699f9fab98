"""Ops that pick, place, order or count elements by the contents of a tensor."""
