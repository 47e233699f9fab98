"""Times `shapeinfer refine` beside each installed peer, and as its input grows."""

from __future__ import annotations

import argparse
import json
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from importlib.util import find_spec
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

from tabulate import tabulate

from benchmarks import long_programs, mlir_inputs, peers
from benchmarks.peers import Cost
from benchmarks.phases import PHASES

Maker = Callable[[int, Path], None]
Growth = dict[str, dict[int, Cost]]


def _write_mlir(text: Callable[[int], str], lines: int, path: Path) -> None:
    path.write_text(text(lines))


def _write_onnx(layers: int, path: Path) -> None:
    from benchmarks.onnx_inputs import transformer

    path.write_bytes(transformer(layers).SerializeToString())


def _write_jax(layers: int, path: Path) -> None:
    from benchmarks.jax_inputs import transformer

    path.write_text(transformer(layers))


def _write_onnx_text(text: Callable[[int], str], size: int, path: Path) -> None:
    from onnx import parser

    path.write_bytes(parser.parse_model(text(size)).SerializeToString())


def _in_steps(text: Callable[[int], str], ops_per_step: int, lines: int) -> str:
    return text(max(lines // ops_per_step, 1))


GROWING: list[tuple[str, Maker, str]] = [
    *((kind, partial(_write_mlir, text), ".mlir") for kind, text in mlir_inputs.KINDS.items()),
    *(
        (kind, partial(write, partial(_in_steps, *step)), suffix)
        for kinds, write, suffix in (
            (long_programs.MLIR, _write_mlir, ".mlir"),
            (long_programs.ONNX, _write_onnx_text, ".onnx"),
        )
        for kind, step in kinds.items()
    ),
]
RACES: list[tuple[str, Maker, int, str]] = [
    ("static model, 2,000 lines", partial(_write_mlir, mlir_inputs.static_model), 2000, ".mlir"),
    ("dynamic model, 2,000 lines", partial(_write_mlir, mlir_inputs.deep_model), 2000, ".mlir"),
    ("ONNX model, 80 layers", _write_onnx, 80, ".onnx"),
    *[("JAX model, 80 layers", _write_jax, 80, ".stablehlo")] * bool(find_spec("jax")),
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
        small = _made(make, 50 if suffix == ".mlir" else 1, folder / f"small{suffix}")
        command = [sys.executable, "-m", "benchmarks.phases", small, source, target]
        phases = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
        by_phase.append([name, *(_shown(Cost(*phases[phase])) for phase in PHASES)])
    _table("Whole processes", rows, ["input", "tool", "best run", "time over ours"])
    _table("Our phases: processor time, and peak memory so far", by_phase, ["input", *PHASES])


def grow(folder: Path, kinds: list[str], sizes: list[int], runs: int, timeout: float) -> Growth:
    growth: Growth = {}
    rows = []
    for kind, make, suffix in (each for each in GROWING if each[0] in kinds):
        sources = [_made(make, n, folder / f"{n}{suffix}") for n in sizes]
        commands = [peers.shapeinfer(source, folder / f"out{suffix}") for source in sources]
        costs = _in_turn(commands, runs, timeout)
        growth[kind] = {lines: cost for lines, cost in zip(sizes, costs) if cost}
        steps = list(pairwise(growth[kind].values()))
        worst = [f"{max((b[i] / a[i] for a, b in steps), default=0):.1f}" for i in (0, 1)]
        rows.append([kind, *map(_shown, costs), " / ".join(worst)])
    headers = ["input", *(f"{lines:,} lines" for lines in sizes), "worst step: time / memory"]
    _table("Growth", rows, headers)
    return growth


def plot(growth: Growth, path: Path) -> None:
    from matplotlib.colors import TABLEAU_COLORS
    from matplotlib.figure import Figure
    from matplotlib.rcsetup import cycler

    figure = Figure(figsize=(13, 6), layout="constrained")
    for index, (axes, unit) in enumerate(zip(figure.subplots(1, 2), ("seconds", "peak MB"))):
        axes.set_prop_cycle(cycler(marker=list("os^")) * cycler(color=list(TABLEAU_COLORS)))
        for kind, costs in growth.items():
            axes.loglog(list(costs), [cost[index] for cost in costs.values()], label=kind)
        axes.set(xlabel="lines or nodes (for weights, kilobytes)", ylabel=unit)
        axes.grid(alpha=0.3)
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside right upper")
    figure.savefig(path)
    print(f"\nThe plot is in {path}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=2, help="of which the best counts")
    parser.add_argument("--max-lines", type=int, default=1_000_000)
    parser.add_argument("--timeout", type=float, default=600, help="seconds for one run")
    parser.add_argument("--plot", type=Path, default=Path("growth.png"))
    kinds = [kind for kind, _, _ in GROWING]
    parser.add_argument("--only", nargs="+", choices=kinds, help="measure only how these grow")
    args = parser.parse_args()
    sizes = [10**power for power in range(3, 8) if 10**power <= args.max_lines]
    with TemporaryDirectory() as scratch:
        if not args.only:
            asks_help = [sys.executable, "-m", "shapeinfer", "--help"]
            print("--help:", _shown(*_in_turn([asks_help], args.runs, 10)))
            race(Path(scratch), args.runs, args.timeout)
        plot(grow(Path(scratch), args.only or kinds, sizes, args.runs, args.timeout), args.plot)


if __name__ == "__main__":
    main()
