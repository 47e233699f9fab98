"""Drawn ops, valid or not. StableHLO's verifier must agree with the rule, size for size.

Each is solved for static operands, and again with every size a symbol.
"""

from itertools import count

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.transfer_functions.stablehlo import xla
from tests.transfer_functions.stablehlo.programs import (
    ADD,
    conflicts,
    function,
    inferred,
    refined,
    typed,
)


class Draws:
    def __init__(self, random):
        self.random, self.between = random, random.randint

    def numbers(self, count, low, high):
        return [self.between(low, high) for _ in range(count)]

    def shape(self, rank):
        return self.numbers(rank, 0 if self.between(0, 5) == 5 else 1, 6)

    def axes(self, rank, count):
        return self.random.sample(range(rank), count)

    def nearly(self, size):
        """Now and then a size is wrong, and so the op."""
        return size + (self.between(0, 14) == 14)


def array(numbers):
    return f"array<i64{': ' * bool(numbers)}{', '.join(map(str, numbers))}>"


def constants(**lists):
    """Each list as an operand, for the dynamic twin of an op."""
    return "".join(
        f"%{name} = stablehlo.constant dense<{numbers}> : i64[{len(numbers)}]\n"
        for name, numbers in lists.items()
    )


def placed(sizes, axes):
    return [size for _, size in sorted(zip(axes, sizes))]


# Each gives the operands' types, the result's rank, the op, and its dynamic twin if it has one.


def pad(draw):
    rank = draw.between(1, 3)
    low, high, inner = (
        draw.numbers(rank, -2, 3),
        draw.numbers(rank, -2, 3),
        draw.numbers(rank, 0, 2),
    )
    static = f"%r = stablehlo.pad %a, %b, low = {low}, high = {high}, interior = {inner} : ($a, $b)"
    dynamic = constants(low=low, high=high, inner=inner)
    dynamic += (
        f"%r = stablehlo.dynamic_pad %a, %b, %low, %high, %inner : ($a, $b{f', i64[{rank}]' * 3})"
    )
    return [("f32", draw.shape(rank)), ("f32", [])], rank, static, dynamic


def slice_(draw):
    shape = draw.shape(rank := draw.between(1, 3))
    starts, steps = [draw.between(0, size) for size in shape], draw.numbers(rank, 1, 3)
    ends = [draw.nearly(draw.between(start, size)) for start, size in zip(starts, shape)]
    ranges = ", ".join(f"{a}:{b}:{c}" for a, b, c in zip(starts, ends, steps))
    dynamic = constants(starts=starts, ends=ends, steps=steps)
    dynamic += (
        f"%r = stablehlo.real_dynamic_slice %a, %starts, %ends, %steps : ($a{f', i64[{rank}]' * 3})"
    )
    return [("f32", shape)], rank, f"%r = stablehlo.slice %a [{ranges}] : ($a)", dynamic


def dot_general(draw):
    batch, inner = draw.shape(draw.between(0, 2)), draw.shape(draw.between(0, 2))
    sides = [[*map(draw.nearly, batch + inner), *draw.shape(draw.between(0, 2))] for _ in "lr"]
    lhs, rhs = (draw.axes(len(side), len(side)) for side in sides)
    first, last = len(batch), len(batch + inner)
    op = (
        f"%r = stablehlo.dot_general %a, %b, batching_dims = {lhs[:first]} x {rhs[:first]}, "
        f"contracting_dims = {lhs[first:last]} x {rhs[first:last]} : ($a, $b)"
    )
    operands = [("f32", placed(side, axes)) for side, axes in zip(sides, (lhs, rhs))]
    return operands, len(lhs + rhs) - last - len(inner), op, None


def padding(draw, rank):
    return f"dense<{[draw.numbers(2, -1, 3) for _ in range(rank)]}> : i64[{rank}, 2]"


def convolution(draw):
    space, groups = draw.between(1, 2), [1, draw.between(1, 3)]
    draw.random.shuffle(groups)
    taken = draw.between(1, 3)
    lhs = [draw.nearly(groups[0] * draw.between(0, 2)), draw.nearly(taken * groups[1])]
    rhs = [taken, draw.nearly(max(groups) * draw.between(1, 2)), *draw.numbers(space, 1, 4)]
    orders = [draw.axes(space + 2, space + 2) for _ in range(3)]
    layouts = (
        f"[{', '.join(placed([*letters, *map(str, range(space))], order))}]"
        for letters, order in zip(("bf", "io", "bf"), orders)
    )
    names = "window_strides", "lhs_dilation", "rhs_dilation"
    attrs = ", ".join(f"{name} = {array(draw.numbers(space, 1, 3))}" for name in names)
    attrs += ", dimension_numbers = #stablehlo.conv<{}x{}->{}>".format(*layouts)
    attrs += f", batch_group_count = {groups[0]} : i64, feature_group_count = {groups[1]} : i64"
    edges = padding(draw, space)
    static = f'%r = "stablehlo.convolution"(%a, %b) {{{attrs}, padding = {edges}}} : ($a, $b)'
    dynamic = f"%edges = stablehlo.constant {edges}\n"
    dynamic += (
        f'%r = "stablehlo.dynamic_conv"(%a, %b, %edges) {{{attrs}}} : ($a, $b, i64[{space}, 2])'
    )
    shapes = placed(lhs + draw.shape(space), orders[0]), placed(rhs, orders[1])
    return [("f32", shape) for shape in shapes], space + 2, static, dynamic


