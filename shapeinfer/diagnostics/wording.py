"""Puts a root cause into words: what is unknown, where that shows, and what to do about it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from shlex import quote as shell_quote

from shapeinfer.diagnostics.analysis import Analysis
from shapeinfer.diagnostics.budget import OverBudget
from shapeinfer.diagnostics.findings import Finding, finding_of
from shapeinfer.diagnostics.kinds import MISSING
from shapeinfer.diagnostics.phrases import counted, listed, quoted
from shapeinfer.diagnostics.places import owner_of
from shapeinfer.diagnostics.remarks import Remark, arises_again
from shapeinfer.diagnostics.roots import Root, is_given
from shapeinfer.domain import Tensor, Unknown
from shapeinfer.ir import Cause, Diagnostic, Op, Value
from shapeinfer.ir.problems import Severity
from shapeinfer.lazy import nx
from shapeinfer.symbolic import dims

_LABELS = {
    MISSING: "no rule for this op",
    "untyped-argument": "declared here",
    "dynamic-input": "declared here",
    "unknown-operand": "the rule cannot answer here",
    "disagreement": "they meet here",
    "data-dependent": "known only at run time",
}
_HELP = {
    "unknown-operand": "make that operand a constant, or declare the type of {result}",
    "disagreement": "make the sides agree, as by a reshape or a conversion on one of them",
    "data-dependent": "use an op with a fixed size, such as a mask in the place of a selection",
    "mutation": "write it without changing a tensor in place",
    "external-function": "put the function's body in the file, or declare its result types",
    "unreachable": "delete the code that is never run, or declare its types",
    "contract": "lower or replace it, or choose another `--contract`",
    "limit": "declare the type of {result}, so that inference can go on from there",
    "internal-error": "mend the rule, or override it with `--rules`",
}


def word(
    analysis: Analysis,
    root: Root,
    severity: Severity = "warning",
    notes: Sequence[str] = (),
) -> Finding:
    """Only an error is followed to where it shows, since that takes the function's graph."""
    cause, op = root.cause, root.cause.op
    notes = [*notes, *(operands_note(analysis, op) if op and cause.kind != "contract" else ())]
    if len(root.values) > 1:
        notes.append(f"this affects {counted(len(root.values), 'value')}")
    if others := [each for each in root.ops if each is not op]:
        notes.append(arises_again(analysis.remark(each, "") for each in others))
    kind = "dynamic-input" if _argument(cause) and is_given(cause) else cause.kind
    help = help_for(analysis, root)
    diagnostic = Diagnostic(severity, kind, _headline(analysis, root), op, notes=notes, help=help)
    effects = [_remark(analysis, starved) for starved in list(root.starved.values())[:2]]
    found = finding_of(
        diagnostic,
        analysis.program.name,
        analysis.remark(op, _LABELS.get(kind, ""), _argument(cause)),
        cause=[*(_remark(analysis, each) for each in root.because), *sides(analysis, root)],
        effects=[*effects, *(_at_return(analysis, root) if severity == "error" else ())],
        affected=len(root.values),
    )
    return analysis.reworded(found)


def sides(analysis: Analysis, root: Root) -> list[Remark]:
    """Of a disagreement: what each branch gives, or what each caller passes."""
    op = root.cause.op
    own = [each for each in root.values if owner_of(each) is op]
    if root.cause.kind != "disagreement" or not (op and own):
        return []
    function = analysis.function_of(op)
    if function and own[0] in function.args:
        places = [(call, function.args.index(own[0])) for call in analysis.calls_of(function)]
    else:
        places = [place for each in own[-1:] if each.op for place in analysis.handed_back(each)]
    remarks = {}
    for giver, index in places:
        value = analysis.as_written(giver.operands[index])
        text = analysis.names.value(analysis.operands(giver)[index])
        if value not in root.values:
            remarks[text] = analysis.remark(giver, f"here `{value.name}` is `{text}`", value)
    return list(remarks.values())


def operands_note(analysis: Analysis, op: Op) -> list[str]:
    """What the op is given, but for the numbers that its line shows anyway."""
    pairs = zip(map(analysis.as_written, op.operands), analysis.operands(op))
    given = [
        f"`{operand.name}` is `{analysis.names.in_full(seen)}`"
        for operand, seen in pairs
        if isinstance(seen, Tensor) or not operand.op or operand.op.operands
    ]
    return [f"{'here' if len(set(given)) > 1 else 'the operand'} {listed(given)}"] if given else []


def sentence(analysis: Analysis, cause: Cause) -> str:
    """The cause, in words that stand alone."""
    argument = _argument(cause)
    if argument and cause.kind == "input":
        names = quoted(_own_symbols(analysis, argument))
        if isinstance(analysis.known(argument), Tensor):
            return f"the argument `{argument.name}` leaves {names} open"
    if argument and is_given(cause):
        return f"what the argument `{argument.name}` holds is known only at run time"
    if cause.kind == "data-dependent" and cause.op:
        return f"what `{cause.op.name}` gives depends on a tensor's contents"
    return cause.message


