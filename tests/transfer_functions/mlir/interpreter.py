"""Runs the ops of our random programs in numpy, and holds each value against its declared type."""

import operator
from functools import reduce

import numpy as np

from shapeinfer import ir

DYNAMIC = -(2**63)


def _signed(number, type):
    bits = type.dtype.bits
    return (number + 2 ** (bits - 1)) % 2**bits - 2 ** (bits - 1)


def _quotient(a, b):
    return abs(a) // abs(b) * (1 if a * b >= 0 else -1)


_SIGNED = {
    "addi": operator.add, "subi": operator.sub, "muli": operator.mul, "maxsi": max, "minsi": min,
    "andi": operator.and_, "ori": operator.or_, "xori": operator.xor, "divsi": _quotient,
    "remsi": lambda a, b: a - b * _quotient(a, b), "floordivsi": operator.floordiv,
    "ceildivsi": lambda a, b: -(-a // b), "index_cast": int, "addf": operator.add,
}  # fmt: skip
_UNSIGNED = {"maxui": max, "minui": min, "index_castui": int}
_ORDERS = [operator.eq, operator.ne, *[operator.lt, operator.le, operator.gt, operator.ge] * 2]


def _lists(op, operands, *names):
    rest = iter(operands)
    return [[next(rest) if n == DYNAMIC else n for n in op.attrs[name]] for name in names]


def _sizes(op, operands):
    rest = iter(operands)
    return [next(rest) if size is None else size for size in op.results[0].type.shape]


def _window(op, operands):
    offsets, sizes = _lists(op, operands, "static_offsets", "static_sizes")
    return tuple(slice(offset, offset + size) for offset, size in zip(offsets, sizes))


def _plain(op, args):
    """The result of an op without control flow. Every body of a tensor yields 1."""
    dialect, _, name = op.name.partition(".")
    if dialect == "arith" and (name in _UNSIGNED or op.attrs.get("predicate", 0) >= 6):
        args = [arg % 2 ** op.operands[0].type.dtype.bits for arg in args]
    match name:
        case "constant":
            value = op.attrs["value"]
            return value.load() if isinstance(value, ir.Literal) else value
        case "cmpi":
            return _ORDERS[op.attrs["predicate"]](*args)
        case "select":
            return args[1 if args[0] else 2]
        case "min" | "max":
            return (min if name == "min" else max)(op.attrs["map"].apply(args[:1], args[1:]))
        case "absf":
            return abs(args[0])
        case "cast":
            return args[0]
        case "dim":
            return args[0].shape[args[1]]
        case "shape_of" | "const_shape" | "from_elements":
            return np.array(args[0].shape if name == "shape_of" else op.attrs.get("shape", args))
        case "extract" | "get_extent":
            return args[0][args[1]].item()
        case "num_elements":
            return args[0].prod().item()
        case "splat" | "generate":
            return np.ones(_sizes(op, args[name == "splat" :]))
        case "extract_slice":
            return args[0][_window(op, args[1:])]
        case "insert_slice":
            made = args[1].copy()
            made[_window(op, args[2:])] = args[0]
            return made
        case "pad":
            edges = zip(*_lists(op, args[1:], "static_low", "static_high"))
            return np.pad(args[0], list(edges), constant_values=1)
        case "concat":
            return np.concatenate(args)
        case "collapse_shape":
            return args[0].ravel()
        case "expand_shape":
            return args[0].reshape(*_lists(op, args[1:], "static_output_shape"))
        case "reshape":
            return args[0].reshape(args[1])
    return (_SIGNED | _UNSIGNED)[name](*args)


class Run:
    def __init__(self, program, args):
        self.program, self.env = program, {}
        self.results = self.region(program.function("main").body, args)

    def define(self, targets, values):
        for target, value in zip(targets, values, strict=True):
            if isinstance(target.type, ir.TensorType):
                actual = target.type.with_shape(value.shape)
                assert target.type.is_compatible(actual), f"{target} has the shape {value.shape}"
            elif target.type.kind != "float":
                value = _signed(int(value), target.type)
            self.env[target] = value

    def region(self, region, args=()):
        block = region.blocks[0]
        while True:
            self.define(block.args, args)
            for op in block.ops[:-1]:
                self.define(op.results, self.op(op, [self.env[each] for each in op.operands]))
            last = block.ops[-1]
            args = [self.env[each] for each in last.operands]
            if not last.successors:
                return args
            block, args = self.jump(last, args)

    def jump(self, op, args):
        if op.name == "cf.br":
            return op.successors[0], args
        cases = op.attrs.get("case_values", [0])
        taken = cases.index(args[0]) + 1 if args[0] in cases else 0
        start = 1 + sum(len(block.args) for block in op.successors[:taken])
        return op.successors[taken], args[start:][: len(op.successors[taken].args)]

    def op(self, op, args):
        if op.name == "scf.if":
            return self.region(op.regions[0 if args[0] else 1])
        if op.name == "scf.for":
            counters, body = range(*args[:3]), op.regions[0]
            return reduce(lambda carried, i: self.region(body, [i, *carried]), counters, args[3:])
        while op.name == "scf.while":
            go_on, *args = self.region(op.regions[0], args)
            if not go_on:
                return args
            args = self.region(op.regions[1], args)
        return [_plain(op, args)]
