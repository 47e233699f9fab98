"""Valid arguments for the ops of `transfer_functions.torch.movement`."""

from tests.transfer_functions.torch.layout.drawing import FLOATS, calls, resized, torch

FAR = 2**63 - 1


@calls("""
    alias detach data lift lift_fresh ravel squeeze numpy_T numpy_T.a atleast_1d atleast_2d
    atleast_3d conj _neg_view real set set_ prims.view_of
""")
def any_tensor(c):
    return [c.tensor(0, 4)]


calls("_fw_primal")(lambda c: [c.tensor(), 0])
calls("t matrix_H matrix_H.a")(lambda c: [c.tensor(0, 2)])
calls("mT mT.a mH mH.a adjoint fliplr")(lambda c: [c.tensor(2, 4)])
calls("flipud")(lambda c: [c.tensor(1)])
calls("view_as_complex")(lambda c: [c.of([*c.shape(), 2], c.pick([*FLOATS, torch.float16]))])
calls("view.dtype prims.view_of_dtype")(lambda c: [c.tensor(), c.pick([0, 2, 3, 4, 6, 9, 11, 15])])
calls("resize resize_ prims.resize")(lambda c: [c.tensor(), c.shape()])
calls("resize_as resize_as_ set.source_Tensor set_.source_Tensor")(
    lambda c: [c.tensor(), c.tensor()]
)


@calls("_conj view_as_real imag prims.imag prims.real prims.conj")
def complex_tensor(c):
    return [c.tensor(dtype=c.pick([torch.complex64, torch.complex128]))]


@calls("view reshape _unsafe_view _reshape_copy prims.reshape")
def reshape(c):
    x = c.tensor()
    return x, _one_left_out(c, c.factors(x.numel()))


def _one_left_out(c, sizes):
    return resized(sizes, c.dims(len(sizes), 1)[0], -1) if c.often() else sizes


@calls("_reshape_from_tensor")
def reshape_from_tensor(c):
    x, sizes = reshape(c)
    return x, torch.tensor(sizes, dtype=torch.int64)


@calls("view_as reshape_as")
def reshape_as(c):
    x = c.tensor()
    return x, c.of(c.factors(x.numel()))


@calls("flatten.using_ints prims.collapse prims.collapse_view")
def flatten(c):
    x = c.tensor(0, 4)
    rank = max(x.ndim, 1)
    return x, *sorted([*c.dims(rank, 1), *c.dims(rank, 1)], key=lambda dim: dim % rank)


@calls("unflatten.int")
def unflatten(c):
    x, dim, size = c.along(1)
    return x, dim, _one_left_out(c, c.factors(size) or [1])


@calls("prims.split_dim")
def split_dim(c):
    x, dim, size = c.along(1)
    return x, dim % x.ndim, c.pick(c.factors(size) or [1])


@calls("unsqueeze")
def unsqueeze(c):
    x = c.tensor()
    return x, *c.dims(x.ndim + 1, 1)


@calls("squeeze.dim unbind.int")
def one_dim(c):
    return c.along()[:2]


@calls("squeeze.dims flip prims.rev")
def some_dims(c):
    x = c.tensor(0, 4)
    return x, c.dims(x.ndim)


@calls("prims.squeeze")
def unit_dims(c):
    x = c.tensor(0, 4)
    return x, [axis for axis, size in enumerate(x.shape) if size == 1 and c.often(0.8)]


@calls("permute prims.transpose")
def permute(c):
    x = c.tensor(0, 4)
    return x, c.dims(x.ndim, x.ndim)


@calls("transpose.int swapaxes swapdims movedim.int moveaxis.int")
def two_dims(c):
    x, dim, _ = c.along(0, 4)
    return x, dim, *c.dims(x.ndim, 1)


@calls("movedim.intlist moveaxis.intlist")
def move_axes(c):
    x, source = some_dims(c)
    return x, source, c.dims(x.ndim, len(source))


@calls("roll")
def roll(c):
    x, dims = some_dims(c)
    return x, [c.int(-7, 7) for _ in dims or [0]], dims


@calls("rot90")
def rot90(c):
    x = c.tensor(2, 4)
    return x, c.int(-5, 5), c.dims(x.ndim, 2)


@calls("expand broadcast_to")
def expand(c):
    shape = c.shape(0, 4)
    x = c.of(c.stretchable(shape))
    added = len(shape) - x.ndim
    return x, [-1 if at >= added and c.often(0.3) else size for at, size in enumerate(shape)]


@calls("expand_as")
def expand_as(c):
    other = c.tensor()
    return c.of(c.stretchable(other.shape)), other


@calls("prims.broadcast_in_dim")
def broadcast_in_dim(c):
    shape = c.shape(0, 4)
    axes = [axis for axis in range(len(shape)) if c.often()]
    return c.of([c.pick([1, shape[axis]]) for axis in axes]), shape, axes