def lacks(analysis: Analysis, value: Value) -> list[str]:
    """Which of `rank`, `dtype` and `sizes` are not known of the value."""
    known = analysis.known(value)
    if not isinstance(known, Tensor):
        return ["type"] * isinstance(known, Unknown)
    parts = ["rank"] * (known.shape is None) + ["dtype"] * (known.dtype is None)
    return parts or ["sizes"] * (known.static_shape is None)


def _argument(cause: Cause) -> Value | None:
    """The function's argument that the cause is about, if it is about one."""
    return cause.value if cause.op and cause.op.isolated else None


def _own_symbols(analysis: Analysis, argument: Value) -> list[str]:
    shape = getattr(analysis.known(argument), "shape", None) or ()
    symbols = (s for size in shape for s in sorted(dims.symbols_in(size), key=lambda s: s.birth))
    return [str(s) for s in symbols if s.origin and s.origin.value is argument]


def _remark(analysis: Analysis, cause: Cause) -> Remark:
    return analysis.remark(cause.op, sentence(analysis, cause), cause.value)


def _headline(analysis: Analysis, root: Root) -> str:
    cause = root.cause
    own = (value for value in root.values if value.op is cause.op)
    value = next(own, None) or next(iter(root.values), None)
    parts = lacks(analysis, value) if value else []
    if value and cause.kind == "untyped-argument" and value is cause.value and parts:
        return f"the argument `{value.name}` has no {' and no '.join(parts)}"
    said = sentence(analysis, cause)
    if not (value and parts) or cause.kind in ("input", "contract", "internal-error", "mutation"):
        return said
    verb = "are" if parts == ["sizes"] or len(parts) > 1 else "is"
    state = "not all known" if parts == ["sizes"] else "unknown"
    return f"{said}, so the {' and '.join(parts)} of `{value.name}` {verb} {state}"


def help_for(analysis: Analysis, root: Root) -> str | None:
    cause, op = root.cause, root.cause.op
    result = f"`{op.results[0].name}`" if op and op.results else "its result"
    if cause.kind == MISSING and op:
        name = analysis.options.registry.short_name(op.name)
        declare = f", or declare the type of {result}" if root.values and op.results else ""
        return f"register a rule for `{name}` (`shapeinfer coverage` gives one to fill in){declare}"
    deepest = (root.because or [cause])[-1]
    argument = _argument(deepest)
    if argument and deepest.kind == "input":
        return _fix_input(analysis, argument, narrowing=bool(root.because))
    if argument and is_given(deepest):
        return f"make `{argument.name}` a constant of the program"
    if argument and deepest.kind == "untyped-argument":
        example = shell_quote(f"{argument.name}={_what_it_lacks(analysis, argument)}")
        return f"declare its type, or give it as in `--input {example}`"
    if isinstance(cause, OverBudget):
        return f"allow more with `--budget {cause.elements}`"
    return _HELP[cause.kind].format(result=result) if cause.kind in _HELP else None


def _what_it_lacks(analysis: Analysis, argument: Value) -> str:
    """An example for `--input`, which does not contradict what is known."""
    parts = lacks(analysis, argument)
    return "f32" * ("dtype" in parts) + "[batch,128]" * ("rank" in parts) or "f32[batch,128]"


def _fix_input(analysis: Analysis, argument: Value, *, narrowing: bool) -> str:
    known = analysis.known(argument)
    if not isinstance(known, Tensor):
        name = analysis.text(argument).rpartition(" ")[2]
        return f"give its value, with a number for N: `--assume {shell_quote(f'{name} == N')}`"
    sizes = (str(size) if isinstance(size, int) else "N" for size in known.shape or ())
    option = shell_quote(f"{argument.name}=[{','.join(sizes)}]")
    help = f"give its sizes, with a number for each N: `--input {option}`"
    if narrowing and (names := _own_symbols(analysis, argument)):
        help += f", or narrow them as in `--assume {shell_quote(f'{names[0]} >= 2')}`"
    return help


def path_to(analysis: Analysis, root: Root, target: Value) -> list[Value]:
    """The shortest run of affected values from the root to the target; empty if there is none."""
    function = analysis.function_of(root.cause.op)
    if function is None:
        return []
    graph = function.uses.graph
    affected = nx.subgraph_view(
        graph, filter_node=lambda node: isinstance(node, Op) or node in root.values or _holds(node)
    )
    for start in filter(None, [_argument(root.cause), *root.ops]):
        with suppress(nx.NetworkXNoPath, nx.NodeNotFound):
            path = nx.shortest_path(affected, start, target)
            return [node for node in path if node in root.values]
    return []


def _holds(value: Value) -> bool:
    """Lists and numbers carry an unknown on, though no contract asks for their types."""
    return not hasattr(value.type, "shape")


def _at_return(analysis: Analysis, root: Root) -> Iterator[Remark]:
    function = analysis.function_of(root.cause.op)
    if not (function and function.body):
        return
    for last in function.body.blocks[-1].ops[-1:]:
        for value in [each for each in last.operands if each in root.values][:1]:
            between = [each.name for each in path_to(analysis, root, value)[1:-1]]
            through = quoted(between) if len(between) <= 3 else counted(len(between), "value")
            said = f"the result `{value.name}` is affected" + f", through {through}" * bool(between)
            yield analysis.remark(last, said, value)
