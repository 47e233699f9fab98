"""Times `shapeinfer refine` beside each installed peer, and as its input grows."""

from __future__ import annotations

import argparse
import json
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

from tabulate import tabulate

from benchmarks import mlir_inputs, peers
from benchmarks.peers import Cost
from benchmarks.phases import PHASES

Maker = Callable[[int, Path], None]
Growth = dict[str, dict[int, Cost]]


def _write_mlir(text: Callable[[int], str], lines: int, path: Path) -> None:
    path.write_text(text(lines))


def _write_onnx(layers: int, path: Path) -> None:
    from benchmarks.onnx_inputs import transformer

    path.write_bytes(transformer(layers).SerializeToString())


RACES: list[tuple[str, Maker, int, str]] = [
    ("static model, 2,000 lines", partial(_write_mlir, mlir_inputs.static_model), 2000, ".mlir"),
    ("dynamic model, 2,000 lines", partial(_write_mlir, mlir_inputs.deep_model), 2000, ".mlir"),
    ("ONNX model, 80 layers", _write_onnx, 80, ".onnx"),
]


def _made(make: Maker, size: int, path: Path) -> Path:
    """In another process: a child's peak memory is never reported below its parent's."""
    with ProcessPoolExecutor(1) as pool:
        pool.submit(make, size, path).result()
    return path


def _in_turn(commands: list[list[str]], runs: int, timeout: float) -> list[Cost | None]:
    """The best run of each. They take turns, so that a noisy machine slows them all."""
    rounds = [[peers.measure(command, timeout) for command in commands] for _ in range(runs)]
    return [None if None in costs else min(costs) for costs in zip(*rounds)]


def _shown(cost: Cost | None) -> str:
    return f"{cost.seconds:.2f} s, {cost.megabytes:.0f} MB" if cost else "failed or timed out"


def _table(title: str, rows: list[list[str]], headers: list[str]) -> None:
    print(f"\n{title}\n\n{tabulate(rows, headers, tablefmt='github')}", flush=True)


def race(folder: Path, runs: int, timeout: float) -> None:
    rows, by_phase = [], []
    for name, make, size, suffix in RACES:
        source, target = _made(make, size, folder / f"in{suffix}"), folder / f"out{suffix}"
        tools = {"shapeinfer": peers.shapeinfer} | peers.installed(suffix)
        costs = _in_turn([command(source, target) for command in tools.values()], runs, timeout)
        for tool, cost in zip(tools, costs):
            ratio = f"{cost.seconds / costs[0].seconds:.1f}" if cost and costs[0] else ""
            rows.append([name, tool, _shown(cost), ratio])
        small = _made(make, 1 if suffix == ".onnx" else 50, folder / f"small{suffix}")
        command = [sys.executable, "-m", "benchmarks.phases", small, source, target]
        phases = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
        by_phase.append([name, *(_shown(Cost(*phases[phase])) for phase in PHASES)])
    _table("Whole processes", rows, ["input", "tool", "best run", "time over ours"])
    _table("Our phases: processor time, and peak memory so far", by_phase, ["input", *PHASES])


def grow(folder: Path, sizes: list[int], runs: int, timeout: float) -> Growth:
    growth: Growth = {}
    rows = []
    for kind, text in mlir_inputs.KINDS.items():
        sources = [_made(partial(_write_mlir, text), n, folder / f"{n}.mlir") for n in sizes]
        commands = [peers.shapeinfer(source, folder / "out.mlir") for source in sources]
        costs = _in_turn(commands, runs, timeout)
        growth[kind] = {lines: cost for lines, cost in zip(sizes, costs) if cost}
        steps = list(pairwise(growth[kind].values()))
        worst = [f"{max((b[i] / a[i] for a, b in steps), default=0):.1f}" for i in (0, 1)]
        rows.append([kind, *map(_shown, costs), " / ".join(worst)])
    headers = ["input", *(f"{lines:,} lines" for lines in sizes), "worst step: time / memory"]
    _table("Growth", rows, headers)
    return growth


def plot(growth: Growth, path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(10, 4), layout="constrained")
    for index, (axes, unit) in enumerate(zip(figure.subplots(1, 2), ("seconds", "peak MB"))):
        for kind, costs in growth.items():
            axes.loglog(list(costs), [cost[index] for cost in costs.values()], "o-", label=kind)
        axes.set(xlabel="lines (for weights, kilobytes)", ylabel=unit)
        axes.grid(alpha=0.3)
    figure.axes[0].legend()
    figure.savefig(path)
    print(f"\nThe plot is in {path}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=2, help="of which the best counts")
    parser.add_argument("--max-lines", type=int, default=1_000_000)
    parser.add_argument("--timeout", type=float, default=600, help="seconds for one run")
    parser.add_argument("--plot", type=Path, default=Path("growth.png"))
    args = parser.parse_args()
    sizes = [10**power for power in range(3, 8) if 10**power <= args.max_lines]
    with TemporaryDirectory() as scratch:
        asks_help = [sys.executable, "-m", "shapeinfer", "--help"]
        print("--help:", _shown(*_in_turn([asks_help], args.runs, 10)))
        race(Path(scratch), args.runs, args.timeout)
        plot(grow(Path(scratch), sizes, args.runs, args.timeout), args.plot)


if __name__ == "__main__":
    main()
