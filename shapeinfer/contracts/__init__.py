"""Holds a program to what a backend accepts, and finds the causes where it falls short."""

from shapeinfer.contracts.checking import check_in_place
from shapeinfer.contracts.contract import Contract

__all__ = ["Contract", "check_in_place"]
