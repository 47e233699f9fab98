"""`iree_linalg_ext`: ops that write into `outs`, but that `linalg` cannot express."""
