"""Chains of views with hidden sizes. MLIR verifies and runs them; numpy says what they hold."""

from random import Random

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from shapeinfer.dialects import ir
from shapeinfer.rules import dtypes
from shapeinfer.syntax import spell
from tests.transfer_functions.mlir.running import outputs, refined
from transfer_functions.mlir import MEMREF
from transfer_functions.mlir.memref.layouts import Layout
from transfer_functions.mlir.memref.types import spell_strided

WHOLE = np.arange(96, dtype="float32").reshape(4, 4, 6)
CHAINS = 12  # of one program


class Chain:
    """`array` is what the last view holds, and `type` what it is declared as."""

    def __init__(self, random, lines):
        self.random, self.lines = random, lines
        self.name, self.array = "%whole", WHOLE
        self.type = ir.TensorType(MEMREF, (None,) * 3, dtypes.FLOAT32)

    def hidden(self, numbers):
        """Their text, and what of them is static."""
        static = [n if self.random.random() < 0.5 else None for n in numbers]
        words = (f"%c{n}" if shown is None else str(n) for n, shown in zip(numbers, static))
        return f"[{', '.join(words)}]", static

    def add(self, op, rest, array, shape, layout, word="to"):
        encoding = layout and spell_strided(*layout)
        type = ir.TensorType(MEMREF, tuple(shape), dtypes.FLOAT32, encoding=encoding)
        name = f"%v{len(self.lines)}"
        types = f"{spell(self.type)} {word} {spell(type)}"
        self.lines.append(f"{name} = memref.{op} {self.name}{rest} : {types}")
        self.name, self.array, self.type = name, array, type

    def subview(self):
        pick, shape = self.random.randint, self.array.shape
        starts, steps = [pick(0, n // 2) for n in shape], [pick(1, 2) for _ in shape]
        counts = [pick(1, len(range(*each))) for each in zip(starts, shape, steps)]
        texts, (offsets, sizes, strides) = zip(*map(self.hidden, (starts, counts, steps)))
        kept = [at for at, size in enumerate(sizes) if size != 1 or pick(0, 1)] or [0]
        part = self.array[tuple(slice(a, a + n * s, s) for a, n, s in zip(starts, counts, steps))]
        if (layout := Layout.of(self.type).subview(offsets, sizes, strides, kept)) is None:
            return
        part = part.reshape([counts[at] for at in kept])
        self.add("subview", " ".join(texts), part, [sizes[at] for at in kept], layout)

    def transpose(self):
        axes = range(self.array.ndim)
        order = self.random.sample(axes, len(axes))
        text = " -> ".join(f"({', '.join(f'i{at}' for at in each)})" for each in (axes, order))
        shape, layout = [self.type.shape[at] for at in order], Layout.of(self.type).picked(order)
        self.add("transpose", f" {text}", self.array.transpose(order), shape, layout)

    @property
    def is_plain(self):
        return self.type.encoding in (None, "strided<[1]>")

    def groups(self, rank):
        at = self.random.randrange(rank - 1)
        return at, [[i, i + 1] if i == at else [i] for i in range(rank) if i != at + 1]

    def expand(self):
        at, groups = self.groups(self.array.ndim + 1)
        sizes, shape = list(self.array.shape), list(self.type.shape)
        inner = 2 if sizes[at] % 2 == 0 else 1
        sizes[at : at + 1] = sizes[at] // inner, inner
        shape[at : at + 1] = sizes[at : at + 2] if shape[at] else (None, inner)
        listed = ", ".join(str(n) if s else f"%c{n}" for n, s in zip(sizes, shape))
        layout = None if self.is_plain else Layout.of(self.type).expanded(shape, groups)
        rest = f" {groups} output_shape [{listed}]"
        self.add("expand_shape", rest, self.array.reshape(sizes), shape, layout, "into")

    def collapse(self):
        if self.array.ndim > 1:
            at, groups = self.groups(self.array.ndim)
            sizes, shape, strides = (
                list(self.array.shape),
                list(self.type.shape),
                self.array.strides,
            )
            layout = Layout.of(self.type).collapsed(shape, groups)
            if layout and 1 not in sizes and strides[at] == strides[at + 1] * sizes[at + 1]:
                sizes[at : at + 2] = [sizes[at] * sizes[at + 1]]
                shape[at : at + 2] = [None if None in shape[at : at + 2] else sizes[at]]
                array, layout = self.array.reshape(sizes), self.type.encoding and layout
                self.add("collapse_shape", f" {groups}", array, shape, layout, "into")

    def cast(self):
        unknown = (None,) * self.array.ndim
        self.add("cast", "", self.array, unknown, Layout(unknown, None))

    def result(self):
        """A tensor with a copy of the elements."""
        for _ in range(self.random.randint(1, 4)):
            steps = [self.subview] * 2 + [self.transpose, self.expand, self.collapse, self.cast]
            self.random.choice(steps)()
        own = ir.TensorType(MEMREF, (None,) * self.array.ndim, dtypes.FLOAT32)
        name, buffer = f"%t{len(self.lines)}", spell(own)
        sizes, tensor = ", ".join(f"%c{n}" for n in self.array.shape), f"tensor{buffer[6:]}"
        self.lines += [
            f"{name}.b = memref.alloc({sizes}) : {buffer}",
            f"memref.copy {self.name}, {name}.b : {spell(self.type)} to {buffer}",
            f"{name} = bufferization.to_tensor {name}.b restrict : {buffer} to {tensor}",
        ]
        return name, tensor, self.array


def random_program(random):
    lines = [f"%c{n} = arith.constant {n} : index" for n in range(97)]
    lines += [
        "%whole = memref.alloc(%c4, %c4, %c6) : memref<?x?x?xf32>",
        "bufferization.materialize_in_destination %x in writable %whole"
        " : (tensor<4x4x6xf32>, memref<?x?x?xf32>) -> ()",
    ]
    names, types, arrays = zip(*(Chain(random, lines).result() for _ in range(CHAINS)))
    head = f"func.func @main(%x: tensor<4x4x6xf32>) -> ({', '.join(types)}) {{"
    return "\n".join([head, *lines, f"return {', '.join(names)} : {', '.join(types)}", "}"]), arrays


@settings(max_examples=settings().max_examples // 15)
@given(seed=st.integers(0, 2**32), fold=st.booleans())
def test_views_get_layouts_that_verify_and_keep_their_elements(compiler, seed, fold):
    text, arrays = random_program(Random(seed))
    after = refined(compiler, text, fold=fold)
    assert "?" not in after.partition("\n")[0]
    np.testing.assert_equal(outputs(compiler, after, [WHOLE]), [list(arrays)])
