"""The HTML page, in a real browser."""

import itertools
import re
import shutil
from functools import cache

import onnx
import pytest

import shapeinfer
from shapeinfer.report.page.expressions import tree_of
from tests.command import ATTENTION, CONFLICT, CUSTOM_OP, EXAMPLES, run
from tests.report.test_page_data import chain, layered, onnx_text
from tests.sketch import sketch

sync_api = pytest.importorskip("playwright.sync_api")

UNET, GROWING = EXAMPLES / "unet.onnxtxt", EXAMPLES / "growing_loop.mlir"
PATIENCE = 120_000
sync_api.expect.set_options(timeout=PATIENCE)


@pytest.fixture(scope="module")
def tab():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    with sync_api.sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, timeout=PATIENCE)
        page = browser.new_page(offline=True)
        page.set_default_timeout(PATIENCE)
        yield page
        browser.close()


@cache
def html_of(program):
    if isinstance(program, str):
        return run("infer", "--format", "html", "-", stdin=program.encode()).out
    if isinstance(program, bytes):
        return run("infer", "--format", "html", "-", stdin=program).out
    return run("infer", "--format", "html", program).out


@pytest.fixture
def opened(tab, tmp_path):
    """The page of a program. It may ask for nothing else, raise no error, and break no policy."""
    trouble, numbers = [], itertools.count()
    listeners = {
        "pageerror": lambda error: trouble.append(error),
        "console": lambda message: trouble.append(message.text),
        "request": lambda asked: asked.is_navigation_request() or trouble.append(asked.url),
    }
    for event, listener in listeners.items():
        tab.on(event, listener)

    def open_page(program, address="", width=1280, scheme="light"):
        (path := tmp_path / f"{next(numbers)}.html").write_text(html_of(program))
        tab.set_viewport_size({"width": width, "height": 720})
        tab.emulate_media(color_scheme=scheme)
        tab.goto(path.as_uri() + address)
        return tab

    yield open_page
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert trouble == []


def texts(page, selector):
    return page.locator(selector).all_text_contents()


def text(page, selector):
    return page.locator(selector).text_content()


def find(page, name):
    """Select a value by its name, and leave the search."""
    page.fill("#search", name)
    page.fill("#search", "")


def try_sizes(page, **sizes):
    for name, number in sizes.items():
        page.fill(f"[data-symbol={name}]", str(number))


def has_focus(page, selector):
    return page.locator(selector).evaluate("(part) => part.contains(document.activeElement)")


# The summary, and sizes to try


def test_the_summary_comes_first(opened):
    page = opened(UNET)
    assert texts(page, "#verdict > *") == [
        "Runs at the accepted sizes",
        "Provided that batch >= 1.",
    ]
    assert texts(page, "#summary .pair")[:2] == [
        "imagef32[batch, 1, height, width]",
        "maskf32[batch, 1, height, width]",
    ]
    assert "height % 4 == 0Concat at /up.1/Concat" in texts(page, ".condition")[0]
    assert text(page, "#macs") == "781 k"
    page.locator(".condition a").first.click()
    assert text(page, "#details > header h2") == "onnx.Concat /up.1/Concat"


def test_what_is_unchecked_is_not_said_to_run(opened):
    page = opened(CUSTOM_OP)
    assert "1 op is unchecked" in text(page, "#verdict")
    try_sizes(page, x_dim0=3)
    assert text(page, "#outcome") == "These sizes meet every condition that is checked."


def test_sizes_can_be_tried(opened):
    page = opened(UNET)
    try_sizes(page, height=512)
    assert texts(page, ".tag")[0] == "f32[batch, 1, 512, width]"
    assert text(page, "#outcome") == "No condition is broken so far."
    try_sizes(page, batch=1, width=512)
    assert "f32[1, 1, 128, 128]" in texts(page, ".tag")
    assert [text(page, each) for each in ("#outcome", "#macs", "#peak_bytes")] == [
        "These sizes run.", "4.08 M", "4.19 MB",
    ]  # fmt: skip
    try_sizes(page, width=301)
    assert text(page, "#outcome") == "These sizes do not run: they break width % 4 == 0."
    assert texts(page, ".condition.broken code") == ["width % 4 == 0"]
    assert texts(page, ".node.broken .label") == ["Concat"]
    page.reload()
    assert page.input_value("[data-symbol=width]") == "301"


