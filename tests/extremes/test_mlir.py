"""Programs of the upstream dialects at extreme inputs, compiled and run by MLIR's own tools."""

from random import Random

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

import shapeinfer
from tests.extremes.reports import assert_true_report
from tests.extremes.writer import Number, Writer, is_float
from tests.transfer_functions.mlir.running import outputs

TENSOR = "tensor<?x?x?xf32>"
ON_FLOATS = {"div": ["divf"], "min": ["minnumf"], "max": ["maxnumf"]}
ON_INTEGERS = {
    "div": ["divsi", "divui", "floordivsi", "ceildivui"],
    "mod": ["remui"],
    "min": ["minsi", "minui"],
    "max": ["maxsi"],
}


def spelled(dtype):
    return {"bool": "i1", "index": "index"}.get(
        dtype
    ) or f"{dtype[0]}{8 * np.dtype(dtype).itemsize}"


class Function(Writer):
    INTEGERS = ("int64", "int64", "int32", "int32", "int16", "int8")

    def define(self, dtype, text):
        self.lines.append(f"%{(name := self.name())} = {text}")
        return Number(name, dtype)

    def op(self, name, *operands, dtype=None):
        uses = ", ".join(f"%{each.name}" for each in operands)
        return self.define(
            dtype or operands[0].dtype, f"{name} {uses} : {spelled(operands[0].dtype)}"
        )

    def change(self, name, a, dtype):
        return self.define(
            dtype, f"arith.{name} %{a.name} : {spelled(a.dtype)} to {spelled(dtype)}"
        )

    def constant(self, value, dtype):
        text = f"{value:.17e}" if is_float(dtype) else value
        return self.define(dtype, f"arith.constant {text} : {spelled(dtype)}")

    def extent(self, tensor, axis):
        return self.define(
            "index", f"tensor.dim %{tensor}, %{self.constant(axis, 'index').name} : {TENSOR}"
        )

    def size(self, tensor, axis):
        return self.cast(self.extent(tensor, axis), "int64")

    def cast(self, a, dtype):
        choice = self.random.choice
        if "index" in (a.dtype, dtype):
            return self.change("index_cast", a, dtype)
        if is_float(a.dtype):  # beyond the integers the result would be poison
            a = self.binary("min", a, self.constant(2.0**62, a.dtype))
            a = self.binary("max", a, self.constant(-(2.0**62), a.dtype))
            return self.converted(self.change("fptosi", a, "int64"), dtype)
        if is_float(dtype):
            return self.change(choice(("sitofp", "sitofp", "uitofp")), a, dtype)
        grows = a.dtype == "bool" or np.dtype(dtype).itemsize > np.dtype(a.dtype).itemsize
        return self.change(choice(("extsi", "extui")) if grows else "trunci", a, dtype)

    def unary(self, name, a):
        if name == "neg":
            return self.binary("sub", self.constant(0, a.dtype), a)
        return self.op(f"math.{ {'abs': 'absi', 'round': 'roundeven'}.get(name, name) }", a)

    def binary(self, name, a, b):
        table, suffix = (ON_FLOATS, "f") if is_float(a.dtype) else (ON_INTEGERS, "i")
        return self.op(f"arith.{self.random.choice(table.get(name, [name + suffix]))}", a, b)

    def compare(self, name, a, b):
        predicate = self.random.choice(("slt", "slt", "ult")) if name == "lt" else name
        return self.op(f"arith.cmpi {predicate},", a, b, dtype="bool")

    @staticmethod
    def body(lines, result):
        return "\n".join(["{", *lines, f"scf.yield %{result.name} : {spelled(result.dtype)}", "}"])

    def branch(self, flag, *sides):
        then, otherwise = (self.body(*side) for side in sides)
        return self.define("int64", f"scf.if %{flag.name} -> (i64) {then} else {otherwise}")

    def loop(self, trips, first, counter, carried, lines, last):
        start, step = (self.constant(value, "int64").name for value in (0, 1))
        head = f"scf.for %{counter.name} = %{start} to %{trips.name} step %{step}"
        state = f"iter_args(%{carried.name} = %{first.name}) -> ({spelled(first.dtype)}) : i64"
        return self.define(first.dtype, f"{head} {state} {self.body(lines, last)}")

    def resized(self, tensor):
        lead, rows, columns = (self.extent(tensor, axis) for axis in range(3))
        grown = self.op("arith.addi", rows, self.cast(self.below(3), "index"))
        sizes = ", ".join(f"%{each.name}" for each in (lead, columns, grown))
        return self.define("tensor", f"tensor.empty({sizes}) : {TENSOR}").name

    def of_its_own(self):
        choice, dtype = self.random.choice, self.random.choice(self.INTEGERS)
        a, b = self.pick(dtype), self.operand(dtype)
        match self.random.randrange(7):
            case 3 | 4:
                return self.through_tensors(self.converted(a, "int32"), self.converted(b, "int32"))
            case 0:
                return self.op(
                    f"arith.{choice(('shli', 'shrsi', 'shrui'))}",
                    a,
                    self.constant(choice((1, 7)), dtype),
                )
            case 1:
                return self.op(f"arith.{choice(('andi', 'xori', 'maxui'))}", a, b)
            case 2:
                return self.define(
                    dtype,
                    f"arith.select %{self.guard().name}, %{a.name}, %{b.name} : {spelled(dtype)}",
                )
        i, j = (self.cast(each, "index").name for each in (a, b))
        text = choice(
            (
                f"index.{choice(('add', 'mul', 'maxs', 'minu'))} %{i}, %{j}",
                f"shape.{choice(('add', 'mul'))} %{i}, %{j} : index, index -> index",
                f"affine.{choice(('min', 'max'))} affine_map<()[a, b] -> (a + b, 7)>()[%{i}, %{j}]",
            )
        )
        return self.cast(self.define("index", text), "int64")

    def through_tensors(self, a, b):
        type = "tensor<2xi32>"
        pair = self.define("tensor", f"tensor.from_elements %{a.name}, %{b.name} : {type}").name
        with self.region(element := Number(self.name(), "int32")) as lines:
            self.numbers.append(self.cast(self.define("index", "linalg.index 0 : index"), "int32"))
            last = self.on_integers(self.binary("mul", element, self.numbers[-1]))
        generic = (
            "linalg.generic {indexing_maps = [affine_map<(i) -> (i)>],",
            'iterator_types = ["parallel"]}',
            f" outs(%{pair} : {type}) {{ ^bb0(%{element.name}: i32):",
            *lines,
            f"linalg.yield %{last.name} : i32 }} -> {type}",
        )
        tosa = f"tosa.add %{pair}, %{pair} : ({type}, {type}) -> {type}"
        text = self.random.choice(
            ("\n".join(generic), tosa, f"arith.muli %{pair}, %{pair} : {type}")
        )
        made, at = self.define("tensor", text), self.constant(1, "index")
        return self.define("int32", f"tensor.extract %{made.name}[%{at.name}] : {type}")

    def text(self):
        given = [each for each in self.numbers if each.name.startswith("k_")]
        args = [
            f"%x: {TENSOR}",
            f"%y: {TENSOR}",
            *(f"%{n}: {spelled(dtype)}" for n, dtype in given),
        ]
        self.results = [self.converted(each, "int64").name for each in self.numbers]
        types = ", ".join(["i64"] * len(self.results))
        last = f"return {', '.join(f'%{name}' for name in self.results)} : {types}"
        return "\n".join(
            [f"func.func @main({', '.join(args)}) -> ({types}) {{", *self.lines, last, "}"]
        )


@settings(max_examples=settings().max_examples // 10)
@given(seed=st.integers(0, 2**32))
def test_report_and_refined_program_agree_with_the_runs(compiler, seed):
    random = Random(seed)
    made = Function(random).write(random.randint(10, 30))
    program = shapeinfer.parse(text := made.text())
    runs = [
        each for each in (made.inputs() for _ in range(16)) if each["x"].size + each["y"].size < 200
    ]
    args = [list(inputs.values()) for inputs in runs]
    before = outputs(compiler, text, *args)
    np.testing.assert_equal(outputs(compiler, str(shapeinfer.refine(program)), *args), before)
    report = shapeinfer.infer(program).to_json()
    for inputs, results in zip(runs, before):
        given = {f"%{name}": array for name, array in inputs.items()}
        assert_true_report(
            report, given, {f"%{n}": array for n, array in zip(made.results, results)}
        )