@calls("broadcast_tensors")
def broadcast_tensors(c):
    shape = c.shape()
    return [c.tensors(c.stretchable(shape) for _ in range(c.int(0, 3)))]


@calls("atleast_1d.Sequence atleast_2d.Sequence atleast_3d.Sequence flatten_dense_tensors")
def any_tensors(c):
    return [c.tensors(c.shape() for _ in range(c.int(1, 3)))]


@calls("unflatten_dense_tensors")
def unflatten_dense_tensors(c):
    [tensors] = any_tensors(c)
    return c.of([sum(each.numel() for each in tensors)]), tensors


# Parts of one axis


def _bounds(c):
    start, end = (c.pick([None, FAR, -FAR, 0, *[c.int(-7, 7)] * 5]) for _ in range(2))
    return start, end, c.pick([1, 1, 2, 3])


@calls("slice.Tensor")
def slice_(c):
    return *c.along(1)[:2], *_bounds(c)


@calls("slice_scatter")
def slice_scatter(c):
    x, *where = slice_(c)
    return x, c.of(torch.ops.aten.slice(x, *where).shape), *where


@calls("slice_inverse")
def slice_inverse(c):
    x = c.tensor(1)
    return x, x.clone(), 0, None, None, 1


@calls("select.int")
def select(c):
    x, dim, size = c.along(1)
    return x, dim, c.int(-size, max(size - 1, 0))


@calls("select_scatter")
def select_scatter(c):
    x, dim, index = select(c)
    return x, c.of([size for axis, size in enumerate(x.shape) if axis != dim % x.ndim]), dim, index


@calls("narrow")
def narrow(c):
    x, dim, size = c.along(1)
    start = c.int(0, size)
    return x, dim, start - c.pick([0, size]), c.int(0, size - start)


@calls("narrow.Tensor")
def narrow_from(c):
    x, dim, start, length = narrow(c)
    return x, dim, torch.tensor(start), length


@calls("unfold")
def unfold(c):
    x, dim, size = c.along()
    return x, dim, c.int(0, size), c.int(1, 3)


@calls("as_strided prims.as_strided _reshape_alias")
def as_strided(c):
    size = c.shape(0, 2)
    return c.of([6, 6]), size, [c.int(0, 3) for _ in size], c.int(0, 2)


@calls("as_strided_scatter prims.as_strided_scatter")
def as_strided_scatter(c):
    size = c.shape(0, 2)
    return c.of([6, 6]), c.of(size), size, [1, 6][: len(size)], 0


@calls("set_.source_Tensor_storage_offset")
def set_strided(c):
    source, size, stride, offset = as_strided(c)
    return c.tensor(), source, offset, size, stride


# Splits and joins


@calls("""
    split.Tensor unsafe_split.Tensor chunk unsafe_chunk tensor_split.sections
""")
def split_by_number(c):
    x, dim, _ = c.along(1)
    return x, c.int(1, 5), dim


@calls("split split.sizes split_with_sizes unsafe_split_with_sizes")
def split_with_sizes(c):
    x, dim, size = c.along(1)
    return x, c.parts(size), dim


@calls("tensor_split.indices hsplit.array vsplit.array dsplit.array")
def split_at(c):
    x, dim, _ = c.along(c.pick([1, 3]))
    return x, [c.int(-7, 7) for _ in range(c.int(0, 3))], dim


@calls("tensor_split.tensor_indices_or_sections")
def split_by_tensor(c):
    x, given, dim = c.pick([split_at, split_by_number])(c)
    return x, torch.tensor(given, dtype=torch.int64), dim


calls("hsplit.int vsplit.int dsplit.int")(lambda c: [c.tensor(c.pick([1, 3])), c.int(1, 3)])


def _alike_but_for(c, shape, dim):
    shapes = [resized(shape, dim, c.size()) for _ in range(c.int(1, 3))]
    if c.often(0.2):
        shapes.insert(c.int(0, len(shapes)), [0])
    return c.tensors(shapes)


@calls("cat concat concatenate prims.cat")
def cat(c):
    x, dim, _ = c.along(1)
    return _alike_but_for(c, x.shape, dim), dim


@calls("stack _stack")
def stack(c):
    shape = c.shape()
    return c.tensors([shape] * c.int(1, 3)), *c.dims(len(shape) + 1, 1)


def _stacked_along(axis):
    def draw(c):
        shape = c.shape()
        if len(shape) <= max(axis, 1):
            return [c.tensors([shape] * c.int(1, 3))]
        return [_alike_but_for(c, shape, axis)]

    return draw


for _axis, _names in enumerate(["vstack row_stack", "hstack column_stack", "dstack"]):
    calls(_names)(_stacked_along(_axis))

