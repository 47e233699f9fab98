"""What an op does to the memory of the tensors that it is given."""

from enum import Enum, auto

from shapeinfer.dialects import Rewriter, Rule, ir
from shapeinfer.rules import Op
from transfer_functions.torch import known
from transfer_functions.torch.value_semantics.holders import holds_mutable, is_opaque
from transfer_functions.torch.value_semantics.twins import twin_of
from transfer_functions.torch.variants.names import parts, without_out


class Role(Enum):
    READS = auto()  # and its results are new tensors
    RENAMES = auto()  # its result is its operand, under another type
    VIEWS = auto()  # its result shares memory with an operand, or may
    HOLDS = auto()  # puts tensors into a list, a tuple or an optional, or takes them out
    WRITES = auto()  # into one tensor, what an op on values can compute
    RESHAPES = auto()  # makes a tensor a view of what it was, as `t_` does
    CLOBBERS = auto()  # writes in some other way
    INSPECTS = auto()  # can tell a view from a copy
    BRANCHES = auto()
    LOOPS = auto()
    ENDS = auto()  # its block
    OPAQUE = auto()


_HOLDING = (
    "prim.ListConstruct", "prim.ListUnpack", "prim.TupleConstruct", "prim.TupleUnpack",
    "prim.TupleIndex", "derefine", "prim.unchecked_cast", "aten._unwrap_optional",
    "prim.Uninitialized",
)  # fmt: skip
_READING_STRIDES = (
    "as_strided", "as_strided_copy", "as_strided_scatter", "_reshape_alias", "stride", "sym_stride",
    "is_contiguous", "sym_is_contiguous", "storage_offset", "sym_storage_offset", "is_set_to",
)  # fmt: skip
# These write their running statistics only if this operand is true.
_TRAINING_FLAGS = dict.fromkeys(
    ("batch_norm", "native_batch_norm", "_native_batch_norm_legit", "instance_norm"), 5
)


def roles_in(rewriter: Rewriter, block: ir.Block) -> dict[Op, Role]:
    """For each op that has to do with mutable tensors, after the ops in its regions."""
    roles: dict[Op, Role] = {}
    for op in block.ops:
        is_last = op is block.ops[-1]
        if is_last or op.regions or any(holds_mutable(v.type) for v in (*op.operands, *op.results)):
            role = Role.ENDS if is_last else _role_of(rewriter, op)
            for region in op.regions if role in (Role.BRANCHES, Role.LOOPS) else ():
                roles |= roles_in(rewriter, region.blocks[0])
            roles[op] = role
    return roles


def _role_of(rewriter: Rewriter, op: Op) -> Role:
    rule, name, stem = rewriter.rule(op), known.short_name(op), parts(op.name)[0]
    if rule is None or rule.calls or rule.terminator or not op.name.startswith("torch."):
        return Role.OPAQUE
    if op.unread:  # its text must keep its types
        return Role.OPAQUE
    if op.regions:
        return _control_role(rewriter, op, name)
    if name.startswith("global_slot") or any(
        is_opaque(v.type) for v in (*op.operands, *op.results)
    ):
        return Role.OPAQUE
    if name == "tensor.literal" and not isinstance(op.attrs.get("value"), ir.Literal):
        return Role.OPAQUE
    if name.startswith("copy.to_") and not len(op.operands) == len(op.results) == 1:
        return Role.OPAQUE
    if name in _HOLDING or (name.endswith((".t", ".left_t")) and name != "aten.t"):
        return Role.HOLDS
    if rule.casts:
        return Role.RENAMES if _on_one_tensor(op) else Role.OPAQUE
    compares = stem in ("__is__", "__isnot__") and all(holds_mutable(v.type) for v in op.operands)
    if compares or stem in _READING_STRIDES:
        return Role.INSPECTS
    flag = _TRAINING_FLAGS.get(stem)
    if rule.writes and (flag is None or known.as_int(known.operand(rewriter, op, flag)) != 0):
        return _writing_role(rewriter, op, rule)
    # `einsum("ij->ji")` is a view, though its schema does not say so.
    return Role.VIEWS if rule.views or rule.may_return or stem == "einsum" else Role.READS


def _on_one_tensor(op: Op, index: int = 0) -> bool:
    ends = [*op.operands[index:][:1], *op.results]
    return len(ends) == 2 and all(
        isinstance(v.type, ir.TensorType) and v.type.mutable for v in ends
    )


def _control_role(rewriter: Rewriter, op: Op, name: str) -> Role:
    """IR that would not verify is left alone."""
    blocks = [block for region in op.regions for block in region.blocks]
    rules = [block.ops and rewriter.rule(block.ops[-1]) for block in blocks]
    if len(blocks) != len(op.regions) or not all(rule and rule.terminator for rule in rules):
        return Role.OPAQUE
    count, yields = len(op.results), [len(block.ops[-1].operands) for block in blocks]
    if name == "prim.If" and yields == [count, count] and not any(b.args for b in blocks):
        return Role.BRANCHES
    if name == "prim.Loop" and yields == [count + 1] == [len(blocks[0].args)]:
        return Role.LOOPS if len(op.operands) == count + 2 else Role.OPAQUE
    return Role.OPAQUE


def _writing_role(rewriter: Rewriter, op: Op, rule: Rule) -> Role:
    if known.short_name(op) == "overwrite.tensor.contents":
        well_formed = len(op.operands) == 2 and known.is_value_tensor(op.operands[0])
        return Role.WRITES if well_formed and holds_mutable(op.operands[1].type) else Role.CLOBBERS
    name = twin_of(op)
    twin = name and rewriter.rule_named(name)
    if not twin or twin.writes or not _on_one_tensor(op, target_of(op)):
        return Role.CLOBBERS
    if without_out(op.name):  # which may resize its target, and compute in the target's dtype
        first, out = (known.as_tensor(known.operand(rewriter, op, i)) for i in (0, target_of(op)))
        after = known.as_tensor(rewriter.known(op.results[0]))
        fits = out.shape is not None and out.shape == after.shape and len(op.operands) > 1
        return Role.WRITES if fits and out.dtype and first.dtype is out.dtype else Role.CLOBBERS
    return Role.RESHAPES if twin.views else Role.WRITES


def target_of(op: Op) -> int:
    """Which operand an op that `WRITES` writes into."""
    is_last = op.name == "torch.overwrite.tensor.contents" or without_out(op.name)
    return max(len(op.operands) - 1, 0) if is_last else 0
