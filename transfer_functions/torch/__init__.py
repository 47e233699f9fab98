"""The rules of torch-mlir's dialect. Each module is a family of ops."""
