"""Decides which memory must stay mutable, and says why."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from math import inf
from typing import Any, get_args

from shapeinfer.dialects import ir
from shapeinfer.rules import Op, Value
from transfer_functions.common.libraries import nx
from transfer_functions.torch import known
from transfer_functions.torch.value_semantics import strides
from transfer_functions.torch.value_semantics.aliasing import Aliases
from transfer_functions.torch.value_semantics.memory import Memory, Obstacle, Reason
from transfer_functions.torch.value_semantics.roles import Role
from transfer_functions.torch.value_semantics.sharing import flows_of, unsafe_writes

_KEPT = "what stays mutable"  # a node of the graph below

_WORDS: dict[Reason, tuple[str, str]] = {
    "callers-argument": (
        "{op} writes through {value} into the caller's argument {other}",
        "write into a clone of the argument, and return that",
    ),
    "may-alias": (
        "{op} writes into {value}, which may or may not share memory with {other} after {culprit}",
        "use `view` where the tensors must share memory, and `clone` where they must not",
    ),
    "one-way": (
        "{op} writes into {value}, and the view that {culprit} makes cannot be written back",
        "write into the tensor that is viewed, or into a clone of the view",
    ),
    "overlapping": (
        "{op} writes into {value}, whose elements may overlap after {culprit}",
        "write into a clone",
    ),
    "own-source": (
        "{op} writes into {value} while it reads {other}, and the two may overlap in part",
        "read from a clone",
    ),
    "no-twin": (
        "{op} writes in place, and no op on values does the same",
        "use an op that returns its result",
    ),
    "reshapes": (
        "{op} changes the shape of {value}, which other paths or names may see",
        "use the form without `_`, and its result",
    ),
    "inspects": (
        "{op} can tell {value} from a copy of it",
        "use ops that do not depend on strides or on identity",
    ),
    "escapes": (
        "{value} escapes to {op}, which may keep it or write into it",
        "inline the function, or register a rule for the op",
    ),
    "comes-from": (
        "{op} yields a tensor that other code may share",
        "inline the functions and the slots first, or register a rule for the op",
    ),
    "argument": (
        "the argument {value} is a mutable tensor, and the function's signature must stay",
        "declare the argument as a `!torch.vtensor`",
    ),
    "returned": (
        "{op} hands out {value} as a mutable tensor, and the function's signature must stay",
        "declare the result as a `!torch.vtensor`",
    ),
}


def decide(aliases: Aliases) -> tuple[set[Memory], list[ir.Diagnostic]]:
    """The memory that can become values, and a warning for each group that cannot."""
    shared = any(m.writes and m.shared_from < inf for m in aliases.memories)
    obstacles = [*(unsafe_writes(aliases) if shared else ()), *aliases.obstacles]
    obstacles += () if aliases.rewriter.owns_signature else _at_the_signature(aliases)
    if not obstacles:
        return set(aliases.memories), []
    groups = nx.weakly_connected_components(flows_of(aliases))
    group_of = {memory: number for number, group in enumerate(groups) for memory in group}
    firsts: dict[int, Obstacle] = {}
    for each in sorted(obstacles, key=lambda each: get_args(Reason).index(each.reason)):
        firsts.setdefault(group_of[each.memory], each)
    warnings = {(w := _warning(each)).message: w for each in reversed(firsts.values())}
    return set(aliases.memories) - _kept(aliases, obstacles), list(warnings.values())[::-1]


def _kept(aliases: Aliases, obstacles: list[Obstacle]) -> set[Memory]:
    """A value is always row-major. So where strides show, what they come from stays too."""
    graph: nx.DiGraph[Any] = nx.DiGraph(aliases.needs)
    graph.add_edges_from((_KEPT, each.memory) for each in obstacles)
    for a, b in flows_of(aliases).edges:
        graph.add_edges_from([(a, b), (b, a), (("strides", b), ("strides", a))])
    graph.add_edges_from((("strides", a), ("strides", b)) for a, b in aliases.laid_out_by)
    graph.add_edges_from((("strides", memory), memory) for memory in aliases.memories)
    graph.add_edges_from((m, ("strides", m)) for m in aliases.memories if m.shows_layout)
    return {node for node in nx.descendants(graph, _KEPT) if isinstance(node, Memory)}


def _at_the_signature(aliases: Aliases) -> Iterator[Obstacle]:
    """A result is copied into a new mutable tensor, unless the caller could tell."""
    rewriter = aliases.rewriter
    last = rewriter.body.blocks[0].ops[-1]
    uses = aliases.uses.get(last, [])
    # Rewriting memory that is only cast, copied and returned would make the same copies again.
    in_use = {
        use.view.memory
        for op, role in aliases.roles.items()
        if role is not Role.RENAMES and op is not last and known.short_name(op) != "copy.to_vtensor"
        for use in aliases.uses[op]
        if use.view
    }
    idle = [memory for memory in aliases.private_arguments if memory not in in_use]
    for memory in (*aliases.arguments, *idle):
        yield Obstacle("argument", rewriter.function.op, memory.value, memory)
    counts = Counter(use.view.memory for use in uses if use.view)
    for index, (value, type, view) in enumerate(uses):
        if view is None:
            continue
        shape = known.as_tensor(known.operand(rewriter, last, index)).shape
        shows = rewriter.is_called and not strides.is_contiguous(shape, view.strides)
        view.memory.shows_layout |= shows
        is_alone = counts[view.memory] == 1 and view.memory.shared_from == inf and not view.one_way
        is_copy = known.made_by(view.memory.value, "copy.to_tensor") and view.memory not in in_use
        if shows or is_copy or not (is_alone and isinstance(type, ir.TensorType)):
            yield Obstacle("returned", last, value, view.memory)


def _warning(obstacle: Obstacle) -> ir.Diagnostic:
    reason, op, value, _, culprit, other = obstacle
    parts: dict[str, Op | Value | None] = {
        "op": op,
        "value": value,
        "culprit": culprit,
        "other": other,
    }
    message, help = _WORDS[reason]
    if reason == "callers-argument" and value is other:
        message = "{op} writes into the caller's argument {value}"
    names = {key: f"`{part.name}`" for key, part in parts.items() if part}
    cause = [ir.Cause("mutation", culprit, "the view or alias is made here")] if culprit else []
    notes = ["the tensor, and all that may share its memory, are left mutable"]
    return ir.Diagnostic(
        "warning", "mutation", message.format(**names), op, cause=cause, notes=notes, help=help
    )
