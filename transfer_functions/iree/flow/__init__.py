"""`flow` and `iree_tensor_ext`: whole tensors, and the dispatches that compute them."""
