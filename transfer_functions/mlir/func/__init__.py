"""`func`: functions, calls and returns."""
