"""What torch-mlir says of a function apart from its types."""

from __future__ import annotations

from shapeinfer.dialects import ir
from transfer_functions.torch import TORCH


@TORCH.annotates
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
        _imported_from_onnx(function, function.body, opset)


def _imported_from_onnx(function: ir.Function, body: ir.Region, opset: int) -> None:
    """The importer writes an unknown rank as `[]`, and a loop's types as of its first round."""
    suspects = [] if function.public else list(function.args)
    for op in body.walk():
        if op.name.startswith("onnx."):
            op.version = opset
        elif op.name != "func.call":
            continue
        suspects += op.results
        for region in op.regions:
            suspects += [arg for block in region.blocks for arg in block.args]
            for value in region.values() if op.name == "onnx.Loop" else ():
                value.trust = "doubt"
    for value in suspects:
        if _has_rank_0(value.type):
            value.trust = "doubt"
    if any(map(_has_rank_0, function.result_types)):
        function.result_trust = "doubt"


def _has_rank_0(type: ir.Type) -> bool:
    if isinstance(type, ir.ListType | ir.OptionalType):
        return _has_rank_0(type.element)
    return isinstance(type, ir.TensorType) and type.shape == ()


def _name_sizes(function: ir.Function, binding: ir.Op) -> None:
    """An argument's binding holds from the function's start, so it names the input's sizes."""
    arg, *symbols = binding.operands
    names = [symbol.op.attrs.get("symbol_name") if symbol.op else None for symbol in symbols]
    shape = binding.attrs.get("shape_expressions")
    if not isinstance(shape, ir.AffineMap) or shape.dims or shape.symbols != len(names):
        return
    if all(isinstance(name, str) and name.isidentifier() for name in names):
        sizes = tuple(_python(result, names) for result in shape.results)
        function.bounds.setdefault(arg, []).insert(0, ir.TensorType(TORCH, sizes, None))


def _python(expr: ir.attributes.AffineExpr, names: list[str | None]) -> int | str | None:
    if isinstance(expr, int):
        return expr
    if len(expr) == 2:
        return names[expr[1]]
    left, right = (_python(side, names) for side in expr[1:])
    if expr[0] == "ceildiv":
        return f"(-(-{left} // {right}))"
    return f"({left} {expr[0].replace('floordiv', '//').replace('mod', '%')} {right})"
