"""Backward ops, with the operands that autograd gives them."""

from tests.transfer_functions.torch.recipes import CODES, FIELDS, fuzzed, recipes, torch
from transfer_functions.torch.nn.resampling import UPSAMPLERS

F, aten = torch.nn.functional, torch.ops.aten


class Recorder(torch.utils._python_dispatch.TorchDispatchMode):
    """The operands of each op that runs, in the order of its schema."""

    def __init__(self):
        super().__init__()
        self.calls = {}

    def __torch_dispatch__(self, op, types, args=(), kwargs=None):
        kwargs = kwargs or {}
        later = op._schema.arguments[len(args) :] if kwargs else []
        operands = [*args, *(kwargs.get(each.name, each.default_value) for each in later)]
        self.calls[op.name()] = [_operand(each) for each in operands]
        return op(*args, **kwargs)


def _operand(value):
    if isinstance(value, torch.Tensor):
        return value.detach().clone()
    return CODES[value] if isinstance(value, torch.dtype) else value


def behind(name, forward, rank=3):
    """A recipe for the op that differentiates `forward(r, x)`."""

    def make(r):
        result = forward(r, r(*r.sizes(rank, 2, 4)).requires_grad_())
        total = (result[0] if isinstance(result, tuple) else result).sum()
        with Recorder() as recorder:
            total.backward()
        return recorder.calls[f"aten::{name}"]

    (recipe,) = recipes(name, make, dtypes=FIELDS[:2], fragile=True)
    return recipe


def calling(function, *options, rank=3, name=None):
    name = name or f"{function.__name__}_backward"
    return behind(name, lambda r, x: function(x, *options), rank)


def learned(r, *shape):
    return r(*shape).requires_grad_()


def loss(function):
    def forward(r, x):
        return function(x, r(*x.shape), reduction=r.choice(["none", "mean", "sum"]))

    return behind(f"{function.__name__}_backward", forward)


def classifying(name, function, rank, labels=lambda shape: (shape[0], *shape[2:])):
    return behind(name, lambda r, x: function(x, r.labels(*labels(x.shape))), rank)


def convolution(r, x):
    return F.conv1d(x, learned(r, 5, x.shape[1], 2), learned(r, 5))


def segments(r, x):
    return torch.segment_reduce(x, "sum", lengths=torch.tensor([1, len(x) - 1]))


def ctc(r, x):
    time, batch, _ = x.shape
    return aten._ctc_loss(x, r.labels(batch, 1) + 1, [time] * batch, [1] * batch)


def weight_norm(r):
    v = r(*r.sizes(2))
    return [v, v, r(len(v), 1), r(len(v), 1), 0]


def affine(r, size):
    return learned(r, size), learned(r, size)


def of_images(count):
    rank, edges, sizes = count + 2, [1] * 2 * count, [3] * count
    for mode in ("reflection", "replication"):
        yield calling(getattr(aten, f"{mode}_pad{count}d"), edges, rank=rank)
    for stem in UPSAMPLERS[count]:
        yield calling(getattr(aten, stem), sizes, *[False] * ("nearest" not in stem), rank=rank)
    if count == 1:
        return
    for stem in (
        "_adaptive_avg_pool{}d",
        "adaptive_max_pool{}d",
        "avg_pool{}d",
        "max_pool{}d_with_indices",
    ):
        yield calling(getattr(aten, stem.format(count)), [2] * count, rank=rank)
    fractional = getattr(F, f"fractional_max_pool{count}d")
    yield calling(fractional, 1, 1, rank=rank)
    yield behind(
        f"grid_sampler_{count}d_backward",
        lambda r, x: F.grid_sample(x, r(len(x), *sizes, count), align_corners=False),
        rank,
    )


def direct(names, make):
    """These are composed of other ops, or autograd does not call them on the CPU."""
    backward = " ".join(f"{name}_backward" for name in names.split())
    return recipes(backward, make, dtypes=FIELDS[:2], fragile=True)


def alike(count, *options):
    return lambda r: [*[r(*r.shape(1))] * count, *options]


def masked(r):
    x = r(*r.shape(1))
    return [x, x > 0.5]


def attention(r):
    query, key = (r(2, 3, length, 8) for length in r.sizes(2))
    return [query, query, key, key, query, query[..., 0]]


def flash_attention(r):
    seed = r.labels()
    return [*attention(r), seed, seed, 0, 0, 0.0, False, seed, seed]


def cudnn_attention(r):
    return [*attention(r), *[r.labels()] * 5, 0, 0, 0.0, False]


def efficient_attention(r):
    grad, query, key, value, out, statistics = attention(r)
    bias, seed = r(*query.shape[:3], key.shape[2]), r.labels()
    return [grad, query, key, value, bias, out, statistics, seed, seed, 0.0, [True] * 4]


def linear(r):
    batch, taken, made = r.sizes(3)
    return [r(batch, taken), r(batch, made), r(made, taken), [True] * 3]


def rms_norm(r):
    x = r(*r.sizes(2))
    return [x, x, [x.shape[1]], x[:, :1], x[0], [True, True]]


