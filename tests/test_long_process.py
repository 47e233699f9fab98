"""The library in a process that goes on: threads, memory and pickles."""

import gc
import pickle
import subprocess
import sys
import threading
import weakref
from pathlib import Path

import onnx
import pytest

import shapeinfer
from shapeinfer import limits
from shapeinfer.rules import rule
from tests.command import ATTENTION, CONFLICT, CUSTOM_OP

FOLDED = """<ir_version: 10, opset_import: ["": 18]>
g (float[n, 4] x) => (float[] y) <int64[1] a = {2}> {
  b = Add(a, a)  ones = ConstantOfShape(b)  sum = Add(x, ones)  y = Concat<axis=0>(sum, x) }"""
PROGRAMS = {
    "mlir": lambda: shapeinfer.load(ATTENTION),
    "onnx": lambda: shapeinfer.load(onnx.parser.parse_model(FOLDED)),
}


def passes(script):
    root = Path(__file__).parents[1]
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, cwd=root)
    assert done.returncode == 0, done.stderr[-2000:]


def nested_branches(depth):
    type, text = "tensor<?xf32>", "scf.yield %x : tensor<?xf32>"
    for n in range(depth):
        text = f"%y{n} = scf.if %c -> {type} {{\n{text}\n}} else {{\nscf.yield %x : {type}\n}}\n"
        text += f"{'return' if n == depth - 1 else 'scf.yield'} %y{n} : {type}"
    return f"func.func @main(%x: {type}, %c: i1) -> {type} {{\n{text}\n}}"


def test_the_last_call_to_end_puts_the_recursion_limit_back():
    before, entered, may_end = sys.getrecursionlimit(), threading.Event(), threading.Event()

    def other():
        with limits.deep_stack():
            entered.set()
            may_end.wait()

    thread = threading.Thread(target=other)
    with limits.deep_stack():
        thread.start()
        entered.wait()
    meanwhile = sys.getrecursionlimit()
    may_end.set()
    thread.join()
    assert meanwhile >= limits.STACK_FRAMES and sys.getrecursionlimit() == before


def test_a_deep_program_in_a_thread_with_a_small_stack():
    passes(f"""import threading, shapeinfer
from concurrent.futures import ThreadPoolExecutor

def work():
    program = shapeinfer.parse({nested_branches(190)!r})
    assert str(shapeinfer.refine(program)) and not shapeinfer.check(program)
    facts = shapeinfer.infer(program)
    return facts["%y189"].dtype, facts.to_json()["diagnostics"], bool(facts.explain("%y189"))

threading.stack_size(128 << 10)
assert ThreadPoolExecutor().submit(work).result() == ("float32", [], True)
assert threading.stack_size() == 128 << 10""")


def test_threads_that_start_together_agree_and_leave_the_process_as_it_was():
    passes("""import sys, threading, shapeinfer
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

files = sorted(Path("examples").glob("*.mlir")) * 2
together = threading.Barrier(len(files))

def report(path, wait=together.wait):
    wait()
    registry = shapeinfer.Registry().load("examples/custom_rules.py")
    return shapeinfer.infer(shapeinfer.load(path), registry=registry).to_json()

def state():
    return sys.getrecursionlimit(), [*sys.path], [*sys.argv]

before = state()
sys.setswitchinterval(1e-5)
reports = list(ThreadPoolExecutor(len(files)).map(report, files))
assert state() == before
assert reports == [report(path, wait=int) for path in files]""")


@pytest.mark.parametrize("format", PROGRAMS)
def test_a_program_goes_with_its_results(format):
    program = PROGRAMS[format]()
    shapeinfer.infer(program).to_json()
    alive = weakref.ref(program.function().op.attrs.setdefault("witness", threading.Event()))
    del program
    gc.collect()
    assert alive() is None


@pytest.mark.parametrize("format", PROGRAMS)
def test_programs_and_facts_pickle(format, tmp_path):
    refined = shapeinfer.refine(program := PROGRAMS[format]())
    refined.save(tmp_path / "sent")
    pickle.loads(pickle.dumps(refined)).save(tmp_path / "arrived")
    assert (tmp_path / "sent").read_bytes() == (tmp_path / "arrived").read_bytes()

    facts = shapeinfer.infer(program)
    arrived = pickle.loads(pickle.dumps(pickle.loads(pickle.dumps(facts))))
    last, function = list(facts)[-1], program.function().name
    assert dict(arrived) == dict(arrived.function(function)) == dict(facts)
    for member in ("diagnostics", "constraints", "provided", "assumptions", "definitions"):
        assert getattr(arrived, member) == getattr(facts, member)
    assert (arrived.to_json(), arrived.explain(last)) == (facts.to_json(), facts.explain(last))


def test_findings_and_errors_pickle():
    with pytest.raises(shapeinfer.ConflictError) as conflict:
        shapeinfer.refine(shapeinfer.load(CONFLICT))
    with pytest.raises(shapeinfer.InputError) as refusal:
        shapeinfer.parse("func.func @f(")
    for each in (conflict.value, refusal.value, *shapeinfer.check(shapeinfer.load(CUSTOM_OP))):
        assert str(pickle.loads(pickle.dumps(each))) == str(each)


def test_facts_travel_without_the_rules_that_gave_them():
    with shapeinfer.Registry().collecting() as registry:
        rule("acme.glu")(lambda cx, x: x)
    facts = shapeinfer.infer(shapeinfer.load(CUSTOM_OP), registry=registry)
    arrived = pickle.loads(pickle.dumps(facts))
    assert arrived["%gated"] == facts["%gated"] and arrived["%gated"].shape
    with pytest.raises(shapeinfer.Error, match="rules that are not loaded"):
        arrived.explain("%gated")
