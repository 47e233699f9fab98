"""Follows the samples from the inputs to the outputs."""

from shapeinfer.dialects import Rewriter, ir
from shapeinfer.rules import Op, Tensor, Value
from transfer_functions.onnx.batching import arithmetic, indexing, layers, reshaping  # noqa: F401
from transfer_functions.onnx.batching.building import FIRST_OPSET, Builder
from transfer_functions.onnx.batching.layouts import Live, UnprovedError, in_front
from transfer_functions.onnx.batching.nodes import RULES, Node


def free_batch(rewriter: Rewriter) -> list[Value]:
    """The inputs that now take a batch. If there are none, an error has been reported."""
    at = rewriter.function.op
    try:
        forms = _inputs(rewriter)
        inputs = list(forms)
        build = Builder(rewriter, inputs[0])
        *ops, last = rewriter.body.blocks[0].ops
        for at in ops:
            build.at = at
            _follow(Node(at, build, forms))
        build.at = at = last
        _join_outputs(Node(last, build, forms))
    except UnprovedError as error:
        is_node = at is not rewriter.function.op and at.name != "onnx.return"
        place = f" through `{at.name}`" if is_node else ""
        message = f"the batch cannot be freed{place}: {error}"
        rewriter.report(ir.Diagnostic("error", "fixed-batch", message, at))
        return []
    for value in forms.keys() - inputs:
        if isinstance(value.type, ir.TensorType):  # what it says is true of one sample
            value.type = value.type.with_shape(None)
    return inputs


def _inputs(rewriter: Rewriter) -> dict[Value, Live]:
    """A scalar is one for all samples, and so is a weight that may be overridden."""
    graph, forms = rewriter.body.source, {}
    weights = {each.name for each in graph.initializer}
    weights |= {each.values.name for each in graph.sparse_initializer}
    for arg in rewriter.function.args:
        known = rewriter.known(arg)
        if arg.name in weights:
            continue
        if not isinstance(known, Tensor) or known.shape is None:
            raise UnprovedError(f"the input `{arg.name}` is not a tensor of a known rank")
        if known.shape and known.shape[0] != 1:
            fault = f"axis 0 of the input `{arg.name}` is {known.shape[0]}, and not 1"
            raise UnprovedError(f"{fault}; if the model runs on one sample, say so with `--input`")
        if known.shape:
            forms[arg] = Live(arg, known.shape, in_front(known.shape))
    if not forms:
        raise UnprovedError("no input has an axis")
    return forms


def _follow(node: Node) -> None:
    op = node.op
    if any(map(node.is_live, (each for inner in op.walk() for each in inner.operands))):
        if op.regions:
            raise UnprovedError("the samples reach its graphs, and might not all take one path")
        if op.name not in RULES:
            raise UnprovedError("nothing proves that this op keeps the samples apart")
        if op.name.startswith("onnx.") and op.version < FIRST_OPSET:
            raise UnprovedError(f"its opset is older than {FIRST_OPSET}")
        RULES[op.name](node)
    elif not all(_is_repeatable(node.rewriter, inner) for inner in op.walk()):
        raise UnprovedError("it may give another result in each run, which the samples would share")


def _is_repeatable(rewriter: Rewriter, op: Op) -> bool:
    rule = rewriter.rule(op)
    return rule is not None and not rule.effects and not rule.calls


def _join_outputs(node: Node) -> None:
    """Each output is those of the samples, joined along axis 0. A shared scalar stays one."""
    joined: dict[Value, Value] = {}
    for index, old in enumerate(node.operands):
        if old not in joined:
            shape = node.shape(index)
            if live := node.live.get(index):
                joined[old] = node.build.moved(live, in_front(shape)).value
            elif not shape:
                joined[old] = old
            elif old.op is None:
                raise UnprovedError(f"the weight `{old.name}` is both an input and an output")
            else:
                joined[old] = node.build.repeated(old, shape, in_front(shape)).value
            old.name, joined[old].name = joined[old].name, old.name
        node.use(index, joined[old])
