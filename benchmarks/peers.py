"""The command by which each tool refines one file into another."""

from __future__ import annotations

import os
import resource
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Timer
from typing import NamedTuple

Command = Callable[[Path, Path], list[str]]
MEMORY_CAP = 12 << 30

# torch-mlir's own refinement of shapes and dtypes, with no decomposition and no lowering.
TORCH_PASSES = [
    "func.func(canonicalize)",
    "torch-shape-refinement-pipeline",
    "torch-reify-dtype-calculations",
    "inline",
    "func.func(torch-simplify-dtype-calculations,cse,torch-simplify-dtype-calculations)",
    "func.func(torch-drop-abstract-interp-calculations)",
    "torch-refine-public-return",
    "func.func(canonicalize)",
]


def shapeinfer(source: Path, target: Path) -> list[str]:
    return [sys.executable, "-m", "shapeinfer", "refine", str(source), "-o", str(target)]


def _torch_mlir(source: Path, target: Path) -> list[str]:
    passes = f"--pass-pipeline=builtin.module({','.join(TORCH_PASSES)})"
    return ["torch-mlir-opt", "--mlir-disable-threading", passes, str(source), "-o", str(target)]


def _python(code: str) -> Command:
    program = f"import sys; source, target = sys.argv[1:]; {code}"
    return lambda source, target: [sys.executable, "-c", program, str(source), str(target)]


_ONNX_TOOLS = {
    "onnx": "import onnx; onnx.shape_inference.infer_shapes_path(source, target, data_prop=True)",
    "onnxruntime": (
        "import onnx; from onnxruntime.tools.symbolic_shape_infer import SymbolicShapeInference; "
        "onnx.save(SymbolicShapeInference.infer_shapes(onnx.load(source), auto_merge=True), target)"
    ),
    "onnx-shape-inference": (
        "import onnx_ir, onnx_shape_inference; "
        "onnx_ir.save(onnx_shape_inference.infer_symbolic_shapes(onnx_ir.load(source)), target)"
    ),
}


# What JAX does to an exported function before it compiles it. It leaves MLIR's bytecode.
_JAXLIB = (
    "from jax.extend.mlir import refine_polymorphic_shapes; "
    "open(target, 'wb').write(refine_polymorphic_shapes(open(source, 'rb').read()))"
)


def installed(suffix: str) -> dict[str, Command]:
    """The peers for this kind of file that are present."""
    if suffix == ".stablehlo":
        return {"jaxlib": _python(_JAXLIB)} if find_spec("jax") else {}
    if suffix == ".mlir":
        return {"torch-mlir": _torch_mlir} if shutil.which("torch-mlir-opt") else {}
    present = (name for name in _ONNX_TOOLS if find_spec(name.replace("-", "_")))
    return {name: _python(_ONNX_TOOLS[name]) for name in present}


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def measure(command: list[str], timeout: float) -> Cost | None:
    """Of a whole process. None if it fails, or runs out of time or memory."""

    def cap_memory() -> None:
        with suppress(ValueError):  # the shell has set a lower one
            resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP))

    with TemporaryDirectory() as folder:  # onnxruntime's tool leaves a file where it fails
        started = time.perf_counter()
        process = subprocess.Popen(
            command,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            cwd=folder,
            preexec_fn=cap_memory,
            start_new_session=True,
        )
        watchdog = Timer(timeout, os.killpg, [process.pid, 9])
        watchdog.start()
        _, process.returncode, usage = os.wait4(process.pid, 0)
        watchdog.cancel()
        seconds = time.perf_counter() - started
    return None if process.returncode else Cost(seconds, usage.ru_maxrss / 1024)
