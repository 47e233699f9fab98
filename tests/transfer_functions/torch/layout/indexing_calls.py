"""Valid arguments for the ops of `transfer_functions.torch.indexing`."""

from itertools import accumulate

from tests.transfer_functions.torch.layout.drawing import FLOATS, calls, resized, torch


def _indices(c, shape, *, gaps=True, masks=True):
    common, indices, axis = c.shape(0, 2), [], 0
    while axis < len(shape) and not (indices and c.often(0.2)):
        if gaps and c.often(0.35):
            indices.append(None)
        elif masks and c.often(0.25):
            mask = c.mask(shape[axis : axis + c.pick([0, 1, 1, 1, 2, 2])])
            indices.append(mask.to(torch.uint8) if c.often(0.1) else mask)
            common = [*common[:-1], int(mask.sum())]
            axis += mask.ndim - 1
        else:
            indices.append(c.indices(c.stretchable(common), shape[axis], wrap=True))
        axis += 1
    return indices


def _index(c, **kinds):
    x = c.tensor(1, 4)
    return x, _indices(c, x.shape, **kinds)


def _picked(x, indices):
    try:
        return torch.ops.aten.index.Tensor(x, indices).shape
    except (IndexError, RuntimeError):
        return ()


def _index_put(c, **kinds):
    x, indices = _index(c, **kinds)
    return x, indices, c.of(c.stretchable(_picked(x, indices))), c.often(0.3)


calls("index.Tensor")(_index)
calls("index.Tensor_hacked_twin")(lambda c: _index(c, gaps=False))
calls("_unsafe_index.Tensor")(lambda c: _index(c, masks=False))
calls("_unsafe_index.Tensor_hacked_twin")(lambda c: _index(c, gaps=False, masks=False))
calls("index_put _index_put_impl _unsafe_index_put")(_index_put)
calls("index_put.hacked_twin _unsafe_index_put.hacked_twin")(lambda c: _index_put(c, gaps=False))


@calls("_unsafe_masked_index")
def masked_index(c):
    x, indices = _index(c, masks=False)
    return x, c.mask(c.stretchable(_picked(x, indices))), indices, 1


@calls("_unsafe_masked_index_put_accumulate")
def masked_index_put(c):
    x, mask, indices, _ = masked_index(c)
    return x, mask, indices, c.of(_picked(x, indices))


@calls("gather")
def gather(c, dtype=None):
    x, dim, size = c.along(dtype=dtype)
    shape = resized([c.pick([n, c.int(0, n)]) for n in x.shape], dim, c.size())
    return x, dim, c.indices(shape, size)


@calls("scatter.src scatter_add scatter.reduce")
def scatter(c):
    x, dim, index = gather(c)
    return x, dim, index, c.of([size + c.int(0, 1) for size in index.shape]), "add"


calls("scatter.value scatter.value_reduce")(lambda c: [*gather(c), c.pick([1, 2.5]), "multiply"])
calls("scatter_reduce.two")(lambda c: [*scatter(c)[:4], c.pick(["sum", "amax"]), c.often()])


@calls("index_select")
def index_select(c):
    x, dim, size = c.along()
    return x, dim, c.indices(c.shape(0, 1), size)


@calls("index_add index_copy")
def index_add(c):
    x, dim, index = index_select(c)
    return x, dim, index, c.of(resized(x.shape, dim, index.numel()))


calls("index_reduce")(lambda c: [*index_add(c), c.pick(["prod", "amin"]), c.often()])


@calls("index_fill.int_Scalar")
def index_fill(c):
    x, dim, size = c.along()
    return x, dim, c.indices(c.shape(0, 1), size, wrap=True), c.pick([1, 7, -2.5])


calls("index_fill.int_Tensor")(lambda c: [*index_fill(c)[:3], c.of([])])


@calls("take")
def take(c):
    x = c.tensor()
    return x, c.indices(c.shape(0, 2), x.numel(), wrap=True)


@calls("put")
def put(c):
    x, index = take(c)
    return x, index, c.of(c.factors(index.numel())), c.often(0.3)


@calls("take_along_dim")
def take_along_dim(c):
    whole, dim, _ = c.along(1)
    x = c.of([c.pick([size, size, 1]) for size in whole.shape])
    shape = resized([c.pick([size, size, 1]) for size in whole.shape], dim, c.size())
    return x, c.indices(shape, x.shape[dim], wrap=c.often(0.2)), c.maybe(dim)


@calls("masked_select masked_scatter")
def masked(c):
    shape = c.shape()
    return c.of(c.stretchable(shape)), c.mask(c.stretchable(shape)), c.of([216])


calls("one_hot")(lambda c: [c.indices(c.shape(0, 2), 4), c.pick([-1, -1, 4, 6])])


