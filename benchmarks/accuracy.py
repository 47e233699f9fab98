"""Scores shapeinfer and each installed peer on suites whose true shapes were recorded.

A suite is a folder or a .tar.xz in which NAME.truth.json stands beside NAME.mlir or NAME.onnx.
docs/benchmarks.md gives the format.
"""

from __future__ import annotations

import argparse
import json
import re
import shutil
from collections import Counter, defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

from tabulate import tabulate

from benchmarks import claims, peers
from benchmarks.verdicts import verdicts


def _cases(suite: Path, most: int) -> list[Path]:
    files = sorted(path for path in suite.rglob("*") if path.suffix in (".mlir", ".onnx"))
    scored = [path for path in files if path.with_suffix(".truth.json").exists()]
    return scored if len(scored) <= most else [scored[n * len(scored) // most] for n in range(most)]


def _peers_of(path: Path) -> dict[str, peers.Command]:
    """torch-mlir's refinement has no rules for other dialects."""
    if path.suffix == ".mlir":
        text = path.read_text()
        if "torch.aten" not in text or '"onnx.' in text or "linalg." in text:
            return {}
    return peers.installed(path.suffix)


def score(name: str, cases: list[Path]) -> list[list[object]]:
    totals: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for path in cases:
        truth = json.loads(path.with_suffix(".truth.json").read_text())
        said = {"shapeinfer": claims.ours(path, truth["function"])}
        for tool, command in _peers_of(path).items():
            said[tool] = claims.of_peer(command, path, truth["function"], truth["values"])
        for tool, each in said.items():
            found = verdicts(each, truth)
            whole = found["exact"] == found.total()
            totals[tool] += found + Counter(values=found.total(), cases=1, whole=int(whole))
    return [
        [name, tool, f"{n['whole']} of {n['cases']}", f"{n['exact'] / n['values']:.1%}", n["wrong"]]
        for tool, n in totals.items()
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="of suites")
    parser.add_argument("--only", default="", metavar="REGEX", help="the suites to score")
    parser.add_argument("--cases", type=int, default=100, help="of a suite at most, evenly spaced")
    args = parser.parse_args()
    rows = []
    for suite in sorted(args.folder.resolve().iterdir()):
        name = suite.name.removesuffix(".tar.xz")
        if re.search(args.only, name) and (suite.is_dir() or name != suite.name):
            with TemporaryDirectory() as scratch:
                if suite.is_file():
                    shutil.unpack_archive(suite, scratch, filter="data")
                rows += score(name, _cases(suite if suite.is_dir() else Path(scratch), args.cases))
    headers = ["suite", "tool", "whole cases", "exact values", "wrong values"]
    print(tabulate(rows, headers, tablefmt="github"))


if __name__ == "__main__":
    main()
