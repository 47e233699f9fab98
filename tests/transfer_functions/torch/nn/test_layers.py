"""Norms, attention and recurrent layers."""

from tests.transfer_functions.torch.recipes import FIELDS, fuzzed, on_pytorch, recipes, torch

PLAIN = FIELDS[:2]


def parameters(r, count, *shape):
    """They may be float32 beside an input of half precision."""
    wide = r.dtype in (torch.float16, torch.bfloat16) and r.flag()
    return [r(*shape).float() if wide else r(*shape) for _ in range(count)]


def batch_norm(*options, tracked=False):
    def make(r):
        x = r(r.size(2), r.size(), *r.shape(1, 2))
        weight, bias, *statistics = parameters(r, 4, x.shape[1])
        training = r.flag()
        if training and not tracked and r.flag():
            statistics = [None, None]
        filled = [training if each == "training" else each for each in options]
        return [x, r.maybe(weight), r.maybe(bias), *statistics, *filled]

    return make


def without_statistics(r):
    return [*batch_norm()(r)[:3], True, 0.1, 0.1]


def layer_norm(count):
    def make(r):
        shape = r.shape(1, 2)
        return [r(*r.shape(0, 2), *shape), shape, *map(r.maybe, parameters(r, count, *shape)), 0.1]

    return make


def group_norm(r):
    groups = r.randint(1, 3)
    x = r(r.size(), groups * r.size(), *r.shape(0, 2))
    return [x, groups, *map(r.maybe, parameters(r, 2, x.shape[1]))]


def native_group_norm(r):
    x, groups, weight, bias = group_norm(r)
    return [x, weight, bias, *x.shape[:2], x.shape[2:].numel(), groups, 0.1]


def weight_norm(r):
    shape = r.shape(1)
    dim = r.choice([0, len(shape) - 1])
    return [r(*shape), r(*(size if axis == dim else 1 for axis, size in enumerate(shape))), dim]


def attention(r):
    batch, (queries, keys, size, values), grouped = r.shape(0, 2), r.sizes(4), r.random() < 0.3
    others = [r.stretchable(batch) if r.random() < 0.2 else batch for _ in range(2)]
    if grouped:
        heads = r.size()
        others, batch = [[*batch, heads]] * 2, [*batch, heads * r.randint(1, 3)]
    mask = r.maybe(r(*r.stretchable(batch), r.choice([1, queries]), keys))
    tensors = r(*batch, queries, size), r(*others[0], keys, size), r(*others[1], keys, values)
    return [*tensors, mask, 0.0, False, None, grouped]


def safe_attention(query, key, value, *options):
    if key.shape[-2] != value.shape[-2] or (
        options[-1] and 0 in key.shape[-3:-2] + value.shape[-3:-2]
    ):
        raise ValueError("the kernel reads past the end of an operand, or divides by 0")
    return on_pytorch("aten::scaled_dot_product_attention")(query, key, value, *options)


def heads(r):
    batch, (queries, keys) = r.sizes(2), r.sizes(2)
    return [r(*batch, length, 8) for length in (queries, keys, keys)]


def multi_head(r):
    count = r.randint(1, 2)
    size = count * r.size()
    x = r(*r.sizes(2), size)
    weights = r(3 * size, size), r(3 * size), r(size, size), r(size)
    return [x, x, x, size, count, *weights, None, r.flag(), r.flag()]


def split_heads(r):
    count = r.randint(1, 2)
    size = 3 * count * r.size()
    return [r(*r.sizes(2), size), r(size), count]


MODULES = {
    "lstm": torch.nn.LSTM,
    "gru": torch.nn.GRU,
    "rnn_tanh": torch.nn.RNN,
    "rnn_relu": torch.nn.RNN,
}


def recurrent(kind, packed=False):
    def make(r):
        features, hidden, layers, both = *r.ints(2, 2, 4), r.randint(1, 2), r.flag()
        options = {"proj_size": r.randrange(hidden)} if kind == "lstm" else {}
        module = MODULES[kind](features, hidden, layers, bidirectional=both, **options)
        weights = [r(*weight.shape) for weight in module.parameters()]
        (time, batch), batch_first = r.sizes(2), r.flag()
        state = r(layers * (1 + both), batch, options.get("proj_size") or hidden)
        hx = [state, r(*state.shape[:2], hidden)] if kind == "lstm" else state
        common = [hx, weights, True, layers, 0.0, False, both]
        if packed:
            return [r(time * batch, features), torch.full([time], batch), *common]
        return [r(*[time, batch][:: -1 if batch_first else 1], features), *common, batch_first]

    return make


