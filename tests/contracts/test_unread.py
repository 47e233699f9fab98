"""`check` never says `ok` of text that it has not judged."""

import pytest

import shapeinfer
from shapeinfer.registry import Registry
from shapeinfer.rules import Context, Tensor, rule
from tests.command import run

DUMP = "// -----// IR Dump After CSE (cse) //----- //\n"
PLAIN = "func.func @main(%x: tensor<4xf32>) {\n  return\n}\n"
INSIDE = "%e = math.exp %x : tensor<4xf32>"


def function(body, arg="tensor<4xf32>"):
    return f"func.func @main(%x: {arg}, %n: index) {{\n  {body}\n  return\n}}\n"


def said(text, contract=None, **options):
    found = shapeinfer.check(shapeinfer.parse(text), contract, **options)
    return [(each.severity, each.kind) for each in found]


UNREAD = {
    "a function": "acme.func @f(%x: tensor<4xf32>) {\n  acme.return %x : tensor<4xf32>\n}",
    "a generic function": '"acme.func"() ({\n^bb0(%i: i32):\n "acme.end"() : ()->()\n}) : ()->()',
    "a function in an unknown module": f'"acme.module"() ({{\n{PLAIN}}}) : () -> ()',
    "a function in a function": function("func.func @inner() {\n return\n }"),
    "a region as text": function(f"acme.for %i = 0 to 4 {{\n {INSIDE}\n }}"),
    "a region on one line": function("acme.once { acme.print %x }"),
    "a region after a comment": function("acme.once { // first\n acme.barrier\n acme.wait }"),
    "a generic region": function(f'"acme.scope"() ({{\n {INSIDE}\n }}) : () -> ()'),
    "a buffer": function("", "!acme.array<?xf32>"),
    "a buffer without sizes": function("", "!acme.buffer_view"),
    "a tensor in a list": function("", "!acme.list<tensor<*xf32>>"),
    "a buffer as an element": function("", "tensor<2x!acme.array<?xf32>>"),
    "a dump of an unknown function": f"{DUMP}{PLAIN}{DUMP}acme.func @f() {{\n acme.end\n}}\n",
    "a dump of another op": f"{DUMP}{PLAIN}{DUMP}acme.kernel public @k {{\n acme.end\n}}\n",
    "a fenced block of ops": f"```\n{PLAIN}```\nand\n```\n{INSIDE}\n```\n",
}


@pytest.mark.parametrize("name", UNREAD)
def test_what_is_not_analysed_is_an_error_of_check_alone(name):
    assert said(UNREAD[name]) == [("error", "unread")]
    found = shapeinfer.infer(shapeinfer.parse(UNREAD[name])).diagnostics
    assert [(each.severity, each.kind) for each in found] == [("warning", "unread")]


@pytest.mark.parametrize(
    "body",
    [
        "acme.note %x {acme.flag, level = 2 : i32, inner = {a.b}} : tensor<4xf32>",
        "acme.sink %x : tensor<4xf32>{%n}",
        "acme.once { acme.yield }",
        'acme.print "{ acme.no %op }"',
        "%a = acme.twice %n : index\n  %b = acme.twice %a : index",
        "%v = acme.lanes : vector<4xf32>\n  %t = acme.token : !acme.token<2>",
    ],
)
def test_text_without_code_or_open_sizes_is_ok(body):
    assert said(function(body), "static") == []


@pytest.mark.parametrize(
    "text",
    [
        "acme.global @g : tensor<?xf32>",
        "!t = tensor<?xf32>\nacme.func private @f(%x: !t)",
        "func.func private @f(tensor<?xf32>)",
        function("tensor.empty(%n) : tensor<?xf32>"),
    ],
)
def test_a_type_that_no_named_value_has_is_judged(text):
    assert [severity for severity, _ in said(text, "static")] == ["error"]
    assert said(text, "ranked") == []


def test_a_result_that_may_be_a_tensor_needs_a_type():
    body = "%a = acme.relu %x : tensor<4xf32>\n  %b = acme.relu %a"
    assert said(function(body)) == [("error", "missing-transfer-function")]