def test_sizes_of_which_nothing_is_known_are_told_from_those_that_fail(opened):
    page = opened(UNET, "#size.batch=0&size.height=8&size.width=8")
    assert "break batch >= 1, on which this page rests. They may run" in text(page, "#outcome")
    for wrong in ("-1", "1.5", str(2**63)):
        try_sizes(page, batch=wrong)
        assert text(page, "#outcome").startswith("A size is a whole number")


def test_sizes_too_large_for_any_tensor_are_not_said_to_run(opened):
    page = opened(UNET, f"#size.batch=1&size.height={2**24}&size.width={2**24}")
    assert "more than 2⁴⁸ elements" in text(page, "#outcome")


def test_a_model_that_no_runtime_loads_is_not_said_to_run(opened):
    model = onnx.load_from_string(onnx_text("g (float[n] x) => (float[] y) { y = Gelu(x) }"))
    model.opset_import[0].version = 13
    page = opened(model.SerializeToString())
    assert text(page, "#verdict strong") == "Not valid ONNX"
    assert texts(page, ".node.conflict .label") == ["Gelu"]
    try_sizes(page, n=1)
    assert "run" not in text(page, "#outcome")


def test_sizes_that_iree_does_not_check_are_not_said_to_end_the_run(opened):
    program = """util.func public @main(%a: tensor<?xf32>, %b: tensor<4xf32>) -> tensor<4xf32> {
      %c = linalg.copy ins(%a : tensor<?xf32>) outs(%b : tensor<4xf32>) -> tensor<4xf32>
      util.return %c : tensor<4xf32>
    }"""
    page = opened(program, "#size.a_dim0=3")
    assert text(page, "#outcome").startswith("These sizes fail, or give wrong elements")


def test_a_cost_that_depends_on_contents_has_the_ceiling_of_summary(opened):
    model = onnx_text("g (float[n] x) => (int64[] y) { y = NonZero(x) }")
    page = opened(model)
    assert text(page, "#peak_bytes") == "at most 1.54 kB"
    assert "at most 1.54 kB" in run("summary", "-", stdin=model).out
    try_sizes(page, n=10)
    assert texts(page, "#peak_bytes, .bound") == ["at most 120 B", "0 <= u0 <= 10"]


def test_a_range_holds_every_value(opened):
    formulas = [
        "3 - u*v", "-u//v", "u % v", "max(u, 2) - min(v, u)", "u if v == 2 else -v", "v//u",
    ]  # fmt: skip
    found = opened(UNET).evaluate(
        """(trees) => {
            const size = (number) => data.sizes.push(["", number]) - 1;
            const bounds = [["u", "0", "5"], ["v", "1", "3"]].map(
                ([name, min, max]) => ({ name, min: size(min), max: size(max) }));
            return trees.map((tree) => new Point([]).range(tree, bounds)?.map(Number) ?? null);
        }""",
        list(map(tree_of, formulas)),
    )
    assert found.pop() is None
    for formula, (low, high) in zip(formulas, found):
        points = itertools.product(range(6), range(1, 4))
        assert all(low <= eval(formula, {"u": u, "v": v}) <= high for u, v in points), formula


def test_a_cost_says_if_the_example_does_not_go_with_what_is_typed(opened):
    page = opened(onnx_text("g (float[a, b] x, float[c, d] w) => (float[] y) { y = MatMul(x, w) }"))
    assert texts(page, "#clash") == []
    try_sizes(page, b=7)
    assert "Together these sizes break" in text(page, "#clash")
    try_sizes(page, c=7)
    assert texts(page, "#clash") == []


def test_no_function_is_shown_with_the_summary_of_another(opened):
    def function(name, op="math.exp %x : T", kind=""):
        body = f"func.func {kind} @{name}(%x: T) -> T {{\n%y = {op}\nreturn %y : T\n}}\n"
        return body.replace("T", "tensor<?xf32>")

    callers = (function(name, "call @inner(%x) : (T) -> T") for name in ("f1", "f2"))
    rest = (function(f"f{n}") for n in range(3, 17))
    program = "".join([function("f0"), *callers, *rest, function("inner", kind="private")])
    page = opened(program, "#size.x_dim0=-1")
    page.select_option("#function", "@inner")
    assert text(page, "#verdict > code") == "@f1" and page.is_visible("#caveat")
    page.select_option("#function", "@f16")
    assert "summary --function f16" in text(page, "#summary")
    assert texts(page, "#verdict") == [] and page.is_hidden("#caveat")
    page.go_back()
    assert text(page, "#verdict > code") == "@f1"


