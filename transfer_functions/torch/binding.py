"""`--bind-symbols`: writes the symbolic sizes into the program, as `torch.export` would."""

from typing import Any

from shapeinfer.dialects import Rewriter, ir
from shapeinfer.rules import Dim, Op, Scalar, Value, dims
from transfer_functions.torch import TORCH, known
from transfer_functions.torch.types import INT


class Binder:
    def __init__(self, rewriter: Rewriter) -> None:
        self.rewriter = rewriter
        self.declared: dict[Any, Value] = {}  # each symbol's `torch.symbolic_int`
        self._symbol_ops: dict[Op, Op] = {}  # the file's own, and what stands for each now
        self.changed = False

    def run(self) -> None:
        entry = self.rewriter.body.blocks[0]
        own = [op for op in entry.ops if op.name == "torch.symbolic_int"]
        first = next(op for op in entry.ops if op not in own)
        self._symbol_ops = {op: self._narrowed(op) for op in own}
        for op in entry.ops[: entry.ops.index(first)]:
            self._note(op)
        taken = {op.attrs.get("symbol_name") for op in own}
        inputs = self.rewriter.input_sizes.values()
        for arg in entry.args:
            new = [s for s in self._symbols(arg) if s in inputs and s not in self.declared]
            new = [symbol for symbol in new if symbol.name not in taken]
            for symbol in new:
                self._declare(symbol, first)
            self._bind(arg, first, again=bool(new))
        self._walk(entry)

    def _note(self, op: Op) -> None:
        number = self.rewriter.known(op.results[0])
        if isinstance(number, Scalar) and dims.symbols_in(number.value) == {number.value}:
            self.declared.setdefault(number.value, self._symbol_ops[op].results[0])

    def _declare(self, symbol: Any, before: Op) -> None:
        attrs = {"symbol_name": symbol.name, **self._range(symbol, 0, dims.INT64_MAX)}
        op = self.rewriter.build(before, "torch.symbolic_int", [], [INT], attrs, hint=symbol.name)
        self.declared[symbol] = op.results[0]

    def _range(self, size: Dim, least: int, most: int) -> dict[str, int]:
        """Within these bounds, and those that the user has assumed."""
        low, high = self.rewriter.bounds(size)
        return {"min_val": int(max(low, least)), "max_val": int(min(high, most))}

    def _narrowed(self, op: Op) -> Op:
        """The file's own symbol for a size of the inputs, with the range that is now known."""
        [old] = op.results
        size: Any = getattr(self.rewriter.known(old), "value", None)
        least, most = op.attrs.get("min_val"), op.attrs.get("max_val")
        is_given = dims.is_symbolic(size) and size in self.rewriter.input_sizes.values()
        if not (is_given and isinstance(least, int) and isinstance(most, int)):
            return op
        attrs = op.attrs | self._range(size, least, most)
        if attrs == op.attrs:
            return op
        made = self.rewriter.build(op, op.name, [], [INT], attrs)
        made.results[0].name = old.name
        self.rewriter.replace(old, made.results[0], before=op)
        self.rewriter.describe(made.results[0], self.rewriter.known(old))
        self.rewriter.erase(op)
        self.changed = True
        return made

    def _walk(self, block: ir.Block) -> None:
        for op, following in zip(block.ops, block.ops[1:]):
            following = self._symbol_ops.get(following, following)
            if op.name == "torch.symbolic_int" and block is self.rewriter.body.blocks[0]:
                self._note(op)
            if op.name in ("torch.prim.If", "torch.prim.Loop"):
                for inner in (b for region in op.regions for b in region.blocks if b.ops):
                    for arg in inner.args:
                        self._bind(arg, inner.ops[0])
                    self._walk(inner)
            # A cast only hands a yield or a call the type that it needs.
            for result in op.results if op.name != "torch.tensor_static_info_cast" else ():
                self._bind(result, following)

    def _symbols(self, value: Value) -> list[Any]:
        """Those in the shape of a tensor that can be bound, oldest first."""
        type = value.type
        if not isinstance(type, ir.TensorType) or type.mutable or type.family is not TORCH:
            return []
        shape = known.as_tensor(self.rewriter.known(value)).shape if type.shape else None
        found = {symbol for size in shape or () for symbol in dims.symbols_in(size)}
        return sorted(found, key=lambda symbol: symbol.birth)

    def _bind(self, value: Value, before: Op, *, again: bool = False) -> None:
        symbols = self._symbols(value)
        users = (user.name for user, _ in self.rewriter.uses(value))
        is_bound = "torch.bind_symbolic_shape" in users and not again
        if is_bound or not symbols or not all(symbol in self.declared for symbol in symbols):
            return
        shape = known.as_tensor(self.rewriter.known(value)).shape or ()
        results = tuple(dims.as_affine(size, symbols) for size in shape)
        if None not in results:
            operands = [value, *(self.declared[symbol] for symbol in symbols)]
            attrs = {"shape_expressions": ir.AffineMap(0, len(symbols), results)}
            self.rewriter.build(before, "torch.bind_symbolic_shape", operands, [], attrs)
            self.changed = True


@TORCH.binds_symbols
def bind_symbols(rewriter: Rewriter) -> bool:
    binder = Binder(rewriter)
    if any(op.name != "torch.symbolic_int" for op in rewriter.body.blocks[0].ops):
        binder.run()
    return binder.changed
