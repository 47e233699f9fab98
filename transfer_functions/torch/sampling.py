"""Random tensors. Drawing one changes the generator, so all these ops have effects."""

from collections.abc import Callable

from shapeinfer.rules import Abstract, Context, Dim, Ranked, Tensor, dims, dtypes
from transfer_functions.common.broadcasting import require_broadcastable
from transfer_functions.torch import TORCH
from transfer_functions.torch.arguments import Sizes, aten, shape_from
from transfer_functions.torch.creation import dtype_among
from transfer_functions.torch.pointwise.combining import Operand, common_shape
from transfer_functions.torch.promotion import default_float
from transfer_functions.torch.requirements import has_elements

# The names of an op's overloads, by how many arguments stand between the size and the dtype.
Overloads = dict[int, str]

LIKE: Overloads = {
    0: "rand_like randn_like",
    1: "rand_like.generator randn_like.generator randint_like randint_like.Tensor",
    2: "randint_like.generator randint_like.Tensor_generator randint_like.low_dtype",
    3: "randint_like.low_generator_dtype",
}
FLOATS: Overloads = {
    0: "rand randn",
    1: "rand.generator randn.generator",
    2: "prims.normal prims.uniform",
}


def declare(overloads: Overloads, make: Callable[[int], Callable[..., Tensor]]) -> None:
    for options, names in overloads.items():
        TORCH.rule(*aten(names), effects=True)(make(options))


def like(options: int) -> Callable[..., Tensor]:
    def infer(cx: Context, self: Tensor, *rest: Abstract) -> Tensor:
        return self.with_dtype(dtype_among(cx, rest, options, self.dtype))

    return infer


def floats(options: int) -> Callable[..., Tensor]:
    def infer(cx: Context, size: Sizes, *rest: Abstract) -> Tensor:
        return Tensor(shape_from(cx, size), dtype_among(cx, rest, options, default_float(cx)))

    return infer


def normal_of_size(options: int) -> Callable[..., Tensor]:
    def infer(cx: Context, mean: Abstract, std: Abstract, size: Sizes, *rest: Abstract) -> Tensor:
        return floats(options)(cx, size, *rest)

    return infer


def integers_between(options: int) -> Callable[..., Tensor]:
    def infer(cx: Context, low: Dim, high: Dim, size: Sizes, *rest: Abstract) -> Tensor:
        # Where None is written out, PyTorch draws floats, and torch-mlir integers.
        default = None if options < len(rest) else dtypes.INT64
        return Tensor(shape_from(cx, size), dtype_among(cx, rest, options, default))

    return infer


def integers_below(options: int) -> Callable[..., Tensor]:
    def infer(cx: Context, high: Dim, size: Sizes, *rest: Abstract) -> Tensor:
        return integers_between(options)(cx, 0, high, size, *rest)

    return infer


def permutation(options: int) -> Callable[..., Tensor]:
    def infer(cx: Context, n: Dim, *rest: Abstract) -> Tensor:
        return Tensor([n], dtype_among(cx, rest, options, dtypes.INT64))

    return infer


declare(LIKE, like)
declare(FLOATS, floats)
declare({1: "normal.float_float"}, normal_of_size)
declare({0: "randint.low", 1: "randint.low_generator"}, integers_between)
declare({0: "randint", 1: "randint.generator"}, integers_below)
declare({0: "randperm", 1: "randperm.generator"}, permutation)


@TORCH.rule(
    *aten("""
    uniform normal_functional log_normal cauchy exponential geometric poisson
    random random.from random.to bernoulli bernoulli.p bernoulli.float
    _standard_gamma _sample_dirichlet
    """),
    effects=True,
)
def redrawn(cx: Context, self: Tensor) -> Tensor:
    return self.without_data()


@TORCH.rule("aten.bernoulli.Tensor", effects=True)
def bernoulli(cx: Context, self: Tensor, p: Tensor) -> Tensor:
    if has_elements(cx, self):
        require_broadcastable(cx, p.shape, self.shape, "`p`")
    return self.without_data()


@TORCH.rule(
    *aten("normal.Tensor_Tensor normal.Tensor_float normal.float_Tensor binomial"), effects=True
)
def normal(cx: Context, mean: Operand, std: Operand) -> Tensor:
    """The dtype is that of the first tensor."""
    return Tensor(common_shape(cx, mean, std), (mean if isinstance(mean, Tensor) else std).dtype)


@TORCH.rule("aten.multinomial", dtype_from=dtypes.INT64, effects=True)
def multinomial(cx: Context, self: Ranked, num_samples: Dim, replacement: Dim = 0) -> Tensor:
    cx.require(int(self.rank in (1, 2)), "the probabilities must have rank 1 or 2")
    cx.require_at_least(num_samples, 1, "the number of samples")
    if replacement == 0:
        cx.require_at_most(num_samples, self.shape[-1], "the number of samples without replacement")
    no_rows = (dims.equals(size, 0) for size in self.shape[:-1])
    some_class = dims.at_least(self.shape[-1], 1)
    cx.require_one_of(some_class, *no_rows, what="a row of probabilities must not be empty")
    cx.may_fail_on_contents()
    return Tensor((*self.shape[:-1], num_samples), dtypes.INT64)
