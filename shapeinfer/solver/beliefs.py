"""What an answer may rest on beyond proof.

A program can be solved under different beliefs. Under none, each answer holds in every run: that is
the solution from which `refine` folds. Under more, answers are shorter, and are stated with what
they rest on. A solution notes the beliefs that it was asked about, so that a program for which they
make no difference is solved only once.
"""

from __future__ import annotations

from enum import Flag, auto


class Belief(Flag):
    NONE = 0
    HINTS = auto()  # a type that is only a hint, after an op without a rule
    NAMES = auto()  # that one name on several axes of the inputs is one size
    BOUNDS = auto()  # that the inputs' sizes are not so large that arithmetic on them errs
    FILLED_INPUTS = auto()  # that a size which follows from the inputs' is not 0
    FILLED_RESULTS = auto()  # the same of a size that depends on contents. No report can state it

    ORDINARY = HINTS | NAMES | BOUNDS | FILLED_INPUTS  # under which `infer` answers
    FILLED = FILLED_INPUTS | FILLED_RESULTS  # under which conflicts are sought
