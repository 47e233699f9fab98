"""Each op: its sizes, in the custom and the generic form, and a refinement that verifies."""

import re

import pytest

from tests.transfer_functions.stablehlo import xla
from tests.transfer_functions.stablehlo.programs import (
    ADD,
    GREATER,
    conflicts,
    function,
    inferred,
    refined,
)
from transfer_functions.stablehlo.chlo import rules as chlo
from transfer_functions.stablehlo.hlo import elementwise

X, F, TOKEN = "f32[2, 6]", "f32[?, ?]", "!stablehlo.token"
GROUPS = "replica_groups = dense<[[0, 1], [2, 3]]> : i64[2, 2]"
CHANNEL = "channel_handle = #stablehlo.channel_handle<handle = 1, type = 1>"
MESH = 'sdy.mesh @mesh = <["x"=2, "y"=3]>'
TWICE = """func.func private @twice(%t: f32[?, ?]) -> f32[?, ?] {
  %u = stablehlo.concatenate %t, %t, dim = 0 : (f32[?, ?], f32[?, ?]) -> f32[?, ?]
  return %u : f32[?, ?]
}"""
ON_INTEGERS = re.compile(r"count_leading|not|popcnt|and|x?or$|shift|mulhi")


def sizes(*numbers):
    listed = ", ".join(map(str, numbers))
    return f"%n = stablehlo.constant dense<[{listed}]> : i32[{len(numbers)}]\n"


def elementwise_cases():
    def dtype(name):
        return "i32" if ON_INTEGERS.match(name.removeprefix("broadcast_")) else "f32"

    for name in [*elementwise.UNARY.split(), "abs", "real", "imag", "convert"]:
        t = dtype(name)
        yield [f"{t}[2, 6]"], f"%r = stablehlo.{name} %a : ($a) -> {t}[?, ?]", f"{t}[2, 6]"
    for name in elementwise.BINARY.split():
        t = dtype(name)
        body = f"%r = stablehlo.{name} %a, %b : ($a, $b) -> {t}[?, ?]"
        yield [f"{t}[2, ?]", f"{t}[?, 6]"], body, f"{t}[2, 6]"
    for name in chlo.UNARY.split():
        t = "c64" if name[0] == "_" else "f32"
        yield [f"{t}[2, 6]"], f"%r = chlo.{name} %a : $a -> {t}[?, ?]", f"{t}[2, 6]"
    for name in chlo.TESTS.split():
        yield [X], f"%r = chlo.{name} %a : $a -> i1[?, ?]", "bool[2, 6]"
    for name in chlo.BINARY.split():
        t = dtype(name)
        yield [f"{t}[2, 6]"], f"%r = chlo.{name} %a, %a : $a, $a -> {t}[?, ?]", f"{t}[2, 6]"
    for name in set(chlo.BROADCASTING) - {"chlo.broadcast_compare", "chlo.broadcast_complex"}:
        t = dtype(name.removeprefix("chlo."))
        yield [f"{t}[2, 1]", f"{t}[6]"], f"%r = {name} %a, %b : ($a, $b) -> {t}[?, ?]", f"{t}[2, 6]"


