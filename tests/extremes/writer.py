"""Random programs that compute with sizes and contents, and test what a condition would claim.

Each takes `x` and `y` of three axes, and one integer of each dtype. The first axis of `x` and `y`
is never changed: where it is 0, the other two may be huge and need no memory.
"""

from contextlib import contextmanager
from itertools import count
from typing import NamedTuple

import numpy as np

SMALL_SIZES = (0, 0, 1, 1, 2, 3, 5, 7, 49, 90)
HUGE_SIZES = (
    128, 256, 45259, 46341, 65536, 2**22 + 1, 2**24 - 1, 2**24 + 1, 2**24 + 3, 10**9 + 1,
    2**31 - 1, 2**31, 2**31 + 1, 2**32, 2**32 + 5,
)  # fmt: skip
FLOATS = (0.5, 2.0, 3.0, 1.5, -1.0, 7.0, 49.0, 0.25, 0.7, 0.6, 0.1, 320 / 441, 2.0**24, 1e9)
MOST_ELEMENTS = 2**48  # what the analysis takes for granted, with an empty axis counted as 1
PRIME = 1009  # a remainder by it shows almost any change of a number, and is a small size


class Number(NamedTuple):
    name: str
    dtype: str


def extreme(random, dtype):
    low, high = int(np.iinfo(dtype).min), int(np.iinfo(dtype).max)
    edges = (low, low + 1, high, high - 1, high // 2 + 1, 2**24 + 1, 2**31, 2**53 + 1, -1, -3, 0)
    return random.choice([each for each in edges if low <= each <= high])


def is_float(dtype):
    return dtype.startswith("float")


class Writer:
    """A subclass spells the steps in its dialect. No step divides by 0, or has no defined value."""

    INTEGERS = ()
    REALS = ("float32", "float32", "float64")

    def __init__(self, random):
        self.random, self.counter, self.depth = random, count(), 0
        self.lines, self.tensors = [], ["x", "y"]
        self.numbers = [Number(f"k_{dtype}", dtype) for dtype in dict.fromkeys(self.INTEGERS)]

    def write(self, steps):
        self.numbers += [self.size(tensor, axis) for tensor in "xy" for axis in (1, 2)]
        for _ in range(steps):
            self.step()
        return self

    def name(self):
        return f"v{next(self.counter)}"

    def inputs(self):
        """For one run: the arrays `x` and `y`, and the integers."""
        choice, is_huge = self.random.choice, self.random.random() < 0.6
        lead = 0 if is_huge else choice((0, 1, 1, 2))

        def sizes():
            pair = [choice(HUGE_SIZES if is_huge else SMALL_SIZES), choice(SMALL_SIZES)]
            if is_huge and pair[0] < 2**17:
                pair[1] = choice((pair[0], pair[1]))
            return self.random.sample(pair, 2)

        first = sizes()
        second = choice((first, sizes(), [first[0], choice(SMALL_SIZES)]))
        arrays = {
            name: np.arange(np.prod([lead, *shape]), dtype="float32").reshape(lead, *shape)
            for name, shape in (("x", first), ("y", second))
        }
        for dtype in dict.fromkeys(self.INTEGERS):
            arrays[f"k_{dtype}"] = np.array(choice((extreme(self.random, dtype), 2)), dtype)
        return arrays

    # Drawing

    def recent(self, values):
        return self.random.choice(values[-4:] if self.random.random() < 0.5 else values)

    def pick(self, dtype):
        """A number at hand, in this dtype."""
        return self.converted(self.recent(self.numbers), dtype)

    def converted(self, number, dtype):
        return number if number.dtype == dtype else self.cast(number, dtype)

    def literal(self, dtype):
        if is_float(dtype):
            return self.constant(self.random.choice(FLOATS), dtype)
        small = self.random.choice((0, 1, 1, 2, 3, 31))
        return self.constant(self.random.choice((small, small, extreme(self.random, dtype))), dtype)

    def operand(self, dtype):
        return self.random.choice((self.pick, self.literal))(dtype)

    def divisor(self, dtype):
        if self.random.random() < 0.6:
            return self.constant(self.random.choice((1, 2, 3, 7, 49)), dtype)
        return self.binary("max", self.pick(dtype), self.constant(1, dtype))

    def below(self, limit):
        """An int64 from 0 up to the limit."""
        return self.binary("mod", self.pick("int64"), self.constant(limit, "int64"))

    @contextmanager
    def region(self, *args):
        """Gives the list of the lines that are written inside."""
        outer = self.lines, self.numbers, self.tensors
        self.lines, self.numbers, self.tensors = [], [*self.numbers, *args], [*self.tensors]
        self.depth += 1
        yield self.lines
        self.depth -= 1
        self.lines, self.numbers, self.tensors = outer

    def computed(self, dtype):
        for _ in range(self.random.randrange(3)):
            self.step()
        return self.pick(dtype)

    # Steps

    def step(self):
        steps = [self.on_integers] * 4 + [self.on_floats, self.on_tensors, self.guarded] * 2
        steps += [self.of_its_own] * 4 + [self.looped] * (self.depth == 0)
        self.numbers.append(self.random.choice(steps)())

    def on_integers(self, a=None):
        a = a or self.pick(self.random.choice(self.INTEGERS))
        name = self.random.choice("add add sub mul mul min max div mod neg abs".split())  # noqa: SIM905
        if name in ("neg", "abs"):
            return self.unary(name, a)
        other = self.divisor if name in ("div", "mod") else self.operand
        return self.binary(name, a, other(a.dtype))

    def on_floats(self):
        a = self.pick(self.random.choice(self.REALS))
        for _ in range(self.random.randrange(4)):
            name = self.random.choice(("add", "sub", "mul", "mul", "div", "div", "min", "max"))
            a = self.binary(name, a, (self.divisor if name == "div" else self.operand)(a.dtype))
        return self.cast(self.unary(self.random.choice(("floor", "ceil", "round")), a), "int64")

    def on_tensors(self):
        made = self.resized(self.recent(self.tensors))
        self.tensors.append(made)
        return self.size(made, self.random.choice((1, 2)))

    def guard(self):
        """A test of what holds for ordinary sizes."""
        a = self.pick(self.random.choice(self.INTEGERS))
        zero, one = self.constant(0, a.dtype), self.constant(1, a.dtype)
        match self.random.randrange(6):
            case 0:
                return self.compare("eq", a, zero)
            case 1:
                there = self.converted(a, self.random.choice((*self.INTEGERS, *self.REALS)))
                return self.compare("eq", self.converted(there, a.dtype), a)
            case 2:
                return self.compare("lt", self.binary("mul", a, self.pick(a.dtype)), zero)
            case 3:
                return self.compare("lt", a, self.binary("add", a, one))
            case 4:
                return self.compare("lt", a, zero)
        return self.compare(self.random.choice(("eq", "lt")), a, self.operand(a.dtype))

    def guarded(self):
        flag = self.guard()
        if self.depth or self.random.random() < 0.6:
            return self.cast(flag, "int64")
        sides = []
        for _ in range(2):
            with self.region() as lines:
                sides.append((lines, self.computed("int64")))
        return self.branch(flag, *sides)

    def looped(self):
        first = self.operand(self.random.choice(self.INTEGERS))
        rounds = self.random.choice((3, 70, 300))
        trips = self.below(rounds) if self.random.random() < 0.6 else self.constant(rounds, "int64")
        counter, carried = Number(self.name(), "int64"), Number(self.name(), first.dtype)
        with self.region(counter, carried) as lines:
            self.computed(first.dtype)
            last = self.on_integers(carried)
        return self.loop(trips, first, counter, carried, lines, last)
