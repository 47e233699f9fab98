"""Random models in which sizes steer branches, loops and sequences. Many of their runs fail."""

from contextlib import suppress
from itertools import count
from random import Random

import pytest

from tests.frontends.onnx.models import feeds_for, model, runner

# The kinds of value: a matrix, an integer, a bool and a sequence of matrices.
TYPES = {"T": "float[?,?]", "I": "int64", "B": "bool", "S": "seq(float[?,?])"}
# How each kind is made. `$T` is a value at hand, `$=` the last one drawn, `$2` a number below 2,
# and `@` the start of a new name.
RECIPES = {
    "T": [
        "Concat<axis=$2>($T, $=)",
        "@a = Pad($T, border) @b = Pad($T, border) Concat<axis=$2>(@a, @b)",
        "Transpose($T)",
        "Transpose<perm=[0,1]>($T)",
        "Identity($T)",
        "Cast<to=1>($T)",
        "Add($T, $T)",
        "@a = ReduceSum($T) Add($T, @a)",
        "@a = Shape($T) Reshape<allowzero=1>($T, @a)",
        "@a = Shape($T) Reshape($=, @a)",
        "@a = Shape($T) Expand($T, @a)",
        "Reshape($T, column)",
        "@a = Unsqueeze($I, v0) @b = Unsqueeze($I, v0) Slice($T, @a, @b, v$2)",
        "@a = Unsqueeze($I, v0) @b = Concat<axis=0>(v0, v$2, @a, v0) Pad($T, @b)",
        "@a = Unsqueeze($I, v0) @b = Concat<axis=0>(@a, v1) Tile($T, @b)",
        "@a = Unsqueeze($I, v0) @b = Concat<axis=0>(@a, v2) ConstantOfShape(@b)",
        "@a = ReduceSum<keepdims=0>($T, v1) @b = Greater(@a, zero) Compress<axis=0>($=, @b)",
        "SequenceAt($S, $I)",
        "ConcatFromSequence<axis=$2>($S)",
        "@a = ConcatFromSequence<axis=$3, new_axis=1>($S) Flatten(@a)",
        "local.doubled<along=$2>($T)",
    ],
    "I": [
        "@a = Shape($T) Gather(@a, c$2)",
        "@a = Shape($T) Gather(@a, c$2)",
        "Identity(c$3)",
        "Neg($I)",
        "Add($I, $I)",
        "Sub($I, c1)",
        "Min($I, $I)",
        "Div($I, c2)",
        "Where($B, $I, $I)",
        "Cast<to=7>($B)",
        "SequenceLength($S)",
    ],
    "B": [
        "Less($I, $I)",
        "Equal($I, c$3)",
        "Not($B)",
        "Or($B, $B)",
        "@a = ReduceSum<keepdims=0>($T) Greater(@a, zero)",
    ],
    "S": [
        "SequenceEmpty<dtype=1>()",
        "SequenceConstruct($T, $T)",
        "SequenceInsert($S, $T)",
        "SequenceInsert($S, $T)",
        "SequenceInsert($S, $T, $I)",
        "SequenceErase($S)",
        "SequenceErase($S, $I)",
        "SplitToSequence<axis=$2>($T)",
        "SplitToSequence<axis=$2>($T, c2)",
    ],
}
FRAME = """
main (float[n,m] x, float[n,2] y) => (%s)
<int64 c0 = {0}, int64 c1 = {1}, int64 c2 = {2}, int64[1] v0 = {0}, int64[1] v1 = {1},
 int64[1] v2 = {2}, int64[2] column = {-1, 1}, int64[4] border = {0, 0, 1, 1}, float zero = {0},
 bool yes = {1}> {
  none = SequenceEmpty<dtype=1>()
  %s
}
<domain: "local", opset_import: ["" : 18]>
doubled <along> (a) => (b) { b = Concat<axis: int = @along>(a, a) }
"""


