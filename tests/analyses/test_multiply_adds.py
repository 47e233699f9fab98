"""What each kind of op states, and how calls, branches and loops add that up."""

import re
from pathlib import Path

import pytest

import transfer_functions
from shapeinfer.analyses.cost import heaviest
from shapeinfer.registry import Registry
from shapeinfer.rules import Context, Ranked, Tensor, rule
from tests.analyses.costing import assert_is, costs
from tests.frontends.onnx.models import model
from tests.sketch import sketch
from tests.transfer_functions.mlir.shorthand import main


def node(op, *shapes, opset=23):
    """A model of one node. A shape may start with a dtype, and an empty one is left out."""
    names = [f"x{at}" if shape else '""' for at, shape in enumerate(shapes)]
    typed = (shape if "[" in shape else f"float[{shape}]" for shape in shapes)
    inputs = ", ".join(f"{t} {name}" for t, name, shape in zip(typed, names, shapes) if shape)
    made = model(f"main ({inputs}) => (y) {{ y = {op}({', '.join(names)}) }}", opset)
    made.opset_import.add(domain="com.microsoft", version=1)
    return made


MS = "com.microsoft."
NODES = [
    ("MatMul", ("n,1,m,3", "2,3,5"), "n*2*m*3*5"),
    ("MatMul", ("3", "n,3,5"), "n*15"),
    ("Gemm<transA=1>", ("3,n", "3,5", "5"), "n*15"),
    ("MatMulInteger", ("uint8[n,3]", "uint8[3,m]"), "n*3*m"),
    ('Einsum<equation="...ij,...jk">', ("n,2,3", "1,3,m"), "n*6*m"),
    ('Einsum<equation="ij,jk,kl->il">', ("n,2", "2,3", "3,m"), "n*6 + n*3*m"),
    ('Einsum<equation="i,j->ij">', ("n", "m"), "n*m"),
    ('Einsum<equation="ij->i">', ("n,m",), 0),
    ("Conv<group=2, strides=[2], pads=[1,1]>", ("n,4,m", "6,2,3"), "n*((m + 1)//2)*36"),
    ("ConvTranspose<group=2, strides=[2]>", ("n,4,m", "4,3,5"), "n*m*60"),
    ("DeformConv", ("n,2,5,5", "3,2,2,2", "n,8,4,4"), "n*16*24"),
    ("Attention", ("n,4,m,8", "n,2,7,8", "n,2,7,3"), "n*4*m*7*11"),
    ("Attention", ("1,2,n,8", "1,2,n,8", "1,2,n,8", "", "1,2,m,8", "1,2,m,8"), "32*n*(n + m)"),
    ("RNN<hidden_size=5>", ("n,m,3", "1,5,3", "1,5,5"), "n*m*40"),
    ("GRU<hidden_size=5>", ("n,m,3", "1,15,3", "1,15,5"), "n*m*120"),
    ('LSTM<direction="bidirectional">', ("n,m,3", "2,20,3", "2,20,5"), "n*m*320"),
    (MS + "MatMulNBits<K=16, N=4>", ("n,16", "uint8[4,1,8]", "4"), "n*64"),
    (MS + "MatMulNBitsMlp<K=16, N=4>", ("n,16",), "n*128"),
    (MS + "Attention<num_heads=2>", ("n,m,8", "8,24"), "n*m*192 + n*m*m*16"),
    (MS + "MultiHeadAttention<num_heads=2>", ("n,m,8", "n,5,8", "n,5,4"), "n*m*5*12"),
    (MS + "MoE<k=2>", ("n,8", "n,4", "4,8,16", "", "4,16,8"), "n*2*256"),
    (MS + "QMoE<k=2>", ("n,8", "n,4"), "? unknown-operand"),
    (MS + "LongformerAttention", ("n,m,8",), "? unknown-operand"),
    (MS + "Unheard", ("n,8",), "? missing-transfer-function"),
    ("Relu", ("n,8",), 0),
    ("MatMul", ("float[]", "3,5"), "? untyped-argument"),
    ("Transpose", ("float[]",), 0),
]


@pytest.mark.parametrize("op, shapes, expected", NODES)
def test_onnx_node(op, shapes, expected):
    assert_is(costs(node(op, *shapes)).macs, expected)


