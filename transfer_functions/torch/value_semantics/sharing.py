"""Finds the writes that a tensor may see which is not a certain view of the same memory."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from math import inf
from typing import Any

from shapeinfer.rules import Op
from transfer_functions.common.libraries import nx
from transfer_functions.torch.value_semantics.aliasing import Aliases
from transfer_functions.torch.value_semantics.memory import Memory, Obstacle

_CALLER = "the caller's memory"


def flows_of(aliases: Aliases) -> nx.DiGraph[Any]:
    """From each memory to those that may be it, or hold it. The arguments may be one tensor."""
    graph: nx.DiGraph[Any] = nx.DiGraph(aliases.flows)
    graph.add_nodes_from(aliases.memories)
    graph.add_edges_from((_CALLER, memory) for memory in aliases.arguments)
    return graph


def unsafe_writes(aliases: Aliases) -> Iterator[Obstacle]:
    """One for each group that has some, since the whole group then stays mutable."""
    flows = flows_of(aliases)
    given = _origins(flows, aliases.arguments)
    overlapping = _origins(flows, sorted((m for m in aliases.memories if m.overlapping), key=_age))
    for nodes in nx.weakly_connected_components(flows):
        group = sorted((node for node in nodes if isinstance(node, Memory)), key=_age)
        writes = [(m, *write) for m in group for write in m.writes if m.shared_from <= write[0]]
        is_contended = _Census(group).others_live
        for memory, time, op, value in sorted(writes, key=lambda write: write[0] not in given):
            if memory in given:
                yield Obstacle("callers-argument", op, value, memory, other=given[memory].value)
            elif memory in overlapping:
                yield Obstacle("overlapping", op, value, memory, overlapping[memory].overlapping)
            elif is_contended(memory, time) and (other := _witness(flows, memory, time)):
                culprit = _maker(max(memory, other, key=lambda m: (m.shared_from == -inf, m.born)))
                yield Obstacle("may-alias", op, value, memory, culprit, other.value)
            else:
                continue
            break


def _origins(flows: nx.DiGraph[Any], sources: Iterable[Memory]) -> dict[Memory, Memory]:
    """For all that the sources flow into, the first of them that does."""
    found: dict[Memory, Memory] = {}
    for source in sources:
        pending = [source]
        while pending:
            if (memory := pending.pop()) not in found:
                found[memory] = source
                pending += flows.successors(memory)
    return found


def _exposed_from(memory: Memory) -> float:
    return max(memory.born, memory.shared_from)


def _is_live(memory: Memory, time: int) -> bool:
    return _exposed_from(memory) <= time < memory.last_read


class _Census:
    """Counts the live members of a group, which spares most writes a search of all of it."""

    def __init__(self, group: Iterable[Memory]) -> None:
        read = [memory for memory in group if _exposed_from(memory) < memory.last_read]
        self._starts = sorted(map(_exposed_from, read))
        self._ends = sorted(memory.last_read for memory in read)

    def others_live(self, memory: Memory, time: int) -> bool:
        live = bisect_right(self._starts, time) - bisect_right(self._ends, time)
        return live > _is_live(memory, time)


def _witness(flows: nx.DiGraph[Any], memory: Memory, time: int) -> Memory | None:
    """The oldest other memory that may be this one, and is read after `time`."""
    kin = _origins(flows, [memory, *nx.ancestors(flows, memory)])
    return min((m for m in kin if m is not memory and _is_live(m, time)), key=_age, default=None)


def _age(memory: Memory) -> tuple[float, str]:
    return memory.born, memory.value.name


def _maker(memory: Memory) -> Op | None:
    owner = memory.value.owner
    if isinstance(owner, Op):
        return owner
    return owner.region.op if owner.region else None
