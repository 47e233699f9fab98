from itertools import pairwise

from tests.transfer_functions.torch.recipes import FIELDS, NUMBERS, fuzzed, recipes, torch

ARITHMETIC = NUMBERS[:-1]


def matmul(r):
    batch, inner = r.shape(0, 2), r.size()
    left = r.choice([[inner], [*r.stretchable(batch), r.size(), inner]])
    return [r(*left), r(*r.choice([[inner], [*r.stretchable(batch), inner, r.size()]]))]


def product(left, right, result=None):
    """From the letters of the operands' axes. The addend broadcasts to `result`."""

    def make(r):
        sizes = dict(zip("bmkn", r.sizes(4)))
        addend = [] if result is None else [r(*r.stretchable([sizes[axis] for axis in result]))]
        return [*addend, r(*map(sizes.get, left)), r(*map(sizes.get, right))]

    return make


def widened(make):
    return lambda r: [*make(r), r.code(torch.float32)]


def baddbmm(addend, a, b, dtype):
    """Only GPUs have a kernel that widens."""
    return torch.baddbmm(addend, a, b).float()


def addmv(addend, matrix, vector):
    if not matrix.numel():
        raise ValueError("the rule assumes that a matrix of unknown rank is not empty")
    return torch.addmv(addend, matrix, vector)


def linear(r):
    outputs, features = r.sizes(2)
    if r.random() < 0.2:
        return [r(*r.shape(), features), r(features), None]
    return [r(*r.shape(), features), r(outputs, features), r.maybe(r(outputs))]


def scaled(r):
    rows, inner, columns = (16 * size for size in r.sizes(3))
    a, b = (torch.ones(size, inner).to(torch.float8_e4m3fn) for size in (rows, columns))
    return [a, b.t(), torch.ones(()), torch.ones(()), None, None, r.maybe(r.code(torch.bfloat16))]


def scaled_by_recipe(r):
    a, b, scale = scaled(r)[:3]
    return [a, b, *([scale], [0], [0]) * 2, None, r.code(torch.bfloat16), []]


def grouped(r):
    groups, left, right = r.size(), r.flag(), r.flag()
    offsets = None if left and right else 8 * torch.arange(1, groups + 1, dtype=torch.int32)
    rows, inner, columns = 8 * groups, 8 * groups, 8 * (groups + left * right)
    return [r(*[groups] * left, rows, inner), r(*[groups] * right, inner, columns), offsets]


def einsum(r):
    sizes, batch, terms, tensors = dict(zip("abcZ", r.sizes(4))), r.shape(0, 2), [], []
    for _ in range(r.randint(1, 3)):
        labels, dots = r.choices("abcZ", k=r.randint(0, 3)), r.random() < 0.3
        own = {label: r.choice([size, size, size, 1]) for label, size in sizes.items()}
        terms.append("..." * dots + "".join(labels))
        tensors.append(r(*r.stretchable(batch) * dots, *map(own.get, labels)))
    used = sorted(set("".join(terms)) - {"."})
    output = "->" + "..." * r.flag() + "".join(r.sample(used, r.randint(0, len(used))))
    return [",".join(terms) + output * r.flag(), tensors]


def tensordot(r):
    shared, left, right = r.shape(0, 2), r.shape(0, 2), r.shape(0, 2)
    count = len(shared)
    return [r(*left, *shared), r(*shared, *right), list(range(-count, 0)), list(range(count))]


def inner(r):
    last = r.size()
    return [r(*r.choice([[], *[[*r.shape(0, 2), last]] * 3])) for _ in range(2)]


def vecdot(r):
    shape = r.shape(1)
    return [r(*shape), r(*r.stretchable(shape)), r.axis(len(shape))]


def cross(r):
    before, after = r.shape(0, 2), r.shape(0, 1)
    other = [r.choice([size, 1]) for size in before]
    return [r(*before, 3, *after), r(*other, 3, *after), r.choice([len(before), -len(after) - 1])]