# The arguments, a body, and what `%r` is.
CASES = [
    *sorted(elementwise_cases()),
    ([X], "%r = stablehlo.complex %a, %a : ($a, $a) -> c64[?, ?]", "c64[2, 6]"),
    (["c64[2]"], "%r = stablehlo.abs %a : ($a) -> f32[?]", "f32[2]"),
    ([X], "%r = stablehlo.is_finite %a : ($a) -> i1[?, ?]", "bool[2, 6]"),
    ([X], "%r = stablehlo.compare LT, %a, %a, FLOAT : ($a, $a) -> i1[?, ?]", "bool[2, 6]"),
    (["i1[]", X], f"%r = stablehlo.select %a, %b, %b : ($a, $b, $b) -> {F}", X),
    (["f32[]", X], f"%r = stablehlo.clamp %a, %b, %a : ($a, $b, $a) -> {F}", X),
    ([X], f"%r = stablehlo.reduce_precision %a, format = e5m2 : ($a) -> {F}", X),
    ([X], "%r = stablehlo.bitcast_convert %a : ($a) -> i8[?, ?, 4]", "i8[2, 6, 4]"),
    (["i16[3, 2]"], "%r = stablehlo.bitcast_convert %a : ($a) -> f32[?]", "f32[3]"),
    (
        [X],
        f"""%0 = stablehlo.uniform_quantize %a : ($a) -> q8[?, ?]
        %1 = stablehlo.add %0, %0 : (q8[?, ?], q8[?, ?]) -> q4[?, ?]
        %r = stablehlo.uniform_dequantize %1 : (q4[?, ?]) -> {F}""",
        X,
    ),
    (
        [],
        """%0 = stablehlo.constant() {value = dense<1> : i8[3]} : () -> q8[3]
        %r = stablehlo.uniform_dequantize %0 : (q8[3]) -> f32[?]""",
        "f32[3]",
    ),
    ([], "%r = stablehlo.iota dim = 0 : i32[3]", "i32[3]"),
    ([], sizes(2, 6) + f"%r = stablehlo.dynamic_iota %n, dim = 1 : (i32[2]) -> {F}", X),
    ([X], "%r = stablehlo.get_dimension_size %a, dim = 1 : ($a) -> i32[]", "i32[]"),
    (
        [X],
        """%n = stablehlo.constant dense<4> : i32[]
        %r = stablehlo.set_dimension_size %a, %n, dim = 1
          : ($a, i32[]) -> tensor<2x?xf32, #stablehlo.bounds<?, 6>>""",
        "f32[2, 4]",
    ),
    ([X], "%r = stablehlo.reshape %a : ($a) -> f32[12]", "f32[12]"),
    (
        [X],
        sizes(3, 4) + f"%r = stablehlo.dynamic_reshape %a, %n : ($a, i32[2]) -> {F}",
        "f32[3, 4]",
    ),
    (["f32[6]"], f"%r = stablehlo.broadcast %a, sizes = [2] : ($a) -> {F}", X),
    (["f32[6]"], f"%r = stablehlo.broadcast_in_dim %a, dims = [1] : ($a) -> {X}", X),
    (
        ["f32[1]"],
        sizes(2, 6) + "%r = stablehlo.dynamic_broadcast_in_dim %a, %n, dims = [1] "
        f"{{known_expanding_dimensions = array<i64: 0>}} : ($a, i32[2]) -> {F}",
        X,
    ),
    ([X], f"%r = stablehlo.transpose %a, dims = [1, 0] : ($a) -> {F}", "f32[6, 2]"),
    ([], sizes(2, 6) + "%r = stablehlo.reverse %n, dims = [0] : i32[2]", "i32[2]"),
    ([X], f"%r = stablehlo.concatenate %a, %a, dim = 1 : ($a, $a) -> {F}", "f32[2, 12]"),
    ([X], f"%r = stablehlo.slice %a [0:1, 1:6:2] : ($a) -> {F}", "f32[1, 3]"),
    (
        [X, "i32[]"],
        f"%r = stablehlo.dynamic_slice %a, %b, %b, sizes = [1, 4] : ($a, $b, $b) -> {F}",
        "f32[1, 4]",
    ),
    (
        [X, "i32[2]"],
        sizes(1, 4)
        + f"""%end = stablehlo.add %b, %n : i32[2]
        %one = stablehlo.constant dense<1> : i32[2]
        %r = stablehlo.real_dynamic_slice %a, %b, %end, %one : ($a, $b, $b, $b) -> {F}""",
        "f32[1, 4]",
    ),
    (
        [X, "f32[1, 2]", "i32[]"],
        f"%r = stablehlo.dynamic_update_slice %a, %b, %c, %c : ($a, $b, $c, $c) -> {F}",
        X,
    ),
    (
        [X, "i32[3]"],
        '%r = "stablehlo.torch_index_select"(%a, %b) {dim = 1 : i64, batch_dims = 0 : i64} '
        f": ($a, $b) -> {F}",
        "f32[2, 3]",
    ),
    (
        [X, "f32[]"],
        "%r = stablehlo.reduce(%a init: %b) applies stablehlo.add across dimensions = [0] "
        ": ($a, $b) -> f32[?]",
        "f32[6]",
    ),
    (
        [X, "f32[]", "i32[2, 6]", "i32[]"],
        """%r, %i = stablehlo.reduce(%a init: %b), (%c init: %d) across dimensions = [1]
          : ($a, $c, $b, $d) -> (f32[?], i32[?])
         reducer(%p: $b, %q: $b) (%k: $d, %l: $d) {
          stablehlo.return %q, %k : $b, $d
        }""",
        "f32[2]",
    ),
    (
        [],
        sizes(2, 6)
        + """%one = stablehlo.constant dense<1> : i32[]
        %r = stablehlo.reduce(%n init: %one) applies stablehlo.multiply across dimensions = [0]
          : (i32[2], i32[]) -> i32[]""",
        "i32[]",
    ),
    (
        [X],
        f'%r = "stablehlo.map"(%a, %a) ({ADD}) {{dimensions = array<i64: 0, 1>}} : ($a, $a) -> {F}',
        X,
    ),
    ([X], f'%r = "stablehlo.sort"(%a) ({GREATER}) : ($a) -> {F}', X),
    (
        [X, "f32[1, 3]", "f32[]"],
        f"""%r = "stablehlo.select_and_scatter"(%a, %b, %c) ({GREATER}, {ADD})
        {{window_dimensions = array<i64: 2, 2>, window_strides = array<i64: 2, 2>}}
        : ($a, $b, $c) -> {F}""",
        X,
    ),
    *(
        (
            [X, "f32[6]"],
            f'{names} = "stablehlo.batch_norm_{kind}"({operands}) '
            f"{{epsilon = 0.5 : f32, feature_index = 1 : i64}} : "
            f"({operands.replace('%', '$')}) -> ({types})",
            expected,
        )
        for kind, names, operands, types, expected in [
            ("inference", "%r", "%a, %b, %b, %b, %b", F, X),
            ("training", "%0, %r, %1", "%a, %b, %b", f"{F}, f32[?], f32[?]", "f32[6]"),
            ("grad", "%r, %0, %1", "%a, %b, %b, %b, %a", f"{F}, f32[?], f32[?]", X),
        ]
    ),
    (
        [X, "f32[6]"],
        "%r = stablehlo.dot %a, %b, precision = [DEFAULT, HIGH] : ($a, $b) -> f32[?]",
        "f32[2]",
    ),
    (
        [X],
        "%r = stablehlo.dot_general %a, %a, batching_dims = [0] x [0], contracting_dims = [] x [], "
        "precision = [DEFAULT, DEFAULT], algorithm = <lhs_precision_type = tf32, "
        "rhs_precision_type = tf32, accumulation_type = f32, lhs_component_count = 1, "
        "rhs_component_count = 1, num_primitive_operations = 1, "
        "allow_imprecise_accumulation = false> : ($a, $a) -> f32[?, ?, ?]",
        "f32[2, 6, 6]",
    ),
    ([X], f'%r = stablehlo.einsum %a, %a, config = "ab,cb->ac" : ($a, $a) -> {F}', "f32[2, 2]"),
    ([X], '%r = stablehlo.unary_einsum %a, config = "ab->b" : ($a) -> f32[?]', "f32[6]"),
    (["f32[?, 3]"], f"%r = stablehlo.cholesky %a, lower = true : ($a) -> {F}", "f32[3, 3]"),
    (
        ["f32[2, 2]", "f32[?, 6]"],
        '%r = "stablehlo.triangular_solve"(%a, %b) {left_side = true, lower = true, unit_diagonal '
        f"= false, transpose_a = #stablehlo<transpose NO_TRANSPOSE>}} : ($a, $b) -> {F}",
        X,
    ),
    ([X], "%r = stablehlo.fft %a, type = RFFT, length = [6] : ($a) -> c64[?, ?]", "c64[2, 4]"),
    (["c64[2, 4]"], f"%r = stablehlo.fft %a, type = IRFFT, length = [6] : ($a) -> {F}", X),
    (["c64[4]"], "%r = stablehlo.fft %a, type = IFFT, length = [4] : ($a) -> c64[?]", "c64[4]"),
    (
        ["f32[1, 2, 9]", "f32[4, 2, 3]"],
        "%r = stablehlo.convolution(%a, %b) dim_numbers = [b, f, 0]x[o, i, 0]->[b, 0, f], window = "
        "{stride = [2], pad = [[1, 1]], lhs_dilate = [1], rhs_dilate = [1], reverse = [false]} "
        "{batch_group_count = 1 : i64, feature_group_count = 1 : i64} : ($a, $b) -> f32[?, ?, ?]",
        "f32[1, 5, 4]",
    ),
    (
        ["f32[]"],
        sizes(2, 6)
        + f"%r = stablehlo.rng %a, %a, %n, distribution = NORMAL : ($a, $a, i32[2]) -> {F}",
        X,
    ),
    (
        ["ui64[2]"],
        "%0, %r = stablehlo.rng_bit_generator %a, algorithm = PHILOX : ($a) -> ($a, ui32[5])",
        "u32[5]",
    ),
    # Between devices
    ([X], f'%r = "stablehlo.all_reduce"(%a) ({ADD}) {{{GROUPS}}} : ($a) -> {F}', X),
    ([X], f'%r = "stablehlo.cross-replica-sum"(%a) {{{GROUPS}}} : ($a) -> {F}', X),
    ([X], f'%r = "stablehlo.collective_broadcast"(%a) {{{GROUPS}}} : ($a) -> {F}', X),
    (
        [X],
        '%r = "stablehlo.collective_permute"(%a) '
        f"{{source_target_pairs = dense<[[0, 1]]> : i64[1, 2]}} : ($a) -> {F}",
        X,
    ),
    *(
        (
            [X],
            f'%r = "stablehlo.all_gather"(%a) {{all_gather_dim = 0 : i64, {how}}} : ($a) -> {F}',
            f"f32[{rows}, 6]",
        )
        for how, rows in [
            (GROUPS, 4),
            (f"{GROUPS}, {CHANNEL}", 12),
            (f"{GROUPS}, {CHANNEL}, use_global_device_ids", 4),
            (
                "replica_groups = #stablehlo.replica_group_mesh_axes<mesh = @mesh, "
                'axes = [#stablehlo.axis_ref<name = "y">]>',
                6,
            ),
        ]
    ),
    (
        [X],
        f'%r = "stablehlo.reduce_scatter"(%a) ({ADD}) {{scatter_dimension = 1 : i64, {GROUPS}}} '
        f": ($a) -> {F}",
        "f32[2, 3]",
    ),
    (
        [X],
        '%r = "stablehlo.all_to_all"(%a) {split_dimension = 1 : i64, concat_dimension = 0 : i64, '
        f"split_count = 2 : i64, {GROUPS}}} : ($a) -> {F}",
        "f32[4, 3]",
    ),
    (
        [X],
        f"""%0 = "stablehlo.async_start"(%a) ({{
        ^bb0(%p: $a):
          %q = "stablehlo.collective_broadcast"(%p) {{{GROUPS}}} : ($a) -> $a
          stablehlo.return %q : $a
        }}) : ($a) -> !stablehlo.future<$a>
        %r = "stablehlo.async_done"(%0) : (!stablehlo.future<$a>) -> $a""",
        X,
    ),
    ([], "%0 = stablehlo.replica_id : ui32[]\n%r = stablehlo.partition_id : ui32[]", "u32[]"),
    (
        [X],
        f"""%0 = stablehlo.create_token : {TOKEN}
        %1 = "stablehlo.outfeed"(%a, %0) : ($a, {TOKEN}) -> {TOKEN}
        %2 = "stablehlo.send"(%a, %0) {{{CHANNEL}}} : ($a, {TOKEN}) -> {TOKEN}
        %3 = stablehlo.after_all %1, %2 : {TOKEN}
        %4:2 = "stablehlo.recv"(%3) {{{CHANNEL}}} : ({TOKEN}) -> ($a, {TOKEN})
        %r, %5 = "stablehlo.infeed"(%4#1) : ({TOKEN}) -> ($a, {TOKEN})""",
        X,
    ),
    # Control
    (
        [X, "i1[]"],
        f"""%r = "stablehlo.if"(%b) ({{ stablehlo.return %a : $a }}, {{
          %0 = stablehlo.abs %a : ($a) -> {F}
          stablehlo.return %0 : {F}
        }}) : ($b) -> {F}""",
        X,
    ),
    (
        [X, "i1[]"],
        f"""%0 = stablehlo.abs %a : ($a) -> {F}
        %r = stablehlo.while(%p = %0) : {F} attributes {{acme.note}}
        cond {{ stablehlo.return %b : $b }} do {{
          %q = stablehlo.add %p, %p : {F}
          stablehlo.return %q : {F}
        }}""",
        X,
    ),
    (
        [X],
        f"""%0 = stablehlo.abs %a : ($a) -> {F}
        %r = stablehlo.composite "acme.twice" %0 {{decomposition = @twice}} : ({F}) -> {F}""",
        "f32[4, 6]",
    ),
    (
        [X],
        f"""%0 = stablehlo.abs %a : ($a) -> {F}
        stablehlo.optimization_barrier()
        %1, %r = stablehlo.optimization_barrier %a, %0 : $a, {F}""",
        X,
    ),
    (
        [X],
        f"""%0 = stablehlo.abs %a : ($a) -> {F}
        %1 = stablehlo.tuple %a, %0 : tuple<$a, {F}>
        %r = stablehlo.get_tuple_element %1[1] : (tuple<$a, {F}>) -> {F}""",
        X,
    ),
    (
        [f"tuple<tuple<i1[], i8[]>, {X}>"],
        f"%r = stablehlo.get_tuple_element %a[1] : ($a) -> {F}",
        X,
    ),
    ([X], f"%r = stablehlo.custom_call @Sharding(%a) : ($a) -> {F}", X),
    (
        [X],
        f"""%0 = stablehlo.abs %a : ($a) -> {F}
        %r = stablehlo.custom_call @acme(%0) {{output_operand_aliases = [
          #stablehlo.output_operand_alias<output_tuple_indices = [], operand_index = 0,
            operand_tuple_indices = []>]}} : ({F}) -> {F}""",
        X,
    ),
    (
        [X],
        sizes(7)
        + """%r = stablehlo.custom_call @acme(%a, %n) {
          indices_of_shape_operands = dense<1> : i64[1],
          operand_layouts = [dense<[1, 0]> : index[2], dense<0> : index[1]],
          result_layouts = [dense<0> : index[1]]} : ($a, i32[1]) -> f32[?]""",
        "f32[7]",
    ),
    (
        [X],
        sizes(7)
        + """%0 = stablehlo.custom_call @acme(%a, %n)
          {indices_of_shape_operands = dense<1> : i64[1]} : ($a, i32[1]) -> tuple<f32[?]>
        %r = stablehlo.get_tuple_element %0[0] : (tuple<f32[?]>) -> f32[?]""",
        "f32[7]",
    ),
    # CHLO
    (
        [X, "f32[2]"],
        "%r = chlo.broadcast_compare %a, %b {broadcast_dimensions = array<i64: 0>, "
        "comparison_direction = #chlo<comparison_direction EQ>} : ($a, $b) -> i1[?, ?]",
        "bool[2, 6]",
    ),
    ([X, "f32[]"], "%r = chlo.broadcast_complex %a, %b : ($a, $b) -> c64[?, ?]", "c64[2, 6]"),
    (["i1[6]", "f32[2, 1]"], f"%r = chlo.broadcast_select %a, %b, %b : ($a, $b, $b) -> {F}", X),
    ([], "%r = chlo.constant dense<3> : i32[]", "i32[]"),
    ([X], '%r = "chlo.constant_like"(%a) {value = 1 : i32} : ($a) -> i32[?, ?]', "i32[2, 6]"),
    ([X], f"%0, %r = chlo.top_k(%a, k = 4) : $a -> ({F}, i32[?, ?])", "i32[2, 4]"),
    *(
        (
            [X, rhs, "i32[3]"],
            '%r = "chlo.ragged_dot"(%a, %b, %c) {ragged_dot_dimension_numbers = #chlo.ragged_dot<'
            f"lhs_contracting_dimensions = [1], {numbers}>}} : ($a, $b, $c) -> "
            + re.sub(r"\b\d", "?", expected),
            expected,
        )
        for rhs, numbers, expected in [
            (
                "f32[3, 6, 5]",
                "rhs_contracting_dimensions = [1], lhs_ragged_dimensions = [0], "
                "rhs_group_dimensions = [0]",
                "f32[2, 5]",
            ),
            (
                "f32[6, 5]",
                "rhs_contracting_dimensions = [0], lhs_ragged_dimensions = [1]",
                "f32[3, 2, 5]",
            ),
        ]
    ),
    (
        [X, "f32[6]"],
        f"""%r, %0 = chlo.scan(%a) inits (%b) dimension=0 {{
        ^bb0(%p: $b, %q: $b):
          %s = stablehlo.add %p, %q : ($b, $b) -> f32[?]
          stablehlo.return %s, %s : f32[?], f32[?]
        }} : ($a, $b) -> ({F}, f32[?])""",
        X,
    ),
    # Shardy
    ([], "%r = sdy.constant dense<3> : i32[]", "i32[]"),
    (
        [X],
        f"""%0 = stablehlo.abs %a : ($a) -> {F}
        sdy.sharding_group %0 group_id=1 : {F}
        %1 = sdy.propagation_barrier %0 allowed_direction=NONE : {F}
        %2 = sdy.reshard %1 <@mesh, [{{"x"}}, {{}}]> : {F}
        %3 = sdy.all_gather [{{"x"}}, {{}}] %2 out_sharding=<@mesh, [{{}}, {{}}]> : {F}
        %r = sdy.sharding_constraint %3 <@mesh, [{{"x", ?}}p1, {{}}], replicated={{"y"}}> : {F}""",
        X,
    ),
    (
        [X],
        f"""%0 = stablehlo.abs %a : ($a) -> {F}
        %r = sdy.named_computation<"f">(%0) (%p: {F}) {{
          sdy.return %p : {F}
        }} : ({F}) -> {F}""",
        X,
    ),
    (
        [X],
        f"""%0 = stablehlo.abs %a : ($a) -> {F}
        %r = sdy.manual_computation(%0) in_shardings=[<@mesh, [{{"x"}}, {{"y"}}]>]
            out_shardings=[<@mesh, [{{"y"}}, {{"x"}}]>] manual_axes={{"y"}} (%p: {F}) {{
          sdy.return %p : {F}
        }} : ({F}) -> {F}""",
        "f32[6, 2]",
    ),
]


