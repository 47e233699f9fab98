"""What shapeinfer and the simplifiers leave of ONNX models: nodes, bytes, and the time it takes.

A suite is as for `benchmarks.accuracy`. For static sizes, each model gets those of its first run.
"""

from __future__ import annotations

import argparse
import json
import shutil
import sys
from collections import Counter
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

import onnx
from tabulate import tabulate

from benchmarks import peers

# How each tool is called, and how it is told the sizes of the inputs.
TOOLS: dict[str, Callable[[str, str, list[str]], list[str]]] = {
    "shapeinfer": lambda source, target, sizes: [
        *("refine", source, "-o", target),
        *(f"--input={each}" for each in sizes),
    ],
    "onnxslim": lambda source, target, sizes: [source, target, *_flag("--input-shapes", sizes)],
    "onnxsim": lambda source, target, sizes: [
        *(source, target),
        *_flag("--overwrite-input-shape", sizes),
    ],
}


def _flag(name: str, values: list[str]) -> list[str]:
    return [name, *values] if values else []


def nodes_in(graph: onnx.GraphProto) -> int:
    """With those of subgraphs, and without constants."""
    inner = (each.g for node in graph.node for each in node.attribute if each.HasField("g"))
    return sum(node.op_type != "Constant" for node in graph.node) + sum(map(nodes_in, inner))


def _sizes(model: Path) -> list[str]:
    inputs = json.loads(model.with_suffix(".truth.json").read_text())["inputs"]
    return [f"{name}:{','.join(map(str, each['shapes'][0]))}" for name, each in inputs.items()]


def _with_output_ranks(model: Path, folder: Path) -> Path:
    """A copy that onnx's checker accepts, as onnxsim requires."""
    truth, proto = model.with_suffix(".truth.json"), onnx.load(model)
    values = json.loads(truth.read_text())["values"]
    for output in proto.graph.output:
        if output.name in values and not output.type.tensor_type.HasField("shape"):
            sizes = [onnx.TensorShapeProto.Dimension()] * len(values[output.name]["shapes"][0])
            output.type.tensor_type.shape.CopyFrom(onnx.TensorShapeProto(dim=sizes))
    shutil.copy(truth, folder)
    onnx.save(proto, folder / model.name)
    return folder / model.name


def _row(tool: str, models: list[Path], *, static: bool) -> list[object]:
    """A model on which the tool fails counts as it was."""
    total: Counter[str] = Counter()
    seconds = 0.0
    for model in models:
        with TemporaryDirectory() as folder:
            target = Path(folder, model.name)
            words = TOOLS[tool](str(model), str(target), _sizes(model) if static else [])
            cost = peers.measure([sys.executable, "-m", tool, *words], timeout=120)
            left = target if cost and target.exists() else model
            nodes = nodes_in(onnx.load(left).graph)
            total.update(nodes=nodes, bytes=left.stat().st_size, failed=int(left is model))
            seconds += cost.seconds if cost else 0
    figures = f"{total['nodes']:,}", f"{total['bytes'] / 1e6:.2f} MB", f"{seconds:.0f} s"
    return ["static" if static else "dynamic", tool, *figures, total["failed"]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", type=Path, help="a folder or a .tar.xz of .onnx models")
    suite = parser.parse_args().suite
    with TemporaryDirectory() as unpacked, TemporaryDirectory() as ready:
        if suite.is_file():
            shutil.unpack_archive(suite, unpacked)
        found = sorted((Path(unpacked) if suite.is_file() else suite).rglob("*.onnx"))
        models = [_with_output_ranks(model, Path(ready)) for model in found]
        nodes = sum(nodes_in(onnx.load(model).graph) for model in models)
        size = sum(model.stat().st_size for model in models)
        print(f"{len(models)} models, {nodes:,} nodes, {size / 1e6:.2f} MB\n")
        tools = [tool for tool in TOOLS if find_spec(tool)]
        rows = [_row(tool, models, static=static) for static in (True, False) for tool in tools]
    print(tabulate(rows, ["Sizes", "Tool", "Nodes", "Files", "Time", "Failures"], "github"))


if __name__ == "__main__":
    main()
