"""The `shape` dialect."""
