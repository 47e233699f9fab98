"""The HTML page, in a real browser."""

import re
import shutil

import pytest

from tests.command import CONFLICT, CUSTOM_OP, run
from tests.sketch import sketch

sync_api = pytest.importorskip("playwright.sync_api")


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    with sync_api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, timeout=120_000)


@pytest.fixture
def opened(browser, tmp_path):
    """The page of a program. It may ask for nothing else, and raise no error."""
    page, trouble = browser.new_page(offline=True), []
    page.set_default_timeout(120_000)
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("request", lambda asked: asked.is_navigation_request() or trouble.append(asked.url))

    def open_page(file="-", stdin=""):
        content = stdin.encode() if isinstance(stdin, str) else stdin
        (path := tmp_path / "page.html").write_text(
            run("infer", "--format", "html", file, stdin=content).out
        )
        page.goto(path.as_uri())
        return page

    yield open_page
    page.close()
    assert trouble == []


def texts(page, selector):
    return page.locator(selector).all_text_contents()


def test_a_click_shows_the_chain_of_causes(opened):
    page = opened(CUSTOM_OP)
    assert texts(page, ".row.unknown .number") == ["3", "4", "5"]
    page.locator(".types button", has_text="%logits").click()
    root, *values = texts(page, ".node")
    assert root.startswith("there is no rule for `torch.acme.glu`")
    assert [value.split()[0] for value in values] == ["%gated", "%active", "%logits"]
    assert page.locator("#graph path").count() == 3


def test_a_conflict_is_shown_at_once(opened):
    page = opened(CONFLICT)
    assert texts(page, ".row.conflict .number") == ["8"]
    assert any("30 + 1 + 1 = 32" in node for node in texts(page, ".node"))


def arrows(page):
    """As they are drawn: the first name in the node at either end of each."""
    ends = page.evaluate("""() => [...document.querySelectorAll("#graph path")].map((path) =>
        [0, path.getTotalLength()].map((along) => [...document.querySelectorAll(".node")].findLast(
            (node) => node.offsetTop <= path.getPointAtLength(along).y).textContent))""")
    return {tuple(re.search(r"%\w+|conflict", text)[0] for text in pair) for pair in ends}


def test_each_step_towards_a_conflict_points_at_the_next(opened):
    assert arrows(opened(CONFLICT)) == {
        ("%x", "%padded"),
        ("%padded", "conflict"),
        ("%bias", "conflict"),
    }


def test_a_step_that_both_sides_share_points_at_both(opened):
    page = opened(
        stdin=sketch("""func.func @main(%x: T<[5],f32>) {
            %padded = aten.constant_pad_nd %x, [1, 1], 0 -> T
            %sum = aten.mul.Tensor %padded, %x -> T
            return
        }""")
    )
    assert arrows(page) == {("%x", "%padded"), ("%padded", "conflict"), ("%x", "conflict")}


def test_a_long_program_is_drawn_only_where_it_is_seen(opened):
    last = 17_000
    ops = "\n".join(
        f"%v{n + 1} = torch.aten.neg %v{n} : !torch.vtensor -> !torch.vtensor" for n in range(last)
    )
    page = opened(stdin=f"func.func @main(%v0: !torch.vtensor) {{\n{ops}\nreturn\n}}")
    assert page.locator(".row").count() < 200
    page.fill("#search", f"%v{last}")
    assert texts(page, ".number") == [str(last + 1)]
    page.locator(".types button").click()
    assert len(texts(page, ".node")) < 10
    assert "more values" in texts(page, ".node.gap")[0]


def test_text_from_the_file_stays_text(opened):
    markup = "</script><img src=x onerror=alert(1)><!--{{7*7}}"
    page = opened(
        stdin=sketch(f"""func.func @main(%x: T<[2],f32>) {{
            %y = torch.operator "torch.{markup}"(%x) : (T<[2],f32>) -> T
            return
        }}""")
    )
    page.locator(".types button", has_text="%y").click()
    assert page.locator("img").count() == 0
    assert all(markup in texts(page, part)[0] for part in ("#rows", "#graph", "#findings"))


def test_a_model_has_a_row_for_each_node(opened):
    from onnx import parser

    model = parser.parse_model("""<ir_version: 10, opset_import: ["": 20]>
        g (float[n, 3] x) => (float[] y) { [turn] y = Transpose(x) }""")
    page = opened(stdin=model.SerializeToString())
    page.fill("#search", "transpose")
    assert texts(page, ".types") == ["y f32[3, n]"]
