"""What is remembered of one op or call is not given to another that only looks like it."""

import pytest

import shapeinfer
from shapeinfer.rules import Abstract, Context, Ranked, Tensor, rule
from shapeinfer.solver import Options, Solutions
from tests.sketch import sketch


@pytest.fixture
def registry():
    made = shapeinfer.Registry()
    with made.collecting():

        @rule("acme.mix")
        def mix(cx: Context, x: Ranked) -> Tensor:
            cx.multiply_adds_unknown("it is secret")
            return x.with_shape(x.shape)

        @rule("acme.same")
        def same(cx: Context, a: Abstract, b: Abstract) -> int:
            return int(a is b)

    return made


def values(text, **options):
    found = shapeinfer.infer(shapeinfer.parse(text), **options).to_json()
    return {name: each.get("value") for name, each in found["functions"]["main"]["values"].items()}


def test_an_unknown_cost_is_blamed_on_its_own_op(registry):
    function = """func.func @{}(%x: tensor<4xf32>) {{
      %y = "acme.mix"(%x) : (tensor<4xf32>) -> tensor<4xf32>
      return
    }}\n"""
    program = shapeinfer.parse(function.format("a") + function.format("b"))
    summaries = (shapeinfer.summary(program, function=name, registry=registry) for name in "ab")
    assert [each.to_json()["unknown"]["macs"]["line"] for each in summaries] == [2, 6]


def test_one_list_twice_is_not_two_equal_lists(registry):
    text = """func.func @main() {
      %a = torch.prim.ListConstruct : () -> !torch.list<int>
      %b = torch.prim.ListConstruct : () -> !torch.list<int>
      %p = "acme.same"(%a, %a) : (!torch.list<int>, !torch.list<int>) -> !torch.int
      %q = "acme.same"(%a, %b) : (!torch.list<int>, !torch.list<int>) -> !torch.int
      return
    }"""
    found = values(text, registry=registry)
    assert (found["%p"], found["%q"]) == ("int 1", "int 0")


def test_a_result_is_unknown_for_the_reason_of_its_own_argument():
    program = shapeinfer.parse(
        sketch("""func.func @main(%x: T<[4],f32>) {
          %a = "acme.a"(%x) : (T<[4],f32>) -> T
          %b = "acme.b"(%x) : (T<[4],f32>) -> T
          %p = func.call @f(%a) : (T) -> T
          %q = func.call @f(%b) : (T) -> T
          return
        }
        func.func private @f(%v: T) -> T {
          %r = aten.t %v -> T
          return %r : T
        }""")
    )
    known = Solutions(program, Options(shapeinfer.Registry())).proved.values
    causes = {value.name: each.cause.root.op.name for value, each in known.items() if each.cause}
    assert (causes["%p"], causes["%q"]) == ("acme.a", "acme.b")


def test_a_requirement_of_a_type_names_its_own_value():
    program = shapeinfer.parse("""util.func public @main(%x: tensor<?xf32>, %n: index) {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      scf.for %i = %c0 to %n step %c1 {
        %a = tensor.cast %x : tensor<?xf32> to tensor<4xf32>
      }
      %b = tensor.cast %x : tensor<?xf32> to tensor<4xf32>
      util.return
    }""")
    found = shapeinfer.infer(program).to_json()["constraints"]
    assert [each["message"] for each in found if each["line"] == 7] == [
        "the type of `%b` must agree"
    ]


PRODUCT = """func.func @main(%y: tensor<?xf32>, %z: tensor<?xf32>, %j: index, %k: index) -> i1 {{
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %true = arith.constant true
  %n = tensor.dim %y, %c0 : tensor<?xf32>
  %m = tensor.dim %z, %c0 : tensor<?xf32>
  %fits = scf.for %a = %c0 to %j step %c1 iter_args(%last = %true) -> i1 {{
    {before}
    scf.for %b = %c0 to %k step %c1 {{
      %inside = tensor.empty(%n, %m) : tensor<?x?xf32>
      %first = func.call @is_natural(%n, %m) : (index, index) -> i1
    }}
    %second = func.call @is_natural(%n, %m) : (index, index) -> i1
    scf.yield %second : i1
  }}
  return %fits : i1
}}
func.func @is_natural(%n: index, %m: index) -> i1 {{
  %c0 = arith.constant 0 : index
  %product = arith.muli %n, %m : index
  %answer = arith.cmpi sge, %product, %c0 : index
  return %answer : i1
}}"""


@pytest.mark.parametrize(
    ("before", "returned"),
    [("", "%fits"), ("%outside = tensor.empty(%n, %m) : tensor<?x?xf32>", "%true")],
)
def test_a_tensor_in_a_loop_that_may_not_run_bounds_no_product_after_it(before, returned):
    refined = shapeinfer.refine(shapeinfer.parse(PRODUCT.format(before=before)))
    assert f"return {returned} : i1" in str(refined)


def test_what_a_use_has_said_of_one_result_is_not_said_of_the_next():
    program = shapeinfer.parse("""func.func @main() {
      cf.br ^two
    ^one:
      %u = math.absf %a : tensor<4xf32>
      return
    ^two:
      %a = acme.make
      %b = acme.make
      %c = acme.make
      cf.br ^one
    }""")
    found = shapeinfer.infer(program).to_json()["functions"]["main"]["values"]
    assert (found["%a"]["shape"], found["%b"]["shape"]) == ([4], None)
