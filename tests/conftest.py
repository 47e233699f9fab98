import os
import resource
import shutil
import subprocess
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tests.rule_census import RuleCensus

_common = {"deadline": None, "database": None, "suppress_health_check": list(HealthCheck)}
settings.register_profile("quick", max_examples=60, derandomize=True, **_common)
settings.register_profile("long", max_examples=600, print_blob=True, **_common)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))

SHARED = Path(__file__).parents[2] / "shared"
WITHOUT_SUITES = "the recorded suites are not beside the checkout"


def pytest_addoption(parser):
    parser.addoption(
        "--require-oracles", action="store_true", help="fail where a missing oracle would skip"
    )
    parser.addoption(
        "--every-rule", action="store_true", help="fail if the tests leave a built-in rule unrun"
    )


def pytest_configure(config):
    if config.getoption("--every-rule"):
        config.pluginmanager.register(RuleCensus(harmless_skip=WITHOUT_SUITES))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    return _refuse_skip(item.config, (yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    return _refuse_skip(collector.config, (yield))


def _refuse_skip(config, report):
    if report.skipped and config.getoption("--require-oracles"):
        if WITHOUT_SUITES not in str(report.longrepr):
            report.outcome, report.longrepr = "failed", str(report.longrepr)
    return report


@pytest.fixture(scope="session")
def suite(tmp_path_factory):
    """`suite("lit")` is the folder of a recorded suite, where there are any."""
    folder = tmp_path_factory.mktemp("suites")

    def unpacked(name):
        archive = SHARED / "corpus" / f"{name}.tar.xz"
        if not archive.exists():
            pytest.skip(WITHOUT_SUITES)
        if not (folder / name).exists():
            shutil.unpack_archive(archive, folder)
        return folder / name

    return unpacked


@pytest.fixture(scope="session")
def compiler():
    """`compiler("mlir-opt-22", "--canonicalize", input=text)`, capped in time and memory."""

    def cap_memory():
        resource.setrlimit(resource.RLIMIT_AS, (8 << 30, 8 << 30))

    def run(program, *args, input=None):
        if not shutil.which(program):
            pytest.skip(f"{program} is not installed")
        command = [program, *map(str, args)]
        return subprocess.run(
            command, input=input, capture_output=True, text=True, timeout=120, preexec_fn=cap_memory
        )

    return run
