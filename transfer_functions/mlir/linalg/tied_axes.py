"""Which axes a verifier compares, for the ops that have no indexing maps to say so."""

from collections.abc import Sequence

from shapeinfer.rules import Op

Place = tuple[int, int]  # an operand, and one of its axes

# A letter for each axis of each operand. A `.` is bound to others by a formula, and stays.
_LETTERS = {
    "linalg.winograd_filter_transform": ("f..c", "..cf"),
    "linalg.winograd_input_transform": ("n..c", "....nc"),
    "linalg.winograd_output_transform": ("....nf", "n..f"),
}
_ATTENTION = {4: ("qd", "kd", "kv", "qv"), 5: ("qd", "kd", "kv", "qk", "qv")}  # after the batch


def tied_axes(op: Op, ranks: Sequence[int]) -> list[list[Place]]:
    """Groups of axes, each of which may take a number apart from all the others."""
    names = _names(op, ranks)
    if list(map(len, names)) != list(ranks):
        return []
    groups: dict[object, list[Place]] = {}
    for at, axes in enumerate(names):
        for axis, name in enumerate(axes):
            groups.setdefault(name, []).append((at, axis))
    return [group for name, group in groups.items() if name != "."]


def _names(op: Op, ranks: Sequence[int]) -> Sequence[Sequence[object]]:
    axes, along = range(ranks[0] if ranks else 0), op.attrs.get("dimension")
    if op.name == "tm_tensor.attention":
        return [[*axes[:-2], *last] for last in _ATTENTION.get(len(ranks), ())]
    if op.name == "tm_tensor.sort":
        return [axes] * len(ranks)
    if op.name == "tm_tensor.scan" and along in axes:
        return [axes, axes, [axis for axis in axes if axis != along]]
    if op.name == "tm_tensor.topk" and along in axes:
        chosen = ["k" if axis == along else axis for axis in axes]
        return [*[axes] * (len(ranks) - 2), chosen, chosen]
    return _LETTERS.get(op.name, ())
