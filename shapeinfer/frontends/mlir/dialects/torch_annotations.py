"""What torch-mlir says of a function apart from its types."""

from __future__ import annotations

from shapeinfer import ir


def annotate(function: ir.Function) -> None:
    if function.body is None:
        return
    attributes = function.op.attrs.get("arg_attrs")
    for arg, attrs in zip(function.args, attributes if isinstance(attributes, list) else ()):
        bound = attrs.get("torch.type_bound") if isinstance(attrs, dict) else None
        if isinstance(bound, ir.TensorType):
            function.bounds.setdefault(arg, []).append(bound)
    for op in function.body.blocks[0].ops:
        if op.name == "torch.symbolic_int":
            low, high = (op.attrs.get(key) for key in ("min_val", "max_val"))
            if isinstance(low, int) and isinstance(high, int) and low <= high:
                function.symbol_ranges[str(op.attrs.get("symbol_name"))] = low, high
        elif op.name == "torch.bind_symbolic_shape" and op.operands and op.operands[0].op is None:
            _name_sizes(function, op)
    opset = function.op.attrs.get("torch.onnx_meta.opset_version")
    if isinstance(opset, int):
        for op in function.body.walk():
            if op.name.startswith("onnx."):
                op.version = opset


def _name_sizes(function: ir.Function, binding: ir.Op) -> None:
    """An argument's binding holds from the function's start, so it names the input's sizes."""
    arg, *symbols = binding.operands
    names = [symbol.op.attrs.get("symbol_name") if symbol.op else None for symbol in symbols]
    shape = binding.attrs.get("shape_expressions")
    if not isinstance(shape, ir.AffineMap) or shape.dims or shape.symbols != len(names):
        return
    if all(isinstance(name, str) and name.isidentifier() for name in names):
        sizes = tuple(_python(result, names) for result in shape.results)
        function.bounds.setdefault(arg, []).insert(0, ir.TensorType("torch", sizes, None))


def _python(expr: ir.attributes.AffineExpr, names: list[str | None]) -> int | str | None:
    if isinstance(expr, int):
        return expr
    if len(expr) == 2:
        return names[expr[1]]
    left, right = (_python(side, names) for side in expr[1:])
    if expr[0] == "ceildiv":
        return f"(-(-{left} // {right}))"
    return f"({left} {expr[0].replace('floordiv', '//').replace('mod', '%')} {right})"