def cell(kind):
    def make(r):
        (batch, features, hidden), gates = r.sizes(3), {"lstm": 4, "gru": 3}.get(kind, 1)
        hx = [r(batch, hidden)] * 2 if kind == "lstm" else r(batch, hidden)
        return [r(batch, features), hx, r(gates * hidden, features), r(gates * hidden, hidden)]

    return make


def mkldnn_layer(r):
    time, batch, features, size = r.sizes(4)
    weights = r(4 * size, features), r(4 * size, size), r(4 * size), r(4 * size)
    states = [r(batch, size)] * 2
    return [r(time, batch, features), *weights, *states, False, [], 2, size, 1, True, *[False] * 3]


def fused_lstm_cell(r):
    batch, size = r.sizes(2)
    return [r(batch, 4 * size), r(batch, 4 * size), r(batch, size), r(4 * size), r(4 * size)]


def pack(r):
    (time, batch), batch_first = r.sizes(2), r.flag()
    lengths = torch.tensor(sorted(r.ints(batch, 1, time), reverse=True))
    return [r(*[time, batch][:: -1 if batch_first else 1], *r.shape(0, 2)), lengths, batch_first]


def unpack(r):
    packed = torch.ops.aten._pack_padded_sequence(*pack(r))
    return [*packed, r.flag(), 0.0, r.choice([-1, 5])]


def recurrent_recipes(kind):
    options = {"dtypes": PLAIN, "fragile": True}
    yield from recipes(f"{kind}.input", recurrent(kind), **options)
    yield from recipes(f"{kind}.data", recurrent(kind, packed=True), **options)
    yield from recipes(f"{kind}_cell", cell(kind), **options)


TRAINING = ("training", 0.1, 0.1)
ON_GPU = {"fragile": True, "meta": True, "exact": False}
test_against_pytorch = fuzzed([
    *recipes("batch_norm", batch_norm(*TRAINING, False), strict=True),
    *recipes("instance_norm", batch_norm(*TRAINING, False)),
    *recipes("native_batch_norm", batch_norm(*TRAINING), fragile=True),
    *recipes("_native_batch_norm_legit _native_batch_norm_legit_functional",
             batch_norm(*TRAINING, tracked=True), fragile=True),
    *recipes("""
        _native_batch_norm_legit_no_training _batch_norm_no_update _batch_norm_with_update
        _batch_norm_with_update_functional
    """, batch_norm(0.1, 0.1, tracked=True), fragile=True),
    *recipes("_native_batch_norm_legit.no_stats", without_statistics, fragile=True),
    *recipes("layer_norm native_layer_norm", layer_norm(2), strict=True),
    *recipes("rms_norm _fused_rms_norm", layer_norm(1)),
    *recipes("group_norm", group_norm, strict=True),
    *recipes("native_group_norm", native_group_norm, fragile=True),
    *recipes("_weight_norm _weight_norm_interface", weight_norm, fragile=True),
    *recipes("norm_except_dim", lambda r: [r(*r.shape(2, 4)), 2, r.randint(-1, 1)]),
    *recipes("scaled_dot_product_attention", attention, strict=True, reference=safe_attention),
    *recipes("_scaled_dot_product_attention_math", lambda r: attention(r)[:4], dtypes=PLAIN),
    *recipes("_scaled_dot_product_flash_attention_for_cpu", heads, fragile=True),
    *recipes("_scaled_dot_product_flash_attention _scaled_dot_product_fused_attention_overrideable",
             heads, **ON_GPU),
    *recipes("_scaled_dot_product_efficient_attention _scaled_dot_product_cudnn_attention",
             lambda r: [*heads(r), None, True], **ON_GPU),
    *recipes("_native_multi_head_attention", multi_head, dtypes=PLAIN, exact=False, fragile=True),
    *recipes("_transform_bias_rescale_qkv", split_heads, fragile=True),
    *(recipe for kind in MODULES for recipe in recurrent_recipes(kind)),
    *recipes("mkldnn_rnn_layer", mkldnn_layer, dtypes=PLAIN[:1], exact=False, fragile=True),
    *recipes("_thnn_fused_lstm_cell", fused_lstm_cell, **ON_GPU),
    *recipes("_batch_norm_impl_index", batch_norm(*TRAINING, False), exact=False, fragile=True),
    *recipes("_pack_padded_sequence", pack, fragile=True),
    *recipes("_pad_packed_sequence", unpack, fragile=True),
])  # fmt: skip
