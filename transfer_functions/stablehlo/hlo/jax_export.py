"""What `jax.export` says of a module: its sizes' names, and the arguments that carry them."""

import re

from shapeinfer.dialects import ir
from shapeinfer.rules import Op, Value
from transfer_functions.stablehlo import HLO
from transfer_functions.stablehlo.hlo.custom_calls import target_of

_VARIABLE = re.compile(r"'([A-Za-z_]\w*)' = \{(\d{1,3})\} from specification")


@HLO.links
def link(module: ir.Module) -> None:
    functions = [each for each in module.functions.values() if each.body]
    if not any(op.name.startswith("stablehlo.") for each in functions for op in _ops(each)):
        return
    region = module.body.region
    is_export = bool(region and region.op and "jax.uses_shape_polymorphism" in region.op.attrs)
    for function in functions:
        function.host, function.is_disposable = HLO, True
        if is_export and "main" in module.functions:  # JAX leaves some reducers public
            function.can_be_entry = function.name == "main"
        if function.public:
            _name_sizes(function)
    _find_size_arguments(module)


def _ops(function: ir.Function) -> list[Op]:
    return function.body.blocks[0].ops if function.body else []


def _find_size_arguments(module: ir.Module) -> None:
    """Those that are marked, and those that they are passed on to."""
    for function in module.functions.values():
        attributes = function.op.attrs.get("arg_attrs")
        for arg, attrs in zip(function.args, attributes if isinstance(attributes, list) else ()):
            if isinstance(attrs, dict) and "jax.global_constant" in attrs:
                function.size_arguments.add(arg)
    pending = [each for each in module.functions.values() if each.size_arguments]
    while pending:
        caller = pending.pop()
        for op in caller.body.walk() if caller.body else ():
            callee = op.attrs.get("callee") if op.name == "func.call" else None
            if isinstance(callee, ir.SymbolRef) and (called := module.functions.get(callee.name)):
                pairs = zip(op.operands, called.args)
                passed = {arg for given, arg in pairs if given in caller.size_arguments}
                if not passed <= called.size_arguments:
                    called.size_arguments |= passed
                    pending.append(called)


def _name_sizes(function: ir.Function) -> None:
    """The messages of the assertions show each variable. One that is an axis's size names it.

    No name stands for two axes: that they are equal is for an assertion to require.
    """
    names: dict[tuple[Value, int], str] = {}
    for op in _ops(function):
        message = op.attrs.get("error_message") if target_of(op) == "shape_assertion" else ""
        for name, field in _VARIABLE.findall(str(message)):
            for shown in op.operands[int(field) + 1 :][:1]:
                if (axis := _axis_measured(shown)) and name not in names.values():
                    names.setdefault(axis, name)
    for arg in function.args:
        if isinstance(arg.type, ir.TensorType) and arg.type.shape:
            shape = tuple(names.get((arg, at)) for at in range(len(arg.type.shape)))
            if any(shape):
                function.bounds.setdefault(arg, []).append(ir.TensorType(ir.BUILTIN, shape, None))


def _axis_measured(size: Value) -> tuple[Value, int] | None:
    op = size.op
    if op and op.name == "stablehlo.convert" and op.operands:  # to 64 bits
        op = op.operands[0].op
    if not (op and op.name == "stablehlo.get_dimension_size" and op.operands):
        return None
    axis = op.attrs.get("dimension")
    return (op.operands[0], axis) if isinstance(axis, int) else None
