"""Buffers: their sizes, the layouts that their views must state, and what is not known of them."""

import re

import numpy as np
import pytest

import shapeinfer
from tests.transfer_functions.mlir.running import outputs, refined, refined_alike
from tests.transfer_functions.mlir.shorthand import conflict_in, main, types_in

_WORDS = {
    "B1": "memref<?xf32>",
    "B2": "memref<?x?xf32>",
    "ANY1": "memref<?xf32, strided<[?], offset: ?>>",
    "ANY2": "memref<?x?xf32, strided<[?, ?], offset: ?>>",
    "ROWS": "memref<?x?xf32, strided<[?, 1], offset: ?>>",
}


def program(body, *args, result="index", **options):
    """`B1` and `B2` are buffers of floats; `ANY1`, `ANY2` and `ROWS` have a layout."""
    text = main(body, *args, result=result, **options)
    return re.sub(rf"\b({'|'.join(_WORDS)})\b", lambda word: _WORDS[word[0]], text)


def on_4x6(body, result):
    return program(f"%m = memref.alloc(%c4, %c6) : B2\n{body}", result=result)


def generic(compiler, text):
    done = compiler("mlir-opt-22", "--mlir-print-op-generic", input=text)
    assert done.returncode == 0, done.stderr
    return done.stdout


VIEWS = [
    (
        "%r = memref.subview %m[%c1, %c2] [%c2, %c3] [1, 1] : B2 to ROWS",
        "memref<2x3xf32, strided<[6, 1], offset: 8>>",
    ),
    (
        "%r = memref.subview %m[0, %c2] [%c2, 1] [%c2, 1] : B2 to ANY1",
        "memref<2xf32, strided<[12], offset: 2>>",
    ),
    (
        "%r = memref.subview %m[%c1, 0] [1, 1] [1, 1]"
        " : B2 to memref<1xf32, strided<[?], offset: ?>>",
        "memref<1xf32, strided<[6], offset: 6>>",
    ),
    ("%r = memref.subview %m[0, 0] [1, %c3] [1, 1] : B2 to B1", "memref<3xf32>"),
    (
        "%r = memref.transpose %m (i, j) -> (j, i) : B2 to memref<?x?xf32, strided<[1, ?]>>",
        "memref<6x4xf32, strided<[1, 6]>>",
    ),
    ("%r = memref.collapse_shape %m [[0, 1]] : B2 into B1", "memref<24xf32>"),
    (
        """%s = memref.subview %m[%c1, 0] [%c2, %c6] [1, 1] : B2 to ROWS
           %r = memref.collapse_shape %s [[0, 1]] : ROWS into ANY1""",
        "memref<12xf32, strided<[1], offset: 6>>",
    ),
    (
        "%r = memref.expand_shape %m [[0], [1, 2]] output_shape [%c4, %c3, 2]"
        " : B2 into memref<?x?x2xf32>",
        "memref<4x3x2xf32>",
    ),
    (
        """%s = memref.subview %m[0, %c2] [%c4, 1] [1, 1] : B2 to ANY1
           %r = memref.expand_shape %s [[0, 1]] output_shape [%c2, %c2] : ANY1 into ANY2""",
        "memref<2x2xf32, strided<[12, 6], offset: 2>>",
    ),
    (
        "%r = memref.reinterpret_cast %m to offset: [%c1], sizes: [%c3, %c2], strides: [%c7, 1]"
        " : B2 to ROWS",
        "memref<3x2xf32, strided<[7, 1], offset: 1>>",
    ),
    (
        """%b = memref.alloc(%c64) : memref<?xi8>
           %r = memref.view %b[%c16][%c3, %c4] : memref<?xi8> to B2""",
        "memref<3x4xf32>",
    ),
    (
        """%s = memref.alloca() : memref<1xindex>
           memref.store %c24, %s[%c0] : memref<1xindex>
           %r = memref.reshape %m(%s) : (B2, memref<1xindex>) -> B1""",
        "memref<24xf32>",
    ),
    ("%r = memref.cast %m : B2 to ANY2", "memref<4x6xf32, strided<[?, ?], offset: ?>>"),
    ("%r = memref.memory_space_cast %m : B2 to memref<?x?xf32, 1>", "memref<4x6xf32, 1>"),
    ("%r = memref.assume_alignment %m, 16 : B2", "memref<4x6xf32>"),
    (
        "%o = memref.alloc(%c2) : B1\n %p, %r = memref.distinct_objects %o, %m : B1, B2",
        "memref<4x6xf32>",
    ),
    ("%o = memref.alloc(%c2) : B1\n %r = memref.realloc %o(%c5) : B1 to B1", "memref<5xf32>"),
    (
        "%r = memref.alloca(%c2)[%c7] : memref<?xf32, affine_map<(i)[s] -> (i + s)>>",
        "memref<2xf32, affine_map<(d0)[s0] -> (d0 + s0)>>",
    ),
    (
        "%r = memref.alloca_scope -> (B2) {\n memref.alloca_scope.return %m : B2\n }",
        "memref<4x6xf32>",
    ),
    (
        """%b, %o, %n:2, %s:2 = memref.extract_strided_metadata %m"""
        """ : B2 -> memref<f32>, index, index, index, index, index
           %r = memref.alloc(%n#1, %s#1) : B2""",
        "memref<6x1xf32>",
    ),
    ("%r = bufferization.clone %m : B2 to B2", "memref<4x6xf32>"),
    ("%r = bufferization.to_tensor %m restrict writable : B2 to M", "tensor<4x6xf32>"),
    (
        """%t = bufferization.alloc_tensor(%c2, %c3) size_hint=%c5 : M
           %u = bufferization.alloc_tensor() copy(%t) : M
           bufferization.dealloc_tensor %t : M
           %r = bufferization.to_buffer %u read_only : M to ANY2""",
        "memref<2x3xf32, strided<[?, ?], offset: ?>>",
    ),
    (
        """%t = tensor.empty(%c4, %c6) : M
           bufferization.materialize_in_destination %t in writable %m : (M, B2) -> ()
           %r = bufferization.materialize_in_destination %t in %t : (M, M) -> M""",
        "tensor<4x6xf32>",
    ),
]


