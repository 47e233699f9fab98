"""What each tool says of a file's values, read from its output into one form."""

from __future__ import annotations

import re
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import shapeinfer
from benchmarks import peers
from shapeinfer import ir

Size = int | str | None


class Claim(NamedTuple):
    dtype: str | None
    shape: tuple[Size, ...] | None


Claims = dict[str, Claim]


def ours(path: Path, function: str) -> Claims:
    facts = shapeinfer.infer(shapeinfer.load(path))
    values = facts.to_json()["functions"][function]["values"]
    return {name: Claim(each["dtype"], each["shape"]) for name, each in values.items()}


def of_peer(command: peers.Command, path: Path, function: str, names: Iterable[str]) -> Claims:
    """Empty if the peer fails."""
    with TemporaryDirectory() as scratch:
        source, target = Path(scratch, f"in{path.suffix}"), Path(scratch, f"out{path.suffix}")
        if path.suffix == ".onnx":
            return _of_model(target) if peers.measure(command(path, target), 120) else {}
        returned = _returning(path, function, set(names), source)
        if not peers.measure(command(source, target), 120):
            return {}
        types = shapeinfer.load(target).function(function).result_types
    return {name: _of_type(type) for name, type in zip(returned, types)}


def _returning(path: Path, name: str, wanted: set[str], target: Path) -> list[str]:
    """torch-mlir renames and drops values, so the function is made to return those in question."""
    program = shapeinfer.load(path)
    function = program.function(name)
    ops = function.body.blocks[0].ops
    values = [result for op in ops for result in op.results if result.name in wanted]
    ops[-1].operands, ops[-1].edited = values, True
    function.result_types = [value.type for value in values]
    if function.op.source.extra:
        arguments, results = function.op.source.extra
        function.op.source.extra = arguments, results[:1] * len(values)
    program.signature_changed(function)
    # Its fold of `reshape` crashes on tensors without a rank; `view` has the same shapes.
    target.write_text(re.sub(r"torch\.aten\.reshape\b(?!_)", "torch.aten.view", str(program)))
    return [value.name for value in values]


def _of_type(type: ir.Type) -> Claim:
    if not isinstance(type, ir.TensorType):
        return Claim(None, None)
    return Claim(type.dtype.name if type.dtype else None, type.shape)


def _of_model(path: Path) -> Claims:
    import onnx

    graph = onnx.load(path, load_external_data=False).graph
    claims = {}
    for info in (*graph.value_info, *graph.output, *graph.input):
        type = info.type.tensor_type
        dtype = (
            onnx.helper.tensor_dtype_to_np_dtype(type.elem_type).name if type.elem_type else None
        )
        sizes = (d.dim_value if d.HasField("dim_value") else d.dim_param for d in type.shape.dim)
        shape = tuple(None if size in ("", -1) else size for size in sizes)
        claims[info.name] = Claim(dtype, shape if type.HasField("shape") else None)
    return claims
