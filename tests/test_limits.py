"""Past a limit, the answer is a diagnostic or an unknown. Each run has little time and memory."""

import json
import os
import resource
import subprocess
import sys
from itertools import pairwise

import pytest

from tests.sketch import sketch

DEEP = 5000


def capped(tmp_path, text, *command):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))
        resource.setrlimit(resource.RLIMIT_CPU, (60, 60))

    (tmp_path / "in.mlir").write_text(text)
    done = subprocess.run(
        [sys.executable, "-m", "shapeinfer", *command, tmp_path / "in.mlir"],
        capture_output=True,
        text=True,
        preexec_fn=cap,
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
    )
    assert done.returncode in (0, 1, 2), done.stderr
    assert not any(word in done.stderr for word in ("Traceback", "internal", "Error"))
    return done


def main(body):
    return f"func.func @main(%x: T<[?,4],f32>, %flag: Bool, %n: Int) {{\n{body}\nreturn\n}}"


def chain(first, step, count, then=""):
    """`%v0` is `first`, each `step` makes `{new}` of `{old}`, and `then` uses `%last`."""
    names = [*(f"%v{n}" for n in range(count)), "%last"]
    steps = (step.format(old=old, new=new) for old, new in pairwise(names))
    return main("\n".join([f"%v0 = {first}", *steps, then]))


def nested_loops(depth, trips):
    body = f"%t{depth}r = aten.cat [%t{depth - 1}, %x], 0 -> T"
    for n in reversed(range(depth)):
        body = f"""%t{n}r = torch.prim.Loop {trips}, %true, init(%t{n - 1}) {{
        ^bb0(%i{n}: Int, %t{n}: T):
          {body}
          torch.prim.Loop.condition %true, iter(%t{n + 1}r : T)
        }} : (Int, Bool, T) -> T"""
    return f"%t-1 = aten.relu %x -> T\n{body}\n%r = aten.relu %t0r -> T"


def calls(depth):
    callees = (
        f"func.func private @f{n}(%t: T) -> T {{\n%u = func.call @f{n + 1}(%t) : (T) -> T\n"
        "return %u : T\n}"
        for n in range(depth)
    )
    last = f"func.func private @f{depth}(%t: T) -> T {{\nreturn %t : T\n}}"
    first = main("%t = aten.relu %x -> T\n%r = func.call @f0(%t) : (T) -> T")
    return "\n".join([first, *callees, last])


@pytest.mark.parametrize(
    "text",
    [
        pytest.param('"a.b"() ({' * DEEP + "}) : () -> ()" * DEEP, id="regions"),
        pytest.param(f"func.func private @f({'tuple<' * DEEP}{'>' * DEEP})", id="types"),
        pytest.param(f"#a = {'[' * DEEP}{']' * DEEP}", id="attributes"),
        pytest.param(f"#a = affine_map<(d0) -> ({'(' * DEEP}d0{')' * DEEP})>", id="affine"),
    ],
)
def test_nesting(tmp_path, text):
    done = capped(tmp_path, text, "refine")
    assert done.returncode == 0 or (done.returncode == 2 and "nest" in done.stderr)


ZEROS = "%r = aten.zeros %last, none, none, none, none -> T"
AS_SIZE = "%l = torch.prim.ListConstruct %last : (Int) -> Ints\n" + ZEROS.replace("%last", "%l")
UNKNOWN = {
    "rank": chain("aten.relu %x -> T", "{new} = aten.unsqueeze {old}, 0 -> T", 300),
    "expression": chain(
        "aten.size.int %x, 0 -> Int",
        "{new}s = aten.add.int {old}, 1 -> Int\n{new} = aten.mul.int {old}, {new}s -> Int",
        200,
        AS_SIZE,
    ),
    "number": chain(
        "torch.constant.int 3", "{new} = aten.mul.int {old}, {old} -> Int", 200, AS_SIZE
    ),
    "size": chain(
        "aten.select.int %x, 0, 0 -> T",
        "{new}o = aten.outer {old}, {old} -> T\n{new} = aten.view {new}o, [-1] -> T",
        60,
    ),
    "list": chain("aten.list.t [1] -> Ints", "{new} = aten.add.t {old}, {old} -> Ints", 200, ZEROS),
    "tuples": chain(
        "aten.relu %x -> T",
        "{new} = prim.TupleConstruct {old}, {old} -> !torch.any",
        200,
        "%r = prim.TupleIndex %last, %n -> T",
    ),
    "unrolling": main(nested_loops(8, "%c60")),
    "widening": main(nested_loops(20, "%n")),
    "calls": calls(500),
    "evaluation": main(
        """%a = aten.arange 4000000000, none, none, none, none -> T
        %b = aten.cumsum %a, 0, none -> T
        %m = aten.max %b -> T
        %i = aten.Int.Tensor %m -> Int
        %r = aten.zeros [%i], none, none, none, none -> T"""
    ),
}


@pytest.mark.parametrize("name", UNKNOWN)
def test_work_that_would_not_end(tmp_path, name):
    text = sketch(UNKNOWN[name])
    report = json.loads(capped(tmp_path, text, "infer", "--format", "json").stdout)
    assert "internal-error" not in [each["kind"] for each in report["diagnostics"]]
    capped(tmp_path, text, "refine")