ATEN = [
    ("tensordot %a, %b, [1], [0]", ("n,3", "3,m,2"), "n*6*m"),
    ("inner %a, %b", ("n,3", "m,3"), "n*3*m"),
    ("linalg_vecdot %a, %b, -1", ("n,3", "m,1,3"), "n*3*m"),
    ("addbmm %a, %b, %c, 1, 1", ("2,4", "n,2,m", "n,m,4"), "n*8*m"),
    ("outer %a, %b", ("n", "m"), 0),
    ("chain_matmul [%a, %b, %c]", ("n,2", "2,3", "3,m"), "? unknown-operand"),
    ("conv_tbc %a, %b, %c, 1", ("n,m,2", "3,2,4", "4"), "n*m*24"),
    ("gru_cell %a, %b, %c, %c, none, none", ("n,3", "n,3", "9,3"), "n*54"),
    (
        "lstm.input %a, [%b, %b], [%c, %c], false, 1, 0.0, false, false, false",
        ("n,m,3", "1,m,3", "12,3"),
        "n*m*72",
    ),
    ("linear_backward %a, %b, %c, [true, true, true]", ("n,3", "n,5", "5,3"), "n*30"),
    ("_grouped_mm %a, %b, %c", ("n,3", "4,3,5", "4"), "n*15"),
    ("addmm_ %a, %b, %c, 1, 1", ("n,5", "n,3", "3,5"), "n*15"),
    ("matmul %a, %b", ("*", "3,5"), "? unknown-operand"),
]


@pytest.mark.parametrize("op, shapes, expected", ATEN)
def test_torch_op(op, shapes, expected):
    args = ", ".join(f"%{name}: T" for name, _ in zip("abc", shapes))
    text = sketch(f"func.func @main({args}) -> T {{\n%y = aten.{op} -> T\nreturn %y : T\n}}")
    inputs = {f"%{name}": f"f32[{shape}]" for name, shape in zip("abc", shapes)}
    assert_is(costs(text, inputs).macs, expected)


def generic(maps, body):
    listed = ", ".join(f"affine_map<(i, j, k) -> ({each})>" for each in maps.split(";"))
    return f"""%r = linalg.generic {{indexing_maps = [{listed}],
        iterator_types = ["parallel", "parallel", "reduction"]}}
        ins(%a, %b : M, M) outs(%c : M) {{
        ^bb0(%x: f32, %y: f32, %sum: f32):
        {body}
        %t = arith.addf %sum, %p : f32
        linalg.yield %t : f32
        }} -> M"""


PRODUCT = "linalg.matmul ins(%a, %b : M, M) outs(%c : M) -> M"
ROWS = "%n = tensor.dim %a, %c0 : M\n"
UPSTREAM = {
    "named": (f"%r = {PRODUCT}", "n*3*m"),
    "elementwise": ("%r = linalg.mul ins(%c, %c : M, M) outs(%c : M) -> M", 0),
    "contraction": (generic("i,k; k,j; i,j", "%p = arith.mulf %x, %y : f32"), "n*3*m"),
    "of-scaled-weights": (
        generic("i,k; k,j; i,j", "%w = arith.divf %y, %one : f32\n%p = arith.mulf %x, %w : f32"),
        "n*3*m",
    ),
    "sum-of-squares": (
        generic("i,k; k,j; i,j", "%d = arith.subf %x, %y : f32\n%p = arith.mulf %d, %d : f32"),
        0,
    ),
    "for": (
        f"""{ROWS}%r = scf.for %i = %c0 to %n step %c2 iter_args(%s = %c) -> M {{
        %t = {PRODUCT}
        scf.yield %t : M
        }}""",
        "(n + 1)//2*n*3*m",
    ),
    "while": (
        f"""{ROWS}%last, %r = scf.while (%i = %c0, %s = %c) : (index, M) -> (index, M) {{
        %go = arith.cmpi slt, %i, %n : index
        %t = {PRODUCT}
        scf.condition(%go) %i, %t : index, M
        }} do {{
        ^bb0(%j: index, %u: M):
        %next = arith.addi %j, %c1 : index
        %v = {PRODUCT}
        scf.yield %next, %v : index, M
        }}""",
        "(2*n + 1)*n*3*m",
    ),
    "later-block": (f"cf.br ^next\n^next:\n%r = {PRODUCT}", "? data-dependent"),
}


@pytest.mark.parametrize("name", UPSTREAM)
def test_upstream(name):
    body, expected = UPSTREAM[name]
    text = main(body, "%a: M", "%b: M", "%c: M", result="M")
    assert_is(costs(text, {"%a": "[n, 3]", "%b": "[3, m]", "%c": "[n, m]"}).macs, expected)


def test_a_contraction_on_buffers():
    body = generic("i,k; k,j; i,j", "%p = arith.mulf %x, %y : f32").removeprefix("%r = ")
    text = f"func.func @main(%a: M, %b: M, %c: M) {{ {body.removesuffix('-> M')}\n return }}"
    assert costs(text.replace("M", "memref<2x2xf32>")).macs.size == 8


