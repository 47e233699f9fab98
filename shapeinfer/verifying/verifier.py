"""Holds a refined model to the results of the original."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

from shapeinfer.diagnostics import Analysis, ConflictError, Finding, finding_of
from shapeinfer.diagnostics.phrases import counted, quoted
from shapeinfer.frontends.onnx import editing
from shapeinfer.frontends.onnx.influence import half_precise_values, random_values
from shapeinfer.frontends.onnx.program import OnnxProgram
from shapeinfer.ir import Diagnostic, InputError, Program
from shapeinfer.solver import Options
from shapeinfer.solver.input_types import parse_input
from shapeinfer.specialising import Request, specialised
from shapeinfer.specialising.literals import tensor_for
from shapeinfer.specialising.request import given_values
from shapeinfer.verifying.comparing import difference, difference_of_types
from shapeinfer.verifying.feeds import Feeds, described, joined, made_up
from shapeinfer.verifying.runtime import RunError, Session, imported
from shapeinfer.verifying.sizes import accepted

RUNS = 3


class _Run(NamedTuple):
    feeds: Feeds
    results: dict[str, Any]
    random: dict[str, bool]  # the outputs that differ by chance; whether their shape does not
    in_halves: set[str]  # those that are computed in float16


class Verifier:
    """The original is fed the user's values as inputs, so that fixing them is tested too."""

    def __init__(
        self, original: Program, options: Options, request: Request, batch: str | None
    ) -> None:
        """With a `batch`, each sample is held to what the original gives it alone."""
        if not isinstance(original, OnnxProgram):
            raise InputError("`--verify` runs only ONNX models", file=original.name)
        imported()
        self._original, self._options = original.copy(), options
        self._request, self._batch = request, batch

    def _original_runs(self, *, twice: bool) -> list[_Run]:
        """With `twice`, only those that give the same when memory is laid out another way."""
        try:
            session = Session(self._reference())
            second = Session(self._reference(), reuse_memory=False) if twice else None
        except RunError as error:
            raise self._cannot(f"onnxruntime does not load it: {error}") from None
        given = given_values(self._original.function().args, self._request).items()
        values = {arg.name: tensor_for(arg, literal, self._options)[0] for arg, literal in given}
        program, options = specialised(self._original, self._options, self._request)
        defaults = self._original.defaults()
        unfed = {*values, *defaults.difference(options.inputs)}
        args = [arg for arg in program.function().args if arg.name not in unfed]
        runs, failures = [], []
        for seed, (analysis, count) in enumerate(accepted(program, options, self._batch)):
            for samples in made_up(analysis, args, count, seed):
                common = {
                    n: each for n, each in samples[0].items() if n in defaults or not each.ndim
                }
                common |= values
                feeds = {name: joined([each[name] for each in samples]) for name in samples[0]}
                try:
                    alone = [session.run(each | common) for each in samples]
                except RunError as error:
                    failures.append(f"it fails on made-up inputs, {described(samples[0])}: {error}")
                    continue
                traits = _random_outputs(analysis), _computed_in_halves(analysis)
                if second and _fault(second, [_Run(samples[0] | common, alone[0], *traits)]):
                    failures.append(f"at {described(samples[0])} it gives no two results alike")
                    break
                results = {name: joined([each[name] for each in alone]) for name in alone[0]}
                runs.append(_Run(feeds | common, results, *traits))
                break
            if runs and seed + 1 >= RUNS:
                break
        if not runs:
            reason = failures[0] if failures else "no sizes were found that it accepts"
            raise self._cannot(f"{reason}; try `--input` or `--value`")
        return runs

    def _reference(self) -> OnnxProgram:
        request = Request(until=self._request.until, keep_inputs=self._request.keep_inputs)
        program, _ = specialised(self._original, self._options, request)
        assert isinstance(program, OnnxProgram)
        given = {name: parse_input(name, text).dtype for name, text in self._options.inputs.items()}
        return program.edited(lambda model: editing.forget_types(model, given))

    def _cannot(self, reason: str) -> InputError:
        return InputError(f"`--verify` cannot run the original: {reason}", file=self._original.name)

    def compare(self, refined: Program) -> Finding:
        """A note of what has been compared. Raises `ConflictError` if something differs."""
        assert isinstance(refined, OnnxProgram)
        runs = self._original_runs(twice=False)
        try:
            session = Session(refined)
            if fault := _fault(session, runs):
                # Some kernels leave their result unwritten when an operand is empty.
                fault = _fault(session, runs := self._original_runs(twice=True))
        except RunError as error:
            fault = f"onnxruntime loads the original, but not the refined model: {error}"
        if fault:
            help = "unless a rule of yours or an assumption is wrong, this is shapeinfer's fault"
            mismatch = Diagnostic("error", "mismatch", fault, help=help)
            raise ConflictError([finding_of(mismatch, refined.name)])
        said = Diagnostic("note", "verified", f"the results agree in {counted(len(runs), 'run')}")
        said.notes = [f"at {described(run.feeds)}" for run in runs]
        if random := quoted(name for run in runs for name in run.random):
            said.severity = "warning"
            said.message += f", but the elements of {random} are random, and were not compared"
        return finding_of(said, refined.name)


def _fault(session: Session, runs: list[_Run]) -> str | None:
    try:
        return next(_differences(session, runs), None)
    except RunError as error:
        return f"onnxruntime runs the original, but not the refined model: {error}"


def _differences(session: Session, runs: list[_Run]) -> Iterator[str]:
    for run in runs:
        results = session.run(run.feeds)
        for name, before in run.results.items():
            if name not in results:
                fault: str | None = "is gone, and was there"
            elif name in run.random:
                fault = difference_of_types(before, results[name]) if run.random[name] else None
            else:
                fault = difference(before, results[name], in_halves=name in run.in_halves)
            if fault:
                yield f"at {described(run.feeds)}, the output `{name}` {fault} before refining"


def _computed_in_halves(analysis: Analysis) -> set[str]:
    def dtype_of(value: Any) -> Any:
        return getattr(analysis.known(value), "dtype", None)

    return {each.name for each in half_precise_values(analysis.program.modules[0], dtype_of)}


def _random_outputs(analysis: Analysis) -> dict[str, bool]:
    def is_false(flag: Any) -> bool:
        return getattr(analysis.known(flag), "elements", None) == [False]

    body = analysis.program.function().body
    assert body
    random = random_values(analysis.program.modules[0], is_false)
    outputs = (each for each in body.exits[0].operands if each in random)
    return {e.name: getattr(analysis.known(e), "static_shape", None) is not None for e in outputs}
