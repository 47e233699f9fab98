"""Writes random torch programs with branches, loops and calls. Only the arguments have types."""

from tests.programs.text import TYPES, Value, names, parameters, typed, types
from tests.programs.values import Values

ARGUMENTS = {
    "%x": "!torch.vtensor<[?,?],f32>", "%y": "!torch.vtensor<[?,3],f32>",
    "%n": "!torch.int", "%flag": "!torch.bool",
}  # fmt: skip
FOREVER = 2**63 - 1


class Writer(Values):
    def __init__(self, random):
        super().__init__(random)
        self.functions = []  # each one's name, and the kinds that it takes and gives

    def some_kinds(self):
        return [self.pick(self.kinds) for _ in range(self.between(1, 3))]

    def body(self, kinds):
        """Some statements, and then a value of each kind."""
        for _ in range(self.between(0, 3) if self.depth else self.between(3, 7)):
            self.statement()
        return [self.new(kind) if self.often(0.6) else self.old(kind) for kind in kinds]

    def statement(self):
        if self.depth < 3 and self.often(0.5 / (self.depth + 1)):
            chosen = self.pick([self.if_, self.if_, self.for_, self.for_, self.while_, self.call])
            self.visible += chosen(self.some_kinds())
        elif self.often(0.03):
            self.branch(self.new("bool"), [], lambda: self.emit(self.raising()) or [], list)
        else:
            self.new(self.pick(self.kinds))

    def if_(self, kinds):
        condition = self.new("bool") if self.often(0.7) else self.old("bool")
        return self.branch(condition, kinds, lambda: self.body(kinds), lambda: self.body(kinds))

    def loop(self, kinds, trips, start, go_on):
        head = [self.operand(trips), self.operand(start), *map(self.old, kinds)]
        args, results = list(map(self.fresh, ["int", *kinds])), list(map(self.fresh, kinds))
        self.emit(f"torch.prim.Loop {names(head[:2])}, init({names(head[2:])}) {{", *results)
        self.emit(f"^bb0({parameters(args)}):")
        with self.region(args):
            carried = self.body(kinds)
            condition = self.operand(go_on(args[0]))
            self.emit(f"torch.prim.Loop.condition {condition.name}, iter({typed(carried)})")
        self.emit(f"}} : ({types(head)}) -> ({types(results)})")
        return results

    def for_(self, kinds):
        return self.loop(kinds, self.number(0, 4), True, lambda _: True)

    def while_(self, kinds):
        def go_on(number):
            return self.op(
                "bool", "__and__.bool", self.new("bool"), self.op("bool", "lt.int", number, 4)
            )

        trips = self.pick([FOREVER, self.number()])
        return self.loop(kinds, trips, self.pick([True, self.old("bool")]), go_on)

    def call(self, kinds, name=None, first=None):
        if not (name or self.functions):
            return self.for_(kinds)
        name, kinds = (name, kinds) if name else self.pick(self.functions)
        args = [
            first or self.old("int"),
            self.old("bool"),
            self.old("matrix"),
            *map(self.old, kinds),
        ]
        results = list(map(self.fresh, kinds))
        self.emit(
            f"func.call @{name}({names(args)}) : ({types(args)}) -> ({types(results)})", *results
        )
        return results

    def helper(self, name):
        """A function that may call itself, as often as its first argument says."""
        kinds = self.some_kinds()
        self.visible = list(map(self.fresh, ["int", "bool", "matrix", *kinds]))
        depth, returned = self.visible[0], ", ".join(TYPES[kind] for kind in kinds)
        self.lines.append(
            f"func.func private @{name}({parameters(self.visible)}) -> ({returned}) {{"
        )

        def deeper():
            self.body(kinds)
            self.visible += self.call(kinds, name, self.op("int", "sub.int", depth, 1))
            return self.body(kinds)

        condition = self.op("bool", "gt.int", depth, 0) if self.often(0.3) else self.operand(False)
        self.emit(
            f"return {typed(self.branch(condition, kinds, deeper, lambda: self.body(kinds)))}"
        )
        self.lines.append("}")
        self.functions.append((name, kinds))

    def program(self):
        if self.often(0.3):
            self.helper("helper")
        kinds = ["matrix", "int", "matrix"]
        arguments = ", ".join(f"{name}: {type}" for name, type in ARGUMENTS.items())
        self.lines.append(
            f"func.func @main({arguments}) -> ({', '.join(map(TYPES.get, kinds))}) {{"
        )
        casts = (
            f"torch.tensor_static_info_cast {name} : {ARGUMENTS[name]} to !torch.vtensor"
            for name in ("%x", "%y")
        )
        self.visible = [
            *(self.define("matrix", cast) for cast in casts),
            Value("%flag", "bool"),
            Value("%n", "int"),
        ]
        self.visible.append(self.size(self.visible[0], 0))
        self.emit(f"return {typed(self.body(kinds))}")
        return "\n".join([*self.lines, "}", ""])