def test_the_summary_of_the_only_entry_stays_beside_a_function_that_it_does_not_call(opened):
    page = opened("""
        func.func private @reducer(%a: f32) -> f32 { return %a : f32 }
        func.func @main(%x: tensor<?xf32>) -> tensor<?xf32> { return %x : tensor<?xf32> }""")
    page.select_option("#function", "@reducer")
    assert text(page, "#verdict > code") == "@main"


def test_sizes_are_worked_out_as_python_does(opened):
    formulas = [
        "a//b", "a % b", "-a//3*b - 1", "min(a, b, 2) + max(a, 0)", "a if a != 1 else b",
        "0 if b == 0 else a//b", "1 <= a < b <= 7", "not (a > b or a == 0) and b >= 2",
        "a % 4 in (0, 3)", "a not in (1, b)", "b == 0 or a % b == 0", "a*a*a + (a < b)",
    ]  # fmt: skip
    points = list(itertools.product([-7, 0, 1, 5, 2**62 + 1], [-2, 0, 1, 7]))

    def expected(formula, a, b):
        try:
            return str(int(eval(formula)))
        except ZeroDivisionError:
            return "undefined"

    found = opened(UNET).evaluate(
        """([trees, points]) => trees.map((tree) => points.map(([a, b]) =>
            String(new Point([["a", BigInt(a)], ["b", BigInt(b)]]).evaluate(tree))))""",
        [list(map(tree_of, formulas)), [list(map(str, each)) for each in points]],
    )
    assert found == [[expected(formula, *each) for each in points] for formula in formulas]


# The graph

ARROWS = """() => [...document.querySelectorAll("path[data-to]")].map((path) => {
    const end = path.getPointAtLength(path.getTotalLength()).matrixTransform(path.getScreenCTM());
    const box = document.querySelector(`[data-node="${path.dataset.to}"]`).getBoundingClientRect();
    return box.left < end.x && end.x < box.right && Math.abs(end.y - box.top) < 16;
})"""


def test_a_deep_model_is_a_few_boxes_that_open(opened):
    page = opened(layered(80))
    assert texts(page, ".node .head") == ["x", "mask", "+encoder/layer.*\xd7 80", "y"]
    assert texts(page, ".tag") == ["f32[n, 4]", "f32[n, 1]", "f32[n, 4]"]
    page.click(".stack .toggle")
    assert page.locator(".node.scope").count() == 80
    assert texts(page, ".tag .uses") == ["to 79 more"]
    page.get_by_label("Open layer.1", exact=True).click()
    assert texts(page, ".frame .frame .node") == ["MatMulf32[4, 4]", "Reshape", "Add"]
    page.check("#all")
    assert "Shape" in texts(page, ".frame .frame .node .label")
    assert all(page.evaluate(ARROWS))


def test_edges_that_are_too_many_to_draw_are_counted(opened):
    layers = "\n".join(
        f'["/l.{n}/Neg"] k{n} = Neg(x{n}) ["/l.{n}/Exp"] x{n + 1} = Exp(k{n})' for n in range(12)
    )
    cache = ", ".join(f"k{n}" for n in range(12))
    page = opened(onnx_text(f"g (float[n] x0) => (float[] y) {{ {layers} y = Sum({cache}) }}"))
    assert len(page.evaluate(ARROWS)) == 5
    page.click(".stack .toggle")
    assert all(page.evaluate(ARROWS))
    page.get_by_text("11 edges not drawn").click()
    assert texts(page, "#details .name") == ["x0", *cache.split(", ")]


def test_a_size_that_leaves_a_group_is_followed_without_opening_it(opened):
    page = opened(layered(3))
    page.locator(".tag .size").last.click()
    assert text(page, ".subject .name") == "y" and page.locator(".frame").count() == 0


