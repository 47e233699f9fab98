"""`sdy`: Shardy, which says how tensors are spread over devices."""
