from tests.sketch import facts_of, types_of

TWICE = """
func.func private @twice(%t: T) -> T {
  %u = aten.cat [%t, %t], 0 -> T
  return %u : T
}
func.func @main(%x: T<[?,4],f32>, %y: T<[3,4],f32>) {
  %tx = torch.tensor_static_info_cast %x : T<[?,4],f32> to T
  %ty = torch.tensor_static_info_cast %y : T<[3,4],f32> to T
  %a = func.call @twice(%tx) : (T) -> T
  %b = func.call @twice(%ty) : (T) -> T
  return
}"""


def recursive(step, count):
    return f"""
    func.func private @again(%t: T, %n: Int) -> T {{
      %done = aten.le.int %n, 0 -> Bool
      %r = torch.prim.If %done -> (T) {{
        torch.prim.If.yield %t : T
      }} else {{
        %u = {step} -> T
        %less = aten.sub.int %n, 1 -> Int
        %deeper = func.call @again(%u, %less) : (T, Int) -> T
        torch.prim.If.yield %deeper : T
      }}
      return %r : T
    }}
    func.func @main(%x: T<[2,4],f32>, %k: Int) {{
      %tx = torch.tensor_static_info_cast %x : T<[2,4],f32> to T
      %a = func.call @again(%tx, {count}) : (T, Int) -> T
      return
    }}"""


def test_each_call_has_its_own_result():
    types = types_of(TWICE, inputs={"%x": "[b, 4]"})
    assert (types["%a"], types["%b"]) == ("f32[2*b, 4]", "f32[6, 4]")


def test_a_private_function_is_described_for_all_its_callers():
    rows, columns = facts_of(TWICE).function("twice")["%u"].shape
    assert columns == 4
    assert not isinstance(rows, int)


def test_a_public_function_may_have_other_callers():
    assert facts_of(TWICE.replace("private ", "")).function("twice")["%u"].shape is None


def test_recursion_of_a_known_depth_is_followed():
    assert types_of(recursive("aten.cat [%t, %t], 0", "%c3"))["%a"] == "f32[16, 4]"


def test_recursion_of_any_depth_keeps_what_does_not_change():
    assert types_of(recursive("aten.relu %t", "%k"))["%a"] == "f32[2, 4]"
    for count in ("%k", "%c100000"):
        rows, columns = facts_of(recursive("aten.cat [%t, %t], 0", count))["%a"].shape
        assert columns == 4
        assert not isinstance(rows, int)


def test_a_callee_changes_its_caller_s_list():
    text = """
    func.func private @push(%list: Ts, %t: T<[2],f32>) {
      %same = aten.append.t %list, %t -> Ts
      return
    }
    func.func @main(%x: T<[2],f32>) {
      %list = torch.prim.ListConstruct %x : (T) -> Ts
      func.call @push(%list, %x) : (Ts, T) -> ()
      func.call @push(%list, %x) : (Ts, T) -> ()
      %all = aten.stack %list, 0 -> T
      return
    }"""
    assert types_of(text)["%all"] == "f32[3, 2]"


def test_a_function_without_a_body_may_do_anything_to_a_list():
    text = """
    func.func private @outside(Ts) -> T<[5],f32>
    func.func @main(%x: T<[2],f32>) {
      %list = torch.prim.ListConstruct %x : (T) -> Ts
      %r = func.call @outside(%list) : (Ts) -> T<[5],f32>
      %all = aten.stack %list, 0 -> T
      return
    }"""
    facts = facts_of(text)
    assert (facts["%r"].shape, facts["%all"].shape) == ((5,), None)


def test_calls_that_double_at_each_level_end():
    levels = [
        f"""func.func private @f{n}(%t: T) -> T {{
          %u = aten.constant_pad_nd %t, [0, 1], 0 -> T
          %a = func.call @f{n + 1}(%u) : (T) -> T
          %b = func.call @f{n + 1}(%a) : (T) -> T
          return %b : T
        }}"""
        for n in range(40)
    ]
    text = "\n".join(levels).replace("private @f0(%t: T)", "@main(%t: T<[3],f32>)")
    facts = facts_of(text + "\nfunc.func private @f40(%t: T) -> T {\nreturn %t : T\n}")
    assert facts["%u"].shape == (4,)
    assert facts["%b"].shape is None or not isinstance(facts["%b"].shape[0], int)
    assert not [each for each in facts.diagnostics if each.kind == "conflict"]


def test_a_nested_function_may_have_callers_outside_its_module():
    text = """func.func @main(%x: T<[2],f32>) {
      func.call @f(%x) : (T<[2],f32>) -> ()
      return
    }
    func.func nested @f(%y: T<[?],f32>) {
      return
    }"""
    assert facts_of(text).function("f")["%y"].shape != (2,)
    assert facts_of(text.replace("nested", "private")).function("f")["%y"].shape == (2,)
