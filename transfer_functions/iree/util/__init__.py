"""`util`: functions, globals, and what is assumed of integers."""
