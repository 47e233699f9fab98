"""Programs of the torch dialect at extreme inputs, on PyTorch."""

from functools import partial
from random import Random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import shapeinfer
from tests.extremes.reports import assert_true_report, fits_memory
from tests.extremes.writer import FLOATS, PRIME, Number, Writer, extreme, is_float
from tests.transfer_functions.torch import executor
from tests.transfer_functions.torch.executor import DTYPES, torch

TENSOR, INT, FLOAT, BOOL = "!torch.vtensor", "!torch.int", "!torch.float", "!torch.bool"
ELEMENTS = {"int64": "si64", "int32": "si32", "int8": "si8", "uint8": "ui8"}
LITERALS = {bool: BOOL, int: INT, float: FLOAT, str: "!torch.str"}


class Scalars(Writer):
    """The numbers are TorchScript's ints and floats."""

    INTEGERS, REALS = ("int64",), ("float64",)

    def __init__(self, random):
        super().__init__(random)
        self.types = dict.fromkeys("xy", "!torch.vtensor<[?,?,?],f32>")
        self.types |= {each.name: self.argument_type(each.dtype) for each in self.numbers}
        self.signature = ", ".join(f"%{name}: {type}" for name, type in self.types.items())

    def argument_type(self, dtype):
        return INT

    def type(self, dtype):
        return BOOL if dtype == "bool" else FLOAT if is_float(dtype) else INT

    def define(self, type, text):
        self.lines.append(f"%{(name := self.name())} = {text}")
        self.types[name] = type
        return name

    def spell(self, operand):
        """The name of a value for it. A string is such a name, unless it is in quotes."""
        if isinstance(operand, Number):
            return operand.name
        if isinstance(operand, str) and operand in self.types:
            return operand
        if isinstance(operand, list):
            names = list(map(self.spell, operand))
            item = self.types[names[0]].removeprefix("!torch.").partition("<")[0]
            return self.op("prim.ListConstruct", f"!torch.list<{item}>", *names)
        if operand is None:
            return self.define("!torch.none", "torch.constant.none")
        type = LITERALS[operand.__class__]
        text = f"{operand:.17e}" if type == FLOAT else str(operand).lower()
        return self.define(type, f"torch.constant.{type.removeprefix('!torch.')} {text}")

    def op(self, name, type, *operands):
        names = list(map(self.spell, operands))
        uses, types = ", ".join(f"%{n}" for n in names), ", ".join(map(self.types.get, names))
        name = name if name.startswith("prim") else f"aten.{name}"
        return self.define(type, f'"torch.{name}"({uses}) : ({types}) -> {type}')

    def number(self, name, dtype, *operands):
        return Number(self.op(name, self.type(dtype), *operands), dtype)

    def scalar(self, number):
        return number.name

    def from_scalar(self, name, dtype="int64"):
        return Number(name, dtype)

    def constant(self, value, dtype):
        return self.from_scalar(self.spell(float(value) if is_float(dtype) else value), dtype)

    def size(self, tensor, axis):
        return self.from_scalar(self.op("size.int", INT, tensor, axis))

    def cast(self, a, dtype):
        if is_float(a.dtype):  # beyond the ints there is no defined value
            a = self.binary("min", a, self.constant(2.0**62, a.dtype))
            a = self.binary("max", a, self.constant(-(2.0**62), a.dtype))
        return self.number(f"{'Float' if is_float(dtype) else 'Int'}.{self.kind(a)}", dtype, a)

    def kind(self, a):
        return self.type(a.dtype).removeprefix("!torch.")

    def unary(self, name, a):
        if name in ("floor", "ceil"):
            return self.cast(self.number(f"{name}.float", "int64", a), a.dtype)
        return self.number(f"{'prim.' * (name == 'abs')}{name}.{self.kind(a)}", a.dtype, a)

    def binary(self, name, a, b):
        division = "div" if is_float(a.dtype) else "floordiv"
        names = {"min": "prim.min", "max": "prim.max", "mod": "remainder", "div": division}
        return self.number(f"{names.get(name, name)}.{self.kind(a)}", a.dtype, a, b)

    def compare(self, name, a, b):
        return self.number(f"{name}.int", "bool", a, b)

    def branch(self, flag, *sides):
        type = self.type("int64")
        then, otherwise = (
            "\n".join(["{", *lines, f"torch.prim.If.yield %{result.name} : {type}", "}"])
            for lines, result in sides
        )
        text = f"torch.prim.If %{self.scalar(flag)} -> ({type}) {then} else {otherwise}"
        return Number(self.define(type, text), "int64")

    @staticmethod
    def counter_lines(counter):
        return counter.name, []

    def region(self, *args):
        self.types |= {each.name: self.type(each.dtype) for each in args}
        return super().region(*args)

    def loop(self, trips, first, counter, carried, lines, last):
        type, yes, (index, start) = (
            self.type(first.dtype),
            self.spell(True),
            self.counter_lines(counter),
        )
        text = [
            f"torch.prim.Loop %{self.scalar(trips)}, %{yes}, init(%{first.name}) {{",
            f"^bb0(%{index}: {INT}, %{carried.name}: {type}):",
            *start,
            *lines,
            f"torch.prim.Loop.condition %{yes}, iter(%{last.name} : {type})",
            f"}} : ({INT}, {BOOL}, {type}) -> {type}",
        ]
        return Number(self.define(type, "\n".join(text)), first.dtype)

    def resized(self, tensor):
        choice, axis = self.random.choice, self.random.choice((1, 2))
        lead, rows, columns = (self.op("size.int", INT, tensor, at) for at in range(3))
        match self.random.randrange(7):
            case 0:
                return self.op(
                    "view", TENSOR, tensor, [lead, self.op("mul.int", INT, rows, columns), 1]
                )
            case 1:
                both = [
                    self.op("tensor_static_info_cast", TENSOR, each)
                    for each in (tensor, choice("xy"))
                ]
                return self.op("cat", TENSOR, both, axis)
            case 2 | 3:
                start = choice((0, 1, -1, self.scalar(self.operand("int64"))))
                end = choice((10**9, 2**31 - 1, 2**63 - 1, self.scalar(self.operand("int64"))))
                return self.op("slice.Tensor", TENSOR, tensor, axis, start, end, choice((1, 2)))
            case 4:
                scale = abs(choice(FLOATS[:-2]))
                return self.op("upsample_nearest1d.vec", TENSOR, tensor, None, [scale])
            case 5:
                return self.op("repeat", TENSOR, tensor, [1, 1, self.scalar(self.below(3))])
        return self.op("transpose.int", TENSOR, tensor, 1, 2)

    def of_its_own(self):
        a, b, choice = self.pick("int64"), self.operand("int64"), self.random.choice
        match self.random.randrange(6):
            case 0:
                return self.number(choice(("sum.int", "prim.max.self_int")), "int64", [a, b, a])
            case 1:
                return self.number("__range_length", "int64", a, b, choice((1, 2, -1)))
            case 2:
                return self.number("__derive_index", "int64", a, b, self.operand("int64"))
            case 3:
                name = choice(("__lshift__.int", "__rshift__.int"))
                return self.number(name, "int64", a, choice((1, 31, 40)))
            case 4:
                end, dtype = self.op("add.int", INT, b, 3), choice((None, 6, 7))
                steps = self.op("arange.start", TENSOR, b, end, dtype, None, None, None)
                return self.size(steps, 0)
        return self.number("numel", "int64", self.recent(self.tensors))

    def text(self):
        """Each integer also becomes a size, so that the report says what it is taken to be."""
        results = [each.name for each in self.numbers] + self.tensors[2:]
        for each in self.numbers:
            rest = self.op("remainder.int", INT, self.scalar(self.converted(each, "int64")), PRIME)
            results.append(self.op("zeros", TENSOR, [0, rest], None, None, None, None))
        types = ", ".join(map(self.types.get, results))
        last = f"return {', '.join(f'%{name}' for name in results)} : {types}"
        text = "\n".join(
            [f"func.func @main({self.signature}) -> ({types}) {{", *self.lines, last, "}"]
        )
        return text.replace("aten.tensor_static_info_cast", "tensor_static_info_cast")

    def arguments(self, inputs):
        return [torch.from_numpy(a) if a.ndim else int(a) for a in inputs.values()]


