"""`hal`, as far as it carries tensors into a program and out of it."""
