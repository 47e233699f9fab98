"""Random programs that run for every input, and whose types state no size."""

from itertools import count

import numpy as np

from tests.transfer_functions.mlir.shorthand import main

_BINARY = "addi subi muli maxsi minsi maxui minui andi ori xori"
_DIVISIONS = "divsi remsi floordivsi ceildivsi"
_PREDICATES = "eq ne slt sle sgt sge ult ule ugt uge"
_TYPES = ("index", "V", "M")


class Writer:
    """Each method that is named for ops writes them, and returns the value that they make."""

    def __init__(self, random):
        self.random, self.serial, self.lines, self.depth = random, count(), [], 0
        self.values = [("%n", "index"), ("%x", "V"), ("%y", "V"), ("%m", "M")]

    def name(self):
        return f"%v{next(self.serial)}"

    def op(self, text):
        self.lines.append(f"{(name := self.name())} = {text}")
        return name

    def word(self, words):
        return self.random.choice(words.split())

    def pick(self, type):
        if type == "index" and self.random.random() < 0.3:
            return f"%c{self.random.randint(-1, 4)}"
        fitting = [name for name, each in self.values if each == type]
        return self.random.choice(fitting[-self.random.choice([1, 3, 99]) :])

    def arith(self, name, a, b):
        return self.op(f"arith.{name} {a}, {b} : index")

    def up_to(self, most):
        return self.arith("minsi", self.arith("maxsi", self.pick("index"), "%c0"), most)

    def dim(self, tensor, type="V", axis=0):
        return self.op(f"tensor.dim {tensor}, %c{axis} : {type}")

    def condition(self):
        a, b = self.pick("index"), self.pick("index")
        return self.op(f"arith.cmpi {self.word(_PREDICATES)}, {a}, {b} : index")

    def window(self, size):
        offset = self.up_to(size)
        return offset, self.random.choice(
            [room := self.arith("subi", size, offset), self.up_to(room)]
        )

    def shape(self, type="M"):
        return self.op(f"shape.shape_of {self.pick(type)} : {type} -> S")

    def number(self):
        a, b, random = self.pick("index"), self.pick("index"), self.random
        match random.randrange(12):
            case 0 | 1:
                return self.arith("remsi", self.arith(self.word(_BINARY), a, b), "%c50")
            case 2:
                return self.arith(self.word(_DIVISIONS), a, self.word("%c2 %c3 %c-2"))
            case 3:
                return self.op(f"arith.select {self.condition()}, {a}, {b} : index")
            case 4:
                narrow = self.word("i1 i3 i8 i32 i64")
                cut = self.op(f"arith.index_cast {a} : index to {narrow}")
                twice = self.op(f"arith.{self.word(_BINARY)} {cut}, {cut} : {narrow}")
                back = self.op(
                    f"arith.{self.word('index_cast index_castui')} {twice} : {narrow} to index"
                )
                return self.arith("remsi", back, "%c50")
            case 5:
                map = "affine_map<(a)[b] -> (a mod 3 + b, a ceildiv 2, b floordiv 3 - a)>"
                return self.op(f"affine.{self.word('min max')} {map}({a})[{b}]")
            case 6:
                pair = self.op(f"tensor.from_elements {a}, {b} : tensor<2xindex>")
                return self.op(f"tensor.extract {pair}[{self.up_to('%c1')}] : tensor<2xindex>")
            case 7:
                return self.op(
                    f"shape.get_extent {self.shape()}, {self.up_to('%c1')} : S, index -> index"
                )
            case 8:
                return self.op(f"shape.num_elements {self.shape()} : S -> index")
            case 9:
                return self.dim(self.pick("M"), "M", random.randrange(2))
        return self.dim(self.pick("V"))

    def vector(self):
        a, b = self.pick("V"), self.pick("V")
        match self.random.randrange(8):
            case 0:
                return self.op(f"tensor.splat %one[{self.up_to('%c4')}] : V")
            case 1:
                offset, size = self.window(self.dim(a))
                return self.op(f"tensor.extract_slice {a}[{offset}] [{size}] [%c1] : V to V")
            case 2:
                offset, size = self.window(self.arith("minsi", self.dim(a), self.dim(b)))
                part = self.op(f"tensor.extract_slice {a}[0] [{size}] [1] : V to V")
                return self.op(
                    f"tensor.insert_slice {part} into {b}[{offset}] [{size}] [1] : V into V"
                )
            case 3:
                edges = f"low[{self.up_to('%c2')}] high[{self.up_to('%c1')}]"
                body = f"^bb0({self.name()}: index): tensor.yield %one : f32"
                return self.op(f"tensor.pad {a} {edges} {{ {body} }} : V to V")
            case 4:
                return self.op(f"tensor.concat dim(0) {a}, {self.word('%x %y')} : (V, V) -> V")
            case 5:
                return self.op(f"tensor.collapse_shape {self.pick('M')} [[0, 1]] : M into V")
            case 6:
                return self.op(f"arith.select {self.condition()}, {a}, {b} : V")
        return self.op(f"arith.addf {a}, {self.op(f'math.absf {a} : V')} : V")

    def matrix(self):
        vector, matrix = self.pick("V"), self.pick("M")
        rows, columns = (self.dim(matrix, "M", axis) for axis in (0, 1))
        match self.random.randrange(4):
            case 0:
                sizes = self.random.sample([self.dim(vector), "%c1"], 2)
                shape = f"output_shape [{', '.join(sizes)}]"
                return self.op(f"tensor.expand_shape {vector} [[0, 1]] {shape} : V into M")
            case 1:
                sizes = ", ".join(self.random.sample([rows, columns], 2))
                shape = self.op(f"tensor.from_elements {sizes} : tensor<2xindex>")
                return self.op(f"tensor.reshape {matrix}({shape}) : (M, tensor<2xindex>) -> M")
            case 2:
                offsets, sizes = map(", ".join, zip(self.window(rows), self.window(columns)))
                return self.op(
                    f"tensor.extract_slice {matrix}[{offsets}] [{sizes}] [1, 1] : M to M"
                )
        body = f"^bb0({self.name()}: index, {self.name()}: index): tensor.yield %one : f32"
        return self.op(f"tensor.generate {self.up_to('%c3')}, {self.up_to('%c3')} {{ {body} }} : M")

    def statements(self, most):
        for _ in range(self.random.randint(1, most)):
            if self.depth < 2 and self.random.random() < 0.2:
                types = self.random.choices(_TYPES, k=self.random.randint(1, 2))
                self.values += zip(
                    self.random.choice([self.if_, self.for_, self.while_])(types), types
                )
            else:
                type, make = self.random.choice(
                    list(zip(_TYPES, (self.number, self.vector, self.matrix)))
                )
                self.values.append((make(), type))

    def picks(self, types):
        return f"{', '.join(map(self.pick, types))} : {', '.join(types)}"

    def region(self, args, ending):
        outer, self.depth = self.values, self.depth + 1
        self.values = [*outer, *args]
        self.statements(4)
        self.lines.append(ending())
        self.values, self.depth = outer, self.depth - 1

    def results(self, types, text):
        names = [self.name() for _ in types]
        self.lines.append(f"{', '.join(names)} = {text}")
        return names

    def carried(self, types):
        args = [(self.name(), type) for type in types]
        return args, ", ".join(f"{name} = {self.pick(type)}" for name, type in args)

    def if_(self, types):
        names = self.results(types, f"scf.if {self.condition()} -> ({', '.join(types)}) {{")
        self.region([], lambda: f"scf.yield {self.picks(types)}\n}} else {{")
        self.region([], lambda: f"scf.yield {self.picks(types)}\n}}")
        return names

    def for_(self, types):
        counter, (args, initial) = self.name(), self.carried(types)
        bounds = f"{self.word('%c0 %c1 %c-1')} to {self.up_to('%c3')} step {self.word('%c1 %c2')}"
        head = f"scf.for {counter} = {bounds} iter_args({initial}) -> ({', '.join(types)}) {{"
        names = self.results(types, head)
        self.region([(counter, "index"), *args], lambda: f"scf.yield {self.picks(types)}\n}}")
        return names

    def while_(self, types):
        (args, initial), listed, limit = self.carried(types), ", ".join(types), self.up_to("%c3")
        before, after, later = self.name(), self.name(), self.carried(types)[0]
        head = f"scf.while ({before} = %c0, {initial}) : (index, {listed}) -> (index, {listed}) {{"
        names = self.results(["index", *types], head)

        def condition():
            go = self.op(f"arith.cmpi slt, {before}, {limit} : index")
            go = self.random.choice([go, self.op(f"arith.andi {go}, {self.condition()} : i1")])
            handed = self.picks(types).replace(" : ", " : index, ")
            label = ", ".join(f"{name}: {type}" for name, type in [(after, "index"), *later])
            return f"scf.condition({go}) {before}, {handed}\n}} do {{\n^bb0({label}):"

        def again():
            passed = self.picks(types).replace(" : ", " : index, ")
            return f"scf.yield {self.arith('addi', after, '%c1')}, {passed}\n}}"

        self.region([(before, "index"), *args], condition)
        self.region([(after, "index"), *later], again)
        return names[1:]

    def blocks(self):
        """Any graph, irreducible ones too. A branch back costs fuel, so that each run ends."""
        random, last = self.random, self.random.randint(2, 5)
        types, outer = random.choices(_TYPES, k=2), self.values

        def target(block, fuel):
            return f"^b{block}({fuel}, {self.picks(types).replace(' : ', ' : index, ')})"

        first, second = (target(random.randint(1, last), "%c3") for _ in "ab")
        self.lines.append(f"cf.cond_br {self.condition()}, {first}, {second}")
        for block in range(1, last + 1):
            fuel, args = self.name(), self.carried(types)[0]
            self.lines.append(f"^b{block}({fuel}: index, {', '.join(map(': '.join, args))}):")
            self.values = [*outer, (fuel, "index"), *args]
            self.statements(3)
            if block == last:
                return
            ahead = [target(random.randint(block + 1, last), fuel) for _ in "abc"]
            back = target(random.randint(1, block), self.arith("subi", fuel, "%c1"))
            has_fuel = self.op(f"arith.cmpi sgt, {fuel}, %c0 : index")
            flag = self.op(f"arith.index_cast {self.pick('index')} : index to i32")
            ending = [
                f"cf.br {ahead[0]}",
                f"cf.cond_br {self.condition()}, {ahead[0]}, {ahead[1]}",
                f"cf.switch {flag} : i32, [default: {ahead[0]}, -1: {ahead[1]}, 2: {ahead[2]}]",
                *[f"cf.cond_br {has_fuel}, {back}, {ahead[0]}"] * 2,
            ]
            self.lines.append(random.choice(ending))


def random_program(random, *, blocks=False):
    """The text of a program, and arguments for several runs of it."""
    writer = Writer(random)
    writer.statements(3 if blocks else 10)
    if blocks:
        writer.blocks()
    names, types = zip(*writer.values)
    shapes = {"%x": [random.randrange(5)], "%y": [2], "%m": [random.randint(1, 3), 2]}
    stated = {
        name: [size if random.random() < 0.7 else "?" for size in shape]
        for name, shape in shapes.items()
    }
    args = [f"{name}: {'x'.join(map(str, shape))}" for name, shape in stated.items()]
    text = main(
        "\n".join(writer.lines),
        "%n: index",
        *args,
        result=", ".join(types),
        returns=", ".join(names),
    )

    def array(shape):
        sizes = [random.randrange(4) if size == "?" else size for size in shape]
        return np.arange(np.prod(sizes)).reshape(sizes) - 2

    return text, [[random.randint(-2, 4), *map(array, stated.values())] for _ in range(6)]