def _declared(body):
    """The type of `%r`, with which its op ends."""
    found = re.findall(r"B[12]|ANY[12]|ROWS|\bM\b|memref<[^:]*(?:offset: \?>)?>", body)
    return found[-1]


def test_new_buffers_and_views_take_static_types_in_both_forms(compiler):
    texts = [on_4x6(body, _declared(body)) for body, _ in VIEWS]
    whole = "".join(text.replace("@main", f"@f{at}") for at, text in enumerate(texts))
    for text in (whole, generic(compiler, whole)):
        after = shapeinfer.parse(refined(compiler, text))
        found = [after.function(f"f{at}").result_types[0] for at in range(len(VIEWS))]
        wanted = [shapeinfer.parse(f"func.func private @f() -> {type}") for _, type in VIEWS]
        wanted = [each.modules[-1].functions["f"].result_types[0] for each in wanted]
        assert [each.shape for each in found] == [each.shape for each in wanted]
        for at, type in enumerate(wanted):
            assert type in [value.type for value in after.function(f"f{at}").body.values()], at


def test_ops_on_elements_take_the_new_types(compiler):
    body = """%tag = memref.alloc(%c1) : memref<?xi32>
      %far = memref.alloc(%c24) : memref<?xf32, 1>
      %v = memref.load %m[%c1, %c2] {nontemporal = true} : B2
      memref.store %v, %m[%c0, %c0] : B2
      memref.prefetch %m[%c9, %c0], read, locality<3>, data : B2
      %old = memref.atomic_rmw addf %v, %m[%c0, %c1] : (f32, B2) -> f32
      %new = memref.generic_atomic_rmw %m[%c0, %c1] : B2 {
      ^bb0(%now: f32):
        memref.atomic_yield %now : f32
      }
      memref.dma_start %m[%c0, %c0], %far[%c0], %c24, %tag[%c0]
        : B2, memref<?xf32, 1>, memref<?xi32>
      memref.dma_wait %tag[%c0], %c24 : memref<?xi32>
      memref.copy %m, %m : B2 to B2
      %p = memref.extract_aligned_pointer_as_index %m : B2 -> index
      %owned = bufferization.dealloc (%tag : memref<?xi32>) if (%true) retain (%m : B2)
      memref.dealloc %far : memref<?xf32, 1>
      %r = memref.rank %m : B2"""
    text = on_4x6(body, "index")
    for each in (text, generic(compiler, text)):
        assert "?" not in refined(compiler, each)


MATMUL = program(
    "linalg.matmul ins(%a, %b : B2, B2) outs(%c : ANY2)\n %r = memref.dim %c, %c1 : ANY2",
    "%a: B2",
    "%b: B2",
    "%c: ANY2",
)


def test_a_product_of_buffers_needs_one_inner_size(compiler):
    inputs = {"a": "[4,8]", "b": "[9,3]"}
    [found] = shapeinfer.infer(shapeinfer.parse(MATMUL), inputs=inputs).diagnostics
    assert (found.kind, found.op) == ("conflict", "linalg.matmul")
    inputs = {"a": "[4,8]", "b": "[8,3]", "c": "[4,3]"}
    assert "x?" not in refined(compiler, MATMUL, inputs={f"%{k}": v for k, v in inputs.items()})


