"""A pytest plug-in: with `--every-rule`, the tests fail if they leave a built-in rule unrun.

A rule counts as run once the solver has met its type hints, in this process or in an xdist worker.
A terminator that only hands on its operands counts once the solver has run a block that it ends.
Where tests were skipped for want of an oracle, the count is only reported.
"""

import pytest

from shapeinfer.registry import Registry
from shapeinfer.registry.binding import Signature
from shapeinfer.solver.solver import Solver
from transfer_functions import DIALECTS


def built_in_rules():
    """Each `@rule`, under the first of its names. One with several names is still one rule."""
    Registry(installed=False).names()
    labels = {}
    for (kind, name), entries in (each for d in DIALECTS for each in d.declared.items()):
        for entry in entries if kind == "rule" else ():
            labels.setdefault(entry, f"{name} since {entry.since}" if entry.since else name)
    return labels


class RuleCensus:
    def __init__(self, harmless_skip):
        self.harmless_skip = harmless_skip
        self.bound, self.run, self.unrun = set(), set(), None
        self.complete = True

    def pytest_sessionstart(self, session):
        bind, run_block = Signature.bind, Solver.run_block

        def recorded(signature, *args):
            arguments = bind(signature, *args)
            self.bound.add(signature)
            return arguments

        def ended(solver, block, args):
            operands = run_block(solver, block, args)
            for op in block.ops[-1:]:
                rule = solver.options.registry.rule(op)
                if rule and rule.terminator and not op.successors:
                    self.bound.add(rule.signature)
            return operands

        patch = pytest.MonkeyPatch()
        patch.setattr(Solver, "run_block", ended)
        patch.setattr(Signature, "bind", recorded)
        session.config.add_cleanup(patch.undo)

    def pytest_runtest_logreport(self, report):
        if report.skipped and not hasattr(report, "wasxfail"):
            self.complete &= self.harmless_skip in str(report.longrepr)

    pytest_collectreport = pytest_runtest_logreport

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node):
        self.run.update(getattr(node, "workeroutput", {}).get("rules", ()))

    def pytest_sessionfinish(self, session, exitstatus):
        rules = built_in_rules()
        self.run.update(rules[each] for each in rules if vars(each).get("signature") in self.bound)
        if hasattr(session.config, "workeroutput"):
            session.config.workeroutput["rules"] = list(self.run)
        elif exitstatus in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED):
            self.unrun = sorted(set(rules.values()) - self.run)
            if self.unrun and self.complete:
                session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def pytest_terminal_summary(self, terminalreporter):
        if self.unrun is None:
            return
        counts = f"{len(self.run)} of {len(self.run) + len(self.unrun)} rules were run"
        if not self.complete:
            terminalreporter.write_line(f"{counts}; `make oracles` installs what the rest need")
        elif self.unrun:
            terminalreporter.write_line(f"{counts}, but not: {', '.join(self.unrun)}", red=True)
        else:
            terminalreporter.write_line(counts)
