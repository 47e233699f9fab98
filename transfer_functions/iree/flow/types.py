"""`!iree_tensor_ext.dispatch.tensor<readonly:tensor<?xf32>>`: a tensor as a dispatch sees it.

We call it a binding. Its `encoding` is the access, a colon, and the tensor's own encoding.
"""

from dataclasses import replace

from shapeinfer.dialects import Dialect, Rewriter, ir
from shapeinfer.rules import Op, Value
from shapeinfer.syntax import Parser, spell, token
from transfer_functions.iree import FLOW, TENSOR_EXT

_ACCESS = token(r"<\s*+(?:readonly|readwrite|writeonly)\s*+:(?=\s*+tensor\b)")


def access_of(type: ir.Type) -> str | None:
    """None unless it is a binding."""
    if isinstance(type, ir.TensorType) and type.family in (FLOW, TENSOR_EXT):
        return (type.encoding or "").partition(":")[0]
    return None


def _declare(dialect: Dialect) -> None:
    @dialect.reads_types
    def read_type(parser: Parser, name: str) -> ir.Type:
        access = parser.match(_ACCESS) if name == "dispatch.tensor" else None
        if access is None:
            return ir.OtherType(dialect, f"!{dialect.name}.{name}{parser.parameters()}")
        parser.expect("tensor")
        bound = parser.shaped(dialect)
        parser.expect(">")
        return replace(bound, encoding=f"{access[1:-1].strip()}:{bound.encoding or ''}")

    @dialect.spells_types
    def spell_type(type: ir.Type) -> str:
        if isinstance(type, ir.OtherType):
            return type.text
        assert isinstance(type, ir.TensorType)
        access, _, encoding = (type.encoding or "").partition(":")
        bound = replace(type, family=ir.BUILTIN, encoding=encoding or None)
        return f"!{dialect.name}.dispatch.tensor<{access}:{spell(bound)}>"

    @dialect.builds_casts
    def build_cast(rewriter: Rewriter, before: Op | ir.Block, value: Value, type: ir.Type) -> Value:
        """IREE has no such cast. Only a user that no run reaches can be left to need one."""
        name = "builtin.unrealized_conversion_cast"
        return rewriter.build(before, name, [value], [type], hint="cast", checks=False).results[0]


_declare(FLOW)
_declare(TENSOR_EXT)
