"""ONNX models as MLIR, through torch-mlir's own importer."""

import re

import onnx
import pytest

import shapeinfer
from tests.frontends.onnx.models import runner


def _context():
    context = pytest.importorskip("torch_mlir.ir").Context()
    pytest.importorskip("torch_mlir.dialects.torch").register_dialect(context)
    return context


def imported(proto):
    """What `torch-mlir-import-onnx` prints, with the types that ONNX's own inference finds."""
    importer = pytest.importorskip("torch_mlir.extras.onnx_importer")
    info = importer.ModelInfo(onnx.shape_inference.infer_shapes(proto, data_prop=True))
    module = info.create_module(context=_context())
    importer.NodeImporter.define_function(info.main_graph, module.operation).import_all()
    return module.operation.get_asm(assume_verified=True)


def assert_refines_truly(proto, runs):
    """The refined text is valid, needs no more work, and gives the outputs their true types."""
    text = str(shapeinfer.refine(shapeinfer.parse(imported(proto))))
    pytest.importorskip("torch_mlir.ir").Module.parse(text, _context())
    assert str(shapeinfer.refine(shapeinfer.parse(text))) == text
    returned = re.search(r"^    return .* : (.*)", text, re.M)[1]
    shapes = re.findall(r"vtensor<(\*|\[.*?\])", returned)
    run = runner(proto)
    for feeds in runs:
        for sizes, output in zip(shapes, run(feeds).values(), strict=True):
            for array in output if isinstance(output, list) else [output]:
                pattern = sizes.strip("[]").replace("?", r"\d+").replace("*", ".*")
                assert re.fullmatch(pattern, ",".join(map(str, array.shape))), (sizes, array.shape)
    return text
