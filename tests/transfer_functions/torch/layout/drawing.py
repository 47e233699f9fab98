"""Draws calls of the ops that move and pick elements: valid ones, and near misses."""

import re
from math import prod

import pytest

from shapeinfer import ir
from shapeinfer.testing import check_call
from shapeinfer.testing.disguise import in_full
from shapeinfer.testing.single_op import solve_op
from tests.transfer_functions.torch.schemas import all_schemas, reference, registry, rule_for
from transfer_functions.torch.arguments import aten

torch = pytest.importorskip("torch")

DTYPES = [
    torch.float32, torch.float32, torch.int64, torch.int64, torch.bool, torch.uint8, torch.int32,
    torch.float16, torch.bfloat16, torch.float64, torch.complex64,
]  # fmt: skip
FLOATS = [torch.float32, torch.float64]
CALLS = {}  # for each op, the function that draws its leading arguments

# A kernel may lack a dtype, and that is nothing which a rule is asked to know.
ABOUT_DTYPES = re.compile(
    "not implemented for|not supported|complex|bool|float|overflow|types?\\b",
    re.IGNORECASE,
)


def _are_offsets(offsets, count, *, closed):
    """Whether each row starts at 0, ascends, and ends within `count`; if `closed`, at it."""
    if not offsets.ndim or not offsets.numel():
        return False
    ends = offsets[..., -1] == count if closed else offsets[..., -1] <= count
    return bool((offsets[..., 0] == 0).all() and (offsets.diff() >= 0).all() and ends.all())


def _bad_bags(weight, indices, offsets, _, mode, _sparse, _scales, closed, *_rest):
    in_table = (
        weight.ndim == 2 and weight.numel() and ((indices >= 0) & (indices < len(weight))).all()
    )
    fits = offsets.numel() > closed and _are_offsets(offsets, indices.numel(), closed=closed)
    return not (in_table and fits and indices.ndim == 1 and 0 <= mode <= 2)


def _bad_segments(data, _, lengths, _indices, offsets, axis, *_rest):
    if (
        not 0 <= axis < data.ndim
        or (lengths if offsets is None else offsets).shape[:-1] != data.shape[:axis]
    ):
        return True
    return offsets is not None and not _are_offsets(offsets, data.shape[axis], closed=True)


def _is_empty(self, *_):
    return not self.numel()


def _has_mask_of_rank_0(args):
    masks = (x for arg in args if isinstance(arg, list) for x in _tensors_in(arg))
    return any(x.dtype in (torch.bool, torch.uint8) and not x.ndim for x in masks)


# The calls that PyTorch does not check: it gives nonsense, or kills the process.
UNDEFINED = {
    "pixel_unshuffle": _is_empty,
    "_unsafe_masked_index": _is_empty,
    "_stack": lambda tensors, dim: not tensors,
    "_histogramdd_bin_edges": lambda self, bins, *_: min(bins, default=0) < 1,
    "embedding_bag": _bad_bags,
    "_embedding_bag": _bad_bags,
    "_embedding_bag_forward_only": _bad_bags,
    "segment_reduce": _bad_segments,
}
# What PyTorch refuses and torch-mlir accepts. It also lowers `prims` as it does their `aten` twins.
ONLY_IN_TORCH_MLIR = {
    "slice": lambda *args: args[-1] < 0,
    "slice_scatter": lambda *args: args[-1] < 0,
    "index_select": lambda self, dim, index: (index < 0).any(),
}


def calls(names):
    return lambda draw: CALLS.update(dict.fromkeys(aten(names), draw)) or draw