class Tensors(Scalars):
    """The numbers are tensors of rank 0."""

    INTEGERS = ("int64", "int64", "int32", "int32", "int8", "uint8")
    REALS = Writer.REALS

    def argument_type(self, dtype):
        return f"!torch.vtensor<[],{ELEMENTS[dtype]}>"

    def type(self, dtype):
        return TENSOR

    def write(self, steps):
        casts = (self.number("tensor_static_info_cast", each.dtype, each) for each in self.numbers)
        self.numbers = list(casts)
        return super().write(steps)

    def scalar(self, number):
        name, type = ("Bool", BOOL) if number.dtype == "bool" else ("Int", INT)
        return self.op(f"{name}.Tensor", type, number)

    def from_scalar(self, name, dtype="int64"):
        return self.cast(self.op("prim.NumToTensor.Scalar", TENSOR, name), dtype)

    def cast(self, a, dtype):
        return self.number(
            "to.dtype", dtype, a, DTYPES.index(getattr(torch, dtype)), False, False, None
        )

    def unary(self, name, a):
        return self.number(name, a.dtype, a)

    def binary(self, name, a, b):
        if name in ("add", "sub"):
            return self.number(f"{name}.Tensor", a.dtype, a, b, 1)
        if name == "div" and not is_float(a.dtype):
            return self.number(
                "div.Tensor_mode", a.dtype, a, b, self.random.choice(('"floor"', '"trunc"'))
            )
        names = {"min": "minimum", "max": "maximum", "mod": "remainder.Tensor"}
        return self.number(names.get(name, f"{name}.Tensor"), a.dtype, a, b)

    def compare(self, name, a, b):
        return self.number(f"{name}.Tensor", "bool", a, b)

    @staticmethod
    def counter_lines(counter):
        index = f"{counter.name}_index"
        return index, [
            f"%{counter.name} = torch.prim.NumToTensor.Scalar %{index} : {INT} -> {TENSOR}"
        ]

    def of_its_own(self):
        choice = self.random.choice
        dtype = choice((*self.INTEGERS, "float32"))
        a, b = self.pick(dtype), self.operand(dtype)
        wide = choice((extreme(self.random, "int64"), 300, self.scalar(self.pick("int64"))))
        match self.random.randrange(6):
            case 0:
                all_three = self.op("stack", TENSOR, [a, b, self.operand(dtype)], 0)
                made = self.op(choice(("sum", "prod")), TENSOR, all_three, None)
            case 1:
                made = self.op(choice(("lt.Scalar", "eq.Scalar", "mul.Scalar")), TENSOR, a, wide)
            case 2:
                made = self.op("pow.Tensor_Scalar", TENSOR, a, choice((2, 3, 4)))
            case 3:
                alpha = choice((0.7, 0.1, 3)) if is_float(dtype) else 3
                made = self.op("floor", TENSOR, self.op("sub.Tensor", TENSOR, b, a, alpha))
            case 4:
                made = self.op(
                    choice(("floor_divide", "fmod.Tensor")), TENSOR, a, self.divisor(dtype)
                )
            case _:
                made = self.op("div.Scalar", TENSOR, a, choice((2, 3, 49)))
        return self.cast(made, "int64")

    def arguments(self, inputs):
        return list(map(torch.from_numpy, inputs.values()))


