"""Copies a program that is as it was read, op by op. What cannot change is not copied."""

from __future__ import annotations

from collections.abc import Sequence
from copy import copy
from typing import Any

from shapeinfer.frontends.mlir.sharing import FIXED
from shapeinfer.frontends.mlir.syntax import SharedSource
from shapeinfer.ir import Block, Family, Function, Module, Op, Region, SharedAttributes, Value


class ReadAgainError(Exception):
    """The program has changed, so its offsets are stale; or it holds an object of a dialect's."""


def copied(chunks: list[Block], modules: list[Module]) -> tuple[list[Block], list[Module]]:
    copier = _Copier()
    blocks = [copier.block(block) for block in chunks]
    copier.finish(modules)
    return blocks, copier.carried(modules)


class _Copier:
    def __init__(self) -> None:
        self._made: dict[Any, Any] = {}
        self._unfinished: list[Op] = []  # they may refer to what has no copy yet

    def block(self, old: Block) -> Block:
        if old.edited or old.ops != (old.source.ops if old.source else []):
            raise ReadAgainError
        block = self._made[old] = Block(old.label)
        block.args = self._values(old.args, block)
        block.ops = [self._op(op, block) for op in old.ops]
        if old.source:
            block.source = copy(old.source)
            block.source.ops = list(block.ops)
        return block

    def _values(self, old: Sequence[Value], owner: Op | Block) -> list[Value]:
        values = list(old)
        for at, each in enumerate(old):
            values[at] = self._made[each] = Value(each.name, each.type, owner, each.trust)
        return values

    def _op(self, old: Op, parent: Block) -> Op:
        if old.edited:
            raise ReadAgainError
        operands: list[Any] = [*map(self._made.get, old.operands)]
        op = self._made[old] = Op(old.name, operands[:], old.attrs)
        op.parent, op.source, op.start, op.length = parent, old.source, old.start, old.length
        op.version, op.label, op.written_as = old.version, old.label, old.written_as
        op.isolated, op.unread = old.isolated, old.unread
        op.results = self._values(old.results, op)
        if old.regions:
            op.regions = [self._region(region, op) for region in old.regions]
        is_shared = isinstance(old.attrs, SharedAttributes) and type(old.source) is SharedSource
        if not is_shared or old.successors or None in operands:
            self._unfinished.append(old)
        return op

    def _region(self, old: Region, op: Op) -> Region:
        region = self._made[old] = Region(op, [self.block(block) for block in old.blocks])
        region.source = old.source
        return region

    def finish(self, modules: list[Module]) -> None:
        functions = [each for module in modules for each in module.functions.values()]
        holders: list[Module | Function] = [*modules, *functions]
        self._made |= {old: object.__new__(type(old)) for old in holders}
        for holder in holders:
            fields = {name: getattr(holder, name) for name in holder.__dataclass_fields__}
            vars(self._made[holder]).update(self.carried(fields))
        for old in self._unfinished:
            op = self._made[old]
            op.operands, op.successors = self.carried(old.operands), self.carried(old.successors)
            op.attrs = self.carried(old.attrs)
            if type(old.source) is not SharedSource:
                op.source = old.source.copy()
                op.source.extra = self.carried(old.source.extra)

    def carried(self, old: Any) -> Any:
        """The like of it in the copy."""
        kind = type(old)
        if kind is dict:
            return {self.carried(key): self.carried(each) for key, each in old.items()}
        if kind in (list, tuple, set, frozenset):
            return kind([self.carried(each) for each in old])
        if isinstance(old, (*FIXED, Family)):
            return old
        if isinstance(old, Value | Op | Block | Region | Function | Module) and old in self._made:
            return self._made[old]
        if isinstance(old, tuple) and hasattr(old, "_make"):
            return old._make([self.carried(each) for each in old])
        raise ReadAgainError
