"""What a run does, as far as its cost goes: a tree that the solver notes and `analyses` sums.

Only the one recorded run of each block is noted, so trial passes add nothing. No size is
multiplied or added here. A `Cause` among the work stands for multiply-adds that cannot be counted.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from shapeinfer.domain import Abstract
from shapeinfer.ir import Cause, Function, Op, Region
from shapeinfer.symbolic import Dim


class Multiplied(NamedTuple):
    op: Op
    factors: tuple[Dim, ...]


class Entered(NamedTuple):
    region: Region
    inside: Sequence[Work]


class Called(NamedTuple):
    op: Op
    function: Function
    args: Sequence[Abstract]
    mark: int | None  # later symbols are not the caller's; None if the callee's record is this call


class Branched(NamedTuple):
    op: Op
    flag: Dim | None  # None if no size stands for the choice
    then: Sequence[Work]
    otherwise: Sequence[Work]


class Repeated(NamedTuple):
    op: Op
    rounds: Dim
    number: Dim  # the symbol for the round, in the body
    mark: int  # later symbols were made in the loop
    body: Sequence[Work]


Work = Multiplied | Entered | Called | Branched | Repeated | Cause