class Draw:
    def __init__(self, random):
        self.random, self.pick, self.int = random, random.choice, random.randint
        self.dtype = self.pick(DTYPES)
        self.least = self.pick([0, 1, 1])

    def often(self, rate=0.5):
        return self.random.random() < rate

    def maybe(self, value):
        return value if self.often() else None

    def size(self):
        return self.pick([self.least, 1, 2, 2, 3, 3, 4, 5, 6])

    def shape(self, least=0, most=3):
        return [self.size() for _ in range(self.int(least, most))]

    def of(self, shape, dtype=None):
        """Elements mostly differ, so that one in the wrong place shows."""
        count, dtype = prod(shape), dtype or self.dtype
        numbers = torch.tensor(self.random.sample(range(count + 2), count)).reshape(shape)
        if dtype.is_complex:
            return (numbers + 1j * (numbers % 3)).to(dtype)
        return (numbers % (2 if dtype == torch.bool else 100)).to(dtype)

    def tensor(self, least=0, most=3, dtype=None):
        return self.of(self.shape(least, most), dtype)

    def tensors(self, shapes):
        mixed = self.often(0.3)
        return [self.of(shape, self.pick(DTYPES) if mixed else None) for shape in shapes]

    def integers(self, shape, low, high, dtype=torch.int64):
        numbers = [self.int(low, max(low, high)) for _ in range(prod(shape))]
        return torch.tensor(numbers, dtype=dtype).reshape(shape)

    def indices(self, shape, size, *, wrap=False):
        dtype = torch.int32 if self.often(0.1) else torch.int64
        return self.integers(shape, -size if wrap else 0, size - 1, dtype)

    def mask(self, shape):
        return self.integers(shape, 0, 1, torch.bool)

    def dims(self, rank, count=None):
        """Distinct axes, each counted from either end."""
        rank = max(rank, 1)
        chosen = self.random.sample(range(rank), self.int(0, rank) if count is None else count)
        return [axis - self.pick([0, rank]) for axis in chosen]

    def along(self, least=0, most=3, dtype=None):
        """A tensor, one of its dims, and the size there."""
        x = self.tensor(least, most, dtype)
        [dim] = self.dims(x.ndim, 1)
        return x, dim, x.shape[dim] if x.ndim else 1

    def stretchable(self, shape):
        return [self.pick([size, size, 1]) for size in shape[self.int(0, len(shape)) :]]

    def factors(self, count):
        sizes = []
        for _ in range(self.int(0, 3)):
            sizes.append(self.pick([n for n in range(1, 7) if count % n == 0]))
            count //= sizes[-1]
        sizes += [count] if count != 1 or self.often() else []
        self.random.shuffle(sizes)
        return sizes

    def parts(self, total):
        cuts = sorted(self.int(0, total) for _ in range(self.int(0, 3)))
        return [end - start for start, end in zip([0, *cuts], [*cuts, total])]

    def spoiled(self, value):
        """The argument with one small change."""
        if type(value) is int:
            return value + self.pick([-2, -1, 1, 2]) if abs(value) < 2**31 else value
        if isinstance(value, list) and value:
            at = self.random.randrange(len(value))
            new = self.pick([[self.spoiled(value[at])]] * 3 + [[], [value[at]] * 2])
            return [*value[:at], *new, *value[at + 1 :]]
        if isinstance(value, torch.Tensor):
            shape = [max(size, 0) for size in self.spoiled(list(value.shape))] or self.shape(0, 1)
            if not value.numel():
                return value.new_zeros(shape)
            return value.reshape(-1)[torch.arange(prod(shape)) % value.numel()].reshape(shape)
        return value


def resized(shape, dim, size):
    shape = list(shape)
    if shape:
        shape[dim] = size
    return shape


def check_drawn(data, random, name):
    """Check a call, and the same with one argument spoiled. Returns whether the first ran."""
    draw, schema = Draw(random), all_schemas()[name]
    operands = list(CALLS[name](draw))
    operands += [each.default_value for each in schema.arguments[len(operands) :]]
    operands = operands[: len(schema.arguments)]
    ran = _check(data, name, operands)
    at = random.choice([n for n, x in enumerate(operands) if n == 0 or x is not None])
    _check(data, name, [*operands[:at], draw.spoiled(operands[at]), *operands[at + 1 :]])
    return ran


def _check(data, name, operands):
    namespace, stem, *_ = name.split(".")
    listed = ("List" in str(each.type) for each in all_schemas()[name].returns)
    results = [
        ir.ListType(ir.FOREIGN, ir.UNSTATED) if is_list else ir.UNSTATED for is_list in listed
    ]

    def run(*args):
        if stem in UNDEFINED and UNDEFINED[stem](*args):
            raise NotImplementedError
        if "index" in stem and _has_mask_of_rank_0(args):
            raise NotImplementedError
        return reference(name)(*args)

    def refused(error):
        """A call that fails is a conflict, or at least is not removed when nothing uses it."""
        if namespace == "prims" or isinstance(error, NotImplementedError):
            return False
        if stem in ONLY_IN_TORCH_MLIR and ONLY_IN_TORCH_MLIR[stem](*operands):
            return False
        told = [in_full(operand) for operand in operands]
        outcome = solve_op(f"torch.{name}", told, {}, results, 0, registry())
        return not (outcome.may_fail or ABOUT_DTYPES.search(str(error)))

    exact = "embedding_bag" not in stem  # some of its shapes depend on strides
    options = {"exact": exact, "refused": refused, "results": results, "complete": True}
    ran = check_call(data, f"torch.{name}", run, *operands, registry=registry(), **options)
    if ran and not rule_for(name).writes:
        _check_sharing(rule_for(name), operands, run(*operands))
    return ran


def _tensors_in(value):
    if isinstance(value, list | tuple):
        return [tensor for item in value for tensor in _tensors_in(item)]
    return [value] if isinstance(value, torch.Tensor) else []


def _check_sharing(rule, operands, results):
    for at, operand in enumerate(operands):
        for given in _tensors_in(operand):
            for result in _tensors_in(results):
                if result is given:
                    assert rule.may_return, "the op returns its operand"
                    assert rule.signature.position(rule.may_return) == at
                elif result.numel() and torch._C._is_alias_of(result, given):
                    assert rule.views, "the result shares memory with an operand"
                    assert rule.signature.position(rule.views) == at
