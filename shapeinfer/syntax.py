"""What the author of a custom form in MLIR imports. See docs/dialects.md."""

from shapeinfer.frontends.mlir import pieces
from shapeinfer.frontends.mlir.attributes import attribute_from, spell_attribute, spell_symbol
from shapeinfer.frontends.mlir.declarative import (
    Format,
    always,
    formats,
    like_operand,
    read_mixed,
    read_options,
    write_mixed,
)
from shapeinfer.frontends.mlir.dense import float_from_bits, spell_float
from shapeinfer.frontends.mlir.forms import GENERIC
from shapeinfer.frontends.mlir.functions import CALL, FUNCTION, TERMINATOR, read_signature
from shapeinfer.frontends.mlir.parser import Argument, Parser
from shapeinfer.frontends.mlir.scanner import ParseError, quote, token
from shapeinfer.frontends.mlir.syntax import Parts, Syntax
from shapeinfer.frontends.mlir.types import (
    element_type,
    spell,
    spell_dtype,
    spell_results,
    spell_shaped,
)
from shapeinfer.frontends.mlir.unread import OPAQUE

__all__ = [
    "CALL", "FUNCTION", "GENERIC", "OPAQUE", "TERMINATOR", "Argument", "Format", "ParseError",
    "Parser", "Parts", "Syntax", "always", "attribute_from", "element_type", "float_from_bits",
    "formats", "like_operand", "pieces", "quote", "read_mixed", "read_options", "read_signature",
    "spell", "spell_attribute", "spell_dtype", "spell_float", "spell_results", "spell_shaped",
    "spell_symbol", "token", "write_mixed",
]  # fmt: skip
