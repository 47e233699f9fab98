"""`infer --format html`: one page that needs nothing else.

Python works out what is to be said, as data. The scripts in `templates` draw it.
"""

from __future__ import annotations

from base64 import b64encode
from collections.abc import Sequence
from hashlib import sha256
from importlib.resources import files

from jinja2 import Environment, StrictUndefined

from shapeinfer.diagnostics import Analysis, Finding, printable
from shapeinfer.report.page.data import data_of

DAGRE = "dagre-3.1.5"
# They share one scope, and only the last does anything when it is loaded.
SCRIPTS = (
    "model", "address", "sizes", "text", "origins", "wiring", "tidying", "layout", "viewport",
    "boxes", "graph", "listing", "summary", "details", "main",
)  # fmt: skip
STYLES = ("page", "panels", "graph", "listing")


def page(analysis: Analysis, findings: Sequence[Finding]) -> str:
    environment = Environment(autoescape=True, undefined=StrictUndefined)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.filters["digest"] = _digest
    return environment.from_string(_read("page.html")).render(
        name=printable(analysis.program.name),
        data=data_of(analysis, findings),
        style="\n".join(_read(f"{name}.css") for name in STYLES),
        library=_dagre(),
        script="\n".join(['"use strict";', *(_read(f"{name}.js") for name in SCRIPTS)]),
    )


def _read(name: str) -> str:
    return (files(__name__) / "templates" / name).read_text(encoding="utf-8")


def _dagre() -> str:
    """With its licence. One of its strings holds a control character, which HTML forbids."""
    code = _read(f"{DAGRE}.min.js").replace("\x01", r"\x01")
    return f"/* {DAGRE}\n\n{_read(f'{DAGRE}.LICENSE')}*/\n{code}"


def _digest(text: str) -> str:
    """By which the page's policy allows our scripts and styles, and no others."""
    return f"sha256-{b64encode(sha256(text.encode()).digest()).decode()}"
