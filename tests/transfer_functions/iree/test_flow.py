import pytest

import shapeinfer
from tests.transfer_functions.iree.oracle import (
    conflict,
    constraints,
    is_static,
    known,
    refined,
    spelled,
)


def main(body, result="M", beside=""):
    """`%x` has `%n` rows, and `%r` is returned."""
    constants = "".join(f"  %c{n} = arith.constant {n} : index\n" for n in range(5))
    return (
        f"{beside}\nutil.func @main(%x: M, %f: f32) -> {result} {{\n{constants}"
        f"  %n = tensor.dim %x, %c0 : M\n  {body}\n  util.return %r : {result}\n}}"
    )


ENCODED = "tensor<?x4xf32, #iree_encoding.testing<>>"
CHANNEL = '%all = flow.channel.default "g" : !flow.channel\n'
KEY = '%key = util.buffer.constant : !util.buffer = "w"\n%at = arith.constant 0 : i64\n'
COPY = """
  %m = ext.dispatch.workload.ordinal %size, 0 : index
  %t = ext.dispatch.tensor.load %a, offsets = [0, 1], sizes = [%m, 1], strides = [1, 1]
      : in<M>{%m} -> V
  ext.dispatch.tensor.store %t, %b, offsets = [0, 2], sizes = [%m, 1], strides = [1, 1]
      : V -> ACCESS<M>{%m}
  flow.return
"""
COUNT = """count(%w: index) -> (index, index, index) {
  %i, %j, %k = ext.dispatch.workgroup_count_from_slice(%w)
  flow.return %i, %j, %k : index, index, index
}"""
SAME_ROWS = {
    "clone": "%r = flow.tensor.clone %x : M{%n}",
    "tie": "%r = flow.tensor.tie_shape %x : M{%n}",
    "transfer": "%r = flow.tensor.transfer %x : M{%n} to #hal.device.promise<@d>",
    "barrier": "%r = flow.tensor.barrier %x : M{%n} on #hal.device.promise<@d> attributes {a.b}",
    "compute": "%r = ext.compute_barrier.start %x : M{%n} -> M",
    "empty": "%r = flow.tensor.alloca : M{%n}",
    "splat": "%r = flow.tensor.splat %f : M{%n}",
    "element": """%e = flow.tensor.load %x[%c0, %c1] : M{%n}
        %r = flow.tensor.store %e, %x[%c0, %c2] : M{%n}""",
    "reshape": """%all = arith.muli %n, %c4 : index
        %flat = flow.tensor.reshape %x : M{%n} -> V{%all}
        flow.tensor.trace "flat" = [%flat : V{%all}]
        %r = flow.tensor.reshape %flat : V{%all} -> M{%n}""",
    "bitcast": """%wide = flow.tensor.bitcast %x : M{%n} -> tensor<?x2xi64>{%n}
        %r = ext.bitcast %wide : tensor<?x2xi64>{%n} -> M{%n}""",
    "update": """%column = flow.tensor.slice %x[%c0, %c1 for %n, %c1] : M{%n} -> tensor<?x1xf32>{%n}
        %r = flow.tensor.update %column, %x[%c0, %c3] : tensor<?x1xf32>{%n} -> %x as M{%n}""",
    "encoding": """%e = iree_encoding.set_encoding %x : M -> ENCODED
        %d = iree_encoding.unset_encoding %e : ENCODED -> M{%n}
        %r = flow.tensor.encode %d : M{%n} -> M{%n}""".replace("ENCODED", ENCODED),
    "parameter": KEY
    + """%w = flow.parameter.load %key[%at] : M{%n}
        %r = flow.parameter.write %w -> %key::%key[%at] : M{%n}""",
    "collective": CHANNEL
    + """%count = flow.channel.count %all : index
        %some = flow.tensor.empty : tensor<2x4xf32>
        %g = flow.collective.all_gather f32, %x, %some, %all
            : (M, tensor<2x4xf32>, !flow.channel) -> %x as M{%n}
        %r = flow.collective.all_reduce sum, f32, %g, %x, %all
            : (M, M, !flow.channel) -> %g as M{%n}""",
    "region": """%r = flow.dispatch.region[%n] -> (M{%n}) {
          %e = math.exp %x : M
          flow.return %e : M
        } """
    + COUNT,
    "workgroups": """%r = flow.dispatch.workgroups[%n](%x, %n) : (M{%n}, index) -> M{%n} =
        (%a: in<M>, %size: index, %b: out<M>) {"""
    + f"{COPY.replace('ACCESS', 'out')}}} {COUNT}",
    "tied": """%y = flow.tensor.splat %f : M{%n}
        %r = flow.dispatch.workgroups[%n](%x, %y, %n) : (M{%n}, M{%n}, index) -> %y{%n} =
        (%a: in<M>, %b: inout<M>, %size: index) {"""
    + f"{COPY.replace('ACCESS', 'inout')}}}",
}


