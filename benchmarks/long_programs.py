"""Programs that repeat one step of control flow, of a list or of a call, as often as is asked.

The ONNX ones are in ONNX's text form.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial

from benchmarks.mlir_inputs import INT, MUTABLE, TENSOR, Name, Writer

DEPTH = 50  # of one chain of calls, which is within the limit
_BUILTIN = "tensor<?xf32>"


def _blocks(steps: int, branch: str) -> str:
    """Each block computes a value for the next, and could leave for the end."""
    lines = [
        f"func.func @main(%v0: {_BUILTIN}) -> {_BUILTIN} {{",
        "%yes = arith.constant true",
        "%one = arith.constant 1 : i32",
        "%zero = arith.constant 0 : index",
        f"%size = tensor.dim %v0, %zero : {_BUILTIN}",
        "cf.br ^b0",
    ]
    for n in range(steps):
        lines += [f"^b{n}:", f"%v{n + 1} = math.exp %v{n} : {_BUILTIN}", branch.format(n=n + 1)]
    lines += [f"^b{steps}:", f"return %v{steps} : {_BUILTIN}", "^end:", f"return %v0 : {_BUILTIN}"]
    return "\n".join([*lines, "}", ""])


def decided_branches(steps: int) -> str:
    return _blocks(steps, "cf.cond_br %yes, ^b{n}, ^end")


def decided_switches(steps: int) -> str:
    return _blocks(steps, "cf.switch %one : i32, [default: ^end, 1: ^b{n}]")


def guarded_blocks(steps: int) -> str:
    """No branch is decided, and each teaches a fact."""
    test = "%c{n} = arith.constant {n} : index\n%ok{n} = arith.cmpi sgt, %size, %c{n} : index\n"
    return _blocks(steps, test + "cf.cond_br %ok{n}, ^b{n}, ^end")


Edit = Callable[[Writer, Name, Name, int], object]


def _torch_list(edit: Edit, steps: int, *, filled: bool = False, item: str = TENSOR) -> str:
    out, type = Writer(), f"!torch.list<{item.removeprefix('!torch.')}>"

    def body(x: Name) -> Name:
        names, types = out.operands([out.op("neg", x) for _ in range(steps * filled + 1)])
        if item != TENSOR:
            names = types = ""
        items = out.define(f"torch.prim.ListConstruct {names} : ({types}) -> {type}", type)
        for number in range(steps):
            edit(out, items, x, number)
        return out.op("cat", items, 0)

    out.function("main", "?,?,4", body)
    return "\n".join([*out.lines, ""])


def _append_row(out: Writer, items: Name, x: Name, number: int) -> None:
    """As an unrolled loop does. Each step teaches that `x` has one more row."""
    out.op(
        "append.t", items, out.op("slice.Tensor", _row(out, x, number), 0, 0, 1, 1), type=items.type
    )


def _row(out: Writer, x: Name, number: int) -> Name:
    return out.op("unsqueeze", out.op("select.int", x, 0, number), 0)


def _append_mutable(out: Writer, items: Name, x: Name, number: int) -> None:
    copy = out.define(f"torch.copy.to_tensor {out.op('neg', x).text} : {MUTABLE}", MUTABLE)
    out.op("append.t", items, copy, type=items.type)


def _extend(out: Writer, items: Name, x: Name, number: int) -> None:
    out.op("add_.t", items, [out.op("neg", x)], type=items.type)


def _insert(out: Writer, items: Name, x: Name, number: int) -> None:
    names, types = out.operands([items, 0, out.op("neg", x)])
    out.lines.append(f"  torch.aten.insert.t {names} : {types}")


def _pop(out: Writer, items: Name, x: Name, number: int) -> None:
    out.op("pop.t", items, 0)


def _get(out: Writer, items: Name, x: Name, number: int) -> None:
    out.op("neg", out.op("__getitem__.t", items, number))
    out.op("len.t", items, type=INT)


def _set(out: Writer, items: Name, x: Name, number: int) -> None:
    out.op("_set_item.t", items, number, out.op("abs", x), type=items.type)


def _call(out: Writer, name: str, x: Name) -> Name:
    return out.define(f"call @{name}({x.text}) : ({TENSOR}) -> {TENSOR}", TENSOR)


def _link(out: Writer, callee: str | None, x: Name) -> Name:
    """It makes a symbol, so no call can be answered from memory."""
    out.op("nonzero", x)
    return _call(out, callee, out.op("neg", x)) if callee else out.op("neg", x)


def chain_of_calls(steps: int) -> str:
    """Each function calls the next."""
    out = Writer()
    for n in range(steps):
        out.function(f"f{n}", None, partial(_link, out, f"f{n + 1}" if n + 1 < steps else None))
    out.function("main", "?,4", lambda x: _call(out, "f0", out.op("relu", x)))
    return "\n".join([*out.lines, ""])


def chain_of_mutable_calls(steps: int) -> str:
    return chain_of_calls(steps).replace(TENSOR, MUTABLE)


def row_of_calls(steps: int) -> str:
    """One function calls all the others, and each of those calls a helper."""
    out = Writer()
    out.function("helper", None, partial(_link, out, None))
    for n in range(steps):
        out.function(f"f{n}", None, partial(_link, out, "helper"))

    def body(x: Name) -> Name:
        x = out.op("relu", x)
        for n in range(steps):
            x = _call(out, f"f{n}", x)
        return x

    out.function("main", "?,4", body)
    return "\n".join([*out.lines, ""])


def onnx_text(inputs: str, nodes: Iterable[str], functions: Iterable[str] = ()) -> str:
    """The nodes define `y`. The functions are of the domain `local`."""
    opsets = 'opset_import: ["": 18, "local": 1]'
    graph = f"<ir_version: 8, {opsets}> g ({inputs}) => (float[] y) {{ {' '.join(nodes)} }}"
    return "\n".join([graph, *(f'<domain: "local", {opsets}> {each}' for each in functions)])


def _sequence(step: str, steps: int, *, filled: bool = False) -> str:
    first = f"s0 = SequenceConstruct({', '.join(['x'] * (steps * filled + 1))})"
    nodes = (
        f"i{n} = Constant<value_int={n}>() {step.format(n=n, next=n + 1)}" for n in range(steps)
    )
    last = f"y = ConcatFromSequence<axis=0>(s{steps if '{next}' in step else 0})"
    return onnx_text(
        "float[n, 4] x, int64 any", ["zero = Constant<value_int=0>()", first, *nodes, last]
    )


def sequence_of_rows(steps: int) -> str:
    """As an unrolled loop makes it. Each step teaches that `x` has one more row."""
    step = (
        "i{0} = Constant<value_int={0}>() r{0} = Gather(x, i{0}) s{1} = SequenceInsert(s{0}, r{0})"
    )
    nodes = (step.format(n, n + 1) for n in range(steps))
    last = f"y = ConcatFromSequence<axis=0>(s{steps})"
    return onnx_text("float[n, m, 4] x", ["s0 = SequenceEmpty()", *nodes, last])


def sequence_in_branches(steps: int) -> str:
    """Each item is added by a decided branch, and has a size that only a run knows."""
    step = """found{0} = NonZero(x) s{1} = If(yes) <
        then_branch = a () => (seq(int64[]) p{0}) {{ p{0} = SequenceInsert(s{0}, found{0}) }},
        else_branch = b () => (seq(int64[]) q{0}) {{ q{0} = Identity(s{0}) }}>"""
    nodes = (step.format(n, n + 1) for n in range(steps))
    first = "yes = Constant<value=bool {1}>() s0 = SequenceEmpty<dtype=7>()"
    last = f"item = SequenceAt(s{steps}, any) y = Cast<to=1>(item)"
    return onnx_text("float[n, 4] x, int64 any", [first, *nodes, last])


def sum_of_inputs(steps: int) -> str:
    """No two have the same size."""
    inputs, names = (
        ", ".join(map(form.format, range(steps))) for form in ("float[?, 4] x{}", "x{}")
    )
    return onnx_text(inputs, [f"y = Sum({names})"])


def onnx_chains_of_calls(steps: int) -> str:
    """Chains of `DEPTH` functions, one after another."""
    functions = []
    for n in range(steps):
        last = "Neg" if (n + 1) % DEPTH == 0 or n + 1 == steps else f"local.F{n + 1}"
        functions.append(f"F{n} (a) => (b) {{ found = NonZero(a) b = {last}(a) }}")
    starts = range(0, steps, DEPTH)
    nodes = [f"x{n + DEPTH} = local.F{n}(x{n})" for n in starts]
    return onnx_text("float[n, 4] x0", [*nodes, f"y = Neg(x{starts[-1] + DEPTH})"], functions)


def experts(layers: int, count: int = 8) -> str:
    """Each layer calls each expert, on the rows that a run sends to it."""
    expert = """Expert (x, choice, number) => (y) {
        sent = Equal(choice, number)  where = NonZero(sent)  places = Transpose(where)
        rows = GatherND(x, places)  worked = Tanh(rows)  y = ScatterND(x, places, worked) }"""
    step = "k{0} = Constant<value_int={0}>() h{1} = local.Expert(h{0}, choice, k{0})"
    calls = " ".join(step.format(n, n + 1) for n in range(count))
    layer = f"Layer (h0) => (h{count}) {{ choice = ArgMax<axis=1, keepdims=0>(h0) {calls} }}"
    nodes = [f"x{n + 1} = local.Layer(x{n})" for n in range(layers)]
    return onnx_text("float[n, 4] x0", [*nodes, f"y = Neg(x{layers})"], [layer, expert])


# Each with about how many ops one step has.
MLIR: dict[str, tuple[Callable[[int], str], int]] = {
    "decided branches": (decided_branches, 3),
    "decided switches": (decided_switches, 3),
    "guarded blocks": (guarded_blocks, 5),
    "list appends": (partial(_torch_list, _append_row), 10),
    "appends of mutable tensors": (partial(_torch_list, _append_mutable, item=MUTABLE), 3),
    "list extends": (partial(_torch_list, _extend), 3),
    "list inserts": (partial(_torch_list, _insert), 3),
    "list pops": (partial(_torch_list, _pop, filled=True), 3),
    "list reads": (partial(_torch_list, _get, filled=True), 5),
    "list writes": (partial(_torch_list, _set, filled=True), 4),
    "chain of calls": (chain_of_calls, 6),
    "chain of calls on mutable tensors": (chain_of_mutable_calls, 6),
    "row of calls": (row_of_calls, 7),
}
ONNX: dict[str, tuple[Callable[[int], str], int]] = {
    "sequence appends": (sequence_of_rows, 3),
    "sequence inserts": (partial(_sequence, "s{next} = SequenceInsert(s{n}, x, zero)"), 2),
    "sequence erases": (partial(_sequence, "s{next} = SequenceErase(s{n}, zero)", filled=True), 2),
    "sequence reads": (partial(_sequence, "t{n} = SequenceAt(s0, i{n})", filled=True), 2),
    "sequence reads anywhere": (partial(_sequence, "t{n} = SequenceAt(s0, any)", filled=True), 2),
    "sequence in branches": (sequence_in_branches, 4),
    "sum of inputs": (sum_of_inputs, 1),
    "chains of local functions": (onnx_chains_of_calls, 2),
    "layers of experts": (experts, 64),
}
