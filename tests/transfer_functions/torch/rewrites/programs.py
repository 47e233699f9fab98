"""Random programs with views, writes, branches, loops and arithmetic on sizes.

Each op is tried on PyTorch as it is written, so a program runs at the sizes that it was made for.
"""

from contextlib import contextmanager
from itertools import count

from tests.transfer_functions.torch.executor import PLAIN, call_aten, torch

MUTABLE, VALUE, INT, BOOL = "!torch.tensor", "!torch.vtensor", "!torch.int", "!torch.bool"
INTS = "!torch.list<int>"
END = 2**63 - 1


class Name:
    """A value of the program, and what it holds in the run for which the program is made."""

    def __init__(self, text, type, contents):
        self.text, self.type, self.contents = text, type, contents


def arguments(shapes, flag):
    sizes = [torch.Size(shape).numel() for shape in shapes]
    tensors = [torch.arange(1.0, n + 1).reshape(shape) for n, shape in zip(sizes, shapes)]
    return [tensors[0], tensors[1] * 0.5, flag]


class Program:
    """With `certain`, every alias is one that must be rewritten. Others may be refused."""

    def __init__(self, random, *, certain=False, mutable=True):
        self.random, self.certain = random, certain
        self.kind = MUTABLE if mutable else VALUE
        self.lines, self.serial, self.depth = [], count(), 0
        self.tensors, self.ints = [], []
        self.shapes = [[random.randint(1, 4) for _ in range(random.randint(1, 3))] for _ in "ab"]
        dynamic = random.choice([0, 0.5, 1])
        self.open = [[random.random() < dynamic for _ in shape] for shape in self.shapes]
        self.flag = Name("%flag", BOOL, True)
        head = [self.argument(index) for index in range(2)]
        for _ in range(random.randint(3, 14)):
            self.step()
        kept = [name for name in self.tensors if random.random() < 0.6] or self.tensors[-1:]
        results = [self.as_value(name) for name in kept]
        self.emit(f"return {names(results)} : {types(results)}")
        signature = f"({', '.join(head)}, %flag: {BOOL}) -> ({types(results)})"
        self.text = "\n".join([f"func.func @main{signature} {{", *self.lines, "}\n"])

    def runs(self):
        """The arguments that it was made for, and others on which it may fail."""
        yield arguments(self.shapes, True)
        yield arguments(self.shapes, False)
        for change in (1, -1):
            pairs = zip(self.shapes, self.open)
            yield arguments([[n + change * o for n, o in zip(*pair)] for pair in pairs], True)

    # Writing

    def emit(self, line):
        self.lines.append("  " * (self.depth + 1) + line)

    def define(self, text, type, contents):
        name = Name(f"%{next(self.serial)}", type, contents)
        self.emit(f"{name.text} = torch.{text}")
        return name

    def argument(self, index):
        sizes = ("?" if o else str(n) for n, o in zip(self.shapes[index], self.open[index]))
        type = f"{VALUE}<[{','.join(sizes)}],f32>"
        contents = arguments(self.shapes, True)[index]
        name = self.define(
            f"tensor_static_info_cast %arg{index} : {type} to {VALUE}", VALUE, contents
        )
        if self.kind == MUTABLE:
            name = self.define(f"copy.to_tensor {name.text} : {MUTABLE}", MUTABLE, contents)
        self.tensors.append(name)
        return f"%arg{index}: {type}"

    def as_value(self, name):
        if name.type == VALUE:
            return name
        return self.define(f"copy.to_vtensor {name.text} : {VALUE}", VALUE, name.contents)

    def operand(self, given):
        if isinstance(given, Name):
            return given
        if isinstance(given, list):
            items = [self.operand(item) for item in given]
            type = f"!torch.list<{items[0].type.removeprefix('!torch.') if items else 'int'}>"
            text = f"prim.ListConstruct {names(items)} : ({types(items)}) -> {type}"
            return self.define(text, type, [item.contents for item in items])
        kind = "none" if given is None else given.__class__.__name__
        text = "" if given is None else f" {str(given).lower()}"
        return self.define(f"constant.{kind}{text}", f"!torch.{kind}", given)

    def op(self, name, *given, type=None):
        operands, type = [self.operand(each) for each in given], type or self.kind
        name = name if name.startswith("prim.") else f"aten.{name}"
        args = [each.contents for each in operands]
        contents = PLAIN[name](*args) if name in PLAIN else call_aten(name, args)
        if type == VALUE:
            contents = contents.clone(memory_format=torch.contiguous_format)
        text = f"{name} {names(operands)} : {types(operands)} -> {type}"
        if name in ("aten.t_", "aten.transpose_", "aten.squeeze_.dim"):
            text = f'operator "torch.{name}"({names(operands)}) : ({types(operands)}) -> {type}'
        return self.define(text, type, contents)

    # Choosing

    def step(self):
        kinds = [self.view] * 4 + [self.compute, self.size, self.no_op]
        kinds += [self.write] * 4 if self.kind == MUTABLE else [self.size, self.no_op] * 2
        kinds += [self.branch, self.loop] * (self.depth < 2)
        kinds += [self.uncertain] * 2 * (not self.certain)
        mark = len(self.lines)
        try:
            made = self.random.choice(kinds)(self.random.choice(self.tensors[-5:]))
        except (RuntimeError, IndexError, ValueError, ZeroDivisionError):
            del self.lines[mark:]
        else:
            if made:
                (self.ints if made.type == INT else self.tensors).append(made)

    def axis(self, x, more=0):
        rank = x.contents.dim() + more
        return self.random.randrange(-rank, rank)

    def number(self, low, high):
        """A constant, or a computed number, that is in this range in the run at hand."""
        computed = [name for name in self.ints if low <= name.contents <= high]
        if computed and self.random.random() < 0.5:
            return self.random.choice(computed)
        return self.random.randint(low, high)

    def sizes(self, x):
        return [self.op("size.int", x, axis, type=INT) for axis in range(x.contents.dim())]

    def view(self, x):
        random, rank = self.random, x.contents.dim()
        match random.randrange(10):
            case 0 | 1:
                size = x.contents.shape[axis := self.axis(x)]
                return self.op("select.int", x, axis, self.number(-size, size - 1))
            case 2 | 3:
                start = random.choice([None, 0, self.number(-3, 2), self.number(0, 1)])
                end = random.choice([None, END, self.number(-2, 5), self.number(2, 5)])
                return self.op(
                    "slice.Tensor", x, self.axis(x), start, end, random.choice([1, 1, 2])
                )
            case 4:
                return self.op("narrow", x, self.axis(x), self.number(-2, 2), self.number(1, 2))
            case 5:
                return self.op("unsqueeze", x, self.axis(x, 1))
            case 6:
                return self.op("transpose.int", x, self.axis(x), self.axis(x))
            case 7:
                return self.op("permute", x, random.sample(range(rank), rank))
            case 8:
                return self.op(
                    "view", x, random.choice([[-1], [2, -1], [-1, 1], self.sizes(x)[::-1]])
                )
        name, *operands = random.choice([
            ("squeeze.dim", self.axis(x)), ("squeeze",), ("t",), ("detach",),
            ("movedim.int", self.axis(x), self.axis(x)), ("diagonal", random.randint(-1, 1), 0, 1),
            ("unflatten.int", self.axis(x), [1, -1]),
        ])  # fmt: skip
        if self.certain and name.startswith("squeeze") and any(map(any, self.open)):
            return None  # the rank would not be known
        return self.op(name, x, *operands)

    def compute(self, x):
        return self.op(*self.random.choice([
            ("clone", x, None), ("neg", x), ("add.Scalar", x, 1, 1), ("cat", [x, x], 0),
            ("to.dtype", x, 7, False, True, None),
        ]))  # fmt: skip

    def size(self, x):
        match self.random.randrange(5):
            case 0:
                return self.op("size.int", x, self.axis(x), type=INT)
            case 1:
                return self.op(self.random.choice(["numel", "dim"]), x, type=INT)
            case 2:
                sizes = self.op("size", x, type=INTS)
                return self.op("__getitem__.t", sizes, self.axis(x), type=INT)
            case 3:
                shape = self.op("reshape", self.op("_shape_as_tensor", x), [-1])
                return self.op("item", self.op("select.int", shape, 0, self.axis(x)), type=INT)
        name = self.random.choice(["add", "sub", "mul", "floordiv", "remainder"])
        return self.op(f"{name}.int", self.number(0, 6), self.number(1, 3), type=INT)

    def no_op(self, x):
        """An op that changes nothing, or nearly nothing."""
        sizes = self.sizes(x)
        if sizes and self.random.random() < 0.4:
            sizes[self.axis(x)] = self.random.choice([-1, self.number(1, 4)])
        listed = self.op("size", x, type=INTS)
        front = self.op("slice.t", listed, None, self.random.randint(-2, 2), 1, type=INTS)
        choices = [("view", x, self.op("add.t", front, [-1], type=INTS))]
        choices += [("view", x, sizes), ("slice.Tensor", x, 0, 0, sizes[0], 1)]
        if not self.certain:
            choices += [("expand", x, sizes, False), ("to.dtype", x, 6, False, False, None)]
        return self.op(*self.random.choice(choices))

    def write(self, x):
        # PyTorch leaves it undefined what happens if the source overlaps the target in part.
        fitting = [y for y in self.tensors if y.contents.shape in (x.contents.shape, (), (1,))]
        source = self.op("neg", self.random.choice(fitting))
        match self.random.randrange(7):
            case 0:
                return self.op("copy_", x, source, False)
            case 1:
                return self.op("add_.Tensor", x, source, 2)
            case 2:
                return self.op("masked_fill_.Scalar", x, self.op("lt.Scalar", source, -3), 9)
            case 3:
                value = self.as_value(self.op("mul.Scalar", x, 3))
                pair = f"{value.text} overwrites {x.text} : {VALUE}, {MUTABLE}"
                return self.emit(f"torch.overwrite.tensor.contents {pair}")
            case 4:
                rows = self.op("arange", 1, None, None, None, None)
                return self.op("index_put_", x, [rows], self.op("sum", source, None), True)
        return self.op(*self.random.choice([
            ("fill_.Scalar", x, self.number(0, 9)), ("zero_", x), ("mul_.Scalar", x, 2),
            ("add_.Scalar", x, self.number(1, 5), 1), ("lt_.Scalar", x, 4),
        ]))  # fmt: skip

    def uncertain(self, x):
        """What may or may not share memory with `x`, or cannot be written back."""
        element = self.kind.removeprefix("!torch.")
        match self.random.randrange(5 if self.kind == MUTABLE else 4):
            case 0:
                listed = self.op("chunk", x, 2, self.axis(x), type=f"!torch.list<{element}>")
                return self.op("__getitem__.t", listed, self.random.choice([0, -1]))
            case 1:
                listed = self.operand([x])
                if self.random.random() < 0.5:
                    self.op("append.t", listed, self.random.choice(self.tensors), type=listed.type)
                return self.op("__getitem__.t", listed, -1)
            case 4:
                return self.op(*self.random.choice([("t_", x), ("unsqueeze_", x, 0)]))
        return self.op(*self.random.choice([
            ("reshape", x, [-1]), ("flatten.using_ints", x, 0, -1), ("contiguous", x, 0),
            ("expand", x, [2, *[-1] * x.contents.dim()], False), ("dropout", x, 0.5, False),
        ]))  # fmt: skip

    @contextmanager
    def region(self, *args):
        outer = self.tensors, self.ints
        self.tensors = self.tensors + [arg for arg in args if arg.type != INT]
        self.ints = self.ints + [arg for arg in args if arg.type == INT]
        self.depth += 1
        for _ in range(self.random.randint(1, 4)):
            self.step()
        yield
        self.depth -= 1
        self.tensors, self.ints = outer

    def condition(self):
        if not self.ints or self.random.random() < 0.5:
            return self.flag
        return self.op(
            "gt.int", self.random.choice(self.ints), self.random.randint(-1, 3), type=BOOL
        )

    def yielded(self, x):
        """A tensor that the region hands on in the place of `x`."""
        if self.certain:
            return x
        return self.random.choice([y for y in self.tensors if y.contents.shape == x.contents.shape])

    def branch(self, x):
        result = self.define(
            f"prim.If {self.condition().text} -> ({x.type}) {{", x.type, x.contents
        )
        for closing in ("} else {", "}"):
            with self.region():
                self.emit(f"torch.prim.If.yield {self.yielded(x).text} : {x.type}")
            self.emit(closing)
        return result

    def loop(self, x):
        trips, true = self.operand(self.number(0, 3)), self.operand(True)
        head = f"prim.Loop {trips.text}, {true.text}, init({x.text}) {{"
        result = self.define(head, x.type, x.contents)
        index, carried = (
            Name(f"%i{result.text[1:]}", INT, 0),
            Name(f"%c{result.text[1:]}", x.type, x.contents),
        )
        self.emit(f"^bb0({index.text}: {INT}, {carried.text}: {x.type}):")
        with self.region(index, carried):
            last = self.yielded(carried)
            self.emit(f"torch.prim.Loop.condition {true.text}, iter({last.text} : {x.type})")
        self.emit(f"}} : ({INT}, {BOOL}, {x.type}) -> {x.type}")
        return result


def names(values):
    return ", ".join(value.text for value in values)


def types(values):
    return ", ".join(value.type for value in values)