def test_a_dispatch_of_an_executable_that_is_not_in_the_file():
    body = "%r = flow.dispatch @other::@entry(%x) : (tensor<4xf32>) -> tensor<4xf32>"
    found = costs(main(body, "%x: tensor<4xf32>", result="tensor<4xf32>"))
    assert_is(found.macs, "? unknown-operand")


WINDOW = "stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>"
SPREAD = "stride = array<i64: 2, 2>, out_pad = array<i64: 0, 0, 0, 0>"
LAYERS = [
    ("linalg.conv_2d_nhwc_hwcf", "", ("1x5x5x2", "2x2x2x3", "1x4x4x3"), 384),
    ("linalg.depthwise_conv_2d_nhwc_hwc", "", ("1x5x5x2", "2x2x2", "1x4x4x2"), 128),
    ("linalg.pooling_nhwc_sum", "", ("1x5x5x2", "2x2", "1x4x4x2"), 0),
    ("tm_tensor.attention", "", ("2x3x8", "2x5x8", "2x5x4", "2x3x4"), 360),
    ("tosa.conv2d", WINDOW, ("1x5x5x2", "3x2x2x2", "3"), 384),
    ("tosa.depthwise_conv2d", WINDOW, ("1x5x5x2", "2x2x2x3", "6"), 384),
    ("tosa.transpose_conv2d", SPREAD, ("1x5x5x2", "3x2x2x2", "3"), 600),
    ("tosa.matmul", "", ("2x3x4", "2x4x5"), 120),
]


@pytest.mark.parametrize("op, attrs, shapes, expected", LAYERS)
def test_lowered_layer(op, attrs, shapes, expected):
    names, types = [f"%x{at}" for at in range(len(shapes))], [f"tensor<{s}xf32>" for s in shapes]
    result = "U" if op.startswith("tosa") else types[-1]
    body = f'%r = "{op}"({", ".join(names)}) {{{attrs}}} : ({", ".join(types)}) -> {result}'
    text = main(body, *map(": ".join, zip(names, types)), result=result)
    assert_is(costs(text).macs, expected)


FRAME = """main (float[n,3] x, float[m,3] z, float[3,3] w, int64 k, bool c) => (y)
    <int64 zero = {0}, int64 three = {3}, int64 many = {100}, bool yes = {1}> {
    shape = Shape(x)  rows = Gather(shape, zero)  few = Less(rows, three)
    %s
}
<domain: "local", opset_import: ["" : 18]> once (a, w) => (b) { b = MatMul(a, w) }
<domain: "local", opset_import: ["" : 18, "local" : 1]> twice (a, w) => (b) {
    h = local.once(a, w)  b = local.once(h, w) }"""
ONCE, TWICE = "t () => (a) { a = MatMul(x, w) }", "e () => (b) { b = local.twice(x, w) }"


def loop(trips, step, go="Identity(on)"):
    body = f"g (int64 i, bool on, s) => (bool go, t) {{ go = {go}  {step} }}"
    return f"y = Loop<body = {body}>({trips}, yes, x)"


STEP = "t = MatMul(s, w)"
GROWING = "p = MatMul(s, w)  t = Concat<axis=0>(p, z)"
FLOWS = {
    "equal-calls": ("a = local.once(x, w)  y = local.once(x, w)", "18*n"),
    "calls-that-disagree": ("a = local.twice(z, w)  y = local.twice(x, w)", "18*(n + m)"),
    "decided-if": (f"y = If<then_branch={ONCE}, else_branch={TWICE}>(yes)", "9*n"),
    "if-on-a-size": (f"y = If<then_branch={ONCE}, else_branch={TWICE}>(few)", "9*n*(1 + (n > 2))"),
    "if-on-contents": (f"y = If<then_branch={ONCE}, else_branch={TWICE}>(c)", "? data-dependent"),
    "sides-of-one-cost": (f"y = If<then_branch={ONCE}, else_branch={ONCE}>(c)", "9*n"),
    "unrolled-loop": (loop("three", STEP), "27*n"),
    "long-loop": (loop("many", STEP), "900*n"),
    "loop-over-rows": (loop("rows", STEP), "9*n*n"),
    "loop-of-no-round": (loop("zero", STEP), 0),
    "invariant-product": (loop("rows", "t = MatMul(x, w)"), "9*n*n"),
    "calls-in-a-loop": (loop("rows", "a = local.once(z, w) t = local.twice(s, w)"), "9*n*(2*n+m)"),
    "growing-loop": (loop("rows", GROWING), "sum(9*(n + i*m) for i in range(n))"),
    "square-of-the-round": (
        loop("three", "r = Transpose(s)  p = MatMul(s, r)  t = Concat<axis=0>(s, z)"),
        "sum(3*(n + i*m)**2 for i in range(3))",
    ),
    "loop-that-may-stop": (loop("many", STEP, go="Identity(c)"), "? data-dependent"),
    "free-loop-that-may-stop": (loop("many", "t = Relu(s)", go="Identity(c)"), 0),
    "contents-in-each-round": (
        loop("three", "u = Unique<axis=0>(s)  p = MatMul(u, w)  t = Relu(s)"),
        "? data-dependent",
    ),
    "no-rule-in-a-loop": (
        loop("three", "u = acme.F(s)  t = Relu(s)"),
        "? missing-transfer-function",
    ),
}


