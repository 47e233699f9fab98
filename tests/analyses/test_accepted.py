"""`summary`, `--profile`, `pinned-size`, `--deny`, and the nearest sizes that run."""

import pickle

import pytest

import shapeinfer
from tests.command import CONFLICT, CUSTOM_OP, EXAMPLES, run
from tests.frontends.onnx.models import model, refined, stated_shapes
from tests.sketch import sketch

UNET = EXAMPLES / "unet.onnxtxt"
BAKED = """g (float[batch, 4, 8] x) => (float[] y) <int64[2] flat = {1, 32}> {
    y = Reshape(x, flat) }"""
POOLED = """g (float[1, 1, h] x) => (float[] y) <float[3] twice = {1, 1, 2}> {
    half = MaxPool<kernel_shape = [2], strides = [2]>(x)
    quarter = MaxPool<kernel_shape = [2], strides = [2]>(half)
    up = Resize(quarter, , twice)
    joined = Concat<axis = 1>(up, half)
    again = Resize(joined, , twice)
    y = Concat<axis = 1>(again, x) }"""


def load(text):
    return shapeinfer.load(model(text))


def torch_summary(body, others="", **options):
    arguments = "%x: T<[?],f32>, %table: T<[8],f32>, %flag: Bool, %n: Int"
    text = f"func.func @main({arguments}) {{\n{body}\nreturn\n}}\n{others}"
    return shapeinfer.summary(shapeinfer.parse(sketch(text)), inputs={"x": "[len]"}, **options)


def accepts(summary):
    return [each.condition for each in summary.accepts]


def of_kind(findings, kind):
    return [each for each in findings if each.kind == kind]


DOT = "%dot = aten.dot %x, %table -> T"
IF = "torch.prim.If {} -> () {{\n{}\ntorch.prim.If.yield\n}} else {{\ntorch.prim.If.yield\n}}"
IS_LONG = "%size = aten.size.int %x, 0 -> Int\n%long = aten.gt.int %size, 4 -> Bool\n"
LOOP = """torch.prim.Loop %n, %true, init() {{
^bb0(%i: Int):
{}
torch.prim.Loop.condition %true, iter()
}} : (Int, Bool) -> ()"""


def test_a_branch_on_a_size_needs_its_sizes_only_where_it_is_taken():
    summary = torch_summary(IS_LONG + IF.format("%long", DOT))
    assert summary.unchecked == []
    met = [n for n in range(12) if all(eval(text, {"len": n}) for text in accepts(summary))]
    assert met == [0, 1, 2, 3, 4, 8]


def test_a_side_that_raises_rules_its_sizes_out():
    fail = '%text = torch.constant.str "no"\n%none = torch.constant.none\n'
    fail += "torch.prim.RaiseException %text, %none : !torch.str, !torch.none"
    assert accepts(torch_summary(IS_LONG + IF.format("%long", fail))) == ["len <= 4"]


def test_a_branch_on_contents_leaves_its_needs_unchecked():
    summary = torch_summary(IF.format("%flag", DOT))
    assert accepts(summary) == []
    assert [each.message for each in summary.unchecked] == ["if it is reached, it needs len == 8"]
    assert torch_summary(IF.format("%flag", DOT), assume=["len == 8"]).unchecked == []


def test_a_loop_needs_nothing_if_it_has_no_round():
    [condition] = accepts(torch_summary(LOOP.format(DOT)))
    assert [eval(condition, {"n": n, "len": 3}) for n in (0, 1)] == [True, False]


def test_a_function_that_is_called_only_in_branches_needs_nothing_of_every_run():
    call = "func.call @dot(%x, %table) : (T<[?],f32>, T<[8],f32>) -> ()"
    callee = f"func.func private @dot(%x: T<[?],f32>, %table: T<[8],f32>) {{\n{DOT}\nreturn\n}}"
    summary = torch_summary(IF.format("%flag", f"{call}\n{call}"), callee)
    assert (accepts(summary), [each.op for each in summary.unchecked]) == ([], ["torch.aten.dot"])


def test_an_op_without_a_rule_is_unchecked_and_those_after_it_are_not_listed():
    summary = shapeinfer.summary(shapeinfer.load(CUSTOM_OP))
    assert ([each.op for each in summary.unchecked], summary.macs) == (["torch.acme.glu"], None)


def test_where_contents_have_a_say_the_safe_sizes_are_provided():
    text = """g (bool[seq] mask, float[100] table) => (float[] y) <int64 zero = {0}> {
        ones = Cast<to = 7>(mask)
        positions = CumSum(ones, zero)
        y = Gather(table, positions) }"""
    summary = shapeinfer.summary(load(text))
    assert (accepts(summary), summary.provided) == ([], ["seq <= 99"])
    assert [each.op for each in summary.unchecked] == ["onnx.Gather"]
    assert summary.to_json()["example"]["sizes"] == {"seq": 99}


def test_a_program_that_cannot_run_accepts_nothing():
    done = run("summary", "--format", "json", CONFLICT)
    assert (done.status, [c["condition"] for c in done.reports()[0]["accepts"]]) == (1, ["False"])


def test_what_later_ops_need_shortens_the_sizes_in_reports():
    facts = shapeinfer.infer(load(POOLED))
    assert (str(facts["quarter"]), str(facts["y"])) == ("f32[1, 1, h//4]", "f32[1, 3, h]")
    assert str(facts["half"].shape[2]) == "floor(h/2)"
    assert stated_shapes(refined(model(POOLED)))["y"] == [1, 3, "h"]