@pytest.mark.parametrize(
    ("form", "shape"),
    [
        ("acme.sizeof : tensor<3xf32>", None),
        ("acme.sizeof(%n) {a = 1} : tensor<3xf32>", None),
        ("acme.sizeof : tensor<3xf32>\n %e = tensor.empty(%r) : tensor<?xf32>", None),
        ("acme.make : tensor<3xf32>\n %e = math.exp %r : tensor<3xf32>", (3,)),
        ("acme.make : () -> tensor<3xf32>", (3,)),
        ("acme.call @f() : () -> tensor<3xf32>", (3,)),
        ("acme.call @f(%x) : (tensor<4xf32>) -> tensor<3xf32>", (3,)),
        ("acme.address @f : () -> tensor<3xf32>", None),
        ("acme.address @f : (tensor<4xf32>) -> tensor<3xf32>", None),
        ("acme.bind %x : (tensor<2xf32>) -> tensor<3xf32>", None),
        ("acme.fits %x : tensor<4xf32> -> tensor<3xf32>\n %s = arith.xori %r, %r : i1", None),
        ("acme.cut %x[1] : tensor<4xf32> to tensor<3xf32>", (3,)),
        ("acme.cut %x : tensor<4xf32>, tensor<3xf32>", None),
        ("acme.relu %x\n acme.use %r : (tensor<3xf32>) -> ()", (3,)),
        ("acme.count %x : tensor<4xf32>", None),
        ("acme.is %x : tensor<3xf32>", None),
        ("acme.copy %x, %x : tensor<4xf32> to tensor<4xf32>", None),
        ("acme.hash dense<1> : tensor<3xi32>", None),
        ("acme.sizeof : tensor<3xf32>\n %s = arith.addi %r, %r : index", None),
    ],
)
def test_a_type_after_a_colon_is_read_where_it_is_plain(form, shape):
    assert shapeinfer.infer(shapeinfer.parse(function(f"%r = {form}")))["%r"].shape == shape


@pytest.mark.parametrize(
    ("body", "kinds"),
    [
        ("%a = acme.make : tensor<3xf32>", []),
        ("%a = acme.make : tensor<3xf32>\n %b = acme.cut %a : tensor<3xf32> to tensor<2xf32>", []),
        ("%a = acme.make : tensor<3xf32>\n %b = acme.shape %a", ["missing-transfer-function"]),
        ("%a = acme.make : !acme.array<?xf32>", ["unread"]),
    ],
)
def test_a_type_that_may_be_the_results_is_judged(body, kinds):
    def errors(body):
        return [kind for severity, kind in said(function(body), "static") if severity == "error"]

    assert errors(body) == kinds
    assert errors(body.replace("<3x", "<?x"))


def test_a_type_of_elements_is_not_taken_for_the_results():
    facts = shapeinfer.infer(shapeinfer.parse(function("%r = acme.to %x : tensor<4xf32> to f16")))
    assert "f16" not in str(facts["%r"]) and "float" not in str(facts["%r"])


def test_only_code_that_no_run_reaches_is_called_so():
    text = function(f"""%no = arith.constant false
      scf.if %no {{\n %dead = math.exp %x : tensor<4xf32>\n }}
      "acme.scope"() ({{\n {INSIDE}\n }}) : () -> ()""")
    rows = {
        line.split()[0]: line
        for line in run("infer", "-", stdin=text.encode()).out.split("\n")
        if line
    }
    assert "(not reached)" in rows["%dead"] and "(not analysed)" in rows["%e"]


def test_a_rule_must_solve_its_regions():
    text = function(f'"acme.scope"() ({{\n {INSIDE}\n }}) : () -> ()')
    with Registry().collecting() as lazy:
        rule("acme.scope")(lambda cx: None)
    with Registry().collecting() as never:
        rule("acme.scope")(lambda cx: cx.perhaps(0, lambda: cx.run(0)))
    assert said(text, registry=lazy) == [("error", "unread")]
    assert said(text, registry=never) == []
    assert said(text.replace(INSIDE, '"acme.field"() : () -> ()'), registry=lazy) == []


def test_a_region_whose_rule_cannot_answer_is_not_ok():
    with Registry().collecting() as registry:

        @rule("acme.repeat")
        def repeat(cx: Context, x: Tensor, times: int) -> None:
            cx.run(0)

    text = function(f'"acme.repeat"(%x, %n) ({{\n {INSIDE}\n }}) : (tensor<4xf32>, index) -> ()')
    assert said(text, registry=registry) == [("error", "unread")]


def test_each_chunk_has_the_contract_of_its_own_types():
    torch = "func.func @main(%x: !torch.{}<[4],f32>) {{\n  return\n}}\n"
    assert said(DUMP + torch.format("vtensor") + DUMP + PLAIN) == []
    unranked = PLAIN.replace("4x", "*x")
    found = shapeinfer.check(
        shapeinfer.parse(f"{DUMP}{function('', '!torch.any')}{DUMP}{unranked}")
    )
    notes = " ".join(text for each in found for text in (each.message, *each.notes))
    assert "`torch-backend`" in notes and "`ranked`" in notes
