"""A conflict leads back to where each of its sides was made."""

import pytest
from onnx import parser

import shapeinfer
from tests.sketch import facts_of


def conflicts_in(body, args="%x: T<[2,3],f32>, %w: T<[3,5],f32>", before=""):
    return facts_of(f"{before}func.func @main({args}) {{\n{body}\nreturn\n}}").diagnostics


def steps(finding):
    return {(step.op or "").removeprefix("torch."): step.message for step in finding.cause[::-1]}


@pytest.mark.parametrize(
    ("mistake", "said"),
    [
        ("aten.constant_pad_nd %x, [1, 2], 0", "dim 1 of `%a` is 3 + 1 + 2 = 6"),
        ("aten.cat [%x, %x], 1", "dim 1 of `%a` is 3 + 3 = 6"),
        ("aten.t %x", "dim 1 of `%a` is 2, from dim 0 of `%x`"),
        ("aten.view %x, [-1, 6]", "dim 1 of `%a` is 6, from item 1 of"),
        ("aten.repeat %x, [2, 1]", None),
        ("aten.to.dtype %x, 5, false, false, none", "the dtype of `%a` is f16"),
        ("aten.unsqueeze %x, 0", "the rank of `%a` is 3"),
    ],
    ids=lambda value: str(value).split()[0],
)
def test_the_chain_names_the_mistake_and_skips_what_hands_it_on(mistake, said):
    found = conflicts_in(f"""%a = {mistake} -> T
        %b = aten.relu %a -> T
        %c = aten.mul.Tensor %b, %b -> T
        %d = aten.mm %c, %w -> T
        %e = aten.mm %d, %w -> T""")
    [conflict] = found
    if said is None:  # the first product is right, and the second is the mistake
        assert steps(conflict)["aten.mm"] == "dim 1 of `%d` is 5, from dim 1 of `%w`"
    else:
        assert said in steps(conflict)[mistake.split()[0]]
    assert not {"aten.relu", "aten.mul.Tensor"} & steps(conflict).keys()


def test_the_message_names_the_holders_of_both_sides():
    [conflict] = conflicts_in("%a = aten.cat [%x, %w], 0 -> T")
    assert conflict.message == "dim 1 must agree, but is 3 in `%x` and 5 in `%w`"


def test_a_size_that_is_the_same_by_chance_is_not_blamed():
    [conflict] = conflicts_in(
        "%a = aten.conv2d %x, %w, %bias, [1, 1], [0, 0], [1, 1], 1 -> T",
        "%x: T<[1,2,7,7],si64>, %w: T<[4,2,4,4],si64>, %bias: T<[7],si64>",
    )
    steps = {step.message.partition(" is")[0] for step in conflict.cause}
    assert steps == {"dim 0 of `%w`", "dim 0 of `%bias`"}


def test_a_count_of_elements_is_traced_through_the_sizes_that_differ():
    [conflict] = conflicts_in("""%a = aten.constant_pad_nd %x, [0, 1], 0 -> T
        %b = aten.view %a, [3, 2] -> T""")
    assert "3 + 1 = 4" in steps(conflict)["aten.constant_pad_nd"]


def test_the_chain_passes_through_a_call():
    callee = """func.func private @grow(%a: T) -> T {
        %b = aten.constant_pad_nd %a, [0, 4], 0 -> T
        return %b : T
    }\n"""
    body = "%a = aten.relu %x -> T\n%b = func.call @grow(%a) : (T) -> T\n%c = aten.mm %b, %w -> T"
    [conflict] = conflicts_in(body, before=callee)
    assert "3 + 4 = 7" in steps(conflict)["aten.constant_pad_nd"]
    assert "dim 1 of `%x` is 3, as the argument is given" in (s.message for s in conflict.cause)


def test_the_chain_names_the_op_that_taught_a_size():
    body = "%a = aten.mm %x, %w -> T\n%b = aten.mm %x, %v -> T"
    [conflict] = conflicts_in(body, "%x: T<[2,?],f32>, %w: T<[3,5],f32>, %v: T<[4,5],f32>")
    assert steps(conflict)["aten.mm"] == "after this, x_dim1 is known to be 3"


def test_a_declared_type_that_nothing_could_check_is_in_the_chain():
    found = conflicts_in("""%a = torch.operator "torch.acme.f"(%x) : (T<[2,3],f32>) -> T<[2,4],f32>
        %b = aten.mm %a, %w -> T""")
    assert steps(found[0])["acme.f"] == "dim 1 of `%a` is 4, as its type is declared"


def test_one_mistake_that_reaches_many_layers_is_one_error():
    layers = "\n".join(f"%l{n} = aten.mm %a, %w -> T" for n in range(30))
    [conflict] = conflicts_in(f"%a = aten.t %x -> T\n{layers}")
    assert conflict.affected == 30
    assert conflict.notes[-1] == "the same arises at line 4, line 5, line 6, line 7 and 25 more"


def test_mistakes_that_only_look_alike_are_two_errors():
    args = "%a: T<[2,2],f32>, %b: T<[3,3],f32>, %c: T<[2,2],f32>, %d: T<[3,3],f32>"
    assert len(conflicts_in("%y = aten.mm %a, %b -> T\n%z = aten.mm %c, %d -> T", args)) == 2


def test_nodes_stand_for_lines_in_a_model():
    model = parser.parse_model("""<ir_version: 10, opset_import: ["": 20]>
    g (float[n, 1, 8] x) => (float[] y) {
        [pool] pooled = MaxPool<kernel_shape = [3], pads = [2, 2]>(x)
        [relu] active = Relu(pooled)
        [join] y = Concat<axis = 1>(x, active)
    }""")
    [conflict] = shapeinfer.check(shapeinfer.load(model))
    assert (conflict.node, conflict.line) == ("join", None)
    assert [step.node for step in conflict.cause] == [None, "pool"]
    assert "onnx.MaxPool kernel_shape=[3], pads=[2, 2]  (node pool)" in str(conflict)
