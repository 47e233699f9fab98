"""Times the library beside onnx's and jaxlib's own inference, inside a running Python.

Whole processes favour whoever starts quickest. Here each tool has first worked on a small model, so
that its imports are done. Nothing that it has learned there helps with the large one.
"""

from __future__ import annotations

import argparse
import time
from collections.abc import Callable, Iterator
from importlib.util import find_spec
from typing import Any

import onnx
from tabulate import tabulate

import shapeinfer
from benchmarks import onnx_inputs

Tools = dict[str, Callable[[Any], object]]


def _races() -> Iterator[tuple[str, Any, Any, Tools]]:
    """A name, a small and a large input, and what each tool does with one."""
    ours: Tools = {
        name: lambda model, name=name: getattr(shapeinfer, name)(shapeinfer.load(model))
        for name in ("infer", "summary", "check", "refine")
    }
    theirs = {"onnx": lambda model: onnx.shape_inference.infer_shapes(model, data_prop=True)}
    yield "ONNX model, 80 layers", *map(onnx_inputs.transformer, (1, 80)), ours | theirs
    if find_spec("jax"):
        from jax.extend.mlir import refine_polymorphic_shapes

        from benchmarks import jax_inputs

        tools: Tools = {
            "refine": lambda text: str(shapeinfer.refine(shapeinfer.parse(text))),
            "jaxlib": lambda text: refine_polymorphic_shapes(text.encode()),
        }
        yield "JAX model, 80 layers", *map(jax_inputs.transformer, (1, 80)), tools


def _seconds(tool: Callable[[Any], object], given: object) -> float:
    started = time.process_time()
    tool(given)
    return time.process_time() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=5, help="of which the best counts")
    runs, rows = parser.parse_args().runs, []
    for name, small, large, tools in _races():
        for tool in tools.values():
            tool(small)
        rounds = [[_seconds(tool, large) for tool in tools.values()] for _ in range(runs)]
        rows += [[name, tool, f"{min(times):.3f} s"] for tool, times in zip(tools, zip(*rounds))]
    print(tabulate(rows, ["input", "tool", "processor time"], tablefmt="github"))


if __name__ == "__main__":
    main()
