"""Summaries and profiles of several functions, loops, hinted types and sizes from contents."""

import pytest

import shapeinfer
from tests.analyses.test_accepted import UNET, accepts, load, of_kind, torch_summary
from tests.frontends.onnx.models import model
from tests.sketch import sketch

DOT = "(%x: T<[?],f32>, %table: T<[8],f32>) {\n%dot = aten.dot %x, %table -> T\nreturn\n}\n"
CALL = "func.call @dot(%x, %table) : (T<[?],f32>, T<[8],f32>) -> ()"
TWO = f"""func.func @f{DOT}
func.func @g(%x: T<[?],f32>, %n: Int) {{
%item = aten.select.int %x, 0, %n -> T
return
}}"""
LOOP = """%size = aten.size.int %x, 0 -> Int
torch.prim.Loop %size, %true, init() {{
^bb0(%i: Int):
{}
%item = aten.select.int %table, 0, %at -> T
torch.prim.Loop.condition {}, iter()
}} : (Int, Bool) -> ()"""


def parse(text):
    return shapeinfer.parse(sketch(text))


def test_a_conflict_in_one_function_rules_out_no_size_of_another():
    f, g = (shapeinfer.summary(parse(TWO), name, assume=["x_dim0 == 7"]) for name in "fg")
    assert (accepts(f), accepts(g)) == (["False"], ["n >= -7", "n <= 6"])


def test_each_function_has_its_own_example_and_conflict():
    found = of_kind(shapeinfer.check(parse(TWO), profile="x_dim0 == 7"), "profile")
    assert [(each.op, each.example) for each in found] == [
        ("torch.aten.dot", {"x_dim0": 7}),
        ("torch.aten.select.int", {"x_dim0": 7, "n": 7}),
    ]
    assert ["in `@g`" in each.message for each in found] == [False, True]


@pytest.mark.parametrize("visibility", ["", "private"])
def test_a_function_that_has_a_caller_has_its_requirements(visibility):
    main = f"func.func @main(%x: T<[?],f32>, %table: T<[8],f32>) {{\n{CALL}\nreturn\n}}\n"
    summary = shapeinfer.summary(parse(f"{main}func.func {visibility} @dot{DOT}"), "dot")
    assert (accepts(summary), summary.unchecked) == (["x_dim0 == 8"], [])


@pytest.mark.parametrize(
    ("index", "longest"),
    [("aten.add.int %i, 0", 8), ("aten.mul.int %i, 3", 3), ("aten.sub.int 2, %i", 11)],
)
def test_what_a_loop_needs_of_its_counter_is_needed_of_its_count(index, longest):
    body = LOOP.format(f"%at = {index} -> Int", "%true")
    summary = torch_summary(body, assume=["len <= 1000"])
    met = [n for n in range(99) if all(eval(text, {"len": n}) for text in accepts(summary))]
    assert (met, summary.unchecked) == (list(range(longest + 1)), [])


@pytest.mark.parametrize(
    ("index", "go_on", "assume"),
    [
        ("aten.add.int %i, 0", "%flag", "len <= 1000"),
        ("aten.remainder.int %i, 9", "%true", "len <= 1000"),
        ("aten.add.int %i, 0", "%true", "len == 100"),
    ],
)
def test_a_loop_whose_ends_do_not_tell_stays_unchecked(index, go_on, assume):
    summary = torch_summary(LOOP.format(f"%at = {index} -> Int", go_on), assume=[assume])
    assert (accepts(summary), len(summary.unchecked)) == ([], 1)


def test_costs_that_rest_on_hints_have_numbers():
    text = """g (float[n, 4] x) => (float[n, 4] y) <int64[2] rows = {-1, 16}, float[n, 4] t> {
        t = acme.Gate(x)
        q = Reshape(x, rows)
        y = Add(t, x) }"""
    example = shapeinfer.summary(load(text)).to_json()["example"]
    assert (example["sizes"], example["peak_bytes"]) == ({"n": 4}, 3 * 4 * 4 * 4)


def test_a_cost_that_depends_on_contents_has_a_ceiling():
    text = """g (float[n, 4] x, bool[n] keep, float[4, 2] w) => (float[] y) {
        kept = Compress<axis = 0>(x, keep)
        y = MatMul(kept, w) }"""
    summary = shapeinfer.summary(load(text), inputs={"x": "[10,4]", "keep": "[10]"})
    example = summary.to_json()["example"]
    assert (example["macs"], example["at_most"]) == (None, {"macs": 80, "peak_bytes": 362})
    assert "at most 80 " in str(summary)