calls("block_diag")(lambda c: [c.tensors(c.shape(0, 2) for _ in range(c.int(0, 3)))])


@calls("_chunk_cat")
def chunk_cat(c):
    lead = c.shape(0, 2)
    return [c.of(lead + c.shape(1, 2)) for _ in range(c.int(1, 3))], len(lead), c.int(1, 3)


@calls("pad_sequence")
def pad_sequence(c):
    rest = c.shape(0, 2)
    return [c.of([c.size(), *rest]) for _ in range(c.int(1, 3))], c.often()


# Repeats


@calls("repeat tile")
def repeat(c):
    x = c.tensor()
    return x, [c.int(0, 3) for _ in range(x.ndim + c.int(-1, 1))]


@calls("repeat_interleave.self_int")
def repeat_each(c):
    (x, dim, size), count = c.along(), c.int(0, 3)
    dim = c.maybe(dim)
    return x, count, dim, c.maybe(count * (x.numel() if dim is None else size))


@calls("repeat_interleave.self_Tensor")
def repeat_each_by(c):
    x, dim, size = c.along()
    dim = c.maybe(dim)
    size = x.numel() if dim is None else size
    counts = c.integers(c.pick([[], [1], [size], [size]]), 0, 3)
    return x, counts, dim, c.maybe(int(counts.expand(size).sum()))


@calls("repeat_interleave.Tensor")
def repeated_positions(c):
    counts = c.indices([c.size()], 4)
    return counts, c.maybe(int(counts.sum()))


@calls("meshgrid meshgrid.indexing")
def meshgrid(c):
    return [c.tensor(0, 1) for _ in range(c.int(1, 3))], c.pick(["ij", "xy"])


calls("cartesian_prod")(lambda c: [[c.tensor(1, 1) for _ in range(c.int(1, 3))]])
calls("combinations")(lambda c: [c.tensor(1, 1), c.int(0, 3), c.often()])


# Borders


@calls("constant_pad_nd")
def constant_pad(c):
    x = c.tensor()
    return x, [c.int(-1, 3) for _ in range(2 * c.int(0, x.ndim))], c.pick([0, 1, 2.5, -1, True])


def _repeating_pad(c, count):
    x = c.of([c.size() for _ in range(c.int(1, 2))] + [c.int(2, 4) for _ in range(count)])
    return x, [c.pick([-1, 0, 0, 1, 1, 1, 2]) for _ in range(2 * count)]


for _count in (1, 2, 3):
    _declare = calls(f"reflection_pad{_count}d replication_pad{_count}d")
    _declare(lambda c, count=_count: _repeating_pad(c, count))

calls("_pad_circular")(lambda c: _repeating_pad(c, c.int(1, 3)))


@calls("_pad_enum")
def pad_by_code(c):
    mode = c.int(0, 3)
    if mode == 3:
        return *constant_pad(c)[:2], mode, c.maybe(1.0)
    return *_repeating_pad(c, c.int(1, 3)), mode, None


@calls("pad")
def pad(c):
    x, amounts, mode, value = pad_by_code(c)
    return x, amounts, ["reflect", "replicate", "circular", "constant"][mode], value


# Matrices and images

calls("tril triu")(lambda c: [c.tensor(2), c.int(-4, 4)])
calls("diag")(lambda c: [c.tensor(1, 2), c.int(-4, 4)])
calls("diagflat")(lambda c: [c.tensor(0, 2), c.int(-2, 2)])
calls("fill_diagonal_")(lambda c: [c.of(c.pick([c.shape(2, 2), [c.size()] * 3])), 1, c.often()])


@calls("diagonal linalg_diagonal")
def diagonal(c):
    x = c.tensor(2, 4)
    return x, c.int(-4, 4), *c.dims(x.ndim, 2)


@calls("diagonal_scatter")
def diagonal_scatter(c):
    x, *where = diagonal(c)
    return x, c.of(x.diagonal(*where).shape), *where


@calls("diag_embed")
def diag_embed(c):
    x = c.tensor(1)
    return x, c.int(-2, 2), *c.dims(x.ndim + 1, 2)


@calls("pixel_shuffle")
def pixel_shuffle(c):
    factor = c.int(1, 2)
    return c.of([*c.shape(0, 1), c.size() * factor**2, *c.shape(2, 2)]), factor


@calls("pixel_unshuffle")
def pixel_unshuffle(c):
    factor = c.int(1, 2)
    return c.of([*c.shape(1, 2), c.size() * factor, c.size() * factor]), factor


@calls("channel_shuffle native_channel_shuffle")
def channel_shuffle(c):
    groups = c.int(1, 3)
    return c.of([c.size(), c.size() * groups, *c.shape(1, 2)]), groups
