"""Reshapes, slices, joins, borders and indices, against onnxruntime."""

from math import prod

import numpy as np

from tests.transfer_functions.onnx.fuzzing import NEWEST, floats, fuzzed, ints, scalar

INT64_MAX = 2**63 - 1


def payload(case, shape):
    return case.array(shape, case.pick("int64", "float32"))


@fuzzed("Shape", effort=3)
def test_shape(case):
    bounds = {name: case.pick(None, *range(-5, 6)) for name in ("start", "end")}
    case.check(floats(*case.shape()), **bounds)


@fuzzed("Size")
def test_size(case):
    case.check(floats(*case.shape()))


@fuzzed("Reshape", effort=20)
def test_reshape(case):
    shape = case.shape(0, 4)
    cut = case.int(0, len(shape))
    target = case.pick(shape, shape[::-1], [prod(shape[:cut]), *shape[cut:]], [*shape, 1])
    target = [case.pick(size, size, size, 0, -1) for size in target]
    case.check(payload(case, shape), ints(*target), allowzero=case.flag())


@fuzzed("Flatten", effort=2)
def test_flatten(case):
    shape = case.shape(1)
    case.check(payload(case, shape), axis=case.int(-len(shape), len(shape)))


@fuzzed("Squeeze", effort=5)
def test_squeeze(case):
    shape = case.shape(1, 4)
    axes = case.axes(len(shape))
    for axis in axes:
        shape[axis] = 1
    x, form = payload(case, shape), case.int(0, 3)
    if form == 3:
        case.check(x, axes=axes, version=11)
    else:
        case.check(x, (ints(*axes), None, ints())[form], exact=form != 2)


@fuzzed("Unsqueeze", effort=3)
def test_unsqueeze(case):
    rank = case.int(1, 4)
    axes = case.axes(rank)
    x = payload(case, case.sizes(rank - len(axes), 0))
    if case.flag():
        case.check(x, axes=axes, version=11)
    else:
        case.check(x, ints(*axes))


@fuzzed("ExpandDims", "com.microsoft")
def test_expand_dims(case):
    shape = case.shape()
    case.check(floats(*shape), scalar(case.axis(len(shape) + 1), "int32"))


@fuzzed("Transpose", effort=2)
def test_transpose(case):
    shape = case.shape(1, 4)
    order = [axis % len(shape) for axis in case.axes(len(shape), len(shape))]
    case.check(payload(case, shape), perm=case.pick(order, None))


@fuzzed("Expand", effort=5)
def test_expand(case):
    shape = case.shape()
    target = case.stretchable(shape).shape
    case.check(case.stretchable(shape, "int64"), ints(*target))


@fuzzed("Tile", effort=3)
def test_tile(case):
    shape = case.shape(1)
    case.check(payload(case, shape), ints(*case.ints(len(shape), 0, 3)))


@fuzzed("DepthToSpace SpaceToDepth")
def test_blocks(case):
    block = case.pick(2, 3, 1)
    batch, channels, height, width = case.sizes(4)
    case.check(floats(batch, channels * block**2, height * block, width * block), blocksize=block)


@fuzzed("Slice", effort=40)
def test_slice(case):
    shape = case.shape(1, 2)
    axes = case.axes(len(shape))

    def bounds():
        far = INT64_MAX, -INT64_MAX, -INT64_MAX - 1, 2**31 - 1, 100, -100
        return [case.pick(case.int(-6, 6), case.int(-3, 3), case.pick(*far)) for _ in axes]

    x, starts, ends = payload(case, shape), bounds(), bounds()
    if not case.int(0, 9):
        case.check(x, starts=starts, ends=ends, axes=axes, version=9)
        return
    steps = [case.pick(1, -1, 2, -2, 3, INT64_MAX) for _ in axes]
    disputed = any(step < 0 and end >= 2**31 - 1 for step, end in zip(steps, ends))
    optional = case.pick(ints(*axes), None), case.pick(ints(*steps), None)
    case.check(x, ints(*starts), ints(*ends), *optional, exact=not disputed)


@fuzzed("DynamicSlice")
def test_dynamic_slice(case):
    case.check(floats(*case.shape(1)), ints(case.int(-3, 3)), ints(case.int(-3, 3)), version=9)


@fuzzed("Concat", effort=4)
def test_concat(case):
    shape = case.shape(1)
    axis, parts = case.axis(len(shape)), []
    for size in case.shape(1):
        shape[axis] = size
        parts.append(case.array(shape, "int64"))
    case.check(*parts, axis=axis)


@fuzzed("Split", effort=15)
def test_split(case):
    shape, sizes = case.shape(1), case.shape(1, 4)
    axis, count = case.axis(len(shape)), len(sizes)
    shape[axis] = sum(sizes)
    x = payload(case, shape)
    operands, attrs = case.pick(
        ([ints(*sizes)], {}),
        ([], {"num_outputs": count}),
        ([], {"version": 13}),
        ([], {"version": 11, "split": sizes}),
    )
    case.check(x, *operands, axis=axis, results=count, **attrs)