def reduce_window(draw):
    rank = draw.between(1, 3)
    names = "window_dimensions", "window_strides", "base_dilations", "window_dilations"
    attrs = ", ".join(f"{name} = {array(draw.numbers(rank, 1, 3))}" for name in names)
    attrs += f", padding = {padding(draw, rank)}"
    op = f'%r = "stablehlo.reduce_window"(%a, %b) ({ADD}) {{{attrs}}} : ($a, $b)'
    return [("f32", draw.shape(rank)), ("f32", [])], rank, op, None


def indexing(draw, names):
    """The operand, the indices, a window's sizes, the shape of all windows, and the numbers."""
    shape = draw.numbers(rank := draw.between(1, 4), 1, 5)
    order, batched = draw.axes(rank, rank), draw.between(0, min(rank - 1, 2))
    batch, others = sorted(order[:batched]), order[batched:]
    collapsed = sorted(draw.random.sample(others, draw.between(0, len(others))))
    mapped = draw.random.sample(others, draw.between(1, len(others)))
    sizes = [1 if a in batch + collapsed else draw.between(0, n) for a, n in enumerate(shape)]
    sizes = list(map(draw.nearly, sizes))
    places = [*(draw.nearly(shape[axis]) for axis in batch), *draw.shape(draw.between(0, 2))]
    at = draw.axes(len(places), len(places))
    places, vector = placed(places, at), draw.between(0, len(places))
    indices = [*places[:vector], draw.nearly(len(mapped)), *places[vector:]]
    if indices[vector:] == [1] and draw.between(0, 1):
        indices.pop()
    window = [size for axis, size in enumerate(sizes) if axis not in batch + collapsed]
    offsets = sorted(draw.axes(len(places + window), len(window)))
    rest = [axis for axis in range(len(places + window)) if axis not in offsets]
    index_batch = [axis + (axis >= vector) for axis in at[:batched]]
    values = offsets, collapsed, batch, index_batch, mapped, vector
    numbers = ", ".join(f"{name} = {value}" for name, value in zip(names.split(), values))
    return shape, indices, sizes, placed(window + places, offsets + rest), numbers


def gather(draw):
    names = """offset_dims collapsed_slice_dims operand_batching_dims start_indices_batching_dims
        start_index_map index_vector_dim"""
    shape, indices, sizes, windows, numbers = indexing(draw, names)
    attrs = f"dimension_numbers = #stablehlo.gather<{numbers}>"
    static = f'%r = "stablehlo.gather"(%a, %b) {{{attrs}, slice_sizes = {array(sizes)}}} : ($a, $b)'
    dynamic = constants(sizes=sizes)
    dynamic += (
        f'%r = "stablehlo.dynamic_gather"(%a, %b, %sizes) {{{attrs}}} : ($a, $b, i64[{len(sizes)}])'
    )
    return [("f32", shape), ("i32", indices)], len(windows), static, dynamic


def scatter(draw):
    names = """update_window_dims inserted_window_dims input_batching_dims
        scatter_indices_batching_dims scatter_dims_to_operand_dims index_vector_dim"""
    shape, indices, _, windows, numbers = indexing(draw, names)
    attrs = f"scatter_dimension_numbers = #stablehlo.scatter<{numbers}>"
    op = f'%r = "stablehlo.scatter"(%a, %b, %c) ({ADD}) {{{attrs}}} : ($a, $b, $c)'
    operands = [("f32", shape), ("i32", indices), ("f32", list(map(draw.nearly, windows)))]
    return operands, len(shape), op, None


def text_of(operands, op, result):
    return function([typed(*each) for each in operands], f"{op} -> {typed('f32', result)}")


@pytest.mark.parametrize(
    "make", [pad, slice_, dot_general, convolution, reduce_window, gather, scatter]
)
@given(random=st.randoms(use_true_random=True))
def test_a_rule_agrees_with_the_verifier(make, random):
    operands, rank, static, dynamic = make(Draws(random))
    unknown = [None] * rank
    if not xla.verifies(text_of(operands, static, unknown)):
        assert all(conflicts(text_of(operands, op, unknown)) for op in (static, dynamic) if op)
        return
    shape = inferred(text_of(operands, static, unknown))["%r"].shape
    assert all(type(size) is int for size in shape)
    xla.parsed(text_of(operands, static, shape))

    erased = [(dtype, [None] * len(sizes)) for dtype, sizes in operands]
    text, numbers = text_of(erased, dynamic or static, unknown), count()
    names = {arg: [f"n{next(numbers)}" for _ in each[1]] for arg, each in zip("abc", operands)}
    truth = {n: size for arg, each in zip(names, operands) for n, size in zip(names[arg], each[1])}
    report = inferred(text, inputs=names).to_json()
    claims = report["functions"]["main"]["values"]["%r"]["shape"]
    assert tuple(eval(str(claim), {}, truth) for claim in claims) == shape
    assert all(eval(each["condition"], {}, truth) for each in report["constraints"])

    after = refined(text, inputs={arg: each[1] for arg, each in zip("abc", operands)})
    assert xla.DYNAMIC.findall(after) == []
    xla.parsed(after)
