"""Random values of each kind. Most of the ops accept any sizes, so that most programs run."""

from tests.programs.text import LISTS, Text

KINDS = [*["int", "matrix"] * 2, "tensor", "bool", "mutable", "optional", "pair", *LISTS]


class Values(Text):
    def __init__(self, random):
        super().__init__()
        self.random, self.pick, self.between = random, random.choice, random.randint
        # Each program does without some kinds, so that it has much of the others.
        self.kinds = ["int", "matrix", *random.sample(KINDS, self.between(1, 6))]

    def often(self, rate=0.5):
        return self.random.random() < rate

    def old(self, kind):
        """One that is there already; more likely a recent one."""
        found = [value for value in self.visible if value.kind == kind]
        return self.pick(found[-3:] if self.often() else found) if found else self.new(kind)

    def new(self, kind):
        self.visible.append(value := getattr(self, f"new_{kind}")())
        return value

    def number(self, low=-2, high=4):
        return self.old("int") if self.often() else self.between(low, high)

    def natural(self):
        return self.op("int", "prim.max.int", self.number(), 0)

    def axis(self):
        return self.between(-2, 1)

    def size(self, tensor, axis):
        return self.op("int", "size.int", tensor, axis)

    def zeros(self, *sizes):
        return self.op("matrix", "zeros", list(sizes), 6, None, None, None)

    def item(self, kind):
        return self.op(LISTS[kind], "__getitem__.t", self.old(kind), self.index())

    def index(self):
        return self.old("int") if self.often(0.1) else self.pick([0, 0, -1, -1, 1])

    def one_of(self, *makers, **needing):
        """Those given by keyword are for the programs that have that kind."""
        extra = [each for kind in needing if kind in self.kinds for each in needing[kind]]
        return self.pick([*makers, *extra])()

    def new_int(self):
        op, old = self.op, self.old
        arithmetic = ["add.int", "add.int", "sub.int", "mul.int", "prim.max.int", "prim.min.int"]
        return self.one_of(
            lambda: op("int", self.pick(arithmetic), old("int"), self.number()),
            lambda: op("int", self.pick(arithmetic), old("int"), self.between(1, 2)),
            lambda: op(
                "int",
                self.pick(["floordiv.int", "remainder.int"]),
                old("int"),
                self.pick([2, 3, -2]),
            ),
            lambda: self.size(old("matrix"), self.axis()),
            lambda: op("int", "numel", old("matrix")),
            tensor=[lambda: op("int", self.pick(["dim", "numel"]), old("tensor"))],
            bool=[lambda: op("int", "Int.bool", old("bool"))],
            ints=[lambda: self.item("ints"), lambda: op("int", "len.t", old("ints"))],
            matrices=[lambda: op("int", "len.t", old("matrices"))],
            mutable=[lambda: self.size(old("mutable"), self.axis())],
            pair=[lambda: op("int", "prim.TupleIndex", old("pair"), 1)],
        )

    def new_bool(self):
        op, old, relation = self.op, self.old, self.pick(["lt", "le", "gt", "ge", "eq", "ne"])
        return self.one_of(
            *[lambda: op("bool", f"{relation}.int", old("int"), self.number())] * 3,
            lambda: op("bool", f"{relation}.int", self.new("int"), self.number()),
            lambda: op("bool", "__not__", old("bool")),
            lambda: op(
                "bool", self.pick(["__and__.bool", "__or__.bool"]), old("bool"), old("bool")
            ),
            optional=[lambda: op("bool", "__is__", old("optional"), None)],
        )

    def new_matrix(self):
        op, old, x, axis = self.op, self.old, self.old("matrix"), self.between(0, 1)

        def beside(size):
            other = self.size(x, 1 - axis)
            return self.zeros(other, size) if axis else self.zeros(size, other)

        return self.one_of(
            lambda: op("matrix", "t", x),
            lambda: op("matrix", "add.Scalar", x, self.number(), 1),
            lambda: op(
                "matrix",
                "slice.Tensor",
                x,
                axis,
                self.pick([None, self.number()]),
                self.pick([None, self.number()]),
                self.pick([1, 1, 2]),
            ),
            lambda: op("matrix", "constant_pad_nd", x, [0, 0] * axis + [self.natural(), 1], 1.0),
            lambda: op("matrix", "cat", [x, beside(self.natural())], axis),
            lambda: op("matrix", "cat", [x, beside(1)], axis),
            lambda: op("matrix", "cat", [x, x], axis),
            lambda: op("matrix", "sum.dim_IntList", x, [axis], True, None),
            lambda: op("matrix", "reshape", x, [self.pick([1, 1, 1, 2]), -1]),
            lambda: op("matrix", "to.dtype", op("tensor", "nonzero", x), 6, False, False, None),
            lambda: self.zeros(self.natural(), self.natural()),
            lambda: op(
                "matrix", "add.Tensor", x, old("matrix") if self.often(0.3) else beside(1), 1
            ),
            lambda: op(
                "matrix", "mm", x, op("matrix", "t", old("matrix") if self.often(0.3) else x)
            ),
            matrices=[
                lambda: self.item("matrices"),
                lambda: op("matrix", "cat", old("matrices"), axis),
            ],
            mutable=[lambda: self.copy("matrix", old("mutable"))] * 3,
            optional=[self.unwrapped],
            pair=[lambda: op("matrix", "prim.TupleIndex", old("pair"), 0)],
        )

    def unwrapped(self):
        optional = self.old("optional")
        condition = self.op("bool", "__isnot__", optional, None)
        sides = [
            lambda: self.op("matrix", "prim.unchecked_cast", optional),
            lambda: self.old("matrix"),
        ]
        return self.branch(condition, ["matrix"], *(lambda side=side: [side()] for side in sides))[
            0
        ]

    def new_tensor(self):
        """Of any rank and dtype."""
        op, old = self.op, self.old
        x = old("tensor") if any(v.kind == "tensor" for v in self.visible) else old("matrix")
        return self.one_of(
            lambda: op("tensor", "clone", old("matrix"), None),
            lambda: op("tensor", "unsqueeze", x, self.pick([0, -1])),
            lambda: op("tensor", "squeeze.dim", x, self.pick([0, -1])),
            lambda: op("tensor", "flatten.using_ints", x, 0, -1),
            lambda: op("tensor", "to.dtype", x, self.pick([3, 4, 7]), False, False, None),
            lambda: op(
                "tensor", "mul.Tensor", x, op("tensor", "prim.NumToTensor.Scalar", old("int"))
            ),
            lambda: op("tensor", "_shape_as_tensor", x),
            ints=[
                lambda: op("tensor", "tensor", old("ints"), 4, None, False),
                lambda: op("tensor", "ones", old("ints"), None, None, None, None),
            ],
            matrices=[lambda: op("tensor", "stack", old("matrices"), self.axis())],
        )

    def new_mutable(self):
        def copied():
            return self.copy("mutable", self.old("matrix"))

        if not any(value.kind == "mutable" for value in self.visible):
            return copied()
        op, x = self.op, self.old("mutable")
        return self.one_of(
            copied,
            lambda: op("mutable", "t", x),
            lambda: op("mutable", "slice.Tensor", x, self.axis(), self.number(), None, 1),
            lambda: op("mutable", "add_.Scalar", x, self.number(), 1),
            lambda: op("mutable", "contiguous", x, 0),
            lambda: self.operator("mutable", "t_", x),
            mutables=[lambda: self.item("mutables")] * 2,
        )

    def new_optional(self):
        return self.derefine(self.old("matrix") if self.often() else self.operand(None))

    def new_pair(self):
        return self.op("pair", "prim.TupleConstruct", self.old("matrix"), self.old("int"))

    def new_list(self, kind, *sources):
        def constructed():
            items = [self.old(LISTS[kind]) for _ in range(self.pick([0, 1, 1, 2, 3]))]
            return self.construct(kind, items)

        if not any(value.kind == kind for value in self.visible):
            return self.one_of(constructed, constructed, *sources)
        op, items = self.op, self.old(kind)
        return self.one_of(
            constructed,
            *sources,
            *[lambda: op(kind, "append.t", items, self.old(LISTS[kind]))] * 4,
            lambda: op(kind, "_set_item.t", items, self.index(), self.old(LISTS[kind])),
            lambda: op(kind, "add.t", items, self.old(kind)),
            lambda: op(kind, "slice.t", items, self.number(), None, self.pick([1, 1, 2])),
            lambda: op(None, "insert.t", items, self.number(), self.old(LISTS[kind])) or items,
        )

    def new_ints(self):
        return self.new_list("ints", lambda: self.op("ints", "size", self.old("matrix")))

    def new_matrices(self):
        def split():
            name = self.pick(["split.Tensor", "chunk"])
            return self.op("matrices", name, self.old("matrix"), self.between(1, 3), self.axis())

        return self.new_list("matrices", split)

    def new_mutables(self):
        return self.new_list("mutables")
