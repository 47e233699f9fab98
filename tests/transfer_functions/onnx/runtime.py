"""Runs onnxruntime in a process of its own, because some of its kernels crash on odd operands."""

from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from functools import cache, lru_cache
from multiprocessing import get_context

import pytest

ort = pytest.importorskip("onnxruntime")


@lru_cache(64)
def _session(model):
    options = ort.SessionOptions()
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    return ort.InferenceSession(model, options)


def _run(model, feeds):
    try:
        return _session(model).run(None, feeds)
    except Exception as error:  # its own exceptions cannot be pickled
        raise RuntimeError(str(error)) from None


@cache
def _worker():
    return ProcessPoolExecutor(1, get_context("spawn"))


def run(model, feeds):
    """The model's outputs. Raises `RuntimeError` if onnxruntime refuses it, or crashes."""
    try:
        return _worker().submit(_run, model.SerializeToString(), feeds).result()
    except BrokenExecutor:
        _worker.cache_clear()
        raise
