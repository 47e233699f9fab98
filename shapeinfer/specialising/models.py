"""Specialises an ONNX model."""

from __future__ import annotations

from typing import TYPE_CHECKING

from shapeinfer.frontends.onnx import editing
from shapeinfer.frontends.onnx.editing import graphs_within
from shapeinfer.frontends.onnx.program import OnnxProgram
from shapeinfer.ir import InputError, Program
from shapeinfer.solver import Options
from shapeinfer.solver.inputs import matches
from shapeinfer.specialising.literals import tensor_for
from shapeinfer.specialising.request import Request, given_values, outputs_named

if TYPE_CHECKING:
    from onnx import ModelProto


def changed(program: Program, options: Options, request: Request) -> Program:
    assert isinstance(program, OnnxProgram)
    main = program.function()
    given = given_values(main.args, request).items()
    arrays = {arg.name: tensor_for(arg, literal, options)[0] for arg, literal in given}
    frozen = program.defaults().difference(arrays) if request.freeze_defaults else set()
    for arg in main.args:
        if arg.name in frozen and any(matches(name, arg) for name in options.inputs):
            fault = f"`--freeze-defaults` makes `{arg.name}` a constant, so it takes no `--input`"
            raise InputError(f"{fault}; give it other contents with `--value`")
    outputs = [value.name for value in outputs_named(program, [main], request).get(main, ())]

    def change(model: ModelProto) -> None:
        for name, array in arrays.items():
            editing.fix_input(model.graph, name, array, keep_input=request.keep_inputs)
        if request.freeze_defaults:
            editing.freeze_defaults(model.graph, but=arrays)
            _free_initializers(model)
        if outputs:
            editing.cut(model, outputs, keep_inputs=request.keep_inputs)

    return program.edited(change)


def _free_initializers(model: ModelProto) -> None:
    """Version 3 lists each as an input. In version 4, those of a subgraph would be arguments."""
    inner = (graph for graph in graphs_within(model.graph) if graph is not model.graph)
    if model.ir_version == 3 and not any(graph.initializer for graph in inner):
        model.ir_version = 4
