"""What a function's body shows of the buffer views that it is given."""

import re
from collections.abc import Iterator

from shapeinfer.dialects import ir
from shapeinfer.rules import Op, Value, dtypes
from transfer_functions.iree import HAL
from transfer_functions.iree.hal.tensors import is_checked_import, is_view

_ANY = ir.TensorType(ir.BUILTIN, None, None)
_DECLARED = re.compile(r"%[^:(),]+: (?:tensor<((?:(?:\d+|\?)x)*)([su]?i\d+|b?f\d+)>)?")


def _sure_ops(function: ir.Function) -> list[Op]:
    """Those that every run gets through, unless it fails."""
    return function.body.blocks[0].ops if function.body else []


def _callee(module: ir.Module, op: Op) -> ir.Function | None:
    named = op.attrs.get("callee") if op.name in ("util.call", "func.call") else None
    return module.functions.get(named.name) if isinstance(named, ir.SymbolRef) else None


def _imported(module: ir.Module, function: ir.Function) -> Iterator[tuple[Value, ir.TensorType]]:
    """By the function itself, or by one that it calls and that has been described."""
    for op in _sure_ops(function):
        if is_checked_import(op):
            type = op.attrs.get("target_encoding", op.results[0].type if op.results else None)
            if isinstance(type, ir.TensorType):
                yield op.operands[0], type
        elif callee := _callee(module, op):
            for operand, arg in zip(op.operands, callee.args):
                yield from ((operand, t) for t in callee.bounds.get(arg, ()) if t is not _ANY)


def _declared(function: ir.Function) -> Iterator[tuple[Value, ir.TensorType]]:
    """The signature that the function had before it was wrapped, which it keeps as a text."""
    reflection = function.op.attrs.get("iree.reflection")
    text = reflection.get("iree.abi.declaration") if isinstance(reflection, dict) else None
    listed = _DECLARED.findall(text.partition(") ->")[0]) if isinstance(text, str) else []
    for arg, (sizes, element) in zip(function.args, listed):
        shape = tuple(None if size == "?" else int(size) for size in sizes.split("x")[:-1])
        short = "bool" if element == "i1" else element.removeprefix("s").replace("ui", "u")
        if dtype := dtypes.find(short):
            yield arg, ir.TensorType(ir.BUILTIN, shape, dtype)


def _describe(module: ir.Module, function: ir.Function) -> None:
    if views := [arg for arg in function.args if is_view(arg)]:
        found = dict(_declared(function)) | dict(reversed(list(_imported(module, function))))
        function.bounds.update((arg, [found.get(arg, _ANY)]) for arg in views)


def _is_wrapped(module: ir.Module, inner: ir.Function) -> bool:
    """Whether `@f$async` has an `@f` that does nothing but hand it its arguments, and fences."""
    outer = module.functions.get(inner.name.removesuffix("$async"))
    if outer is None or outer is inner or not outer.public:
        return False
    for op in _sure_ops(outer):
        if _callee(module, op) is inner:
            rest = (operand.type for operand in op.operands[len(outer.args) :])
            only_fences = all(type == ir.OtherType(HAL, "!hal.fence") for type in rest)
            return only_fences and op.operands[: len(outer.args)] == outer.args
        if op.unread or op.regions or set(op.operands) & set(outer.args):
            return False
    return False


@HAL.links
def describe_buffers(module: ir.Module) -> None:
    functions = list(module.functions.values())
    for function in (*functions, *reversed(functions)):  # a callee may stand on either side
        _describe(module, function)
    for function in functions:
        if _is_wrapped(module, function):
            # The one call stands for all that a user could make, so the two are one entry.
            function.public = False