@calls("segment_reduce")
def segment_reduce(c):
    x = c.tensor(1, 3, torch.float32)
    axis = c.int(0, x.ndim - 1)
    lengths = c.parts(x.shape[axis])
    offsets = list(accumulate(lengths, initial=0))
    lengths, offsets = (torch.tensor(n).repeat(*x.shape[:axis], 1) for n in (lengths, offsets))
    return x, "sum", *c.pick([(lengths, None, None), (None, None, offsets)]), axis


# Embeddings


@calls("embedding")
def embedding(c):
    weight = c.tensor(2, 2)
    return weight, c.indices(c.shape(), len(weight))


@calls("embedding_renorm")
def embedding_renorm(c):
    c.dtype = torch.float32
    return *embedding(c), 1.0, 2.0


@calls("embedding_bag embedding_bag.padding_idx _embedding_bag _embedding_bag_forward_only")
def embedding_bag(c):
    c.dtype = c.pick([*FLOATS, torch.bfloat16])
    weight, count, mode, has_last = c.tensor(2, 2), c.size(), c.int(0, 2), c.often()
    starts = list(accumulate(c.parts(count), initial=0))
    offsets = torch.tensor(starts if has_last else starts[:-1], dtype=c.indices([], 1).dtype)
    scales = c.maybe(c.of([count])) if mode == 0 else None
    indices = c.indices([count], len(weight))
    return weight, indices, offsets, False, mode, False, scales, has_last, c.pick([-1, 0])


# Orders


def _with_ties(c, least=0, most=3):
    return c.integers(c.shape(least, most), 0, c.pick([2, 99])).to(c.dtype)


@calls("sort argsort")
def sort(c):
    x = _with_ties(c)
    return x, *c.dims(x.ndim, 1), c.often()


@calls("sort.stable argsort.stable")
def sort_stably(c):
    x, *rest = sort(c)
    return x, c.often(), *rest


@calls("topk kthvalue")
def topk(c):
    x, dim, flag = sort(c)
    return x, c.int(0, x.shape[dim] if x.ndim else 1), dim, flag, c.often(0.8)


def _search_options(c):
    right = c.often()
    return c.often(), right, c.maybe("right" if right else "left")


def _boundaries(c, lead=()):
    dtype = c.dtype = c.pick([*FLOATS, torch.int64])
    return c.integers([*lead, c.size()], 0, 6).to(dtype).sort().values


@calls("searchsorted.Tensor")
def searchsorted(c):
    lead = c.shape(0, 2)
    return _boundaries(c, lead), c.of([*lead, c.size()] if lead else c.shape()), *_search_options(c)


calls("searchsorted.Scalar")(lambda c: [_boundaries(c), c.pick([2, 2.5]), *_search_options(c)])
calls("bucketize.Scalar")(lambda c: [c.pick([2, 2.5]), _boundaries(c), c.often(), c.often()])


@calls("bucketize.Tensor")
def bucketize(c):
    boundaries = _boundaries(c)
    return c.tensor(), boundaries, c.often(), c.often()


# Sizes that depend on contents

calls("msort nonzero argwhere nonzero_numpy where")(lambda c: [_with_ties(c)])
calls("nonzero_static")(lambda c: [_with_ties(c), c.size(), c.int(-1, 1)])
calls("_unique _unique2")(lambda c: [_with_ties(c), c.often(), c.often(), c.often()])
calls("unique_dim unique_dim_consecutive")(lambda c: [*sort(c), c.often(), c.often()])


@calls("unique_consecutive")
def unique_consecutive(c):
    x, dim, flag = sort(c)
    return x, flag, c.often(), c.maybe(dim)


@calls("bincount")
def bincount(c):
    x = c.indices([c.size()], 6)
    return x, c.maybe(c.of(x.shape)), c.int(0, 8)


def _edges(c):
    return torch.arange(c.int(2, 4), dtype=torch.float32)


def _points(c):
    return c.of([*c.shape(1, 2), c.int(1, 3)], torch.float32)


calls("histc histogram.bin_ct")(lambda c: [c.tensor(dtype=c.pick(FLOATS)), c.int(1, 5)])
calls("histogram.bins_tensor")(lambda c: [c.tensor(dtype=torch.float32), _edges(c)])
calls("histogramdd.int_bins")(lambda c: [_points(c), c.int(1, 3)])


@calls("histogramdd _histogramdd_from_bin_cts _histogramdd_bin_edges")
def grid(c):
    x = _points(c)
    return x, [c.int(1, 3) for _ in range(x.shape[-1])]


@calls("histogramdd.TensorList_bins _histogramdd_from_bin_tensors")
def grid_between(c):
    x = _points(c)
    return x, [_edges(c) for _ in range(x.shape[-1])]
