from tests.sketch import facts_of, types_of

X = {"%x": "[b, 4]"}


def main(body):
    return f"func.func @main(%x: T<[?,4],f32>) {{\n{body}\nreturn\n}}"


def test_a_declared_type_adds_to_what_is_inferred_from_there_on():
    body = "%a = aten.relu %x -> T\n%b = aten.relu %x -> T<[3,4],f32>\n%d = aten.relu %x -> T"
    types = types_of(main(body), inputs=X)
    assert [types[name] for name in ("%a", "%b", "%d")] == ["f32[b, 4]", "f32[3, 4]", "f32[3, 4]"]


def test_a_false_type_is_one_error_at_its_op():
    body = "%a = aten.relu %x -> T<[?,5],f32>\n%b = aten.t %a -> T<[4,?],f32>"
    assert [each.kind for each in facts_of(main(body)).diagnostics] == ["conflict"]


def test_declared_types_can_be_ignored():
    types = types_of(main("%a = aten.relu %x -> T<[?,5],f16>"), inputs=X, ignore_declared=True)
    assert types["%a"] == "f32[b, 4]"


def test_an_op_without_a_rule_blinds_only_what_depends_on_it():
    body = """%u = torch.operator "my.op"(%x) : (T) -> T
      %v = torch.operator "my.op"(%x) : (T) -> T<[2],f16>
      %a = aten.relu %u -> T
      %b = aten.relu %v -> T
      %d = aten.relu %x -> T"""
    facts = facts_of(main(body), inputs=X)
    assert [str(facts[name]) for name in ("%a", "%b", "%d")] == ["?[*]", "f16[2]", "f32[b, 4]"]