def program(args, body):
    beside = TWICE if "@twice" in body else MESH if "@mesh" in body else ""
    return function(args, body, beside, "mhlo.num_partitions = 3 : i32")


def last_op(case):
    return re.findall(r'= "?((?:stablehlo|chlo|sdy)\.[\w-]+)', re.search(r".*%r\b.*", case[1])[0])[
        0
    ]


@pytest.mark.parametrize("case", CASES, ids=last_op)
def test_an_op_is_inferred_and_refined_in_both_forms(case):
    args, body, expected = case
    text = program(args, body)
    facts = inferred(text)
    assert str(facts["%r"]) == expected
    generic = xla.generic(text)
    assert expected in map(str, inferred(generic).values())
    for form in (text, generic):
        after = refined(form)
        xla.parsed(after)
        if not any("?" in each for each in args):
            assert xla.DYNAMIC.findall(after) == []


@pytest.mark.parametrize(
    ("args", "body", "message"),
    [
        ([X, "f32[2, 5]"], f"%r = stablehlo.add %a, %b : ($a, $b) -> {F}", "6 in `%a` and 5"),
        ([X, "f16[2, 6]"], f"%r = stablehlo.add %a, %b : ($a, $b) -> {F}", "one dtype"),
        ([X], "%r = stablehlo.reshape %a : ($a) -> f32[5]", "12 elements"),
        ([X], f"%r = stablehlo.transpose %a, dims = [-1, 0] : ($a) -> {F}", "out of range"),
        ([X], f"%r = stablehlo.slice %a [0:3, 0:1] : ($a) -> {F}", "at most 2"),
        ([X], f"%0, %r = chlo.top_k(%a, k = 7) : $a -> ({F}, i32[?, ?])", "at least 7"),
        (
            ["f32[5]"],
            "%r = stablehlo.abs %a : ($a) -> tensor<?xf32, #stablehlo.bounds<4>>",
            "at most 4",
        ),
    ],
)
def test_what_cannot_run_is_a_conflict(args, body, message):
    [found] = conflicts(program(args, body))
    assert message in found