class Graph:
    """Nodes as text, and the values that the next one can use."""

    def __init__(self, random, numbers, values, depth=0):
        self.random, self.numbers, self.depth = random, numbers, depth
        self.values, self.lines = list(values), []

    def name(self):
        return f"t{next(self.numbers)}"

    def pick(self, kind):
        names = [name for each, name in self.values if each == kind]
        return self.random.choice(names[-2:] if self.random.random() < 0.7 else names)

    def define(self, kinds, call):
        names = [self.name() for _ in kinds]
        self.lines.append(f"{', '.join(names)} = {call}")
        self.values += [(kind, name) for kind, name in zip(kinds, names) if kind in TYPES]
        return names

    def grow(self):
        if self.depth < 2 and self.random.random() < 0.3 / (1 + self.depth):
            self.random.choice(
                [self.branch, self.branch, self.loop, self.loop, self.scan, self.map]
            )()
        else:
            self.simple(self.random.choice("TTTIIBS"))

    def simple(self, kind):
        first, *rest = self.random.choice(RECIPES[kind]).replace("@", self.name()).split("$")
        text = first
        for part in rest:
            if part[0] in TYPES:
                drawn = self.pick(part[0])
            text += (
                str(self.random.randrange(int(part[0]))) if part[0].isdigit() else drawn
            ) + part[1:]
        before, gap, call = text.rpartition(") ")
        self.lines.append(before + gap)
        self.define(kind, call)

    def inner(self, kinds, results, prelude=None):
        """A graph with inputs and outputs of these kinds."""
        args = [(kind, self.name()) for kind in kinds]
        body = Graph(self.random, self.numbers, self.values + args, self.depth + 1)
        if prelude:
            body.define("T", prelude % args[-1][1])
        for _ in range(self.random.randrange(5)):
            body.grow()
        outputs = [(k, body.define(k, f"Identity({body.pick(k)})")[0]) for k in results]
        return f"{self.name()} ({typed(args)}) => ({typed(outputs)}) {{ {' '.join(body.lines)} }}"

    def kinds(self):
        return self.random.choices("TTTIS", k=self.random.randint(1, 2))

    def branch(self):
        kinds = self.kinds()
        sides = f"then_branch={self.inner('', kinds)}, else_branch={self.inner('', kinds)}"
        self.define(kinds, f"If<{sides}>({self.pick('B')})")

    def loop(self):
        kinds, scanned = self.kinds(), "T" * self.random.randrange(2)
        body = self.inner(["I", "B", *kinds], ["B", *kinds, *scanned])
        (trips,) = (
            self.define("I", f"Min({self.pick('I')}, c2)")
            if self.depth
            else [self.random.choice(["c2", "rows"])]
        )
        start = self.random.choice(["yes", self.pick("B")])
        if scanned:  # without a round, runtimes make up the sizes of a scan output
            start, (trips,) = "yes", self.define("I", f"Max({trips}, c1)")
        initial = ", ".join(map(self.pick, kinds))
        names = self.define(
            [*kinds, *"*" * len(scanned)], f"Loop<body={body}>({trips}, {start}, {initial})"
        )
        if scanned:
            self.define("T", f"Flatten({names[-1]})")

    def scan(self):
        body = self.inner(["T", "row"], "TT", "Unsqueeze(%s, v0)")
        axes = f"scan_input_axes=[{self.random.randrange(-1, 2)}], "
        axes += f"scan_output_axes=[{self.random.randrange(-1, 3)}]"
        (filled,) = self.define("T", f"Pad({self.pick('T')}, border)")
        call = f"Scan<body={body}, num_scan_inputs=1, {axes}>({self.pick('T')}, {filled})"
        self.define("T", f"Flatten({self.define('T*', call)[-1]})")

    def map(self):
        self.define(
            "S", f"SequenceMap<body={self.inner('TT', 'T')}>({self.pick('S')}, {self.pick('T')})"
        )


def typed(values):
    return ", ".join(f"{TYPES.get(kind, 'float[?]')} {name}" for kind, name in values)


def runs_of(proto):
    """The inputs, of a few sizes, on which the model does not fail."""
    pytest.importorskip("onnxruntime")
    with suppress(Exception):
        run = runner(proto)
        for n, m in [(3, 2), (1, 1), (2, 5), (4, 1), (1, 2)]:
            with suppress(Exception):
                run(feeds := feeds_for(proto, n=n, m=m))
                yield feeds


def random_model(seed):
    """A node that no input gets through is taken back."""
    given = [("T", "x"), ("T", "y"), ("I", "c1"), ("I", "rows"), ("B", "yes"), ("S", "none")]
    graph = Graph(Random(seed), count(), given)
    graph.lines.append("shape = Shape(x) rows = Gather(shape, c0)")
    graph.define("T", "Identity(x)")
    for _ in range(10):
        lines, values = list(graph.lines), list(graph.values)
        graph.grow()
        outputs = graph.values[len(given) :]
        made = model(FRAME % (typed(outputs[:1] + outputs[1:][-3:]), "\n  ".join(graph.lines)))
        if any(runs_of(made)):
            last = made
        else:
            graph.lines, graph.values = lines, values
    return last
