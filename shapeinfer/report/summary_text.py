"""A summary on one screen. Whatever is cut says so, and is whole in the JSON report."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from shapeinfer.diagnostics import printable
from shapeinfer.diagnostics.phrases import counted, listed, starred
from shapeinfer.report.formats import bound_text, columns

Report = Mapping[str, Any]
Row = tuple[str, ...]

MOST_ROWS = {"inputs": 6, "outputs": 5, "accepts": 8, "unchecked": 3, "bounds": 3, "where": 3}
HEAVIEST_SHOWN = 3
LONGEST_FORMULA = 64
LONGEST_NAME = 44
LONGEST_CELL = 160
_NUMBER = re.compile(r"(\d+)")
_COSTS = {"macs": "multiply-adds", "weight_bytes": "weights", "peak_bytes": "peak memory"}


def lines_of(report: Report) -> Iterator[str]:
    function = "" if report["function"] == "main" else f" @{report['function']}"
    yield printable(report["file"] + function)
    sections: dict[str, Sequence[Row]] = {
        "inputs": _signature(report["inputs"], MOST_ROWS["inputs"]),
        "outputs": _signature(report["outputs"], MOST_ROWS["outputs"]),
        "bounds": _bounds(report),
        "accepts": _accepts(report),
        "unchecked": _unchecked(report["unchecked"]),
        "provided": [(listed(report["provided"], most=5),)] * bool(report["provided"]),
        "cost": _costs(report),
        "heaviest": _heaviest(report),
        "where": [(f"{name} = {text}",) for name, text in report["definitions"].items()],
    }
    for title, rows in sections.items():
        most = MOST_ROWS.get(title, len(rows))
        shown = rows if len(rows) <= most else rows[: most - 1]
        lines = list(columns([tuple(map(_clipped, row)) for row in shown], indent=""))
        if left := len(rows) - len(shown):
            lines.append(f"and {left:,} more, in `--format json`")
        yield from (f"  {'' if n else title:<10} {line}" for n, line in enumerate(lines))


def _clipped(text: str) -> str:
    return (
        text
        if len(text) <= LONGEST_CELL
        else f"{text[: LONGEST_CELL - 32]}... (in `--format json`)"
    )


def _bounds(report: Report) -> list[Row]:
    """Only of the sizes that are on the screen."""
    outputs = (entry["text"] for entry in report["outputs"].values())
    costs = (_cost(report, key)[1] for key in _COSTS)
    shown = set(re.findall(r"\w+", " ".join([*outputs, *costs, *report["definitions"].values()])))
    return [(bound_text(name, each),) for name, each in report["bounds"].items() if name in shown]


def _signature(values: Report, room: int) -> list[Row]:
    """The tensors of a cache, which differ only in a number of their name, share a row."""
    groups: dict[tuple[str, ...], list[str]] = {}
    for name, entry in values.items():
        groups.setdefault((entry["text"], *_NUMBER.split(name)[::2]), []).append(name)
    return [
        (_cut(name), text)
        for (text, *_), names in groups.items()
        for name in (
            names
            if len(names) < 2 or len(values) <= room
            else [f"{starred(names, _NUMBER)} ({len(names):,})"]
        )
    ]


def _cut(name: str) -> str:
    return name if len(name) <= LONGEST_NAME else f"...{name[3 - LONGEST_NAME :]}"


def _place(remark: Report) -> str:
    place = f"line {remark['line']}" if remark["line"] else _cut(remark["node"] or "")
    return " at ".join(filter(None, [remark["op"], place]))


def _accepts(report: Report) -> list[Row]:
    if not report["accepts"]:
        sizes = "any sizes" if (report["example"] or {}).get("sizes") else "these sizes"
        return [(sizes + ", as far as they are checked" * bool(report["unchecked"]),)]
    texts = {"False": "no sizes"}
    return [(texts.get(c["condition"], c["condition"]), _place(c)) for c in report["accepts"]]


def _unchecked(remarks: Sequence[Report]) -> list[Row]:
    groups: dict[tuple[str, str], list[Report]] = {}
    for each in remarks:
        groups.setdefault((each["op"], each["message"]), []).append(each)
    return [
        (f"{_place(first)}{f' and {len(more):,} more' * bool(more)}: {first['message']}",)
        for first, *more in groups.values()
    ]


def _costs(report: Report) -> list[Row]:
    """Each as a number, at the example's sizes if need be, and then as a formula."""
    example = report["example"] or {}
    rows = list(columns([(label, *_cost(report, key)) for key, label in _COSTS.items()], ""))
    numbered = (key for key in _COSTS if example.get(key) is not None or key in _ceilings(report))
    if example.get("sizes") and any(isinstance(report[key], str) for key in numbered):
        rows.insert(0, "at " + ", ".join(f"{name}={n}" for name, n in example["sizes"].items()))
    return [(row,) for row in rows]


def _cost(report: Report, key: str) -> tuple[str, str]:
    value, number = report[key], (report["example"] or {}).get(key)
    if value is None:
        cause = report["unknown"][key]
        return "unknown", ": ".join(filter(None, [_place(cause), cause["message"]]))
    if isinstance(value, int):
        return with_unit(value, key), ""
    if len(value) > LONGEST_FORMULA:
        term = (report["example"] or {}).get("peak_term") if key == "peak_bytes" else None
        is_short = isinstance(term, str) and len(term) <= LONGEST_FORMULA
        value = f"max({term}, ...)" if is_short else "(the formula is in `--format json`)"
    if (most := _ceilings(report).get(key)) is not None:
        return f"at most {with_unit(most, key)}", value
    return "varies" if number is None else with_unit(number, key), value


def _ceilings(report: Report) -> Mapping[str, int]:
    return report["example"]["at_most"] if report["example"] else {}


def with_unit(number: int, key: str) -> str:
    """`1.25 G` multiply-adds, or `31.0 kB`: powers of 1,000."""
    unit, value = "B" * (key != "macs"), float(number)
    for prefix in ("", "k", "M", "G", "T", "P"):
        if value < 999.5 or prefix == "P":
            break
        value /= 1000
    digits = f"{value:#.3g}".rstrip(".") if prefix else str(number)
    return f"{digits} {prefix}{unit}".strip()


def _heaviest(report: Report) -> list[Row]:
    layers = [each for each in report["heaviest"] if each["share"]][:HEAVIEST_SHOWN]
    rows: list[Row] = [
        (f"{each['share']:>4.0%}", _cut(each["layer"]), counted(each["ops"], "op"))
        for each in layers
    ]
    return rows
