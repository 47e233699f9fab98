"""Real models with one planted fault each."""

import json

import pytest

import shapeinfer


@pytest.mark.parametrize(("name", "step"), [("faults", 5), ("mistakes", 1)])
def test_the_fault_is_named_once(name, step, suite):
    programs = sorted(path for path in suite(name).iterdir() if path.suffix != ".json")
    for path in programs[::step]:
        wanted = json.loads(path.with_suffix(".expect.json").read_text())
        [error] = [f for f in shapeinfer.check(shapeinfer.load(path)) if f.severity == "error"]
        places = [error, *error.cause] if name == "mistakes" else [error]
        assert error.kind == wanted["kind"], path.name
        assert wanted.get("line", wanted.get("node")) in [s.line or s.node for s in places], (
            path.name
        )
