"""Runs a model on onnxruntime, as it is written."""

from __future__ import annotations

from typing import Any

from shapeinfer.frontends.onnx.program import OnnxProgram
from shapeinfer.ir import InputError
from shapeinfer.verifying.feeds import Feeds

_DATA_FOLDER = "session.model_external_initializers_file_folder_path"
_FATAL_ONLY = 4


class RunError(Exception):
    """onnxruntime has refused a model or its inputs."""


def imported() -> Any:
    try:
        import onnxruntime
    except ImportError:
        message = "`--verify` needs onnxruntime: `pip install onnxruntime`"
        raise InputError(message) from None
    return onnxruntime


class Session:
    def __init__(self, program: OnnxProgram, *, reuse_memory: bool = True) -> None:
        runtime = imported()
        options = runtime.SessionOptions()
        options.graph_optimization_level = runtime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.enable_mem_reuse = options.enable_cpu_mem_arena = reuse_memory
        options.log_severity_level = _FATAL_ONLY
        if folder := program.data_folder():
            options.add_session_config_entry(_DATA_FOLDER, folder)
        try:
            self._session = runtime.InferenceSession(
                program.to_bytes(), options, ["CPUExecutionProvider"], enable_fallback=False
            )
        except Exception as error:  # its errors have no base of their own
            raise RunError(" ".join(str(error).split())) from None

    def run(self, feeds: Feeds) -> dict[str, Any]:
        """Those of the feeds that the model does not take are left out."""
        session = self._session
        taken = {e.name for e in (*session.get_inputs(), *session.get_overridable_initializers())}
        try:
            results = session.run(None, {name: feeds[name] for name in taken & feeds.keys()})
        except Exception as error:
            raise RunError(" ".join(str(error).split())) from None
        return {each.name: result for each, result in zip(session.get_outputs(), results)}
