"""Text that is kept unread still defines names, uses values, calls functions and has attributes."""

import pytest

import shapeinfer
from shapeinfer.registry import Registry
from shapeinfer.rules import Context, FoldContext, Ranked, Tensor, Value, fold, rule

SIZE = """
  %c0 = arith.constant 0 : index
  %d = tensor.dim %x, %c0 : tensor<4xf32>"""
HALF_KNOWN = """
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %t = tensor.empty(%k, %c4) : tensor<?x?xf32>"""
INNER_LOOP = """
      %rows = tensor.dim %t, %c0 : tensor<?x?xf32>
      affine.for %l = 0 to %rows {
        %e = affine.load %m[%l] : memref<?xindex>
      }"""


def function(body):
    head = "func.func @main(%x: tensor<4xf32>, %m: memref<?xindex>, %k: index, %w: i32) {"
    return f"{head}{body}\n  return\n}}\n"


def refined(text, **options):
    return str(shapeinfer.refine(shapeinfer.parse(text), **options))


PROGRAMS = {
    "a constant's name is taken inside": function(f"""{SIZE}
  affine.for %i = 0 to %d {{
    %c4:2 = arith.mulsi_extended %w, %w : i32
    affine.for %c4_1 = 0 to 2 {{
    }}
  }}"""),
    "an inlined name is taken inside": function("""
  %true = arith.constant true
  scf.if %true {
    %0 = memref.load %m[%k] : memref<?xindex>
  }
  affine.for %i = 0 to 4 {
    %0 = affine.load %m[%i] : memref<?xindex>
  }"""),
    "a name is taken before the function": "%c4 = arith.constant 4 : index\n"
    + function(f"{SIZE}\n  vector.print %d : index"),
    "a name is taken in an inner module": function(f"""{SIZE}
  vector.print %d : index
  builtin.module {{
    %c4 = arith.constant 4 : index
  }}"""),
    "a value is defined further down": function("""
  cf.br ^define
^use:
  vector.print %d : index
  %b = bufferization.to_buffer %t : tensor<?xf32> to memref<?xf32>
  return
^define:
  %c0 = arith.constant 0 : index
  %t = tensor.cast %x : tensor<4xf32> to tensor<?xf32>
  %d = tensor.dim %t, %c0 : tensor<?xf32>
  cf.br ^use
^end:"""),
    "a block is named in brackets": function("""
  %true = arith.constant true
  cf.cond_br %true, ^switch, ^case
^switch:
  llvm.switch %w : i32, ^end [
    1: ^case
  ]
^case:
  return
^end:"""),
    "a region that allows one op": function("""
  %t = tensor.cast %x : tensor<4xf32> to tensor<?xf32>
  %v = arith.constant dense<1.0> : vector<4xf32>
  %mask = arith.constant dense<true> : vector<4xi1>
  %r = "vector.mask"(%mask) ({
    %written = vector.transfer_write %v, %t[%k] : vector<4xf32>, tensor<?xf32>
    vector.yield %written : tensor<?xf32>
  }) : (vector<4xi1>) -> tensor<?xf32>
  %n = tensor.dim %t, %k : tensor<?xf32>"""),
    "an affine symbol inside text": function(f"""{HALF_KNOWN}
  scf.for %j = %c0 to %k step %c1 {{
    affine.for %i = 0 to 4 {{{INNER_LOOP}
    }}
  }}"""),
    "an affine symbol inside an op without a rule": function(f"""{HALF_KNOWN}
  "memref.alloca_scope"() ({{{INNER_LOOP}
    "memref.alloca_scope.return"() : () -> ()
  }}) : () -> ()"""),
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_the_output_verifies(compiler, name):
    text = PROGRAMS[name]
    after = refined(text)
    assert after != text and refined(after) == after
    done = compiler("mlir-opt-22", "--split-input-file", input=f"{text}// -----\n{after}")
    assert done.returncode == 0, done.stderr


def test_a_name_that_an_isolated_region_defines_anew_is_no_use():
    after = refined(
        function(f"""{SIZE}
  acme.isolated %d {{
    %d = acme.count : index
    acme.print %d : index
  }}""")
    )
    assert "acme.isolated %c4 {" in after and "acme.print %d" in after


def test_a_value_before_an_equals_sign_may_be_a_use():
    assert "%c4 = (%m)" in refined(function(f"{SIZE}\n  acme.bind [\n    %d = (%m)\n  ]"))


CALLEE = """func.func private @"a callee"(%y: tensor<?xf32>) {
  return
}
"""


@pytest.mark.parametrize(
    "other",
    [
        'acme.launch @"a callee"(%k)',
        'acme.launch @"a\\20callee"(%k)',
        'acme.launch {target = [@"a callee"]}',
        '"acme.launch"() {target = #acme.target<@"a callee">} : () -> ()',
        '"acme.launch"() {target = @outer::@"a callee"} : () -> ()',
    ],
)
def test_a_function_that_such_text_names_keeps_its_signature(other):
    call = """
  %t = tensor.cast %x : tensor<4xf32> to tensor<?xf32>
  func.call @"a callee"(%t) : (tensor<?xf32>) -> ()
  """
    assert not refined(CALLEE + function(call)).startswith(CALLEE)
    assert refined(CALLEE + function(call + other)).startswith(CALLEE)


@pytest.fixture(scope="module")
def registry():
    with Registry().collecting() as made:

        @rule("toy.tile")
        def tile(cx: Context, x: Ranked, times: int = 1) -> Tensor:
            return x.with_shape([times * x.shape[0]])

        @fold("toy.tile")
        def once(cx: FoldContext, x: Ranked, times: int = 1) -> Value | None:
            return cx.operands[0] if times == 1 else None

        @rule("toy.join")
        def join(cx: Context, *parts: Ranked) -> Tensor:
            return parts[0].with_shape([sum(part.shape[0] for part in parts)])

    return made


@pytest.mark.parametrize(
    ("form", "size"),
    [
        ("toy.tile %t", 4),
        ("toy.tile %t {times = 3 : i64}", 12),
        ("toy.tile(%t) {times = 3}", 12),
        ("toy.tile %t {times = #toy.count<3> : i64}", None),
        ("toy.tile %t times 3", None),
        ("toy.tile<3> %t", None),
        ("toy.tile %t, 3", None),
        ("toy.join %t, %t {\n toy.print %x\n }", 8),
    ],
)
def test_an_attribute_is_read_or_unknown(registry, form, size):
    text = function(f"""
  %t = tensor.cast %x : tensor<4xf32> to tensor<?xf32>
  %r = {form} : (tensor<?xf32>) -> tensor<?xf32>
  %n = tensor.dim %r, %k : tensor<?xf32>""")
    [found] = shapeinfer.infer(shapeinfer.parse(text), registry=registry)["%r"].shape
    assert (found if isinstance(found, int) else None) == size
    after = refined(text, registry=registry)
    assert ("toy." in after) == (size != 4)
    assert "tensor.dim %r, %k : tensor<?xf32>" in after or size == 4