def test_a_function_opens_where_it_is_called(opened):
    page = opened("""
        func.func private @twice(%a: tensor<?xf32>) -> tensor<?xf32> {
          %b = math.exp %a : tensor<?xf32>
          return %b : tensor<?xf32>
        }
        func.func private @once(%c: tensor<?xf32>) -> tensor<?xf32> {
          %d = call @twice(%c) : (tensor<?xf32>) -> tensor<?xf32>
          %e = call @twice(%d) : (tensor<?xf32>) -> tensor<?xf32>
          return %e : tensor<?xf32>
        }
        func.func @main(%x: tensor<?xf32>) -> tensor<?xf32> {
          %y = call @once(%x) : (tensor<?xf32>) -> tensor<?xf32>
          return %y : tensor<?xf32>
        }""")
    assert texts(page, ".label") == ["%x", "@once", "@twice", "@twice", "%y"]
    assert page.evaluate(ARROWS) == [True] * 3
    page.locator(".contents a").first.click()
    assert texts(page, ".label") == ["%a", "math.exp", "%b"]


def test_a_call_that_gives_only_sizes_is_folded_with_all_that_is_in_it(opened):
    page = opened("""
        func.func private @count(%a: tensor<?xf32>) -> index {
          %zero = arith.constant 0 : index
          %b = math.exp %a : tensor<?xf32>
          %n = tensor.dim %b, %zero : tensor<?xf32>
          return %n : index
        }
        func.func @main(%x: tensor<?xf32>) -> tensor<?xf32> {
          %m = call @count(%x) : (tensor<?xf32>) -> index
          %y = tensor.empty(%m) : tensor<?xf32>
          return %y : tensor<?xf32>
        }""")
    find(page, "%b")
    assert texts(page, ".node.selected") == ["tensor.empty"]


def test_the_graph_pans_and_zooms(opened):
    page = opened(ATTENTION)
    box = page.locator(".node.input").first
    before = box.bounding_box()
    page.mouse.move(400, 500)
    page.mouse.down()
    page.mouse.move(400, 400)
    page.mouse.up()
    assert box.bounding_box()["y"] == before["y"] - 100
    page.click("#zoom-in")
    assert box.bounding_box()["width"] == pytest.approx(1.25 * before["width"], abs=0.1)
    page.click("#zoom-fit")
    assert page.evaluate("canvas.scrollHeight <= canvas.clientHeight")


def test_arrows_point_at_their_boxes_after_a_resize(opened):
    page = opened(CONFLICT, "#view=graph")
    for width in (1280, 640, 1000):
        page.set_viewport_size({"width": width, "height": 500})
        arrows = page.evaluate(ARROWS)
        assert len(arrows) >= 3 and all(arrows)


# Following a size


def test_a_size_is_followed_to_its_input(opened):
    page = opened(ATTENTION)
    page.locator(".tag .size", has_text="2*x_dim1").click()
    assert texts(page, ".way p") == [
        "dim 0 of %x is 2, as the argument is given",
        "dim 1 of %x is x_dim1, as the argument is given",
        "dim 0 of %rows is 2*x_dim1, made from 2 (dim 0 of %joined) and x_dim1 (dim 1 of %joined)",
    ]
    assert "%x" in texts(page, ".node.lit") and "%w" not in texts(page, ".node.lit")
    page.locator(".way summary", has_text="handed on through").first.click()
    sync_api.expect(page.locator(".way details .name").last).to_have_text("%joined")


TRACES = """() => values.filter((value) => slotsOf(value).length).map(
    (value) => [value.name, slotsOf(value).map(([slot]) =>
    wayOf(value, slot).filter(({ step }) => step.say).map(({ step, owner }) => step.say.map(
        (each) => (typeof each === "number" ? referredTo(owner, each).name : each)).join("`")))])"""


@pytest.mark.parametrize(
    "program", [ATTENTION, GROWING, UNET, EXAMPLES / "kv_cache.onnx", layered(3)], ids=range(5)
)
def test_each_trace_has_the_steps_of_explain(opened, program):
    """Though ops that are alike share theirs."""
    facts = shapeinfer.infer(
        shapeinfer.load(onnx.load_from_string(program) if isinstance(program, bytes) else program)
    )
    compared = 0
    for name, traces in opened(program).evaluate(TRACES):
        sections = facts.explain(name).split("\n\n")
        told = [each for each in sections if re.match("dim|element|item|the value", each)]
        told = [each for each in told if "more steps" not in each]
        steps = {line.split("  ")[-1].strip() for each in told for line in each.splitlines()[1:]}
        ours = {step for trace in traces for step in trace}
        assert steps <= ours, name
        assert ours == steps or len(told) != len(traces), name
        compared += len(steps)
    assert compared > 10


