"""Where torch-mlir reads an op of onnxruntime in a way of its own. Its ops have no domain."""

from shapeinfer.dialects import Rule
from shapeinfer.rules import NONE, Abstract, Context, Tensor
from transfer_functions.onnx import ONNX
from transfer_functions.onnx.contrib.attention import group_query_attention
from transfer_functions.onnx.normalization import skip_layer_normalization

GROUP_QUERY_ATTENTION = Rule(group_query_attention, dtype_from="query")


@ONNX.rule("onnx.GroupQueryAttention")
def attention_of_packed_queries(
    cx: Context, query: Abstract, *others: Abstract
) -> tuple[Abstract, ...]:
    """Omitted keys and values may leave no gap. The fourth operand then holds lengths."""
    fourth = cx.read(others[2]) if len(others) > 2 else NONE
    if isinstance(fourth, Tensor) and fourth.rank in (1, 2):
        others = (NONE, NONE, *others)
    return tuple(cx.apply(GROUP_QUERY_ATTENTION, [query, *others]))


@ONNX.rule("onnx.SkipSimplifiedLayerNormalization", dtype_from="input")
def skip_normalization(
    cx: Context, input: Tensor, skip: Tensor, gamma: Tensor
) -> tuple[Tensor, ...]:
    """Of two results, the second is the sum in torch-mlir, and the mean in onnxruntime."""
    results = skip_layer_normalization(cx, input, skip, gamma)
    if len(cx.result_types) != 2:
        return results
    return results[0], Tensor(input.shape and [*input.shape[:-1], cx.unknown_size()])
