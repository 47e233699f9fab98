"""The custom forms of torch-mlir's ops. One that is not here keeps its text."""
