"""Writes types back into a .onnx model, as value_info with expressions for sizes.

Ranks and numbers hold in every run. A name may say what a size is in ordinary runs.
"""

from collections.abc import Iterator
from dataclasses import replace

from shapeinfer.dialects import Retyper, Rewriter, ir
from shapeinfer.protobuf import FAMILY
from shapeinfer.rules import Abstract, Dim, Items, Maybe, Op, Tensor, Value
from transfer_functions.onnx import ONNX
from transfer_functions.onnx.size_names import SizeNames, is_nameable

Stated = tuple[int | str | None, ...]
SHORT = 32  # items of a sequence, which are all looked at


def _stated(type: ir.Type) -> Stated:
    return (type.shape or ()) if isinstance(type, ir.TensorType) else ()


def _axes(
    proved: Abstract, ordinary: Abstract, stated: ir.Type
) -> Iterator[tuple[Dim, Dim, int | str | None]]:
    """Each size as it is proved, as it is in ordinary runs, and as the file has it."""
    shape = (proved.shape or ()) if isinstance(proved, Tensor) else ()
    usual = (ordinary.shape or ()) if isinstance(ordinary, Tensor) else ()
    said = _stated(stated) if len(_stated(stated)) == len(shape) else (None,) * len(shape)
    return zip(shape, usual if len(usual) == len(shape) else shape, said)


