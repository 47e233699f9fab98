"""Meshes of devices, as Shardy and the collectives name them."""

import re

from shapeinfer.dialects import ir
from shapeinfer.rules import Op

_AXIS = re.compile(r'"([^"]*)"\s*(?:=|,\s*size\s*=)\s*(\d{1,18})')
_SYMBOL = re.compile(r'@(?:([\w$.-]+)|"([^"]*)")')


def axes_of(module: ir.Module, text: str) -> dict[str, int]:
    """The size of each axis of the mesh that this text names, or spells out."""
    if symbol := _SYMBOL.search(text):
        meshes = (op for op in module.body.ops if _is_mesh(op, symbol[1] or symbol[2]))
        text = next((op.attrs["mesh"].text for op in meshes), "")
    return {name: int(size) for name, size in _AXIS.findall(text)}


def _is_mesh(op: Op, name: str) -> bool:
    return op.attrs.get("sym_name") == name and isinstance(op.attrs.get("mesh"), ir.Raw)
