"""The loops, branches and accesses of `affine`. Its arithmetic is with that of `arith`."""