@pytest.mark.parametrize("name", SAME_ROWS)
def test_the_sizes_that_become_numbers_lose_their_operands(compiler, name):
    text = main(SAME_ROWS[name])
    assert known(text)["%r"] == "f32[x_dim0, 4]"
    after = refined(compiler, text, x="[3, 4]")
    assert is_static(after)
    assert "tensor.cast" not in after


def test_the_names_from_before_iree_tensor_ext():
    text = spelled(main(SAME_ROWS["workgroups"])).replace("iree_tensor_ext", "flow")
    text = text.replace("from_slice(%w)", "from_slice %w")
    assert known(text)["%t"] == "f32[x_dim0]"
    after = str(shapeinfer.refine(shapeinfer.parse(text), inputs={"x": "[3, 4]"}))
    assert "!flow.dispatch.tensor<readonly:tensor<3x4xf32>> -> tensor<3xf32>" in after


@pytest.mark.parametrize(
    ("body", "needed", "rows"),
    [
        ("%r = flow.tensor.slice %x[%c2, %c0 for %c3, %c4] : M{%n} -> M{%c3}", "x_dim0 >= 5", 4),
        ("%r = flow.tensor.store %f, %x[%c2, %c0] : M{%n}", "x_dim0 >= 3", 2),
        ("%r = flow.tensor.reshape %x : M{%n} -> M{%c2}", "x_dim0 == 2", 3),
        ("%r = flow.tensor.bitcast %x : M{%n} -> M{%c2}", "x_dim0 == 2", 3),
        ("%r = flow.tensor.clone %x : M{%c2}", "x_dim0 == 2", 1),
        (
            """%u = flow.tensor.empty : tensor<2x4xf32>
            %r = flow.tensor.update %u, %x[%c1, %c0] : tensor<2x4xf32> -> %x as M{%n}""",
            "x_dim0 >= 3",
            2,
        ),
    ],
)
def test_what_an_op_needs(body, needed, rows):
    assert constraints(main(body)) == [needed]
    assert conflict(main(body), x=f"[{rows}, 4]").startswith("flow.tensor.")


def test_a_load_outside_its_binding():
    text = main(SAME_ROWS["workgroups"].replace("[0, 1], sizes", "[1, 1], sizes"))
    assert "dispatch.tensor.load" in conflict(text, x="[3, 4]")


SIZES = """
  %zeros = flow.tensor.constant dense<0> : tensor<2xi64>
  %sizes = flow.dispatch.workgroups(%n, %zeros) : (index, tensor<2xi64>) -> %zeros =
      (%size: index, %b: inout<tensor<2xi64>>) {
    %twice = arith.addi %size, %size : index
    %wide = arith.index_cast %twice : index to i64
    %t = tensor.from_elements %wide : tensor<1xi64>
    STORE
    flow.return
  } COUNT
  %found = flow.tensor.load %sizes[%c1] : tensor<2xi64>
  %rows = arith.index_cast %found : i64 to index
  %r = flow.tensor.splat %f : M{%rows}"""
STORE = """ext.dispatch.tensor.store %t, %b, offsets = [1], sizes = [1], strides = [1]
    : tensor<1xi64> -> inout<tensor<2xi64>>"""


def counted(number):
    return f"""count() -> (index, index, index) {{
      %number = arith.constant {number} : index
      flow.return %number, %number, %number : index, index, index
    }}"""


@pytest.mark.parametrize("count", ["", counted(1)])
def test_a_size_that_a_dispatch_computes(compiler, count):
    text = main(SIZES.replace("STORE", STORE).replace("COUNT", count))
    assert known(text)["%r"] == "f32[2*x_dim0, 4]"
    after = refined(compiler, text, x="[3, 4]")
    assert "flow.tensor.splat %f : tensor<6x4xf32>" in after
    assert "workgroups" not in after