def test_a_long_way_says_that_it_is_cut_and_opens(opened):
    pads = "\n".join(f"%v{n + 1} = aten.constant_pad_nd %v{n}, [0, 2], 0 -> T" for n in range(99))
    page = opened(sketch(f"func.func @main(%v0: T<[2],f32>) {{\n{pads}\nreturn\n}}"))
    find(page, "%v99")
    page.click(".large .size")
    steps = texts(page, ".way > li")
    assert steps[0].startswith("dim 0 of %v0 is 2") and steps[5] == "90 more steps"
    page.click(".way .more button")
    assert page.locator(".way > li").count() == 100 and has_focus(page, ".way")


def test_an_unknown_is_followed_to_its_root(opened):
    page = opened(CUSTOM_OP)
    assert texts(page, ".node.warning") == ["acme.gluno rule"]
    assert page.locator(".tag.unknown").count() == 3
    find(page, "%logits")
    assert "Unknown because there is no rule for torch.acme.glu" in text(page, "#details")
    assert texts(page, ".way .name") == ["%gated", "%active", "%logits"]


def test_an_op_without_a_rule_shows_what_it_affects(opened):
    page = opened(CUSTOM_OP)
    page.click(".node.warning .label")
    affected = page.locator("section", has=page.locator("h2", has_text="What it affects"))
    assert affected.locator(".name").all_text_contents() == ["%gated", "%active", "%logits"]


def test_a_loop_that_works_is_nothing_to_repair(opened):
    page = opened(GROWING)
    assert text(page, "#verdict") == "Runs at any size"
    for name in ("%end", "%longer", "%cache"):
        find(page, name)
        assert not re.search("Help|disagree|nknown", text(page, "#details"))
    assert "u0 counts the rounds of the loop at line 8" in text(page, "#details")
    assert page.locator(".unknown, .warning, .conflict").count() == 0


# Conflicts


def test_a_conflict_is_shown_at_once(opened):
    page = opened(CONFLICT)
    assert text(page, "#verdict strong") == "Cannot run"
    assert text(page, "#details > header small") == " line 8"
    assert any("30 + 1 + 1 = 32" in step for step in texts(page, ".finding .way p"))
    assert page.locator(".node.conflict.selected").count() == 1


NAMED_LIKE_ITS_WEIGHT = onnx_text("""g (float[n, 3] x) => (float[] y) <float[2, 1] fc = {1, 2}> {
    [clip] a = Clip(x, "", "")
    [fc] y = MatMul(a, fc)
}""")
TWO_OF_ONE_NAME = onnx_text("""g (float[2] x, float[3] z) => (float[] y) {
    [add] fine = Add(x, x)
    [add] y = Add(fine, z)
}""")


@pytest.mark.parametrize("model", [NAMED_LIKE_ITS_WEIGHT, TWO_OF_ONE_NAME], ids=["weight", "node"])
def test_a_conflict_is_marked_at_its_own_node(opened, model):
    page = opened(model)
    assert text(page, ".subject .name") == "y"
    page.check("#all")
    assert page.locator(".node.conflict").count() == page.locator(".conflict.selected").count() == 1
    page.get_by_role("link", name="List").click()
    assert texts(page, ".row.conflict .name") == ["y"]


def test_an_onnx_model_has_no_lines_no_backticks_and_nothing_made_up(opened):
    page = opened(NAMED_LIKE_ITS_WEIGHT)
    assert text(page, "#details > header h2") == "onnx.MatMul fc"
    page.check("#all")
    page.get_by_role("link", name="List").click()
    assert texts(page, ".row .op") == [
        "function", "input", "onnx.Constant", "onnx.Clip", "onnx.MatMul", "output",
    ]  # fmt: skip
    shown = "".join(texts(page, "#summary, main, #details"))
    assert "must agree" in shown and not re.search(r"`|\bline\b|onnx\.(none|return)", shown)


# As a web page


