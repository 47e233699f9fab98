"""`arith`, `math`, `index` and `affine`: numbers, alone and in tensors."""