def test_a_long_peak_shows_the_term_that_is_greatest_at_the_example():
    layers = "\n".join(f"y{k} = MatMul(x, w{k})" for k in range(4))
    weights = ", ".join(f"float[8, width_of_layer_{k}] w{k}" for k in range(4))
    text = f"g (float[n, 8] x, {weights}) => (float[] y3) {{ {layers} }}"
    report = shapeinfer.summary(load(text)).to_json()
    example = report["example"]
    peaks = [eval(x, dict(example["sizes"])) for x in (report["peak_bytes"], example["peak_term"])]
    assert (report["peak_bytes"][:4], peaks) == ("max(", [example["peak_bytes"]] * 2)


@pytest.mark.parametrize(
    ("options", "nearest"),
    [
        ({"assume": ["height == 30"]}, "`height == 28` or `height == 32`"),
        ({"assume": ["height == 8 and width == 2", "batch <= 4"]}, "`width == 4`"),
        (
            {"assume": ["width == 9"], "inputs": {"image": "[1,1,6,width]"}},
            "`image=[1,1,4,width]` and `width == 8`; or `image=[1,1,8,width]` and `width == 12`",
        ),
    ],
)
def test_assumed_sizes_that_fail_get_the_nearest_that_run(options, nearest):
    found = shapeinfer.infer(shapeinfer.load(UNET), **options).diagnostics
    assert [each.help for each in found] == [f"the nearest sizes that run are {nearest}"]


def test_a_size_on_two_axes_is_solved_for():
    text = "g (float[n, n] x) => (float[] y) <int64[3] s = {0, -1, 4}> { y = Reshape(x, s) }"
    assert accepts(shapeinfer.summary(load(text))) == ["n % 4 == 0", "n >= 4"]


def test_a_product_of_sizes_is_split_where_none_is_empty():
    text = """func.func @main(%x: T<[?,?],f32>) {
    %h = aten.size.int %x, 0 -> Int
    %w = aten.size.int %x, 1 -> Int
    %rows = aten.floordiv.int %h, 3 -> Int
    %columns = aten.floordiv.int %w, 3 -> Int
    %y = aten.view %x, [%rows, 3, %columns, 3] -> T
    return
    }"""
    summary = shapeinfer.summary(parse(text), inputs={"x": "[h,w]"})
    assert (accepts(summary), summary.provided) == (
        ["h % 3 == 0", "h >= 3", "w % 3 == 0", "w >= 3"],
        ["h >= 1", "w >= 1"],
    )


def test_the_sizes_at_which_an_op_is_safe_are_valid_python():
    text = """g (float[n] x, float[m] table) => (float[] y)
        <int64 zero = {0}, int64 one = {1}, int64 five = {5}> {
        shape = Shape(x)
        length = Gather(shape, zero)
        places = Range(zero, length, one)
        early = Less(places, five)
        at = Where(early, places, zero)
        y = Gather(table, at) }"""
    [remark] = shapeinfer.summary(load(text)).unchecked
    safe = remark.message.removeprefix("it is safe if ").split(";")[0]
    assert [m for m in range(7) if eval(safe, {"n": 9, "m": m})] == [5, 6]


def test_a_size_that_no_input_gives_has_one_name_in_all_that_is_said():
    text = """g (float[n, m] x, float[3, 2] w) => (float[] y) {
        i = NonZero(x) f = Cast<to = 1>(i) both = Concat<axis = 1>(f, f) y = MatMul(both, w) }"""
    program = shapeinfer.load(model(text))
    reports = [shapeinfer.summary(program).to_json() for _ in range(2)]
    assert reports[0] == reports[1]
    said = [reports[0]["accepts"][0], reports[0]["unknown"]["macs"], reports[0]["diagnostics"][0]]
    assert all("2*u0 " in each["message"] for each in said)


def test_a_profile_of_a_name_that_no_axis_bears_any_more_is_not_proved():
    program = shapeinfer.load(model("g (float[d] x) => (float[] y) { y = Relu(x) }"))
    [doubt] = of_kind(shapeinfer.check(program, profile="d >= 4", inputs={"x": "[8]"}), "profile")
    assert doubt.severity == "warning"


def test_an_lstm_needs_a_sample():
    text = """g (float[steps, batch, 3] x, float[1, 8, 3] w, float[1, 8, 2] r) => (float[] y) {
        y = LSTM<hidden_size = 2>(x, w, r) }"""
    assert accepts(shapeinfer.summary(shapeinfer.load(model(text)))) == ["batch >= 1"]