def test_the_address_holds_the_selection(opened):
    page = opened(ATTENTION)
    page.locator(".node .label", has_text="softmax").click()
    page.locator(".large .size").nth(2).click()
    way = texts(page, ".way p")
    page.locator("#details .pair .name", has_text="%scores").click()
    assert text(page, ".subject .name") == "%scores"
    page.go_back()
    for _ in range(2):
        assert (text(page, ".subject .name"), texts(page, ".way p")) == ("%weights", way)
        assert texts(page, ".node.selected") == ["softmax.int"]
        page.reload()


def test_an_address_that_makes_no_sense_selects_nothing(opened):
    for address in ("#value=999&node=length&function=map&view=x", "#value=0&slot=constructor"):
        page = opened(ATTENTION, address)
        assert page.locator(".way").count() == 0 and page.locator(".node").count() > 10


def test_the_search_box_shows_the_filter_that_is_applied(opened):
    page = opened(ATTENTION, "#view=list")
    everything = texts(page, ".row .name")

    def state():
        return page.input_value("#search"), texts(page, ".row .name")

    page.locator("#search").press_sequentially("matm")
    page.goto("about:blank")
    page.go_back()
    assert state() == ("matm", ["%scores", "%mixed"])
    page.go_back()
    assert state() == ("", everything)


def test_search_ignores_spaces_and_highlights(opened):
    page = opened(ATTENTION)
    page.fill("#search", "4,X_DIM1 ,  x_dim1")
    assert texts(page, ".row .name") == ["%scores", "%weights"]
    assert "".join(texts(page, "#row-0 mark")) == "4, x_dim1, x_dim1"
    page.press("#search", "Enter")
    page.press("#search", "Enter")
    assert text(page, ".subject .name") == "%weights"


def test_clearing_the_search_keeps_the_value_found(opened):
    page = opened(layered(80))
    page.fill("#search", "sum61")
    for _ in "sum61":
        page.press("#search", "Backspace")
    assert text(page, ".subject .name") == "sum61"
    sync_api.expect(page.locator(".node.selected")).to_be_in_viewport()
    page.get_by_role("link", name="List").click()
    sync_api.expect(page.locator("[aria-selected=true] .name")).to_have_text("sum61")


def test_text_can_be_selected(opened):
    page = opened(ATTENTION, "#view=list")
    find(page, "%qkv")
    address = page.url
    for part in ("#row-1 .shape .type", "#details .pair .name bdi"):
        box = page.locator(part).first.bounding_box()
        middle = box["y"] + box["height"] / 2
        page.mouse.move(box["x"] + 1, middle)
        page.mouse.down()
        page.mouse.move(box["x"] + box["width"] - 1, middle, steps=3)
        page.mouse.up()
        assert page.evaluate("String(getSelection())") == texts(page, part)[0]
    assert page.url == address


def test_attributes_elements_and_all_results_are_shown(opened):
    names = [f"y{n}" for n in range(20)]
    page = opened(
        onnx_text(f"""g (float[n, 20] x) => (float[] y0) {{
            sizes = Shape(x)
            [split] {", ".join(names)} = Split<axis=1, num_outputs=20>(x)
        }}""")
    )
    find(page, "sizes")
    assert text(page, ".subject") == "i64[2]= [n, 20]sizes"
    page.locator(".label", has_text="Split").click()
    page.locator("#details .more button", has_text="8 more").click()
    assert texts(page, "#details .pair") == [
        "xf32[n, 20]", *(f"{name}f32[n, 1]" for name in names), "axis1", "num_outputs20",
    ]  # fmt: skip


def test_text_from_the_file_stays_text(opened):
    markup = "</script><img src=x onerror=alert(1)><!--{{7*7}}"
    page = opened(
        sketch(f"""func.func @main(%x: T<[2],f32>) {{
            %y = torch.operator "torch.{markup}"(%x) {{"{markup}" = "{markup}"}} : (T<[2],f32>) -> T
            return
        }}""")
    )
    page.fill("#search", "<img")
    assert page.locator("img").count() == 0
    assert all(markup in text(page, part) for part in ("#summary", "#drawing", "#rows", "#details"))


def test_names_in_an_onnx_model_and_in_the_address_stay_text(opened):
    markup = "</script><img src=x onerror=alert(1)>"
    model = onnx_text(f"""g (float[n, __proto__] x) => (float[] y) {{
        ["/{markup}/a"] "{markup}" = Relu(x)  ["/{markup}/b"] y = Neg("{markup}")
    }}""")
    page = opened(model, f"#value=1&slot={markup}&size.n={markup}&size.__proto__=3")
    assert text(page, ".subject") == f"f32[n, 3]{markup}"
    assert page.input_value("[data-symbol=n]") == markup and page.locator("img").count() == 0