def test_contracts_judge_buffers():
    assert shapeinfer.check(shapeinfer.parse(MATMUL)) == []
    kinds = {each.kind for each in shapeinfer.check(shapeinfer.parse(MATMUL), "static")}
    assert kinds == {"dynamic-input"}
    unranked = program("%r = memref.rank %u : memref<*xf32>", "%u: memref<*xf32>")
    assert [each.kind for each in shapeinfer.check(shapeinfer.parse(unranked))] == [
        "untyped-argument"
    ]


@pytest.mark.parametrize(
    ("body", "op"),
    [
        ("%o = memref.alloc(%c4, %c5) : B2\n memref.copy %m, %o : B2 to B2", "memref.copy"),
        ("%s = memref.subview %m[%c3, 0] [%c2, %c6] [1, 1] : B2 to ROWS", "memref.subview"),
        ("memref.store %one, %m[%c4, %c0] : B2", "memref.store"),
        ("%s = memref.cast %m : B2 to memref<4x5xf32>", "memref.cast"),
        ("%s = memref.alloc(%c-1) : B1", "memref.alloc"),
        (
            "%b = memref.alloc(%c9) : memref<?xi8>\n"
            "%v = memref.view %b[%c2][%c2] : memref<?xi8> to B1",
            "memref.view",
        ),
    ],
)
def test_what_cannot_run_is_a_conflict(body, op):
    assert conflict_in(on_4x6(f"{body}\n %r = memref.rank %m : B2", "index")).startswith(op)


def test_a_new_size_of_1_does_not_change_which_dim_a_subview_drops(compiler):
    """Given `[1, 2, 1]` and no strides, MLIR would drop the first dim, and not the last."""
    any3 = "memref<?x?x?xf32, strided<[?, ?, ?], offset: ?>>"
    body = f"""%m = bufferization.to_buffer %x read_only : tensor<?x?x?xf32> to {any3}
               %s = memref.subview %m[0, 0, 0] [%c1, %c2, 1] [1, 1, 1] : {any3} to ANY2
               %r = memref.load %s[%c0, %c1] : ANY2"""
    refined_alike(
        compiler, program(body, "%x: 2x3x4", result="f32"), [np.arange(24).reshape(2, 3, 4)]
    )


def test_a_buffer_without_a_rank_is_given_no_layout(compiler):
    body = """%t = memref.transpose %m (i, j) -> (j, i) : B2 to memref<?x?xf32, strided<[1, ?]>>
              %u = memref.cast %t : memref<?x?xf32, strided<[1, ?]>> to memref<*xf32>
              %r = arith.select %b, %u, %u : memref<*xf32>"""
    text = program(f"%m = memref.alloc(%c4, %c6) : B2\n{body}", "%b: i1", result="memref<*xf32>")
    assert types_in(text)["%r"] == "f32[6, 4]"
    assert "-> memref<*xf32> {" in refined(compiler, text)


def test_one_type_has_one_spelling():
    text = """#same = affine_map<(i) -> (i)>
    #rows = strided<[ 2 ], offset : 0>
    func.func private @f(memref<4xf32, #same, 0>, memref<4xf32, #rows, 1 : i64>)
    func.func private @g(memref<4xf32>, memref<4xf32, strided<[2]>, 1>)
    func.func private @old(memref<4xf32, (i) -> (i)>, memref<4xf32, offset: 0, strides: [2], 1>)"""
    functions = shapeinfer.parse(text).modules[0].functions.values()
    assert len({each.op.attrs["function_type"] for each in functions}) == 1


def test_the_old_form_of_a_conversion_stays_old():
    body = """%b = bufferization.to_memref %x : B1
              %r = bufferization.to_tensor %b : B1"""
    after = str(shapeinfer.refine(shapeinfer.parse(program(body, "%x: 5", result="V"))))
    assert "to_memref %x.in : memref<5xf32>\n" in after and "-> tensor<5xf32>" in after


ONE = "memref<1xindex>"
COPY = """linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>],
    iterator_types = ["parallel"]} ins(%k : ONE) outs(%s : ONE) {
  ^bb0(%in: index, %out: index):
    %sum = arith.addi %in, %out : index
    linalg.yield %sum : index
  }"""
