"""The laws of join and meet, stated on the concrete tensors that an abstract one stands for."""

from itertools import product

from hypothesis import given
from hypothesis import strategies as st

from shapeinfer.domain import NONE, Items, Maybe, Scalar, Tensor, Unknown
from shapeinfer.domain.join import Join
from shapeinfer.domain.meet import meet
from shapeinfer.ir import Cause, dtypes
from shapeinfer.symbolic import Fact, Scope, dims
from shapeinfer.testing import size, tensor

CAUSE = Cause("disagreement", None, "a test")
DTYPES = (dtypes.FLOAT32, dtypes.INT64)
CONCRETE = [
    (shape, dtype)
    for rank in range(3)
    for shape in product(range(5), repeat=rank)
    for dtype in DTYPES
]

sizes = st.sampled_from(["0", "1", "2", "n", "m", "n + 1", "2*n"]).map(size)
tensors = st.builds(
    Tensor, st.none() | st.lists(sizes, max_size=2), st.sampled_from([None, *DTYPES])
)
inputs = st.fixed_dictionaries({"n": st.integers(0, 2), "m": st.integers(0, 2)})


def join(a, b):
    return Join(CAUSE).values(a, b)


def members(abstract, at):
    """The concrete tensors that it allows. A symbol that no input gives may be anything."""

    def allows(shape, dtype):
        if abstract.dtype not in (None, dtype) or abstract.rank not in (None, len(shape)):
            return False
        scope, pairs = Scope(), zip(abstract.shape or (), shape)
        return all(scope.learn(Fact("==", dims.evaluate(a, at) - b)) for a, b in pairs)

    return {each for each in CONCRETE if allows(*each)}


@given(tensors, tensors, inputs)
def test_join_covers_both_sides_and_commutes(a, b, at):
    joined = members(join(a, b), at)
    assert joined >= members(a, at) | members(b, at)
    assert joined == members(join(b, a), at)


@given(tensors, tensors, tensors, inputs)
def test_join_associates(a, b, c, at):
    assert members(join(join(a, b), c), at) == members(join(a, join(b, c)), at)


@given(tensors)
def test_join_and_meet_are_idempotent(a):
    assert join(a, a) == a
    assert met(a, a, {"n": 1, "m": 2}) == a


def met(a, b, at):
    def equate(x, y):
        return x if dims.evaluate(x, at) == dims.evaluate(y, at) else None

    return meet(a, b, equate)


@given(tensors, tensors, inputs)
def test_meet_is_the_intersection(a, b, at):
    both = met(a, b, at)
    assert (members(both, at) if both else set()) == members(a, at) & members(b, at)


@given(tensors, tensors, inputs)
def test_meet_absorbs_join(a, b, at):
    assert members(meet(a, join(a, b), lambda x, _: x), at) == members(a, at)


def test_join_keeps_relations_between_sizes():
    first, second = join(tensor("f32[n, n]"), tensor("f32[m, m]")).shape
    assert first is second
    first, second = join(tensor("f32[n, n]"), tensor("f32[m, 2]")).shape
    assert first is not second


def test_different_ranks_leave_the_dtype():
    assert join(tensor("f32[2]"), tensor("f32[2, 2]")) == tensor("f32[*]")


def test_none_and_a_value_make_an_optional():
    assert join(NONE, tensor("f32[2]")) == Maybe(tensor("f32[2]"))
    assert isinstance(join(Scalar("int", 1), tensor("f32[2]")), Unknown)


def test_lists_of_different_lengths_do_not_claim_that_their_items_agree():
    joined = join(Items.of([tensor("f32[2, 3]")]), Items.of([tensor("f32[4, 3]")] * 2))
    assert joined.element.shape == (Items.varies(), 3)
    assert dims.bounds(joined.length) == (1, 2)