def test_the_columns_of_the_list_line_up(opened):
    page = opened(ATTENTION, "#view=list")
    lefts = page.locator(".row .shape").evaluate_all("(all) => all.map((each) => each.offsetLeft)")
    assert len(lefts) > 5 and len(set(lefts)) == 1


def test_a_file_without_functions_says_so(opened):
    assert "no function with a body" in text(opened("module {}"), "#summary")


# The keyboard, long models, and small windows


def test_a_long_program_is_drawn_only_where_it_is_seen(opened):
    page = opened(chain(17_000))
    assert page.locator("#drawing *").count() < 100
    page.fill("#search", "%v17000")
    assert texts(page, ".row .line") == ["17001"]
    page.fill("#search", "")
    assert page.locator(".node").count() < 500
    page.get_by_role("link", name="List").click()
    assert page.locator(".row").count() < 100


@pytest.mark.parametrize("view", ["#listing", "#canvas"])
def test_tab_reaches_the_side_panel_of_a_long_model(opened, view):
    page = opened(chain(120), "#view=list" if view == "#listing" else "")
    page.focus(view)
    for key in ("End", "ArrowUp", "Home", "ArrowDown", "Enter", "Tab"):
        assert has_focus(page, view)
        page.keyboard.press(key)
    assert has_focus(page, "#details")
    page.keyboard.press("Escape")
    assert page.locator("#details").is_hidden() and has_focus(page, view)


def test_the_graph_opens_and_a_size_is_followed_by_keyboard(opened):
    page = opened(layered(3))
    page.focus("#canvas")
    for key in ["ArrowDown"] * 3 + ["ArrowRight"] * 4:
        page.keyboard.press(key)
    page.keyboard.press("Enter")
    assert text(page, ".subject .name") == "product0"
    page.locator(".axis").first.press("Enter")
    assert has_focus(page, ".axis[aria-expanded=true]")
    assert texts(page, ".way p") == ["dim 0 of x is n, as the argument is given"]


@pytest.mark.parametrize("width", [360, 640, 1280])
def test_shapes_and_ops_stay_in_view_beside_long_names(opened, width):
    name = "/a_module_with_a_long_name" * 12
    model = onnx_text(
        f'g (float[n, 3] x) => (float[] y) {{ "{name}" = Relu(x) y = Neg("{name}") }}'
    )
    page = opened(model, width=width)
    is_in_view = sync_api.expect(page.locator("#summary .type").first).to_be_in_viewport
    is_in_view(ratio=0.99)
    page.fill("#search", "relu")
    for part in (".row .type", ".row .op bdi", ".large .type"):
        sync_api.expect(page.locator(part)).to_be_in_viewport(ratio=0.99)
    page.fill("#search", "")
    sync_api.expect(page.locator(".tag").nth(1)).to_be_in_viewport(ratio=0.99)
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


LOW_CONTRAST = """() => {
    const pen = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
    const light = (colours) => {
        for (pen.fillStyle of colours) pen.fillRect(0, 0, 1, 1);
        const [r, g, b] = [...pen.getImageData(0, 0, 1, 1).data].map((x) => ((x / 255 + 0.055) / 1.055) ** 2.4);
        return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
    };
    const behind = (part) => (part ? [...behind(part.parentElement), getComputedStyle(part).backgroundColor] : []);
    const hasText = (part) => [...part.childNodes].some((each) => each.data?.trim());
    return [...document.body.querySelectorAll("*")].filter((part) => hasText(part) && part.checkVisibility()).filter((part) => {
        const ratio = light(behind(part)) / light([getComputedStyle(part).color]);
        return Math.max(ratio, 1 / ratio) < 4.5;
    }).map((part) => part.outerHTML);
}"""  # noqa: E501


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_all_text_has_enough_contrast(opened, scheme):
    for program, address in [(UNET, "#value=9&slot=dim2&size.width=5"), (CONFLICT, "")]:
        assert opened(program, address, scheme=scheme).evaluate(LOW_CONTRAST) == []