class ValueInfo:
    """The types of a .onnx model, which can state any size as a `dim_param`."""

    def __init__(self, rewriter: Rewriter, outputs: list[Value]) -> None:
        self._known, given = rewriter.to_state, rewriter.input_sizes
        self._proved = rewriter.known
        self._names = SizeNames([*given, *self._names_that_stay(rewriter)])
        self._types: dict[object, ir.TensorType] = {}
        self._inner: dict[object, tuple[ir.Type, ir.Type]] = {}  # stated, and written
        self._elements: dict[object, ir.TensorType] = {}  # of the sequences so far
        for value in rewriter.function.args:
            is_written = rewriter.owns_signature or _is_replaced(value.type, self._known(value)[0])
            for proved, ordinary, stated in _axes(*self._known(value), value.type):
                # `batch size` and `past+seq` stay as they were
                if not isinstance(proved, int) and (is_written or rewriter.label(proved) == stated):
                    self._names.keep(proved, ordinary, rewriter.label(proved))
        for value in outputs:
            for _, ordinary, name in _axes(*self._known(value), value.type):
                if isinstance(name, str) and name not in given:
                    self._names.adopt(ordinary, name)

    def _names_that_stay(self, rewriter: Rewriter) -> Iterator[str]:
        """Where we know nothing, the file's names are kept."""
        shaped = (each for each in rewriter.body.values() if getattr(each.type, "shape", None))
        for value in {self._likeness(each): each for each in shaped}.values():
            if names := [size for size in _stated(value.type) if isinstance(size, str)]:
                axes = list(_axes(*self._known(value), value.type))
                lost = (name for _, size, name in axes if name and not is_nameable(size))
                yield from map(str, lost) if axes else names

    def of_inner(self, value: Value) -> ir.Type:
        if (key := self._likeness(value)) not in self._inner:
            self._inner[key] = value.type, self._of(value, shares_buffers=True)
        return self._inner[key][1]

    def _likeness(self, value: Value) -> object:
        """The same for the results of equal ops, which share what is known of them."""
        known, ordinary = self._known(value)
        return (id(known), id(ordinary), id(value.type)) if isinstance(known, Tensor) else value

    def of_edge(self, value: Value) -> ir.Type:
        """For an input, or an output that nothing else reads. No other value gets its buffer."""
        found = self._of(value, shares_buffers=False)
        if isinstance(found, ir.TensorType) and isinstance(value.type, ir.TensorType):
            if found.shape is None:  # an output must state one
                return found.with_shape(value.type.shape)
        return found

    def _of(self, value: Value, *, shares_buffers: bool) -> ir.Type:
        known, ordinary = self._known(value)
        if not isinstance(known, Items) or isinstance(value.type, ir.OptionalType):
            return self._type(known, ordinary, value.type, shares_buffers=shares_buffers)
        if (key := self._sequence(value)) not in self._elements:
            cover = self._cover(value) if len(known.items or ()) > SHORT else None
            is_exact = cover and value.op and value.op.name == "onnx.SequenceInsert"
            if not (element := cover if is_exact else self._element(known, ordinary, cover)):
                return value.type
            self._elements[key] = element
        return ir.ListType(FAMILY, self._elements[key], mutable=False)

    def _sequence(self, value: Value) -> object:
        """The same for a sequence that a branch has only handed on."""
        return tuple(map(id, (self._proved(value), *self._known(value))))

    def _cover(self, value: Value) -> ir.TensorType | None:
        """A type of all the items of a sequence, from that of the one that it is made of."""
        op = value.op
        if op is None or op.name not in ("onnx.SequenceInsert", "onnx.SequenceErase"):
            return None
        before = self._elements.get(self._sequence(op.operands[0]))
        if before and op.name == "onnx.SequenceInsert":
            new = self._type(*self._known(op.operands[1]), ir.UNSTATED, shares_buffers=False)
            return before.join(new) if isinstance(new, ir.TensorType) else None
        return before

    def _element(
        self, known: Items, ordinary: Abstract, cover: ir.TensorType | None = None
    ) -> ir.TensorType | None:
        """The join of the items' types. Once it is the `cover`, the others can add nothing."""
        items = _described(known)
        usual = _described(ordinary) if len(_described(ordinary)) == len(items) else items
        joined = None
        for step in range(len(items)):
            at = ~(step // 2) if step % 2 else step // 2  # an odd item is most often at an end
            type = self._type(items[at], usual[at], ir.UNSTATED, shares_buffers=False)
            if not isinstance(type, ir.TensorType):
                return None
            joined = joined.join(type) if joined else type
            if joined == cover:
                break
        return joined

    def _type(
        self, known: Abstract, ordinary: Abstract, stated: ir.Type, *, shares_buffers: bool
    ) -> ir.Type:
        if isinstance(known, Tensor) and not isinstance(stated, ir.OptionalType):
            dtype = known.dtype or getattr(stated, "dtype", None)
            key = known.shape, getattr(ordinary, "shape", None), dtype, stated, shares_buffers
            if key not in self._types:
                sizes = (
                    self._size(*each, shares_buffers) for each in _axes(known, ordinary, stated)
                )
                shape = None if known.shape is None else tuple(sizes)
                self._types[key] = ir.TensorType(FAMILY, shape, dtype)
            return self._types[key]
        if isinstance(known, Maybe) and isinstance(stated, ir.OptionalType):
            inner = ordinary.value if isinstance(ordinary, Maybe) else known.value
            element = self._type(known.value, inner, stated.element, shares_buffers=shares_buffers)
            return replace(stated, element=element)
        if isinstance(known, Items) and not isinstance(stated, ir.OptionalType):
            if of_all := self._element(known, ordinary):
                return ir.ListType(FAMILY, of_all, mutable=False)
        return stated

    def _size(
        self, proved: Dim, ordinary: Dim, stated: object, shares_buffers: bool
    ) -> int | str | None:
        if isinstance(proved, int):
            return proved
        plain = None if shares_buffers else self._names.text(ordinary)
        return plain or self._names.name(proved, ordinary, stated)


def _described(items: Abstract) -> tuple[Abstract, ...]:
    if not isinstance(items, Items):
        return ()
    return (items.element,) if items.element else items.items or ()


def _shapes_an_empty_output(info: ValueInfo, rewriter: Rewriter, op: Op) -> bool:
    """After no round, onnxruntime takes the sizes of a scan output from the types in the body.

    So to say more of them than the file did would change that output.
    """
    if op.name != "onnx.Loop" or not rewriter.step(op):
        return False
    scanned = len(op.results) - len(op.operands[2:])
    yielded = op.regions[0].blocks[0].ops[-1].operands
    for result, value in zip(op.results[::-1][: max(scanned, 0)], yielded[::-1]):
        old, new, whole = value.type, info.of_inner(value), rewriter.known(result)
        numbers = [[n if isinstance(n, int) else None for n in _stated(t)] for t in (old, new)]
        if numbers[0] != numbers[1] and isinstance(whole, Tensor):
            if whole.shape is None or any(
                a not in (None, b) for a, b in zip(numbers[1], whole.shape[1:])
            ):
                return True
    return False


@ONNX.retype("onnx.return")
def write_value_info(rx: Retyper, op: Op) -> None:
    """Nothing in a .onnx model needs a cast, so all its types are given at once, at its end."""
    rewriter, function = rx.rewriter, rx.rewriter.function
    if op.enclosing is not function.op or not function.public:
        return
    info = ValueInfo(rewriter, op.operands)
    edges = {*function.args, *(each for each in op.operands if len(rewriter.uses(each)) == 1)}
    loops = (each for each in rewriter.body.walk() if each.regions)
    untouched = {
        value
        for loop in loops
        if _shapes_an_empty_output(info, rewriter, loop)
        for value in loop.regions[0].values()
    }
    kept = set() if rewriter.owns_signature else set(function.args)
    for value in rewriter.body.values():
        if rewriter.is_reached(value) and value not in untouched:
            type = info.of_edge(value) if value in edges else info.of_inner(value)
            if value not in kept or _is_replaced(value.type, rewriter.to_state(value)[0]):
                value.type = type
    if rewriter.owns_signature:
        function.result_types = [value.type for value in op.operands]


def _is_replaced(old: ir.Type, known: Abstract) -> bool:
    """Whether the user has replaced an input's type by one that a runtime would refuse."""
    if not (isinstance(old, ir.TensorType) and isinstance(known, Tensor)):
        return False
    sizes = tuple(size if isinstance(size, int) else None for size in known.shape or ())
    new = ir.TensorType(FAMILY, None if known.shape is None else sizes, known.dtype)
    freed = (isinstance(a, int) and a != b for a, b in zip(_stated(old), _stated(new)))
    return not old.is_compatible(new) or any(freed)
