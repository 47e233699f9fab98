"""`stablehlo`: a module for each family of ops, and those that make a program static."""
