"""The custom forms of `tensor`."""

from __future__ import annotations

from collections.abc import Sequence

from shapeinfer.dialects import ir
from shapeinfer.syntax import always, element_type, formats, like_operand
from transfer_functions.mlir import TENSOR


def _element(op: ir.Op, stated: Sequence[ir.Type]) -> Sequence[ir.Type]:
    return (element_type(op.operands[0].type),)


_INSERT_SLICE = "%0 into %1<static_offsets 2> <static_sizes 3> <static_strides 4> {} : $0 into $1"

formats(TENSOR, "tensor", {
    "cast bitcast": "%0 {} : $0 to <results>",
    "dim": ("{} %0, %1 : $0", always(ir.INDEX)),
    "rank": ("%0 {} : $0", always(ir.INDEX)),
    "empty": "(%0*) {} : <results>",
    "splat": "%0(?[%1*]?) {} : <results>",
    "generate": "%0* <region> {} : <results>",
    "from_elements": "%0* {} : <results>",
    "extract": ("%0[%1*] {} : $0", _element),
    "insert": ("%0 into %1[%2*] {} : $1", like_operand(1)),
    "extract_slice":
        "%0<static_offsets 1> <static_sizes 2> <static_strides 3> {} : $0 to <results>",
    "insert_slice": (_INSERT_SLICE, like_operand(1)),
    "parallel_insert_slice": _INSERT_SLICE,
    "pad": "%0 <options> low<static_low 1> high<static_high 2> <region> {} : $0 to <results>",
    "concat": "dim(#dim) %0* {} : <signature>",
    "reshape": "%0(%1) {} : <signature>",
    "collapse_shape": "%0 #reassociation {} : $0 into <results>",
    "expand_shape":
        "%0 #reassociation (?output_shape <static_output_shape 1>?) {} : $0 into <results>",
    "gather": "%0[%1] <options> {} : <signature>",
    "scatter": "%0 into %1[%2] <options> {} : <signature>",
    "yield": "%0 {} : $0",
})  # fmt: skip
