"""`iree_encoding`. An encoding changes where the elements lie, and none of the sizes."""

from shapeinfer.rules import Abstract, Context, Tensor
from shapeinfer.syntax import formats
from transfer_functions.iree import ENCODING
from transfer_functions.iree.shaped import Layout, Operands, as_stated

_UNSET = Layout("1**", result_sizes=1)  # and then the sizes that the encoding speaks of

formats(ENCODING, "iree_encoding", {
    "set_encoding": "%0 (?encoding_dims{%1*}?) {} : $0 -> <results>",
    "unset_encoding": "%0 (?encoding_dims{%2*}?) {} : $0 -> <results>(?{%1*}?)",
})  # fmt: skip


@ENCODING.rule("iree_encoding.set_encoding")
def set_encoding(cx: Context, source: Tensor) -> Tensor:
    return source.without_data()


@ENCODING.rule("iree_encoding.unset_encoding")
def unset_encoding(cx: Context, *operands: Abstract) -> Tensor:
    given = Operands(cx, _UNSET, operands)
    source, result = given.tensor(0), given.result()
    return as_stated(cx, source, result, "the encoded tensor and the result")


ENCODING.retype("iree_encoding.unset_encoding")(_UNSET.retype)
