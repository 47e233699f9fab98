"""What the page is given to draw: how a program is folded and grouped."""

import json
import re

from onnx import load_from_string, parser

from shapeinfer.report.page.expressions import tree_of
from tests.command import run
from tests.sketch import sketch


def onnx_text(graph):
    model = parser.parse_model(f'<ir_version: 10, opset_import: ["": 20]> {graph}')
    return model.SerializeToString()


def layered(count, *, named=True):
    """Each layer has a weight, some arithmetic on sizes, and the one mask."""
    lines, last = [], "x"
    for n in range(count):
        result = "y" if n == count - 1 else f"sum{n}"
        ops = {
            "Constant": f"w{n} = Constant<value = float[4, 4] {{{', '.join([str(n)] * 16)}}}>()",
            "MatMul": f"product{n} = MatMul({last}, w{n})",
            "Shape": f"sizes{n} = Shape(product{n})",
            "Reshape": f"same{n} = Reshape(product{n}, sizes{n})",
            "Add": f"{result} = Add(same{n}, mask)",
        }
        lines += [f'["/encoder/layer.{n}/{op}"] ' * named + line for op, line in ops.items()]
        last = result
    body = "\n".join(lines)
    return onnx_text(f"g (float[n, 4] x, float[n, 1] mask) => (float[] y) {{ {body} }}")


def chain(length):
    ops = (
        f"%v{n + 1} = torch.aten.neg %v{n} : !torch.vtensor -> !torch.vtensor"
        for n in range(length)
    )
    return "\n".join(["func.func @main(%v0: !torch.vtensor) {", *ops, "return", "}"])


def data_of(program):
    content = program.encode() if isinstance(program, str) else program
    page = run("infer", "--format", "html", "-", stdin=content).out
    return json.loads(re.search('type="application/json">(.*?)</script>', page)[1])


def outline(program):
    """The drawn ops by the ends of their names, in the titles of their groups."""
    data = data_of(program)

    def inside(node):
        children = (data["nodes"][each] for each in node["children"])
        return [
            shown(each) for each in children if each["role"] in ("op", "scope", "stack", "part")
        ]

    def shown(node):
        if node["role"] == "op":
            return data["kinds"][node["kind"]][0].rpartition(".")[2]
        return {node["title"]: inside(node)}

    return inside(data["nodes"][0])


LAYER = ["MatMul", "Reshape", "Add"]


def test_scopes_that_are_alike_are_stacked():
    assert outline(layered(3)) == [{"encoder/layer.*": [{f"layer.{n}": LAYER} for n in range(3)]}]


def test_layers_are_found_without_names():
    blocks = [{f"block {n + 1}": LAYER} for n in range(20)]
    assert outline(layered(20, named=False)) == [{"repeated block": blocks}]


def test_a_module_that_is_called_twice_is_drawn_twice():
    model = onnx_text("""g (float[n] x) => (float[] y) {
        ["/a/1"] p = Relu(x)  ["/a/2"] q = Neg(p)  ["/Abs"] r = Abs(q)
        ["/a/3"] s = Relu(r)  ["/a/4"] y = Neg(s)
    }""")
    assert outline(model) == [{"a": ["Relu", "Neg"]}, "Abs", {"a": ["Relu", "Neg"]}]


def test_modules_whose_ops_take_turns_stay_whole():
    model = onnx_text("""g (float[n] x) => (float[] y) {
        ["a.1.Relu"] p = Relu(x)  ["b.Abs"] q = Abs(x)  ["a.1.Neg"] r = Neg(p)  ["b.Add"] y = Add(q, r)
    }""")  # noqa: E501
    assert outline(model) == [{"a.1": ["Relu", "Neg"]}, {"b": ["Abs", "Add"]}]


def test_the_modules_that_an_exporter_records_give_scopes():
    model = load_from_string(onnx_text("g (float[n] x) => (float[] y) { a = Exp(x) y = Neg(a) }"))
    for node in model.graph.node:
        path = ": Net/body: Body/body.layers.0: Layer/op_1: aten.op.default"
        node.metadata_props.add(key="namespace", value=path)
    assert outline(model.SerializeToString()) == [{"body/layers.0": ["Exp", "Neg"]}]


def test_a_size_that_has_become_a_float_is_shown():
    data = data_of(
        onnx_text("""g (float[n] x) => (float[] y) <float[1] two = {2}> {
            sizes = Shape(x)  floats = Cast<to=1>(sizes)  y = Div(floats, two)
        }""")
    )
    assert data["types"][data["values"][-1]["elements"]] == ["[", "(n)/(2)", "]"]


def test_locations_give_scopes():
    assert outline("""#inner = loc("jit(f)/norm/exp"("f.py":1:1))
        func.func @main(%x: tensor<?xf32>) {
          %a = math.exp %x : tensor<?xf32> loc(#inner)
          %b = math.log %a : tensor<?xf32> loc("jit(f)/norm/log")
          %c = math.sin %b : tensor<?xf32> loc("src/f.py":2:1)
          return
        }""") == [{"jit(f)/norm": ["exp", "log"]}, "sin"]


def test_what_is_made_of_sizes_alone_is_put_aside():
    main = "\n".join(f"%x{n + 1} = aten.relu %x{n} -> T" for n in range(12))
    mask = "\n".join(f"%m{n + 1} = aten.neg %m{n} -> T" for n in range(5))
    assert outline(
        sketch(f"""func.func @main(%x0: T<[?],f32>) {{
            %n = aten.size.int %x0, 0 -> !torch.int
            %m0 = aten.arange %n, none, none, none, none -> T
            {mask}
            {main}
            return
        }}""")
    ) == [{"": ["arange", *["neg"] * 5]}, *["relu"] * 12]


def test_no_group_is_too_large_to_lay_out():
    nodes = data_of(chain(1000))["nodes"]
    assert max(len(node.get("children", ())) for node in nodes) <= 200
    assert sorted(each for node in nodes for each in node.get("children", ())) == [
        *range(1, len(nodes))
    ]


def test_layers_that_are_alike_share_their_steps():
    assert len(data_of(layered(30))["ways"]) == len(data_of(layered(3))["ways"])


def test_only_the_op_without_a_rule_is_said_to_have_none():
    data = data_of(
        sketch("""func.func @main(%x: T<[2],f32>) {
            %y = torch.operator "torch.acme.op"(%x) : (T<[2],f32>) -> T
            %z = aten.layer_norm %y, [2], none, none, 0.1, false -> T
            return
        }""")
    )
    missing = [data["kinds"][node["kind"]][0] for node in data["nodes"] if "missing" in node]
    assert missing == ["torch.acme.op"]


def test_weights_are_not_copied_into_the_page():
    weights = ", ".join(["0.4375"] * 40)
    model = onnx_text(f"g () => (float[] y) <float[40] w = {{{weights}}}> {{ y = Neg(w) }}")
    assert "0.4375" not in json.dumps(data_of(model))


def test_what_is_no_size_is_not_worked_out():
    assert [tree_of(each) for each in ("?", "print(1)", "a.b", "'a'", "(" * 500)] == [None] * 5