ACTIVATIONS = (
    aten.gelu, aten.silu, aten.mish, aten.sigmoid, aten.tanh, aten.logit, aten.softplus,
    aten.hardtanh, aten.hardshrink, aten.softshrink, aten.hardsigmoid, aten.hardswish,
    aten.log_sigmoid, aten.leaky_relu, aten.elu,
)  # fmt: skip
LOSSES = (F.mse_loss, F.smooth_l1_loss, F.huber_loss, F.soft_margin_loss, F.binary_cross_entropy)
ON_GPU = {"fragile": True, "meta": True, "dtypes": FIELDS[:1]}
test_against_pytorch = fuzzed([
    *map(calling, ACTIVATIONS),
    *map(loss, LOSSES),
    *of_images(1),
    *of_images(2),
    *of_images(3),
    calling(aten.threshold, 0, 0),
    calling(aten.native_dropout, 0.5, True),
    calling(aten.select, 1, 0),
    calling(aten.slice, 1, 1, 5),
    calling(aten.diagonal),
    calling(aten.unfold, 1, 2, 1),
    calling(aten._pdist_forward, rank=2, name="_pdist_backward"),
    calling(aten.softmax, 1, name="_softmax_backward_data"),
    calling(aten.log_softmax, 1, name="_log_softmax_backward_data"),
    behind("rrelu_with_noise_backward", lambda r, x: F.rrelu(x, training=r.flag())),
    behind("glu_backward", lambda r, x: F.glu(x.repeat(1, 1, 2))),
    behind("_prelu_kernel_backward", lambda r, x: F.prelu(x, r(x.shape[1]))),
    behind("_cdist_backward", lambda r, x: torch.cdist(x, r(5, x.shape[-1]), 1)),
    behind("convolution_backward", convolution),
    behind("_segment_reduce_backward", segments),
    behind("_ctc_loss_backward", ctc),
    behind("_masked_softmax_backward", lambda r, x: aten._masked_softmax(x, x < 0, 2, 2)),
    behind("embedding_dense_backward", lambda r, x: F.embedding(r.labels(*r.shape()), x), 2),
    behind("native_batch_norm_backward",
           lambda r, x: F.batch_norm(x, None, None, *affine(r, x.shape[1]), True)),
    behind("native_layer_norm_backward",
           lambda r, x: F.layer_norm(x, x.shape[2:], *affine(r, x.shape[2]))),
    behind("native_group_norm_backward", lambda r, x: F.group_norm(x, 1, *affine(r, x.shape[1]))),
    behind("_weight_norm_interface_backward", lambda r, x: aten._weight_norm(x, r(len(x), 1)), 2),
    behind("_scaled_dot_product_flash_attention_for_cpu_backward",
           lambda r, x: F.scaled_dot_product_attention(x, x, x), 4),
    classifying("nll_loss_backward", F.nll_loss, 2),
    classifying("nll_loss2d_backward", F.nll_loss, 4),
    classifying("multi_margin_loss_backward", F.multi_margin_loss, 2),
    classifying("multilabel_margin_loss_backward", F.multilabel_margin_loss, 2, tuple),
    *direct("infinitely_differentiable_gelu", alike(2)),
    *direct("matrix_exp", lambda r: [r(*[r.size()] * 2)] * 2),
    *direct("trace", lambda r: [r(), r.sizes(2)]),
    *direct("index_select", lambda r: [r(2), [r.size()], 0, r.labels(2)]),
    *direct("gather", lambda r: [r(2), r(r.size()), 0, r.labels(2), False]),
    *direct("cummaxmin", lambda r: [r(3), r(3), r.labels(3), 0]),
    *direct("cumprod", lambda r: [r(3), r(3), 0, r(3)]),
    *direct("masked_select", lambda r: [r(3), r(3), r(3) < 2]),
    *direct("masked_scatter", lambda r: [*masked(r), [8, 8]]),
    *direct("fake_quantize_per_tensor_affine_cachemask fake_quantize_per_channel_affine_cachemask",
            masked),
    *direct("value_selecting_reduction", lambda r: [r(2), 1, r.labels(2), [2, r.size()], False]),
    *direct("affine_grid_generator", lambda r: [r(2, 3, 4, 2), [2, r.size(), 3, 4], False]),
    *direct("embedding", lambda r: [r(2, r.size()), r.labels(2), r.size(), -1, False, False]),
    *direct("_embedding_bag_dense",
            lambda r: [r(1, r.size()), *[r.labels(2)] * 2, *[r.labels(1)] * 2, 4, False, 0, None]),
    *direct("_weight_norm_differentiable", weight_norm),
    *direct("conv_tbc", lambda r: [r(4, 2, 5), r(5, 2, 3), r(2, 3, 5), r(5), 0]),
    *recipes("linear_backward", linear, **ON_GPU),
    *recipes("_fused_rms_norm_backward", rms_norm, **ON_GPU),
    *recipes("_scaled_dot_product_flash_attention_backward _flash_attention_backward",
             flash_attention, **ON_GPU),
    *recipes("_scaled_dot_product_cudnn_attention_backward", cudnn_attention, **ON_GPU),
    *recipes("_scaled_dot_product_efficient_attention_backward", efficient_attention, **ON_GPU),
])  # fmt: skip