@pytest.mark.parametrize(
    ("store", "count"),
    [
        (STORE, counted(0)),
        (f"%id = flow.dispatch.workgroup.id[0] : index\n{STORE}", ""),
        (f"%odd = arith.index_cast %size : index to i1\nscf.if %odd {{\n{STORE}\n}}", ""),
        (f"{STORE}\n{STORE.replace('offsets = [1]', 'offsets = [%size]')}", ""),
    ],
)
def test_a_store_that_may_not_be_the_last_word(store, count):
    assert known(main(SIZES.replace("STORE", store).replace("COUNT", count)))["%r"] == "f32[u0, 4]"


EXECUTABLE = """
flow.executable private @ex {
  flow.executable.export public @twice
  builtin.module {
    func.func @twice(%size: index, %b: out<tensor<index>>) {
      %twice = arith.addi %size, %size : index
      %t = tensor.from_elements %twice : tensor<index>
      ext.dispatch.tensor.store %t, %b, offsets = [], sizes = [], strides = []
          : tensor<index> -> out<tensor<index>>
      return
    }
  }
}"""


def test_each_dispatch_of_an_executable_has_results_of_its_own(compiler):
    calls = "".join(
        f"%t{at} = flow.dispatch @ex::@twice({size}) : (index) -> tensor<index>\n"
        f"%s{at} = flow.tensor.load %t{at} : tensor<index>\n"
        for at, size in enumerate(["%c3", "%n", "%c3"])
    )
    text = main(calls + "%r = flow.tensor.splat %f : M{%s1}", beside=EXECUTABLE)
    assert [known(text)[f"%s{at}"] for at in range(3)] == ["int 6", "int 2*x_dim0", "int 6"]
    assert "arith.addi %size, %size" in refined(compiler, text, x="[5, 4]")


def test_a_choice_of_executables_is_not_followed():
    body = """%t = flow.dispatch {@ex::@twice, @other::@f}(%c3) : (index) -> tensor<index>
    %s = flow.tensor.load %t : tensor<index>
    %r = flow.tensor.splat %f : M{%s}"""
    assert known(main(body, beside=EXECUTABLE))["%r"] == "f32[u0, 4]"
    assert known(main(body, beside=EXECUTABLE), "ex::twice")["%size"] == "int size"


def test_what_must_stay_dynamic(compiler):
    body = """%hidden = flow.tensor.dynamic_constant dense<1.0> : tensor<2x4xf32> -> M
    %r = flow.call @outside(%x, %hidden) : (M{%n}, M{%c2}) -> %x{%n}"""
    text = main(body, beside="flow.func private @outside(%a: M, %b: M) -> %a")
    found = known(text, x="[3, 4]")
    assert (found["%hidden"], found["%r"]) == ("f32[2, 4]", "f32[3, 4]")
    assert spelled("(M{%c3}, M{%c2}) -> %cast{%c3}") in refined(compiler, text, x="[3, 4]")


def test_ragged_rows(compiler):
    ragged = "tensor<2x?x4xf32, #iree_tensor_ext.ragged_shape<0>>"
    body = f"""%starts = tensor.empty() : tensor<3xi32>
    %rows = ext.cast_to_ragged_shape %x ragged_dim(0) column_lengths(%starts)
        : (M{{%n}}, tensor<3xi32>) -> {ragged}
    %r = ext.linearize_ragged_dims %rows : {ragged} -> M{{%n}}"""
    assert known(main(body))["%rows"] == "f32[2, u0, 4]"
    assert "-> tensor<5x4xf32>" in refined(compiler, main(body), x="[5, 4]")


def test_a_cast_between_dispatches_is_a_reshape(compiler):
    body = f"""{SAME_ROWS["workgroups"].replace("%r =", "%y =")}
    %turns = arith.fptosi %f : f32 to i32
    %end = arith.index_cast %turns : i32 to index
    %r = scf.for %i = %c0 to %end step %c1 iter_args(%rows = %y) -> (M) {{
      %grown = flow.tensor.splat %f : M{{%i}}
      scf.yield %grown : M
    }}"""
    after = refined(compiler, main(body), x="[3, 4]")
    assert spelled("flow.tensor.reshape %y : tensor<3x4xf32> -> M{%c3}") in after
    assert "tensor.cast" not in after
    program = shapeinfer.parse(spelled(main(body)))
    unfolded = str(shapeinfer.refine(program, inputs={"x": [3, 4]}, fold=False))
    assert "flow.tensor.reshape %y" in unfolded and "tensor.cast" not in unfolded