def upsampled(tensor, *args):
    """The kernel lists the indices of its result, even if that has no elements."""
    _, *sizes = tensor.shape
    one = torch.empty(1, *sizes, device="meta")
    if not (one.numel() and (on_meta := torch.ops.aten.upsample_nearest1d.vec(one, *args)).numel()):
        raise RuntimeError("there is nothing to sample")
    return tensor.new_zeros(len(tensor), *on_meta.shape[1:])


execute = partial(executor.execute, extra={"aten.upsample_nearest1d.vec": upsampled})


def as_array(value):
    return value.numpy() if isinstance(value, torch.Tensor) else np.array(value)


def outcome(program, args):
    """The results, and each number and tensor that stands in no region."""
    seen, main = {}, program.function("main").op

    def observe(value, contents):
        if value.op and value.op.enclosing is main and isinstance(contents, int | torch.Tensor):
            seen[value.name] = as_array(contents)

    try:
        return execute(program, *args, observe=observe), seen
    except RuntimeError:
        return None, seen


@pytest.mark.parametrize("writer", [Scalars, Tensors])
@settings(max_examples=settings().max_examples // 2)
@given(seed=st.integers(0, 2**32))
def test_report_and_refined_program_agree_with_the_runs(writer, seed):
    random = Random(seed)
    made = writer(random).write(random.randint(2, 8))
    program = shapeinfer.parse(made.text())
    runs = [
        (each, *outcome(program, made.arguments(each)))
        for each in (made.inputs() for _ in range(8))
    ]
    runs = [
        (inputs, results, seen) for inputs, results, seen in runs if results and fits_memory(seen)
    ]
    try:
        refined = shapeinfer.parse(str(shapeinfer.refine(program)))
    except shapeinfer.ConflictError:
        assert not any(all(seen[f"%{name}"].size for name in made.tensors[2:]) for *_, seen in runs)
        return
    report = shapeinfer.infer(program).to_json()
    for inputs, results, seen in runs:
        for expected, actual in zip(
            results, execute(refined, *made.arguments(inputs)), strict=True
        ):
            assert np.array_equal(as_array(expected), as_array(actual)), inputs
        assert_true_report(report, {f"%{name}": array for name, array in inputs.items()}, seen)
