from tests.sketch import facts_of

NET = '!torch.nn.Module<"Net">'


def module(visibility="private", more=""):
    return f"""
    func.func private @Net.hidden(%self: {NET}, %t: M) -> M {{
      %w = torch.prim.GetAttr %self["weight"] : {NET} -> M
      %h = aten.mm %t, %w -> M
      return %h : M
    }}
    func.func private @Net.forward(%self: {NET}, %x: M {{torch.type_bound = T<[5,2],f32>}}) -> M {{
      {more}
      %y = torch.prim.CallMethod %self["hidden"] (%x) : {NET}, (M) -> M
      return %y : M
    }}
    torch.class_type @Net {{
      torch.attr {visibility} "weight" : M
      torch.method private "hidden", @Net.hidden
      torch.method "forward", @Net.forward
    }}
    %weight = torch.tensor.literal(dense<1.0> : tensor<2x3xf32>) : M<[2,3],f32>
    %net = torch.nn_module {{
      torch.slot "weight", %weight : M<[2,3],f32>
    }} : {NET}"""


def result(text):
    return facts_of(text).function("Net.forward")["%y"]


def test_a_method_reads_a_private_slot_as_it_was_filled():
    assert str(result(module())) == "f32[5, 3]"


def test_a_public_slot_can_hold_anything():
    assert not isinstance(result(module(visibility="")).shape[1], int)


def test_a_slot_that_is_set_can_hold_anything():
    sets = f'torch.prim.SetAttr %self["weight"] = %x : {NET}, M'
    shape = result(module(more=sets)).shape
    assert shape is None or not isinstance(shape[1], int)


def test_a_private_global_slot():
    text = """
    torch.global_slot.module_initializer {
      %w = torch.tensor.literal(dense<1.0> : tensor<2x3xf32>) : M<[2,3],f32>
      torch.initialize.global_slots [
        @weight(%w : M<[2,3],f32>)
      ]
    }
    torch.global_slot "private" @weight : M
    func.func @main() {
      %a = torch.global_slot.get @weight : M
      return
    }"""
    assert facts_of(text)["%a"].shape == (2, 3)
    assert facts_of(text.replace('"private" ', ""))["%a"].shape is None


def test_an_input_is_not_given_to_a_method_that_the_file_calls():
    text = module().replace("%t", "%x").replace("T<[5,2],f32>", "T<[?,2],f32>")
    facts = facts_of(text, inputs={"%x": "[7, 2]"})
    assert facts.function("Net.forward")["%x"].shape == (7, 2)
    assert facts.function("Net.hidden")["%x"].shape != (7, 2)
