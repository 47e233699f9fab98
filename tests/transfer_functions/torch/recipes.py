"""Fuzzes the rules of layers and of linear algebra against PyTorch, from a recipe for each op.

A recipe takes a `Draw` and returns the operands of a call, in the order of the schema.
"""

import random
import warnings
from typing import NamedTuple

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shapeinfer.testing import check_call

torch = pytest.importorskip("torch")

FLOATS = (torch.float32, torch.float32, torch.float64, torch.bfloat16, torch.float16)
FIELDS = (torch.float32, torch.float64, torch.complex64, torch.complex128)
NUMBERS = (*FLOATS, torch.complex64, torch.int64, torch.int32, torch.uint8, torch.bool)
CODES = {
    torch.uint8: 0, torch.int8: 1, torch.int32: 3, torch.int64: 4, torch.float16: 5,
    torch.float32: 6, torch.float64: 7, torch.quint8: 13, torch.qint8: 12, torch.qint32: 14,
    torch.bfloat16: 15,
}  # fmt: skip
DTYPES = {code: dtype for dtype, code in CODES.items()}


class Recipe(NamedTuple):
    name: str
    make: object
    dtypes: tuple = FLOATS
    strict: bool = False  # a wrong size that PyTorch refuses must be a conflict
    exact: bool = True
    fragile: bool = False  # the kernel trusts its operands, so it gets only proper ones
    meta: bool = False  # there is no kernel for the CPU
    reference: object = None


def recipes(names, make, **options):
    return [
        Recipe(name if "::" in name else f"aten::{name}", make, **options) for name in names.split()
    ]


class Draw(random.Random):
    """An `odd` call may have empty tensors and mixed dtypes."""

    def __init__(self, seed, dtypes, odd):
        super().__init__(seed)
        self.dtypes, self.dtype, self.odd = dtypes, self.choice(dtypes), odd

    def size(self, least=1, most=4):
        return 0 if self.odd and self.random() < 0.1 else self.randint(least, most)

    def sizes(self, count, least=1, most=4):
        return [self.size(least, most) for _ in range(count)]

    def shape(self, least=0, most=3):
        return self.sizes(self.randint(least, most))

    def ints(self, count, least=1, most=3):
        return [self.randint(least, most) for _ in range(count)]

    def per_axis(self, count, least=1, most=3):
        return self.ints(self.choice([1, count]), least, most)

    def stretchable(self, shape):
        return [self.choice([size, size, 1]) for size in shape[self.randint(0, len(shape)) :]]

    def axis(self, rank):
        return self.randint(-max(rank, 1), max(rank, 1) - 1)

    def axes(self, rank, least=1):
        chosen = self.sample(range(rank), self.randint(min(least, rank), rank))
        return [axis - rank * self.flag() for axis in chosen]

    def flag(self):
        return self.random() < 0.5

    def maybe(self, value):
        return value if self.flag() else None

    def code(self, *dtypes):
        return CODES[self.choice(dtypes)]

    def __call__(self, *shape):
        """A tensor of numbers between 0 and 1, or of small integers."""
        dtype = self.choice(self.dtypes) if self.odd and self.random() < 0.15 else self.dtype
        values = torch.rand(shape, generator=torch.Generator().manual_seed(self.getrandbits(8)))
        return (values if dtype.is_floating_point or dtype.is_complex else 3 * values).to(dtype)

    def quantized(self, *shape, dtype=torch.quint8):
        return torch.quantize_per_tensor(self(*shape).float(), 0.1, 0, dtype)

    def labels(self, *shape):
        return torch.zeros(shape, dtype=torch.int64)

    def regular(self, *shape):
        """Matrices that are positive definite, if they are square."""
        return (2 * torch.eye(*shape[-2:])).expand(shape).to(self(0).dtype).contiguous()


def on_pytorch(name, meta=False):
    """The op as a function of positional operands, with codes for dtypes as in the dialect."""
    namespace, _, rest = name.partition("::")
    stem, _, overload = rest.partition(".")
    op = getattr(getattr(getattr(torch.ops, namespace), stem), overload or "default")

    def run(*operands):
        args, keywords = [], {}
        for parameter, value in zip(op._schema.arguments, operands):
            if "ScalarType" in str(parameter.real_type):
                value = DTYPES.get(value)
            elif meta and isinstance(value, torch.Tensor):
                value = value.to("meta")
            if parameter.kwarg_only:
                keywords[parameter.name] = value
            else:
                args.append(value)
        return op(*args, **keywords)

    return run


def _shapes(operands):
    return [_shapes(each) if type(each) is list else getattr(each, "shape", 0) for each in operands]


def _resized(draw, operands):
    """The operands, with one size of one tensor changed; or in an odd call perhaps its rank."""
    places = [at for at, each in enumerate(operands) if getattr(each, "ndim", 0)]
    if not places:
        return operands
    at = draw.choice(places)
    shape = list(operands[at].shape)
    axis = draw.randrange(len(shape))
    changes = [[1], [], [1, shape[axis]]] if draw.odd else []
    shape[axis : axis + 1] = draw.choice([[shape[axis] + 1], *changes])
    return [*operands[:at], operands[at].new_ones(shape), *operands[at + 1 :]]


def check(recipe, data, seed):
    """Returns whether PyTorch ran the call. Half the seeds give a call that is meant to run."""
    name = "torch." + recipe.name.replace("::", ".")
    draw = Draw(seed, recipe.dtypes, odd=seed % 4 == 3 and not recipe.fragile)
    run = recipe.reference or on_pytorch(recipe.name, recipe.meta)

    def reference(*args):
        if recipe.fragile and _shapes(args) != _shapes(operands):
            raise ValueError("these sizes could crash the kernel")
        return run(*args)

    with warnings.catch_warnings(action="ignore"):
        operands = recipe.make(draw)
        if seed % 4 < 2 or recipe.fragile:
            return check_call(data, name, reference, *operands, exact=recipe.exact)
        if draw.odd:
            changed = _resized(draw, operands) if draw.flag() else operands
            return check_call(data, name, reference, *changed, exact=False)
        strict = recipe.strict and check_call(data, name, reference, *operands, exact=False)
        changed = _resized(draw, operands)

        def refused(error):
            return strict and not isinstance(error, torch.linalg.LinAlgError)

        return check_call(data, name, reference, *changed, exact=False, refused=refused)


def fuzzed(table):
    """A test for each recipe."""

    @pytest.mark.parametrize("recipe", table, ids=lambda recipe: recipe.name)
    def test(recipe):
        @settings(max_examples=settings().max_examples // 10)
        @given(st.data(), st.integers(0, 2**32))
        def drawn(data, seed):
            check(recipe, data, seed)

        @settings(max_examples=1)
        @given(st.data())
        def some_call_runs(data):
            assert any(check(recipe, data, seed) for seed in range(0, 400, 4))

        some_call_runs()
        drawn()

    return test