@pytest.mark.parametrize("name", FLOWS)
def test_control_flow(name):
    body, expected = FLOWS[name]
    found = costs(model(FRAME % body))
    assert_is(found.macs, expected)
    assert sum(found.by_op.values()) == (0 if found.macs.cause else found.macs.size)


def test_a_size_that_depends_on_contents_stays_a_symbol():
    [symbol] = costs(model(FRAME % "u = Unique<axis=0>(x)  y = MatMul(u, w)")).macs.size.symbols
    assert symbol.origin.kind == "data-dependent"


RECURSIVE = f"""
func.func private @power(%a: M, %b: M, %c: M, %i: index) -> M {{
  %zero = arith.constant 0 : index
  %step = arith.constant 1 : index
  %done = arith.cmpi eq, %i, %zero : index
  %r = scf.if %done -> M {{
    scf.yield %c : M
  }} else {{
    %t = {PRODUCT}
    %j = arith.subi %i, %step : index
    %u = func.call @power(%a, %b, %t, %j) : (M, M, M, index) -> M
    scf.yield %u : M
  }}
  return %r : M
}}""".replace("M", "tensor<?x?xf32>")


@pytest.mark.parametrize("depth, expected", [("%c4", "4*n*3*m"), ("%i", "? limit")])
def test_recursion(depth, expected):
    body = f"%r = func.call @power(%a, %b, %c, {depth}) : (M, M, M, index) -> M"
    text = main(body, "%a: M", "%b: M", "%c: M", "%i: index", result="M") + RECURSIVE
    assert_is(costs(text, {"%a": "[n, 3]", "%b": "[3, m]", "%c": "[n, m]"}).macs, expected)


@pytest.mark.parametrize("shape, expected", [("n,m", "n*m*m"), ("", "? untyped-argument")])
def test_a_users_rule(shape, expected):
    with Registry().collecting() as registry:

        @rule("acme.Mix")
        def mix(cx: Context, x: Ranked) -> Tensor:
            cx.multiply_adds(*x.shape, x.shape[-1])
            return x

    proto = model(f"main (float[{shape}] x) => (y) {{ y = acme.Mix(x) }}")
    assert_is(costs(proto, registry=registry).macs, expected)


def test_each_rule_that_states_a_cost_is_known_to_multiply():
    """Or the sum would be too low where such a rule is skipped."""
    states = re.compile(r"multiply_adds|count_(conv|att|rec)|(matmul|gemm|einsum)_shape\(")
    root, missed = Path(transfer_functions.__file__).parents[1], set()
    for dialect in transfer_functions.DIALECTS:
        dialect.load()
        dialect.load(rare=True)
        homes = {
            rule.function.__module__ for rule in dialect.entries("rule") if not rule.may_multiply
        }
        files = (root / f"{home.replace('.', '/')}.py" for home in homes)
        missed |= {file.name for file in files if states.search(file.read_text())}
    assert not missed


def test_heaviest_groups_the_layers_that_repeat():
    lines = [
        f'["/block.{at}/{name}/MatMul"] {name}{at} = MatMul(x, {weight})'
        for at in range(3)
        for name, weight in (("narrow", "w"), ("wide", "v"))
    ]
    lines += ['["/head.7/MatMul"] h = MatMul(x, w)', "p = MatMul(z, w)", "y = MatMul(z, w)"]
    inputs = "float[n,3] x, float[2,3] z, float[3,3] w, float[3,8] v"
    found = costs(model(f"main ({inputs}) => (y) {{ {' '.join(lines)} }}"))
    assert [(label, count, str(macs)) for label, count, macs in heaviest(found, 9, {})] == [
        ("/block.*/wide/MatMul", 3, "72*n"),
        ("/block.*/narrow/MatMul", 3, "27*n"),
        ("/head.7/MatMul", 1, "9*n"),
        ("onnx.MatMul p, ...", 2, "36"),
    ]
    assert len(heaviest(found, 2, {})) == 2