def test_a_size_that_depends_on_contents_has_its_bounds():
    summary = shapeinfer.summary(load("g (float[n, 3] x) => (int64[] y) { y = NonZero(x) }"))
    assert summary.to_json()["bounds"] == {"u0": {"min": 0, "max": "3*n"}}
    assert "0 <= u0 <= 3*n" in str(summary)


def test_the_text_fits_one_screen_and_says_what_it_leaves_out():
    inputs = ", ".join(f"float[n, {k + 1}] x{k}" for k in range(40))
    nodes = "\n".join(f"y{k} = acme.Op{k}(x{k})" for k in range(40))
    text = str(shapeinfer.summary(load(f"g ({inputs}) => (float[] y0) {{ {nodes} }}")))
    assert len(text.splitlines()) <= 24
    assert "and 35 more" in text


def test_the_library_and_the_command_agree_and_a_summary_pickles():
    summary = pickle.loads(pickle.dumps(shapeinfer.summary(shapeinfer.load(UNET))))
    assert [summary.to_json()] == run("summary", "--format", "json", UNET).reports()
    assert f"{summary}\n" == run("summary", UNET).out


@pytest.mark.parametrize(
    ("profile", "example"),
    [
        ("4 <= h <= 4096 and h % 8 == 0", None),
        ("h == 12 or h == 16", None),
        ("64 <= h <= 4096", 65),
        ("h % 2 == 0 and 1000 <= h <= 2000", 1002),
        ("h % 4 == 0 and h <= 64", 0),
        ("h == 7", 7),
    ],
)
def test_a_profile_is_proved_or_has_its_smallest_failing_size(profile, example):
    found = of_kind(shapeinfer.check(load(POOLED), profile=profile), "profile")
    expected = [] if example is None else [("error", {"h": example})]
    assert [(each.severity, each.example) for each in found] == expected


@pytest.mark.parametrize(
    ("text", "why"),
    [
        (POOLED, "followed only where h <="),
        ("g (float[h] x) => (float[] y) { y = acme.Gate(x) }", "no rule"),
    ],
)
def test_a_profile_that_is_neither_proved_nor_refuted_is_a_warning(text, why):
    options = {"profile": "h % 4 == 0 and h >= 4"}
    [warning] = of_kind(shapeinfer.check(load(text), **options), "profile")
    assert (warning.severity, warning.example, why in str(warning)) == ("warning", None, True)
    [error] = of_kind(shapeinfer.check(load(text), deny=["profile"], **options), "profile")
    assert error.severity == "error"


@pytest.mark.parametrize("profile", ["hight <= 4", "height >", "height < 0"])
def test_a_profile_that_makes_no_sense_is_refused(profile):
    done = run("check", UNET, "--profile", profile)
    assert (done.status, profile in done.err) == (2, True)


def test_a_pinned_size_is_reported_with_its_constant():
    [warning] = of_kind(shapeinfer.check(load(BAKED)), "pinned-size")
    assert (warning.severity, warning.op) == ("warning", "onnx.Reshape")
    assert [step.message for step in warning.cause] == ["element 0 of `flat` is 1"]


@pytest.mark.parametrize("options", [{"inputs": {"x": "[1,4,8]"}}, {"assume": ["batch <= 1"]}])
def test_a_size_that_the_user_has_fixed_is_not_pinned(options):
    assert not of_kind(shapeinfer.check(load(BAKED), **options), "pinned-size")


@pytest.mark.parametrize("command", ["summary", "infer", "check", "coverage", "refine", "explain"])
def test_every_command_denies(command, tmp_path):
    more = {"explain": ["y"], "refine": ["-o", tmp_path / "out.onnx"]}.get(command, [])
    stdin = model(BAKED).SerializeToString()
    done = run(command, "-", *more, "--deny", "pinned-size", stdin=stdin)
    assert (done.status, "error[pinned-size]" in done.out + done.err) == (1, True)
    assert not list(tmp_path.iterdir())
    assert run(command, "-", *more, "--deny", "limit", stdin=stdin).status == 0


def test_a_misspelled_kind_is_no_gate():
    done = run("check", UNET, "--deny", "pinned")
    assert (done.status, "did you mean `pinned-size`" in done.err) == (2, True)


@pytest.mark.parametrize(
    ("given", "nearest"),
    [
        ("[1,1,30,50]", "`image=[1,1,28,48]` or `image=[1,1,32,52]`"),
        ("[2,1,3,8]", "`image=[2,1,4,8]`"),
        ("[b,1,9,w]", "`image=[b,1,8,w]` or `image=[b,1,12,w]`"),
        ("[1,3,8,8]", "`image=[1,1,8,8]`"),
    ],
)
def test_wrong_sizes_are_one_error_with_the_nearest_that_run(given, nearest):
    found = shapeinfer.infer(shapeinfer.load(UNET), inputs={"image": given}).diagnostics
    assert [each.help for each in found] == [f"the nearest sizes that run are {nearest}"]


def test_no_error_compares_with_a_size_that_an_earlier_conflict_has_lost():
    found = shapeinfer.infer(load(POOLED.replace("1, 1, h", "1, 1, 7"))).diagnostics
    assert [each.node for each in found] == ["joined"]
