"""What `jax.export` says of a function: its sizes' names, and the arguments that carry them."""

import re

from shapeinfer.dialects import ir
from shapeinfer.rules import Op
from transfer_functions.stablehlo import HLO
from transfer_functions.stablehlo.hlo.custom_calls import target_of

_VARIABLE = re.compile(r"Expected value >= 1 for dimension variable '([A-Za-z_]\w*)'")


@HLO.annotates
def annotate(function: ir.Function) -> None:
    if function.body is None:
        return
    ops, attributes = function.body.blocks[0].ops, function.op.attrs.get("arg_attrs")
    for arg, attrs in zip(function.args, attributes if isinstance(attributes, list) else ()):
        if isinstance(attrs, dict) and "jax.global_constant" in attrs:
            function.size_arguments.add(arg)
    if function.size_arguments or any(op.name.startswith("stablehlo.") for op in ops):
        function.host, function.is_disposable = HLO, True
        taken: set[object] = set()
        for op in ops if function.public else ():
            if target_of(op) == "shape_assertion":
                _name_a_size(function, op, taken)


def _name_a_size(function: ir.Function, assertion: Op, taken: set[object]) -> None:
    """Each variable has an assertion that shows it. One that is the size of an axis names it.

    No name stands for two axes: that they are equal is for another assertion to require.
    """
    found = _VARIABLE.search(str(assertion.attrs.get("error_message")))
    source = assertion.operands[1].op if found and len(assertion.operands) > 1 else None
    if source and source.name == "stablehlo.convert" and source.operands:  # to 64 bits
        source = source.operands[0].op
    if not (found and source and source.name == "stablehlo.get_dimension_size" and source.operands):
        return
    arg, axis = source.operands[0], source.attrs.get("dimension")
    if not (arg in function.args and isinstance(arg.type, ir.TensorType) and arg.type.shape):
        return
    if taken.isdisjoint([found[1], (arg, str(axis))]):
        taken.update([found[1], (arg, str(axis))])
        shape = tuple(found[1] if at == axis else None for at in range(len(arg.type.shape)))
        function.bounds.setdefault(arg, []).append(ir.TensorType(ir.BUILTIN, shape, None))
