import re

import pytest
from markdown_it import MarkdownIt
from onnx import parser

from tests.command import ATTENTION, CUSTOM_OP, run
from tests.sketch import sketch

ODD_OPS = sketch("""func.func @main(%x: T<[2],f32>, %n: Int, %sizes: Ints) {
    %m = torch.copy.to_tensor %x : M<[2],f32>
    %pair:2 = torch.operator "torch.acme.for"(%x, %n, %sizes) {lambda = 1.0, rule = [1, 2]} \
: (T<[2],f32>, Int, Ints) -> (T, Ts)
    %g = torch.operator "torch.acme.glu"(%x, %n) : (T<[2],f32>, Int) -> T
    torch.operator "torch.acme.scale_"(%m) : (M<[2],f32>) -> ()
    return
}""").encode()
MODEL = parser.parse_model("""<ir_version: 10, opset_import: ["": 20, "acme": 1]>
g (float[n] x) => (float[] y) {
    a = acme.Warp<mode = "near", scales = [1.0, 2.0]>(x, "", x)
    y = acme.Warp<mode = "far">(x)
}""").SerializeToString()


def test_the_whole_path_of_a_custom_op(tmp_path):
    failed = run("check", CUSTOM_OP)
    assert failed.status == 1
    assert "`shapeinfer coverage` gives one to fill in" in failed.out

    rules, stub = tmp_path / "rules.py", run("coverage", CUSTOM_OP).out
    rules.write_text(stub)
    unfilled = run("check", CUSTOM_OP, "--rules", rules)
    assert unfilled.status == 1
    assert "the rule for `acme.glu` is not filled in" in unfilled.out

    answer = "return x0.with_shape([*x0.shape[:-1], x0.shape[-1] // 2])"
    rules.write_text(re.sub(r"cx\.give_up.*", answer, stub))
    assert run("check", CUSTOM_OP, "--rules", rules).status == 0
    assert "-> !torch.vtensor<[?,10],f32> {" in run("refine", CUSTOM_OP, "--rules", rules).out
    assert run("coverage", CUSTOM_OP, "--rules", rules).out == "# Every op in 1 file has a rule.\n"


def test_ops_are_ranked_over_all_files():
    [report] = run(
        "coverage", "--format", "json", CUSTOM_OP, ATTENTION, "-", stdin=ODD_OPS
    ).reports()
    first, *others = report["missing"]
    assert (report["files"], [each["values"] for each in others]) == (3, [1, 0])
    assert first.items() >= {"op": "torch.acme.glu", "values": 4, "uses": 2}.items()
    assert first["files"] == [str(CUSTOM_OP), "-"]
    assert first["operands"][0] == {"types": ["f32[x_dim0, 128]"], "uses": 1}


@pytest.mark.parametrize("program", [ODD_OPS, MODEL], ids=["mlir", "onnx"])
def test_every_stub_is_called_as_it_is(program, tmp_path):
    (rules := tmp_path / "rules.py").write_text(run("coverage", "-", stdin=program).out)
    before, after = (
        run("infer", "--format", "json", "-", *more, stdin=program).reports()[0]["diagnostics"]
        for more in ([], ["--rules", rules])
    )
    assert [each["op"] for each in after] == [each["op"] for each in before]
    assert all("is not filled in" in each["message"] for each in after)


def test_an_empty_stub_claims_no_more_than_no_rule(tmp_path):
    program = sketch("""func.func @main(%n: Int) -> Int {
        %list = torch.prim.ListConstruct %n : (Int) -> Ints
        torch.operator "torch.acme.grow"(%list) : (Ints) -> ()
        %length = torch.aten.len.t %list : Ints -> Int
        return %length : Int
    }""").encode()
    (rules := tmp_path / "rules.py").write_text(run("coverage", "-", stdin=program).out)
    assert "torch.aten.len.t" in run("refine", "-", "--rules", rules, stdin=program).out


def test_one_stub_fits_the_uses_in_all_files(tmp_path):
    files = [CUSTOM_OP, tmp_path / "odd.mlir"]
    files[1].write_bytes(ODD_OPS)
    for order in (files, files[::-1]):
        (rules := tmp_path / "rules.py").write_text(run("coverage", *order).out)
        assert "x0: Ranked, x1: Dim | None = None" in rules.read_text()
        assert "`acme.glu` is not filled in" in run("check", CUSTOM_OP, "--rules", rules).out


def test_markdown_is_a_table_and_the_rules():
    text = run("coverage", "--format", "markdown", CUSTOM_OP).out
    tokens = MarkdownIt("js-default").parse(text)
    cells = [each.content for each in tokens if each.type == "inline"]
    assert cells[6:11] == ["`torch.acme.glu`", "3", "1", "1", "`(f32[x_dim0, 128])`"]
    assert tokens[-1].content in run("coverage", CUSTOM_OP).out


def test_without_a_file_it_lists_the_rules():
    rules = CUSTOM_OP.with_name("custom_rules.py")
    [report] = run("coverage", "--format", "json", "--rules", rules).reports()
    assert {"aten.relu", "onnx.Relu", "tensor.pad", "acme.glu"} <= set(report["supported"])
    assert "aten.relu" in run("coverage").out.split()
    assert "`aten.relu`" in run("coverage", "--format", "markdown").out