def chain(r, vectors=False):
    sizes = r.sizes(r.randint(3, 5))
    shapes = [[a, b] for a, b in pairwise(sizes)]
    if vectors:
        shapes[0], shapes[-1] = shapes[0][r.flag() :], shapes[-1][: 1 + r.flag()]
    return [[r(*shape) for shape in shapes]]


def bilinear(r):
    batch, (outputs, a, b) = r.shape(), r.sizes(3)
    return [r(*batch, a), r(*batch, b), r(outputs, a, b), r.maybe(r(outputs))]


def trilinear(r):
    batch, outputs, a, b = r.sizes(4)
    return [r(batch, a), r(outputs, a, b), r(batch, b), [1, 3], [0], [1, 2], [2, 3]]


def expanded_alike(r):
    rank = r.randint(2, 4)
    added = r.sample(range(rank), r.randint(0, rank - 1))
    x = r(*r.sizes(rank - len(added)))
    return [x, x, x, added, added, added, r.axes(rank, 0), 0]


PRODUCTS = {"dtypes": ARITHMETIC, "strict": True}
HALVES = {"dtypes": (torch.float16,), "meta": True, "fragile": True}
test_against_pytorch = fuzzed([
    *recipes("matmul linalg_matmul", matmul, **PRODUCTS),
    *recipes("dot vdot", product("k", "k"), **PRODUCTS),
    *recipes("mv", product("mk", "k"), **PRODUCTS),
    *recipes("mm", product("mk", "kn"), **PRODUCTS),
    *recipes("bmm", product("bmk", "bkn"), **PRODUCTS),
    *recipes("addmv", product("mk", "k", "m"), **PRODUCTS, reference=addmv),
    *recipes("addmm _addmm_activation", product("mk", "kn", "mn"), **PRODUCTS),
    *recipes("baddbmm", product("bmk", "bkn", "bmn"), **PRODUCTS),
    *recipes("addbmm", product("bmk", "bkn", "mn"), **PRODUCTS),
    *recipes("mm.dtype", widened(product("mk", "kn")), **HALVES),
    *recipes("bmm.dtype", widened(product("bmk", "bkn")), **HALVES),
    *recipes("addmm.dtype", widened(product("mk", "kn", "mn")), **HALVES),
    *recipes("baddbmm.dtype", widened(product("bmk", "bkn", "bmn")), **HALVES, reference=baddbmm),
    *recipes("sparse_sampled_addmm", product("mk", "kn", "mn"), reference=torch.addmm),
    *recipes("_int_mm", product("mk", "kn"), dtypes=(torch.int8,), strict=True),
    *recipes("_scaled_mm", scaled, fragile=True),
    *recipes("_scaled_mm_v2", scaled_by_recipe, fragile=True),
    *recipes("_grouped_mm", grouped, dtypes=(torch.bfloat16,), fragile=True),
    *recipes("linear", linear, **PRODUCTS),
    *recipes("einsum", einsum, dtypes=FIELDS),
    *recipes("einsum", einsum, dtypes=NUMBERS, exact=False),
    *recipes("tensordot", tensordot, **PRODUCTS),
    *recipes("inner", inner, **PRODUCTS),
    *recipes("linalg_vecdot", vecdot, dtypes=FIELDS, strict=True),
    *recipes("outer ger", product("m", "n"), dtypes=NUMBERS),
    *recipes("addr", product("m", "n", "mn"), **PRODUCTS),
    *recipes("kron", lambda r: [r(*r.shape()), r(*r.shape())], dtypes=NUMBERS),
    *recipes("linalg_cross cross", cross, **PRODUCTS),
    *recipes("cross", lambda r: [*cross(r)[:2], None]),
    *recipes("chain_matmul", chain),
    *recipes("linalg_multi_dot", lambda r: chain(r, vectors=True)),
    *recipes("bilinear", bilinear, strict=True),
    *recipes("_trilinear", trilinear),
    *recipes("_trilinear", expanded_alike, fragile=True),
    *recipes("vander", lambda r: [r(r.size()), r.maybe(r.size())], dtypes=NUMBERS),
    *recipes("linalg_vander", lambda r: [r(*r.shape()), r.maybe(r.size())], dtypes=NUMBERS),
])  # fmt: skip
