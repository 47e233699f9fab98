"""TorchScript's object graph: modules, their slots and methods, and the global slots made of them.

A slot is read as it was first filled, unless the file or its user can put something else there.
"""

from dataclasses import dataclass
from functools import partial
from weakref import WeakKeyDictionary

from shapeinfer.dialects import ir
from shapeinfer.rules import Abstract, Constant, Context, Items, Op, Tensor, Value
from transfer_functions.torch import TORCH

RESHAPING = ("t_", "transpose_", "squeeze_", "unsqueeze_", "swapaxes_", "swapdims_", "set_")
RESHAPING_PREFIXES = ("resize_", "as_strided_")
LIST_WRITERS = ("append", "extend", "add_", "insert", "_set_item", "pop", "Delete", "clear",
                "reverse", "sort")  # fmt: skip


@dataclass(frozen=True)
class Instance:
    op: Op


class ObjectGraph:
    def __init__(self, module: ir.Module) -> None:
        self.instances: dict[ir.Type, list[Op]] = {}
        self.members: dict[tuple[str, str], Op] = {}  # by the names of class and member
        self.initial: dict[str, Value] = {}  # of global slots
        self.private: set[str] = set()  # global slots
        self.stored: set[object] = set()  # the slots that some op sets
        self.reshapes = False
        self.changed_lists: set[ir.Type] = set()
        for op in module.walk():
            self._note(op, op.name.removeprefix("torch."))

    def _note(self, op: Op, name: str) -> None:
        if op.unread:  # which may set any slot that it names
            self.stored.update(map(ir.SymbolRef, op.unread.symbols))
        if name == "nn_module" and op.results:
            self.instances.setdefault(op.results[0].type, []).append(op)
        elif name in ("attr", "method") and op.enclosing:
            self.members[op.enclosing.attrs.get("sym_name", ""), op.attrs.get("name", "")] = op
        elif name == "global_slot" and op.attrs.get("sym_visibility") == "private":
            self.private.add(op.attrs["sym_name"])
        elif name == "initialize.global_slots":
            slots = (slot.name for slot in op.attrs.get("slotSymNames", ()))
            self.initial.update(zip(slots, op.operands))
        elif name in ("prim.SetAttr", "global_slot.set"):
            self.stored.add(op.attrs.get("name") or op.attrs.get("slot"))
        elif name.startswith("aten.") and op.operands:
            stem, target = name.split(".")[1], op.operands[0]
            self.reshapes |= stem in RESHAPING or stem.startswith(RESHAPING_PREFIXES)
            self.reshapes |= name.endswith("out") and "out" in name.split(".", 2)[-1].split("_")
            built_here = target.op and target.op.name == "torch.prim.ListConstruct"
            if stem in LIST_WRITERS and not built_here:
                self.changed_lists.add(target.type)

    def member(self, receiver: Value, name: str) -> Op | None:
        text = receiver.type.text if isinstance(receiver.type, ir.OtherType) else ""
        return self.members.get((text.partition('"')[2].rpartition('"')[0], name))


_graphs: WeakKeyDictionary[ir.Module, ObjectGraph] = WeakKeyDictionary()


def _graph(cx: Context) -> ObjectGraph:
    if cx.module not in _graphs:
        _graphs[cx.module] = ObjectGraph(cx.module)
    return _graphs[cx.module]


def _as_filled(cx: Context, value: Value) -> Abstract:
    """What stays true of the value in a slot, however often the methods have run."""
    graph, known = _graph(cx), cx.outer_value(value)
    if known is None or (isinstance(known, Items) and value.type in graph.changed_lists):
        return cx.unknown()
    if isinstance(known, Items) and any(isinstance(item, Tensor) for item in known.items or ()):
        return cx.unknown() if graph.reshapes else Items.of(map(_bare, known.items or ()))
    if isinstance(known, Tensor) and isinstance(value.type, ir.TensorType) and value.type.mutable:
        return known.with_shape(None) if graph.reshapes else known.without_data()
    return known


def _bare(item: Abstract) -> Abstract:
    return item.without_data() if isinstance(item, Tensor) else item


def _any_of(cx: Context, choices: list[Abstract]) -> Abstract:
    return cx.item_at(Items.of(choices), cx.unknown_size(0, len(choices) - 1))


@TORCH.rule("class_type", "attr", "method", "slot", "global_slot", effects=True)
def declaration(cx: Context) -> None:
    """`ObjectGraph` reads these where they stand."""


@TORCH.rule("global_slot.module_initializer", effects=True)
def module_initializer(cx: Context) -> None:
    cx.run(0)


@TORCH.rule("initialize.global_slots", terminator=True)
def initialize_global_slots(cx: Context) -> None:
    """`ObjectGraph` reads its operands."""


@TORCH.rule("nn_module", effects=True)
def nn_module(cx: Context) -> Constant:
    return Constant(Instance(cx.op))


@TORCH.rule("prim.GetAttr")
def get_attr(cx: Context, receiver: Abstract, *, name: str) -> Abstract:
    graph, operand = _graph(cx), cx.op.operands[0]
    instances = graph.instances.get(operand.type, [])
    if isinstance(receiver, Constant) and isinstance(receiver.value, Instance):
        instances = [receiver.value.op]
    member = graph.member(operand, name)
    slots = (op for each in instances for op in each.regions[0].walk())
    values = [slot.operands[0] for slot in slots if slot.attrs.get("name") == name]
    if not (values and member and member.attrs.get("isPrivate")) or name in graph.stored:
        return cx.shared(cx.unknown())
    return cx.shared(_any_of(cx, list(map(partial(_as_filled, cx), values))))


@TORCH.rule("global_slot.get")
def global_slot_get(cx: Context, *, slot: ir.SymbolRef) -> Abstract:
    graph = _graph(cx)
    if slot.name not in graph.private or slot.name not in graph.initial or slot in graph.stored:
        return cx.shared(cx.unknown())
    return cx.shared(_as_filled(cx, graph.initial[slot.name]))


@TORCH.rule("prim.SetAttr", "global_slot.set", effects=True)
def set_slot(cx: Context, *operands: Abstract) -> None:
    cx.escape(*operands)


@TORCH.rule("prim.CallMethod", calls="name")
def call_method(cx: Context, *args: Abstract, name: str) -> tuple[Abstract, ...]:
    method = _graph(cx).member(cx.op.operands[0], name)
    function = method and method.attrs.get("function")
    if not isinstance(function, ir.SymbolRef):
        cx.give_up(f"the method `{name}` is not in the file", "external-function")
    return cx.call(function.name, args)
