"""Conditions on sizes that the ranges of `Scope` cannot settle: z3 decides them, under a budget."""