# What happens to `%s`, which holds 5, before it is read; and what it is known to hold then.
BETWEEN = [
    ("", 5),
    ("affine.store %c7, %s[0] : ONE", 7),
    ("linalg.fill ins(%c7 : index) outs(%s : ONE)", 7),
    ("%k = memref.get_global @fixed : ONE\n memref.copy %k, %s : ONE to ONE", 9),
    (f"%k = memref.get_global @fixed : ONE\n {COPY}", 14),
    ("%k = memref.get_global @changing : ONE\n memref.copy %k, %s : ONE to ONE", None),
    ("%at = acme.index : index\n memref.store %c7, %s[%at] : ONE", None),
    ("func.call @write(%s) : (ONE) -> ()", None),
    (
        "%b = arith.cmpi eq, %n, %c0 : index\n scf.if %b {\n memref.store %c7, %s[%c0] : ONE\n }",
        None,
    ),
    (
        """%a = memref.cast %s : ONE to memref<?xindex>
           memref.store %c6, %s[%c0] : ONE
           memref.store %c7, %a[%c0] : memref<?xindex>""",
        None,
    ),
    (
        """%box = memref.alloca() : memref<ONE>
           memref.store %s, %box[] : memref<ONE>
           memref.store %c6, %s[%c0] : ONE
           func.call @write_inside(%box) : (memref<ONE>) -> ()""",
        None,
    ),
]
AROUND = """memref.global "private" constant @fixed : ONE = dense<9> {alignment = 64 : i64}
memref.global @changing : ONE = dense<[9]>
memref.global @blank : ONE = uninitialized
func.func private @write(ONE)
func.func private @write_inside(memref<ONE>)
"""


@pytest.mark.parametrize(("between", "held"), BETWEEN)
def test_an_element_is_known_only_if_nothing_else_can_have_written_it(between, held):
    body = f"""%s = memref.alloc() : ONE
               memref.store %c5, %s[%c0] : ONE
               {between}
               %e = memref.load %s[%c0] : ONE
               %r = memref.alloc(%e) : B1"""
    text = (AROUND + program(body, "%n: index", result="B1")).replace("ONE", ONE)
    [size] = shapeinfer.infer(shapeinfer.parse(text))["%r"].shape
    assert (size if isinstance(size, int) else None) == held


def test_writes_keep_their_results(compiler):
    """Each load but the first sees another round's store, or the write of an op without results."""
    body = f"""%s = memref.alloc() : {ONE}
      memref.store %c5, %s[%c0] : {ONE}
      %t = builtin.unrealized_conversion_cast %s : {ONE} to {ONE}
      %sum = scf.for %i = %c0 to %c3 step %c1 iter_args(%so_far = %c0) -> (index) {{
        %own = memref.alloca() : {ONE}
        memref.store %so_far, %own[%c0] : {ONE}
        %again = memref.load %own[%c0] : {ONE}
        %e = memref.load %s[%c0] : {ONE}
        memref.store %i, %s[%c0] : {ONE}
        %more = arith.addi %again, %e : index
        scf.yield %more : index
      }}
      %b = arith.cmpi eq, %n, %c0 : index
      %two = scf.if %b -> (index) {{
        linalg.fill ins(%c7 : index) outs(%t : {ONE})
        scf.yield %c2 : index
      }} else {{
        scf.yield %c2 : index
      }}
      %last = memref.load %s[%c0] : {ONE}"""
    text = program(body, "%n: index", result="index, index, index", returns="%sum, %two, %last")
    assert "linalg.fill" in refined_alike(compiler, text, [0], [1])
    assert "linalg.fill" in str(shapeinfer.refine(shapeinfer.parse(text), until=["%last"]))


@pytest.mark.parametrize("loops", [[], ["--convert-linalg-to-affine-loops"]])
def test_what_mlir_has_bufferized_becomes_static_and_gives_the_same(compiler, loops):
    body = """%rows = tensor.dim %x, %c0 : M
      %columns = tensor.dim %x, %c1 : M
      %part = tensor.extract_slice %x[0, 1] [%rows, %c2] [1, 2] : M to M
      %blank = tensor.empty(%c2, %rows) : M
      %turned = linalg.transpose ins(%part : M) outs(%blank : M) permutation = [1, 0]
      %room = tensor.empty(%c2, %columns) : M
      %ones = linalg.fill ins(%one : f32) outs(%room : M) -> M
      %product = linalg.matmul ins(%turned, %x : M, M) outs(%ones : M) -> M
      %r = tensor.collapse_shape %product [[0, 1]] : M into V"""
    done = compiler("mlir-opt-22", "--one-shot-bufferize", *loops, input=main(body, "%x: ?x?"))
    text = "\n".join(done.stdout.strip().splitlines()[1:-1])
    text = text.replace("to_tensor %collapse_shape", "to_tensor %collapse_shape restrict")
    after = refined(compiler, text, inputs={"%arg0": "[3,4]"})
    assert "memref.alloc" in after and not re.search(r"[<x]\?", after)
    run = [np.arange(12).reshape(3, 4)]
    np.testing.assert_equal(outputs(compiler, after, run), outputs(compiler, text, run))
