"""Every edit to a function goes through here, so that its uses stay known."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, TypeVar

from shapeinfer.domain import Abstract, Unknown
from shapeinfer.ir import (
    BUILTIN,
    Block,
    Diagnostic,
    Function,
    InputError,
    Module,
    Op,
    Program,
    Region,
    TensorType,
    Type,
    Use,
    Value,
)
from shapeinfer.lazy import nx
from shapeinfer.registry import Registry, Rule
from shapeinfer.rewrite.constant_pool import ConstantPool
from shapeinfer.rewrite.names import names_around, names_in
from shapeinfer.solver import Solution
from shapeinfer.solver.solution import Step
from shapeinfer.symbolic import Dim, Scope, dims

T = TypeVar("T")


class Rewriter:
    """New and erased ops reach their blocks' lists at `flush`; all else takes effect at once."""

    def __init__(
        self,
        program: Program,
        module: Module,
        function: Function,
        solution: Solution,
        registry: Registry,
    ) -> None:
        assert function.body
        self.program, self.module, self.function, self.body = (
            program,
            module,
            function,
            function.body,
        )
        self.solution, self.registry = solution, registry  # for the engine: a dialect asks below
        self.format, self.names_its_values = program.format, program.names_its_values
        self.is_called = True  # whether an op of the module may call the function
        self.owns_signature = False  # whether its types may change without a word to anyone
        self.is_stale = False  # whether solving again may tell more
        self.touched: dict[Op, None] = {}  # new ops, and those with a new or unshared operand
        self.orphans: list[Op] = []  # ops that have lost a user, and may be dead
        self.pinned: set[Use] = set()  # operands that must stay computed, though they be known
        self._waiting: dict[Op | Block, list[Op]] = {}  # new ops, by what they stand before
        self._stale: dict[Block, None] = {}
        self._pruned: dict[Region, None] = {}
        self._counters: dict[str, int] = {}
        self._uses = function.uses
        self._passed: dict[Value, object] = {}  # the test that all its users have last passed
        self._constants = ConstantPool(self)
        self._notes: dict[type, Any] = {}

    def notes(self, kind: type[T]) -> T:
        """The one `kind()` in which a dialect keeps track of its edits to this function."""
        if kind not in self._notes:
            self._notes[kind] = kind()
        found: T = self._notes[kind]
        return found

    # Questions

    def uses(self, value: Value) -> list[Use]:
        return list(self._uses.of(value))

    def is_used(self, value: Value) -> bool:
        return bool(self._uses.of(value))

    def all_users(self, value: Value, test: Callable[[Rewriter, Op], bool]) -> bool:
        """A yes is remembered until the value gains a use, so each user may ask."""
        if self._passed.get(value) is not test:
            if not all(test(self, user) for user, _ in self._uses.of(value)):
                return False
            self._passed[value] = test
        return True

    def known(self, value: Value) -> Abstract:
        """What the solver found, as it is at the value's definition."""
        return self.solution.values.get(value) or Unknown()

    def step(self, op: Op) -> Step | None:
        """How the op was solved. None if no run reaches it."""
        return self.solution.steps.get(op)

    def operands_at(self, op: Op) -> Sequence[Abstract]:
        """What was known of the operands just before the op."""
        step = self.solution.steps.get(op)
        return step.operands if step else [Unknown()] * len(op.operands)

    def is_solved(self, op: Op) -> bool:
        """Whether its rule has run, and so has checked its operands and attributes."""
        return op in self.solution.steps and op not in self.solution.skipped

    def is_reached(self, value: Value) -> bool:
        return value in self.solution.values

    def to_state(self, value: Value) -> tuple[Abstract, Abstract]:
        """For an annotation, and never for a fold: with what hints add, and in ordinary runs."""
        proved = self.solution
        hinted = (proved.hinted or proved).values.get(value) or self.known(value)
        return hinted, (proved.ordinary or proved).values.get(value, hinted)

    @property
    def input_sizes(self) -> Mapping[str, Dim]:
        return self.solution.symbols.get(self.function, {})

    def bounds(self, size: Dim) -> tuple[float, float]:
        """As `dims.bounds`, but with what has been assumed of the function's inputs."""
        facts = self.solution.given.get(self.function)
        return Scope(facts).bounds(size) if facts else dims.bounds(size)

    def label(self, size: Dim) -> str:
        """An input's size that `to_state` has given, as the file or the user spells it."""
        return (self.solution.hinted or self.solution).labels.get(size, str(size))

    def rule_named(self, name: str) -> Rule | None:
        return self.registry.rule_named(name)

    def rule(self, op: Op) -> Rule | None:
        return self.registry.rule(op)

    def ops_in(self, block: Block) -> Iterator[Op]:
        """The block's ops as they will stand after `flush`."""
        for op in [*block.ops]:
            if op in self._waiting:
                yield from self._waiting_before(op, block)
            if op.parent is block:
                yield op
        yield from self._waiting_before(block, block)

    def _waiting_before(self, anchor: Op | Block, block: Block) -> Iterator[Op]:
        """No recursion: each of a long row of new ops may stand before the last."""
        pending = [(op, False) for op in reversed(self._waiting.get(anchor, ()))]
        while pending:
            op, expanded = pending.pop()
            if not expanded and op in self._waiting:
                pending.append((op, True))
                pending += [(each, False) for each in reversed(self._waiting[op])]
            elif op.parent is block:
                yield op

    def ops_within(self, op: Op) -> list[Op]:
        """The op and all those inside it, as they will stand after `flush`."""
        if not op.regions:
            return [op]
        blocks = (block for region in op.regions for block in region.blocks)
        inner = [each for block in blocks for each in list(self.ops_in(block))]
        return [op, *(deep for each in inner for deep in self.ops_within(each))]

    # Names

    @cached_property
    def _names(self) -> Counter[str]:
        """How often each is defined, wherever a value of this function could clash with it."""
        if not self.program.value_prefix:
            return Counter(value.name for value in self.body.values())
        return Counter([*names_around(self.function.op), *names_in(self.body)])

    def fresh_name(self, hint: str) -> str:
        name = stem = self.program.value_prefix + hint
        while name in self._names:
            self._counters[stem] = number = self._counters.get(stem, 0) + 1
            name = f"{stem}_{number}"
        self._names[name] = 1
        return name

    # Edits

    def will_edit(self) -> None:
        """Whoever changes an op by other means than these says so first."""

    def report(self, *diagnostics: Diagnostic) -> None:
        self.solution.diagnostics += diagnostics

    def solve_again(self) -> None:
        """An edit has shown something that the solver did not know."""
        self.will_edit()
        self.is_stale = True

    def signature_changed(self) -> None:
        self.program.signature_changed(self.function)

    def describe(self, value: Value, known: Abstract) -> None:
        """Say what an edit has made true of a value."""
        self.will_edit()
        self.solution.values[value] = known

    def _link(self, op: Op) -> None:
        for index, operand in enumerate(op.operands):
            self._add_use(operand, (op, index))

    def _unlink(self, op: Op) -> None:
        for index, operand in enumerate(op.operands):
            self._drop_use(operand, (op, index))

    def _add_use(self, value: Value, use: Use) -> None:
        self._uses.add(value, use)
        self._passed.pop(value, None)

    def _drop_use(self, value: Value, use: Use) -> None:
        if not (left := self._uses.drop(value, use)):
            if maker := value.op:
                self.orphans.append(maker)
        elif len(left) == 1:  # some folds are for a value's only user
            [(user, _)] = left
            self.touched[user] = None

    def set_operand(self, op: Op, index: int, value: Value) -> None:
        self._drop_use(op.operands[index], (op, index))
        op.operands[index] = value
        self._add_use(value, (op, index))
        op.edited, self.touched[op] = True, None

    def set_operands(self, op: Op, values: Iterable[Value]) -> None:
        """What was known of those that stay is kept."""
        seen = dict(zip(op.operands, self.operands_at(op)))
        self._unlink(op)
        op.operands = list(values)
        if step := self.step(op):
            known = [seen.get(each) or self.known(each) for each in op.operands]
            self.solution.steps[op] = step._replace(operands=known)
        self._link(op)
        op.edited, self.touched[op] = True, None

    def rename(self, op: Op, name: str, *, registered: bool = False) -> None:
        """Make the op another that is spelled the same way. Its attributes keep their text.

        A `registered` op has a form of its own, and sheds the op that has carried it.
        """
        if registered and op.written_as:
            self.program.write_as_itself(op)
        self.program.rename(op, name)
        self.touched[op] = None

    def add_value(self, owner: Op | Block, type: Type, hint: str = "v") -> Value:
        """One more result of an op, or argument of a block."""
        siblings = owner.results if isinstance(owner, Op) else owner.args
        for sibling in siblings:  # an op names all its results, or none
            sibling.name = sibling.name or self.fresh_name("unused")
        siblings.append(value := Value(self.fresh_name(hint), type, owner))
        self.mark_edited(value)
        return value

    def set_type(self, value: Value, type: Type) -> None:
        """Whoever calls this answers for the value's users."""
        if value.type != type:
            value.type = type
            self.mark_edited(value)

    def mark_edited(self, value: Value) -> None:
        """The value's name or type is new, so each op that spells it is written again."""
        value.owner.edited = True
        if isinstance(value.owner, Block) and value.owner.region and value.owner.region.op:
            value.owner.region.op.edited = True
        for user, _ in self._uses.of(value):
            user.edited = True

    def insert(self, op: Op, before: Op | Block) -> Op:
        """Put an op before another, or at the end of a block."""
        block = before if isinstance(before, Block) else before.parent
        assert block
        op.parent = block
        self._waiting.setdefault(before, []).append(op)
        self._stale[block] = self.touched[op] = None
        self._constants.note_insertion(op, before)
        return op

    def build(
        self,
        before: Op | Block,
        name: str,
        operands: Sequence[Value] = (),
        types: Sequence[Type] = (),
        attrs: dict[str, Any] | None = None,
        *,
        hint: str = "v",
        checks: bool = True,
    ) -> Op:
        """A new op. With `checks=False` it cannot fail, and is removed if it comes to be unused."""
        op = Op(name, list(operands), attrs or {})
        op.results = [Value(self.fresh_name(hint), type, op) for type in types]
        origin = before if isinstance(before, Op) else before.region and before.region.op
        if origin:  # messages about the new op point at what it was made for
            op.start, op.end, op.version = origin.start, origin.start, origin.version
        self._link(op)
        self.solution.steps[op] = Step([self.known(operand) for operand in operands], checks)
        return self.insert(op, before)

    def cast(self, before: Op | Block, value: Value, type: Type) -> Value:
        """The value under another static type, which must be true of it."""
        if value.type == type:
            return value
        host = self.function.host if type.family is BUILTIN else None
        families = filter(None, [host, type.family])
        for entry in (each for f in families for each in self.registry.entries("cast", f.name)):
            made: Value | None = entry.function(self, before, value, type)
            if made:
                self._inherit(made, value)
                return made
        if self.program.has_casts and isinstance(type, TensorType):
            needs = f"`{value.name}` needs a cast"
            raise InputError(f"{needs}, but the dialect `{type.family}` has no `builds_casts`")
        return value  # a format whose types are only annotations needs no casts

    def constant(self, before: Op | Block, value: Abstract, type: Type) -> Value | None:
        """A constant that `before` can see, or a new one if the dialect of the type has such."""
        if found := self._constants.find(before, value, type):
            return found
        families = filter(None, [self.function.host, type.family])
        for entry in (each for f in families for each in self.registry.entries("constant", f.name)):
            made: Value | None = entry.function(self, before, value, type)
            if made:
                self.solution.values.setdefault(made, value)
                self._constants.add(made, value, before)
                return made
        return None

    def replace(self, old: Value, new: Value, *, before: Op, only: Sequence[Use] = ()) -> None:
        """Make every user of `old` use `new`, through a cast at `before` if the types differ."""
        if uses := only or self.uses(old):
            new = self.cast(before, new, old.type)
            self._inherit(new, old)
            for op, index in uses:
                self.set_operand(op, index, new)

    def _inherit(self, heir: Value, value: Value) -> None:
        """What the solver has not met is described by the value that it is the same as."""
        proved = self.solution
        for solution in filter(None, (proved, proved.hinted, proved.ordinary)):
            if value in solution.values and heir not in solution.values:
                solution.values[heir] = solution.values[value]
                if value in solution.unstable:
                    solution.unstable[heir] = solution.unstable[value]

    def erase(self, op: Op) -> None:
        assert op.parent
        self._stale[op.parent] = None
        for inner in self.ops_within(op):
            self._unlink(inner)
            inner.parent = None

    def prune(self, region: Region) -> None:
        """At `flush`, erase the blocks that no branch leads to any more."""
        self._pruned[region] = None

    def inline(self, block: Block, before: Op, args: Sequence[Value] = ()) -> list[Value]:
        """Move a block's ops out, but for its terminator, whose operands are returned."""
        _ = self._names  # counted while the ops still stand in their region
        ops = list(self.ops_in(block))
        rule = self.rule(ops[-1]) if ops else None
        last = ops.pop() if rule and rule.terminator else None
        for arg, value in zip(block.args, args):
            self.replace(arg, value, before=before)
        block.ops = [last] if last else []
        for op in (*ops, *block.ops):
            self._waiting.pop(op, None)
        self._waiting.pop(block, None)
        for op in ops:
            self.insert(op, before)
            self._rename_if_taken(op)
        return list(last.operands) if last else []

    def _rename_if_taken(self, op: Op) -> None:
        """Regions side by side may use one name, which would now clash."""
        names = {result.name for result in op.results}
        stems = {name.partition("#")[0] for name in names} if self.program.value_prefix else names
        if any(self._names.get(stem, 0) > 1 for stem in stems):
            for result in op.results:
                result.name = self.fresh_name("v")
                self.mark_edited(result)

    def flush(self) -> None:
        for block, ops in [(block, list(self.ops_in(block))) for block in self._stale]:
            block.ops = ops
        self._waiting.clear()
        self._stale.clear()
        while self._pruned:
            self._erase_dead_blocks(self._pruned.popitem()[0])
        self._uses.ops_changed()

    def _erase_dead_blocks(self, region: Region) -> None:
        blocks = region.blocks
        if not blocks[0].ops:  # the region has gone with its op
            return
        graph = nx.DiGraph({block: block.ops[-1].successors for block in blocks if block.ops})
        live = {blocks[0], *nx.descendants(graph, blocks[0])}
        for op in (op for block in blocks if block not in live for op in block.ops if op.parent):
            self.erase(op)
        region.blocks = [block for block in blocks if block in live]
