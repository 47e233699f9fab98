"""What the author of a whole dialect imports, beside `shapeinfer.rules`. See docs/dialects.md."""

from shapeinfer import ir
from shapeinfer.ir import Route
from shapeinfer.lazy import LazyModule
from shapeinfer.registry import Dialect, Rule
from shapeinfer.rewrite.retyping import Retyper
from shapeinfer.rewrite.rewriter import Rewriter

__all__ = ["Dialect", "LazyModule", "Retyper", "Rewriter", "Route", "Rule", "ir"]
