"""Which ops would fold under another solution, found without changing anything."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NoReturn

from shapeinfer.ir import Op
from shapeinfer.rewrite.folding import Folder
from shapeinfer.rewrite.rewriter import Rewriter
from shapeinfer.solver import Solution


class _Edit(BaseException):
    """A fold has begun to edit. It passes the handlers that catch a fold's own errors."""


class _Onlooker(Rewriter):
    def _refuse(self, *args: object, **keywords: object) -> NoReturn:
        raise _Edit

    build = insert = erase = inline = replace = rename = add_value = _refuse
    set_operand = set_operands = set_type = mark_edited = will_edit = fresh_name = _refuse


def would_fold(rewriter: Rewriter, solution: Solution, ops: Iterable[Op]) -> list[Op]:
    """`ops` stand in the rewriter's function, and `solution` has their steps."""
    program, module, function = rewriter.program, rewriter.module, rewriter.function
    folder = Folder(_Onlooker(program, module, function, solution, rewriter.registry))

    def folds(op: Op) -> bool:
        try:
            return folder.fold(op)
        except _Edit:
            return True

    return list(filter(folds, ops))
