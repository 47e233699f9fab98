"""Runs torch-mlir programs on PyTorch, op by op. It shares only the reader with the product.

    results = execute(text, torch.ones(2, 3))

Every declared tensor type is checked as its value is made. A `!torch.vtensor` is a contiguous
tensor that shares memory with nothing; a `!torch.tensor` is PyTorch's own object.
"""

import operator

import pytest

import shapeinfer
from shapeinfer import ir
from transfer_functions.torch import TORCH

torch = pytest.importorskip("torch")

DTYPES = [
    torch.uint8, torch.int8, torch.int16, torch.int32, torch.int64, torch.float16, torch.float32,
    torch.float64, torch.complex32, torch.complex64, torch.complex128, torch.bool, torch.qint8,
    torch.quint8, torch.qint32, torch.bfloat16,
]  # fmt: skip
MEMORY_FORMATS = [
    torch.contiguous_format, torch.preserve_format, torch.channels_last, torch.channels_last_3d,
]  # fmt: skip
# The dialect passes these as numbers.
ENUMS = {"ScalarType": DTYPES, "MemoryFormat": MEMORY_FORMATS, "Layout": [torch.strided]}


def _copy(tensor):
    return tensor.clone(memory_format=torch.contiguous_format)


def _overwrite(value, target):
    assert value.shape == target.shape
    target.copy_(value.clone())


def _raise(message, *_):
    raise RuntimeError(message)


def _changing(method):
    return lambda items, *args: (method(items, *args), items)[1]


# What PyTorch's dispatcher lacks, or would do on a copy of a list.
PLAIN = {
    "constant.none": lambda: None,
    "tensor_static_info_cast": lambda value: value,
    "derefine": lambda value: value,
    "prim.unchecked_cast": lambda value: value,
    "prim.Uninitialized": lambda: None,
    "copy.to_tensor": _copy,
    "copy.to_vtensor": _copy,
    "overwrite.tensor.contents": _overwrite,
    "prim.ListConstruct": lambda *items: list(items),
    "prim.TupleConstruct": lambda *items: items,
    "prim.ListUnpack": list,
    "prim.TupleUnpack": list,
    "prim.TupleIndex": operator.getitem,
    "prim.RaiseException": _raise,
    "prim.Print": lambda *_: None,
    "prim.dtype": lambda tensor: DTYPES.index(tensor.dtype),
    "prim.device": lambda tensor: tensor.device,
    "prim.layout": lambda tensor: 0,
    "prim.NumToTensor.Scalar": lambda n: torch.tensor(n, dtype=_widest(n)),
    "aten.__getitem__.t": operator.getitem,
    "aten.__is__": operator.is_,
    "aten.__isnot__": operator.is_not,
    "aten.remainder.int": operator.mod,  # PyTorch's kills the process if it is given 0
    "aten.len.t": len,
    "aten.list.t": list,
    "aten.add.t": operator.add,
    "aten.slice.t": lambda items, *bounds: items[slice(*bounds)],
    "aten.append.t": _changing(list.append),
    "aten.extend.t": list.extend,
    "aten.insert.t": list.insert,
    "aten._set_item.t": _changing(operator.setitem),
    "aten.pop.t": list.pop,
    "aten.size": lambda tensor: list(tensor.shape),
    "aten.size.int": lambda tensor, dim: tensor.size(dim),
    "symbolic_int": lambda: None,
}


def _widest(number):
    return torch.float64 if isinstance(number, float) else None


def call_aten(name, args):
    """Call `aten.add.Tensor` with all its arguments by position, as the dialect gives them."""
    namespace, stem, *overload = name.replace("hacked_twin", "default").split(".")
    packet = getattr(getattr(torch.ops, namespace), stem)
    function = getattr(packet, overload[0] if overload else "default")
    positional, keywords = [], {}
    for parameter, value in zip(function._schema.arguments, args):
        for kind, members in ENUMS.items():
            if kind in str(parameter.real_type) and isinstance(value, int):
                value = members[value]
        if parameter.kwarg_only:
            keywords[parameter.name] = value
        else:
            positional.append(value)
    return function(*positional, **keywords)


def _as_declared(value, declared):
    if isinstance(declared, ir.TensorType) and value is not None:
        if declared.dtype:
            assert value.dtype == getattr(torch, declared.dtype.name), (value.dtype, declared)
        actual = ir.TensorType(TORCH, tuple(value.shape), None)
        assert declared.is_compatible(actual), (value.shape, declared)
        return value if declared.mutable else _copy(value)
    return value


class Executor:
    """`observe(value, contents)` sees every definition. `extra` gives ops of the test's own."""

    def __init__(self, module, observe=None, extra=None):
        self.module, self.observe, self.plain = module, observe, PLAIN | (extra or {})

    def call(self, function, args):
        return self.block(function.body.blocks[0], args, {})

    def block(self, block, args, env):
        self.define(block.args, args, env)
        *ops, last = block.ops
        for op in ops:
            self.define(op.results, self.op(op, [env[each] for each in op.operands], env), env)
        return [env[each] for each in last.operands]

    def define(self, values, contents, env):
        for value, content in zip(values, contents, strict=True):
            env[value] = _as_declared(content, value.type)
            if self.observe:
                self.observe(value, env[value])

    def op(self, op, args, env):
        name = op.name.removeprefix("torch.")
        blocks = [region.blocks[0] for region in op.regions]
        match name:
            case "prim.If":
                return self.block(blocks[0 if args[0] else 1], [], env)
            case "prim.Loop":
                trips, go_on, *carried = args
                for number in range(trips):
                    if not go_on:
                        break
                    go_on, *carried = self.block(blocks[0], [number, *carried], env)
                return carried
            case "shape.calculate" | "dtype.calculate":
                return self.block(blocks[0], [], env)
            case "func.call":
                return self.call(self.module.functions[op.attrs["callee"].name], args)
            case "runtime.assert":
                return [] if args[0] else _raise(op.attrs["message"])
            case "bind_symbolic_shape":
                return []
            case "vtensor.literal" | "tensor.literal":
                return [torch.from_numpy(op.attrs["value"].load().copy())]
            case "constant.device":
                return [torch.device(op.attrs["value"])]
            case "constant.int" | "constant.float" | "constant.bool" | "constant.str":
                return [op.attrs["value"]]
        result = self.plain[name](*args) if name in self.plain else call_aten(name, args)
        if len(op.results) != 1 or name.endswith("Unpack"):
            return list(result) if op.results else []
        return [result]


def execute(program, *args, function=None, observe=None, extra=None):
    """The results of a function of `program`, which may be text."""
    program = shapeinfer.parse(program) if isinstance(program, str) else program
    return Executor(program.modules[0], observe, extra).call(program.function(function), args)
