"""Models from ONNX's text syntax, and onnxruntime as the judge of what we make of them."""

import numpy as np
import onnx
import pytest

import shapeinfer


def model(text, opset=18, ir_version=10):
    imports = f'"" : {opset}, "local" : 1' if "local." in text else f'"" : {opset}'
    imports += ', "acme" : 1' * ("acme." in text)
    return onnx.parser.parse_model(f"<ir_version: {ir_version}, opset_import: [{imports}]> {text}")


def types_of(proto, **options):
    """Each value's inferred type, as text. Nothing may be wrong with the model."""
    facts = shapeinfer.infer(shapeinfer.load(proto), **options)
    assert not [each.message for each in facts.diagnostics]
    return {name: str(info) for name, info in facts.items()}


def refined(proto, **options):
    return shapeinfer.refine(shapeinfer.load(proto), **options).to_model()


def op_types(proto):
    return [node.op_type for node in proto.graph.node]


def stated_shapes(proto):
    """The shapes that the model states of the tensors of its main graph."""
    graph = proto.graph
    return {
        each.name: [
            getattr(dim, dim.WhichOneof("value")) if dim.WhichOneof("value") else None
            for dim in each.type.tensor_type.shape.dim
        ]
        for each in (*graph.input, *graph.value_info, *graph.output)
        if each.type.tensor_type.HasField("shape")
    }


def feeds_for(proto, **sizes):
    """Seeded inputs: small floats, and integers that are 1, as good for a mask as for an index."""
    random, feeds = np.random.default_rng(0), {}
    for each in proto.graph.input:
        dtype = onnx.helper.tensor_dtype_to_np_dtype(each.type.tensor_type.elem_type)
        shape = [sizes.get(dim.dim_param, dim.dim_value) for dim in each.type.tensor_type.shape.dim]
        feeds[each.name] = (
            random.normal(size=shape) if dtype.kind == "f" else np.ones(shape)
        ).astype(dtype)
    return feeds


def runner(source):
    """A function from inputs to outputs, by name. No optimisation stands between us and the ops."""
    runtime = pytest.importorskip("onnxruntime")
    options = runtime.SessionOptions()
    options.graph_optimization_level = runtime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    options.enable_mem_reuse = False  # with it, some loops overwrite their own state
    content = source.SerializeToString() if isinstance(source, onnx.ModelProto) else str(source)
    session = runtime.InferenceSession(content, options)
    names = [each.name for each in session.get_outputs()]
    return lambda feeds: dict(zip(names, session.run(None, feeds)))


def _showing_all(proto):
    shown = onnx.ModelProto()
    shown.CopyFrom(proto)
    shown.graph.output.extend(
        each for each in proto.graph.value_info if each.type.HasField("tensor_type")
    )
    return shown


def assert_true_shapes(shapes, arrays):
    """A name means one size throughout a run, and an expression what it comes to."""
    pairs = []
    for name, array in arrays.items():
        if name in shapes and isinstance(array, np.ndarray):
            assert len(shapes[name]) == array.ndim, name
            pairs += [
                (name, *pair) for pair in zip(shapes[name], array.shape) if pair[0] is not None
            ]
    bound = {said: size for _, said, size in reversed(pairs) if str(said).isidentifier()}
    for name, said, size in pairs:
        try:
            assert eval(str(said), {}, bound) == size, f"{name}: {said} is not {size} for {bound}"
        except (NameError, SyntaxError):
            continue  # a size that depends on contents, and stands alone on no axis


def assert_refines_faithfully(proto, runs, *, full_check=True, **options):
    """The refined model is valid, states true shapes, computes the same, and needs no more work."""
    result = refined(proto, **options)
    onnx.checker.check_model(result, full_check=full_check)
    assert refined(result, **options) == result
    before, after, shapes = runner(proto), runner(_showing_all(result)), stated_shapes(result)
    for feeds in runs:
        expected, actual = before(feeds), after(feeds)
        np.testing.assert_equal({name: actual[name] for name in expected}, expected)
        assert_true_shapes(shapes, feeds | actual)
    return result
