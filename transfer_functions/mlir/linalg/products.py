"""Which structured ops are matrix products or convolutions, and so have multiply-adds."""

from shapeinfer.dialects import ir
from shapeinfer.rules import Op, Value
from transfer_functions.mlir.linalg.maps import Maps

_NAMED = ("dot", "matvec", "vecmat", "matmul", "mmt4d", "conv_", "contract")
_ADDS = ("arith.addf", "arith.addi", "complex.add")
_MULTIPLIES = ("arith.mulf", "arith.muli", "complex.mul")


def products_at_each_point(op: Op, maps: Maps) -> int:
    """A generic has one for each output to which it adds the product of two different inputs."""
    if op.name != "linalg.generic":
        return int(any(part in op.name for part in _NAMED))
    blocks = op.regions[0].blocks if op.regions else []
    if not blocks or not blocks[0].ops or len(blocks[0].args) != len(maps):
        return 0
    block, count = blocks[0], 0
    first = len(maps) - len(block.ops[-1].operands)  # on buffers, the op has no results
    for total, yielded, map in zip(block.args[first:], block.ops[-1].operands, maps[first:]):
        if summed := set(range(map.dims)) - _loops_in(map.results):
            moving = {arg for arg, m in zip(block.args, maps) if summed & _loops_in(m.results)}
            sides = [_inputs_of(each, block) & moving for each in _factors(yielded, total)]
            count += bool(sides and sides[0] - sides[1] and sides[1] - sides[0])
    return count


def _loops_in(indices: tuple[ir.AffineExpr, ...]) -> set[int]:
    found: set[int] = set()
    for index in indices:
        if not isinstance(index, int):
            found |= {index[1]} if index[0] == "d" else _loops_in(index[1:])
    return found


def _unconverted(value: Value) -> Value:
    while value.op and value.op.name.startswith(("arith.ext", "arith.trunc")) and value.op.operands:
        value = value.op.operands[0]
    return value


def _factors(yielded: Value, total: Value) -> list[Value]:
    """`a` and `b`, if the value is `total + a*b`."""
    step = _unconverted(yielded).op
    if step is None:
        return []
    terms = [_unconverted(operand) for operand in step.operands]
    if step.name == "math.fma" and terms[2:] == [total]:
        return terms[:2]
    if step.name in _ADDS and total in terms:
        for term in terms:
            if term.op and term.op.name in _MULTIPLIES and len(term.op.operands) == 2:
                return term.op.operands
    return []


def _inputs_of(value: Value, block: ir.Block) -> set[Value]:
    """All that it is computed from in the block."""
    found = {value}
    for op in reversed(block.ops):
        if not found.isdisjoint(op.results):
            found.update(op.operands)
    return found
