from tests.transfer_functions.torch.recipes import FIELDS, NUMBERS, fuzzed, recipes, torch

INEXACT = (*FIELDS, torch.float16)


def norm(r):
    shape = r.shape()
    return [r(*shape), r.choice([0, 1, 2, 0.5]), r.axes(len(shape), 0), r.flag()]


def in_dtype(r):
    x, order, axes, keepdim = norm(r)
    return [x, order, r.maybe(axes), keepdim, r.maybe(r.code(torch.float64))]


def matrix_norm(*orders):
    def make(r):
        shape = r.shape(2, 4)
        axes = r.axes(len(shape), 2)[:2]
        return [r(*shape), r.choice(orders), axes, r.flag(), r.maybe(r.code(torch.float64))]

    return make


def of_matrices(r):
    x, _, axes, keepdim, _ = matrix_norm(2)(r)
    return [x, axes, keepdim]


def pair(r):
    shape = r.shape()
    return [r(*r.stretchable(shape)), r(*r.stretchable(shape))]


def points(r, most=2):
    batch, features = r.shape(0, most), r.size()
    return [r(*r.stretchable(batch), r.size(), features) for _ in range(2)]


def weighted(r):
    x = r(*r.shape(1, 2))
    weights = torch.ones(x.shape[-1], dtype=r.choice([torch.float16, torch.float32, torch.float64]))
    return [x, 1, r.maybe(weights.long()), r.maybe(weights)]


test_against_pytorch = fuzzed([
    *recipes("linalg_vector_norm linalg__powsum linalg_norm", in_dtype, dtypes=INEXACT),
    *recipes("norm.ScalarOpt_dim", norm, dtypes=INEXACT),
    *recipes("norm.ScalarOpt_dim_dtype", lambda r: [*norm(r), r.code(torch.float64)]),
    *recipes("norm.Scalar", lambda r: norm(r)[:2], dtypes=INEXACT),
    *recipes("norm.ScalarOpt_dtype", lambda r: [*norm(r)[:2], r.code(torch.float64)]),
    *recipes("linalg_matrix_norm linalg_norm", matrix_norm(1, 2, -1), dtypes=INEXACT),
    *recipes("linalg_matrix_norm.str_ord linalg_norm.ord_str", matrix_norm("fro", "nuc")),
    *recipes("frobenius_norm.dim nuclear_norm.dim", of_matrices, dtypes=FIELDS),
    *recipes("nuclear_norm", lambda r: [r(*r.sizes(2)), r.flag()], dtypes=FIELDS),
    *recipes("renorm", lambda r: [r(*r.shape(2, 4)), 2, r.axis(2), 1.0], dtypes=INEXACT),
    *recipes("dist", pair, dtypes=NUMBERS, strict=True),
    *recipes("cdist", points, strict=True),
    *recipes("_cdist_forward", lambda r: [*points(r), r.choice([1.0, 2.0]), r.maybe(1)]),
    *recipes("_euclidean_dist", points),
    *recipes("pdist _pdist_forward", lambda r: [r(*r.sizes(2))], fragile=True),
    *recipes("pairwise_distance", lambda r: [*pair(r), 2.0, 0.1, r.flag()], dtypes=NUMBERS),
    *recipes("cosine_similarity", lambda r: [*pair(r), r.axis(2)], dtypes=NUMBERS, strict=True),
    *recipes("cov corrcoef", lambda r: [r(*r.shape(0, 2))], dtypes=NUMBERS),
    *recipes("cov", weighted, dtypes=NUMBERS),
])  # fmt: skip
