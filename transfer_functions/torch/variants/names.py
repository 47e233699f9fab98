"""Of which op a name is another form. PyTorch's names follow a pattern, but for these."""

from collections.abc import Callable

from shapeinfer.dialects import Rule

Find = Callable[[str], Rule | None]

_IN_PLACE = {
    "float_power_.Scalar": "float_power.Tensor_Scalar",
    "float_power_.Tensor": "float_power.Tensor_Tensor",
    "floor_divide_.Tensor": "floor_divide",
    "ldexp_": "ldexp.Tensor",
    "normal_": "normal_functional",
    "pow_.Scalar": "pow.Tensor_Scalar",
    "pow_.Tensor": "pow.Tensor_Tensor",
    "transpose_": "transpose.int",
}

# For each overload, the `out=` forms that are not named after it.
_OUT = {
    "": """
        all.all_out any.all_out max.unary_out min.unary_out mean.dtype_out range.out_
        _linalg_det.result _linalg_solve_ex.result _linalg_slogdet.sign _linalg_eigh.eigenvalues
        _linalg_svd.U linalg_svd.U svd.U qr.Q geqrf.a triangular_solve.X linalg_eigh.eigvals
        linalg_cholesky_ex.L linalg_inv_ex.inverse
    """,
    "Tensor": """
        add.out sub.out subtract.out mul.out multiply.out div.out divide.out true_divide.out
        copysign.out ldexp.out xlogy.OutTensor
    """,
    "Tensor_mode": "div.out_mode divide.out_mode",
    "Scalar_Self": "xlogy.OutScalar_Self",
    "Scalar_Other": "xlogy.OutScalar_Other",
    "dim": """
        all.out any.out mean.out std.out var.out frobenius_norm.out max.dim_max min.dim_min
        median.dim_values nanmedian.dim_values
    """,
    "dim_int": "prod.int_out",
    "dim_IntList": "sum.IntList_out",
    "other": "max.out min.out",
    "stable": "sort.values_stable",
    "ScalarOpt_dim": "norm.out",
    "ScalarOpt_dim_dtype": "norm.dtype_out",
    "rcond_tensor": "linalg_pinv.out_rcond_tensor",
    "tol_tensor": "linalg_matrix_rank.out_tol_tensor",
    "p": "bernoulli.float_out",
    "memory_format": "empty.out",
    "start_step": "arange.start_out",
    "step": "range.out",
}
_OVERLOAD_OF_OUT = {name: overload for overload, row in _OUT.items() for name in row.split()}


def parts(name: str) -> tuple[str, str]:
    """The stem and the overload of `torch.aten.add.Tensor`, or of `aten.add.Tensor`."""
    stem, _, overload = name.removeprefix("torch.").partition(".")[2].partition(".")
    return stem, overload


def _short(stem: str, overload: str) -> str:
    return f"{stem}.{overload}" if overload else stem


def full_name(stem: str, overload: str = "") -> str:
    return f"torch.aten.{_short(stem, overload)}"


def without_underscore(name: str) -> str | None:
    """The op of which this is the in-place form, if it is named as one."""
    stem, overload = parts(name)
    if irregular := _IN_PLACE.get(_short(stem, overload)):
        return full_name(irregular)
    if stem.endswith("__"):
        return full_name(f"__{stem[3:]}", overload) if stem.startswith("__i") else None
    return full_name(stem[:-1], overload) if stem.endswith("_") else None


def without_out(name: str) -> str | None:
    """The op of which this is the `out=` form, if it is named as one."""
    stem, overload = parts(name)
    if (stem, overload) == ("normal", "out"):
        return full_name("normal_functional")
    if (irregular := _OVERLOAD_OF_OUT.get(_short(stem, overload))) is not None:
        return full_name(stem, irregular)
    if overload in ("out", "output", "grad_input", "values"):
        return full_name(stem)
    return full_name(stem, overload.removesuffix("_out")) if overload.endswith("_out") else None
