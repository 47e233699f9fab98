from tests.transfer_functions.torch.recipes import FIELDS, fuzzed, recipes, torch


def square(r):
    size = r.size()
    return [r.regular(*r.shape(0, 2), size, size)]


def oblong(r):
    return [r.regular(*r.shape(2, 4))]


def flagged(make, count):
    return lambda r: [*make(r), *(r.flag() for _ in range(count))]


def system(r, left=True):
    batch, size = r.shape(0, 2), r.size()
    sides = [size, r.size()] if left else [r.size(), size]
    return [r.regular(*r.stretchable(batch), size, size), r(*r.stretchable(batch), *sides)]


def solve(r):
    left = r.random() < 0.8
    a, b = system(r, left)
    return [a, r.choice([b, b, r(*a.shape[:-1]), r(a.shape[-1])]), left]


def solve_triangular(r):
    left = r.flag()
    return [*system(r, left), r.flag(), left]


def pivots(a):
    count = min(a.shape[-2:])
    return torch.arange(1, count + 1, dtype=torch.int32).expand(*a.shape[:-2], count).contiguous()


def factored(r, left=True):
    a, b = system(r, left)
    return [a, pivots(a), b]


def lu_solve(r):
    left = r.flag()
    return [*factored(r, left), left]


def ldl_solve(r):
    (a,) = square(r)
    return [a, pivots(a), r(*a.shape[:-1], r.size())]


def old_lu_solve(r):
    a, order, b = factored(r)
    return [b, a, order]


def lu_unpack(r):
    (a,) = oblong(r)
    return [a, pivots(a), r.flag(), r.flag()]


def reflectors(r):
    batch, columns = r.shape(0, 2), r.size()
    return [r(*batch, columns + r.size(0), columns), r(*batch, r.randint(0, columns))]


def ormqr(r):
    (a, tau), left = reflectors(r), r.flag()
    sizes = [a.shape[-2], r.size()][:: 1 if left else -1]
    return [a, r(*a.shape[:-2], a.shape[-1]) if r.flag() else tau, r(*a.shape[:-2], *sizes), left]


def lstsq(r):
    (a,) = oblong(r)
    b = r(*a.shape[:-1], *r.shape(0, 1))
    return [a, b, None, r.choice([None, "gels", "gelsy", "gelsd", "gelss"])]


def tolerant(count):
    def make(r):
        (a,) = oblong(r)
        batch = [r.choice([size, 1]) for size in a.shape[:-2]] if r.flag() else r.shape(0, 1)
        return [a, *[torch.full(batch, 0.01)] * count, False]

    return make


def tensorinv(r):
    sizes = r.shape(1, 2)
    whole = torch.Size(sizes).numel()
    return [r.regular(whole, whole).reshape(*sizes, whole), len(sizes)]


def tensorsolve(r):
    a, count = tensorinv(r)
    if r.flag():
        return [a.movedim(-1, 0), r(*a.shape[:count]), [0]]
    return [a, r(*a.shape[:count]), None]


def table(names, make, **options):
    return recipes(names, make, dtypes=FIELDS, **options)


test_against_pytorch = fuzzed([
    *table("""
        cholesky linalg_cholesky linalg_cholesky_ex cholesky_inverse inverse linalg_inv
        linalg_inv_ex matrix_exp linalg_matrix_exp det logdet linalg_det _linalg_det slogdet
        linalg_slogdet _linalg_slogdet linalg_eig linalg_eigvals _linalg_eigvals linalg_eigh
        linalg_eigvalsh
    """, square, strict=True),
    *table("matrix_power linalg_matrix_power", lambda r: [*square(r), r.randint(-2, 3)]),
    *table("linalg_ldl_factor linalg_ldl_factor_ex", square),
    *table("_linalg_eigh", lambda r: [*square(r), "L", r.flag()]),
    *table("""
        linalg_svdvals geqrf linalg_lu_factor linalg_lu_factor_ex _lu_with_info pinverse linalg_lu
        linalg_cond linalg_pinv.atol_rtol_float linalg_matrix_rank.atol_rtol_float
    """, oblong),
    *table("linalg_svd qr prims::svd", flagged(oblong, 1)),
    *table("_linalg_svd svd", flagged(oblong, 2)),
    *table("linalg_qr", lambda r: [*oblong(r), r.choice(["reduced", "complete", "r"])]),
    *table("linalg_cond.p_str", lambda r: [*square(r), r.choice(["fro", "nuc"])]),
    *table("linalg_pinv linalg_matrix_rank", lambda r: [*oblong(r), 0.01, False]),
    *table("linalg_pinv.rcond_tensor linalg_matrix_rank.tol_tensor", tolerant(1)),
    *table("linalg_pinv.atol_rtol_tensor linalg_matrix_rank.atol_rtol_tensor", tolerant(2)),
    *table("linalg_householder_product orgqr", reflectors),
    *table("ormqr", ormqr),
    *table("lu_unpack", lu_unpack, fragile=True),
    *table("linalg_solve linalg_solve_ex _linalg_solve_ex", solve, strict=True),
    *table("linalg_solve_triangular", solve_triangular, strict=True),
    *table("triangular_solve cholesky_solve", lambda r: system(r)[::-1], strict=True),
    *table("_cholesky_solve_helper", lambda r: [*square(r) * 2, False], fragile=True),
    *table("linalg_lu_solve", lu_solve, fragile=True),
    *table("lu_solve", old_lu_solve, fragile=True),
    *table("linalg_ldl_solve", ldl_solve, fragile=True),
    *table("linalg_lstsq", lstsq, exact=False, fragile=True),
    *table("linalg_tensorinv", tensorinv, strict=True),
    *table("linalg_tensorsolve", tensorsolve, strict=True),
])  # fmt: skip
