"""Whatever is said of a random program must be true of each of its runs on PyTorch."""

from contextlib import suppress
from random import Random

from hypothesis import given
from hypothesis import strategies as st

import shapeinfer
from shapeinfer.analysing import analyse
from shapeinfer.registry import Registry
from shapeinfer.report.facts import Facts
from shapeinfer.solver import Options
from shapeinfer.testing.judging import Judge
from tests.programs.writer import Writer
from tests.transfer_functions.torch.executor import Executor, execute, torch

RUNS = 8  # of each program
FAILURES = (RuntimeError, IndexError, ValueError, ZeroDivisionError)


class Recorder(Executor):
    """Keeps a tree: for each run of a block, its definitions and the blocks that it ran."""

    def __init__(self, module):
        super().__init__(module, self._record)
        self.trace, self.ops, self._steps = [], set(), 0

    def _record(self, value, contents):
        self._steps += 1
        huge = type(contents) is int and 100 < abs(contents) < 2**62
        huge |= isinstance(contents, torch.Tensor) and sum(contents.shape) > 60
        if huge or self._steps > 1500 or (isinstance(contents, list) and len(contents) > 30):
            raise RuntimeError("the run is too large")
        self.trace.append((value, snapshot(contents)))

    def op(self, op, args, env):
        self.ops.add(op)
        return super().op(op, args, env)

    def block(self, block, args, env):
        outer, self.trace = self.trace, []
        outer.append((block, self.trace))
        results = super().block(block, args, env)
        self.trace = outer
        return results


def snapshot(contents):
    if isinstance(contents, list | tuple):
        return type(contents)(map(snapshot, contents))
    return contents.clone() if isinstance(contents, torch.Tensor) else contents


def some_inputs(random):
    def matrix(rows, columns):
        return (
            torch.tensor([random.randint(0, 2) for _ in range(rows * columns)])
            .float()
            .view(rows, columns)
        )

    a, b, c = (random.choice([0, 1, 1, 2, 2, 3, 3, 4, 5]) for _ in range(3))
    if random.random() < 0.3:
        b, c = 3, a
    return matrix(a, b), matrix(c, 3), random.randint(-2, 5), random.random() < 0.5


class Claims:
    """All that is inferred of a program."""

    def __init__(self, program):
        analysis = analyse(program, Options(Registry.ambient()))
        self.solution, self.symbols = (
            analysis.solution,
            analysis.solution.symbols[program.function()],
        )
        self.report = Facts(analysis).to_json()["functions"]["main"]["values"]
        assert {each.kind for each in self.solution.diagnostics} <= {"conflict", "dead-branch"}

    def check(self, inputs, recorder):
        x, y, n, flag = inputs
        sizes = {
            "x_dim0": len(x),
            "x_dim1": x.shape[1],
            "y_dim0": len(y),
            "n": n,
            "flag": int(flag),
        }
        truth = {self.symbols[name]: size for name, size in sizes.items() if name in self.symbols}
        for conflict in self.solution.errors:
            assert conflict.op not in recorder.ops, f"it runs, but: {conflict.message}"
        needed = [each.facts for each in self.solution.constraints if not each.conditional]
        Judge(truth).facts([facts[0] for facts in needed if len(facts) == 1])
        [(_, trace)] = recorder.trace
        self._check_block(trace, truth, Judge(truth), sizes)

    def _check_block(self, trace, truth, judge, sizes):
        """A symbol has one value in each run of the block that made it."""
        for subject, contents in trace:
            if isinstance(subject, shapeinfer.ir.Block):
                if subject.region.op.isolated:
                    self._check_block(contents, truth, Judge(truth), sizes)
                    continue
                with judge.trial():
                    self._check_block(contents, truth, judge, sizes)
                continue
            claim = self.solution.values.get(subject)
            try:
                assert claim is not None, "it is said never to be reached"
                judge.value(claim, contents)
                self._check_printed(subject.name, contents, sizes)
            except AssertionError as error:
                raise AssertionError(f"{subject.name} at {sizes}: {error}") from None

    def _check_printed(self, name, contents, sizes):
        for axis, text in enumerate(self.report.get(name, {}).get("shape") or ()):
            with suppress(NameError):  # a symbol that no input binds
                assert text is None or eval(str(text), dict(sizes)) == contents.shape[axis], text


def check_program(seed):
    """Returns the refined program, or None if no run came to its end or it has a conflict."""
    random = Random(seed)
    program = shapeinfer.parse(Writer(random).program())
    claims, runs = Claims(program), []
    for _ in range(RUNS):
        inputs, recorder = some_inputs(random), Recorder(program.modules[0])
        try:
            runs.append((inputs, recorder.call(program.function(), inputs)))
        except FAILURES:
            continue
        claims.check(inputs, recorder)
    if claims.solution.errors or not runs:
        return None
    refined = str(shapeinfer.refine(program))
    for inputs, expected in runs:
        torch.testing.assert_close(execute(refined, *inputs), expected, equal_nan=True)
    assert str(shapeinfer.refine(shapeinfer.parse(refined))) == refined, "a second run changes it"
    return refined


@given(st.integers(0, 2**32))
def test_claims_hold_and_refining_keeps_the_results(seed):
    check_program(seed)


def test_refined_programs_verify(compiler):
    refined = list(filter(None, map(check_program, range(20))))
    assert len(refined) >= 8
    done = compiler("torch-mlir-opt", "--split-input-file", input="\n// -----\n".join(refined))
    assert done.returncode == 0, done.stderr
