"""The examples in the README and in docs/ run, and print what they show."""

import re
import shlex
import shutil
import subprocess
import sys
from itertools import pairwise
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    tokens = MarkdownIt().parse(page.read_text())
    return [each.content for each in tokens if each.type == "fence" and each.info == language]


def pages_with(language):
    return pytest.mark.parametrize(
        "page", [page for page in PAGES if blocks(page, language)], ids=lambda page: page.name
    )


@pytest.fixture
def folder(tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    return tmp_path


def python(folder, *args):
    return subprocess.run([sys.executable, *args], cwd=folder, capture_output=True, text=True)


def output(folder, program, *args):
    if program == "cat":
        return "".join((folder / name).read_text() for name in args)
    done = python(folder, "-m", program, *args)
    return done.stdout + done.stderr


@pages_with("python")
def test_python_examples_run(page, folder):
    (folder / "page.py").write_text("\n".join(blocks(page, "python")))
    done = python(folder, "page.py")
    assert done.returncode == 0, done.stderr


@pages_with("console")
def test_commands_print_what_is_shown(page, folder):
    for block in blocks(page, "console"):
        for command, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", block, re.M):
            lines = (
                "(?:.*\n)*?" if s.strip() == "..." else re.escape(s) + "\n"
                for s in shown.splitlines()
            )
            printed = output(folder, *shlex.split(command))
            assert re.fullmatch("".join(lines), printed), f"$ {command}\n{printed}"


def anchors(page):
    """Those of its headings, as GitHub makes them."""
    tokens = MarkdownIt().parse(page.read_text())
    titles = (text.content for tag, text in pairwise(tokens) if tag.type == "heading_open")
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def links(page):
    """The file and the anchor of each link that stays in the project."""
    inlines = (each.children or () for each in MarkdownIt().parse(page.read_text()))
    targets = [t.attrs.get("href") or t.attrs.get("src") for line in inlines for t in line]
    local = (target.partition("#") for target in targets if target and "://" not in target)
    return [(page.parent / name if name else page, anchor) for name, _, anchor in local]


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in links(page):
        assert file.exists()
        assert not anchor or anchor in anchors(file), file


def test_the_readme_links_every_page():
    readme, *others = PAGES
    assert set(others) - {file for file, _ in links(readme)} == set()


def test_the_list_of_ops_is_current():
    listed = output(ROOT, "shapeinfer", "coverage", "--format", "markdown")
    assert (ROOT / "docs" / "ops.md").read_text() == listed, "run `make docs`"
