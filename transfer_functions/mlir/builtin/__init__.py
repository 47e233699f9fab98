"""`builtin`: modules, and the casts and constants of the builtin types."""