@fuzzed("Pad", effort=20)
def test_pad(case):
    shape = case.shape(1)
    axes = case.pick(None, case.axes(len(shape)))
    pads = [case.pick(1, 0, 2, -1, 3, -2) for _ in range(2 * len(axes or shape))]
    x, mode = payload(case, shape), case.pick("constant", "reflect", "edge", "wrap")
    if not axes and not case.int(0, 3):
        case.check(x.astype("float32"), pads=pads, value=2.0, mode=mode, version=10)
    else:
        fill = case.pick(None, scalar(7, x.dtype))
        case.check(x, ints(*pads), fill, axes and ints(*axes), mode=mode)


@fuzzed("Pad", "com.microsoft")
def test_contrib_pad(case):
    case.check(floats(*case.sizes(2)), ints(*case.ints(4, 0, 2)))


@fuzzed("CenterCropPad", effort=2)
def test_center_crop_pad(case):
    shape = case.shape(1, least=1)
    axes = case.pick(None, case.axes(len(shape)))
    case.check(floats(*shape), ints(*case.sizes(len(axes or shape))), axes=axes, reference=True)


def indices(case, shape, size):
    return case.array(shape, "int64", low=-size, high=size - 1)


@fuzzed("Gather", effort=6)
def test_gather(case):
    shape = case.shape(1, least=1)
    axis = case.axis(len(shape))
    case.check(payload(case, shape), indices(case, case.shape(0, 2), shape[axis]), axis=axis)


@fuzzed("GatherElements ScatterElements Scatter", effort=3)
def test_along_an_axis(case):
    shape = case.shape(1, least=1)
    axis, x = case.axis(len(shape)), payload(case, shape)
    at = indices(case, [case.int(1, size) for size in shape], shape[axis])
    if case.op == "GatherElements":
        case.check(x, at, axis=axis)
    elif case.op == "Scatter":
        case.check(x, at, case.array(at.shape, x.dtype), axis=axis, version=10)
    else:
        case.check(
            x, at, case.array(at.shape, x.dtype), axis=axis, reduction=case.pick(None, "add")
        )


@fuzzed("GatherND ScatterND", effort=4)
def test_by_coordinates(case):
    shape = case.shape(1, least=1)
    batch = case.int(0, len(shape) - 1) if case.op == "GatherND" else 0
    depth, rows = case.int(1, len(shape) - batch), case.shape(0, 2)
    x, at = payload(case, shape), indices(case, [*shape[:batch], *rows, depth], min(shape))
    if case.op == "GatherND":
        case.check(x, at, batch_dims=batch)
    else:
        updates = case.array([*rows, *shape[depth:]], x.dtype)
        case.check(x, at, updates, reduction=case.pick(None, "add"))


@fuzzed("GatherND", "com.microsoft")
def test_contrib_gather_nd(case):
    case.check(floats(*case.sizes(2)), indices(case, [*case.shape(), 1], 1))


@fuzzed("TensorScatter")
def test_tensor_scatter(case):
    batch, width = case.sizes(2)
    case.check(floats(batch, 5, width), floats(batch, 2, width), version=24)


@fuzzed("ReverseSequence")
def test_reverse_sequence(case):
    steps, batch = case.sizes(2)
    case.check(floats(steps, batch), np.ones(batch, "int64"))


@fuzzed("Trilu", effort=2)
def test_trilu(case):
    case.check(payload(case, case.shape(2)), scalar(case.int(-3, 3)), upper=case.flag())


@fuzzed("Trilu", "com.microsoft")
def test_contrib_trilu(case):
    case.check(floats(*case.shape(2)))


@fuzzed("NonZero", effort=3)
def test_nonzero(case):
    shape = case.shape()
    case.check(case.array(shape, case.pick("bool", "int64")), exact=bool(shape))


@fuzzed("Compress", effort=4)
def test_compress(case):
    shape = case.shape(1)
    axis = case.pick(None, case.axis(len(shape)))
    case.check(payload(case, shape), case.array(case.sizes(1, 0), "bool"), axis=axis)


@fuzzed("TopK", effort=3)
def test_top_k(case):
    shape = case.shape(1)
    axis = case.axis(len(shape))
    k = case.int(0, shape[axis])
    if case.flag():
        case.check(floats(*shape), k=k, axis=axis, results=2, version=9)
    else:
        case.check(floats(*shape), ints(k), axis=axis, results=2)


@fuzzed("Unique", effort=3)
def test_unique(case):
    shape = case.shape(1, least=1)
    case.check(case.array(shape), axis=case.pick(None, case.axis(len(shape))), results=4)


@fuzzed("Pack Unpack", effort=3)
def test_packing(case):
    shape = case.shape(1)
    attrs = {"axis": case.axis(len(shape)), "bits": case.int(1, 7), "version": NEWEST}
    if case.op == "Pack":
        case.check(np.ones(shape, "uint8"), reference=True, **attrs)
    else:
        count = scalar(shape[attrs["axis"]] * 8 // attrs["bits"])
        case.check(np.ones(shape, "uint8"), count, reference=True, **attrs)
