"""The first argument of every rule."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from operator import add
from typing import NoReturn

from shapeinfer import limits
from shapeinfer.domain import Abstract, Items, Ref, Tensor, Unknown, abstract
from shapeinfer.domain.allocation import allocated
from shapeinfer.domain.join import Join, Summary
from shapeinfer.domain.mapping import map_sizes
from shapeinfer.domain.most_general import any_item, any_of_type
from shapeinfer.ir import (
    UNSTATED,
    Cause,
    Diagnostic,
    ListType,
    Module,
    OptionalType,
    Region,
    TensorType,
    Type,
    Value,
)
from shapeinfer.registry import Rule
from shapeinfer.registry.binding import UNMET, converter
from shapeinfer.solver import blocks, branches, calls, loops, peeling
from shapeinfer.solver.checks import Checks
from shapeinfer.solver.inputs import EXPORTED_LEAST
from shapeinfer.solver.signals import Unreachable
from shapeinfer.solver.solution import Record
from shapeinfer.solver.state import SolverState
from shapeinfer.solver.work import Entered
from shapeinfer.symbolic import Dim, Fact, dims

Values = Sequence[Abstract]


def _is_mutable(type: Type) -> bool:
    inner = type.element if isinstance(type, OptionalType) else type
    return isinstance(inner, TensorType) and inner.mutable


def _may_be_list(type: Type) -> bool:
    return isinstance(type, ListType) or type is UNSTATED


class Context(Checks):
    """Beyond the checks on sizes: the op's declared types, mutable objects, and control flow."""

    __slots__ = ()

    @property
    def _solver(self) -> SolverState:
        """What a rule does through this may depend on where its op stands."""
        self._record.is_personal = True
        return self._state

    def cause(self, kind: str, message: str) -> Cause:
        return Cause(kind, self.op, message)

    def answer(self, returned: object) -> Record:
        """Complete the record with what the rule has returned: one value for each result."""
        wanted, count = self._op.results, len(self._op.results)
        if isinstance(returned, tuple):
            results = [abstract(each) for each in returned[:count]]
        else:
            results = [abstract(returned)][:count]
            listed = results[0] if results else None
            if isinstance(listed, Items) and not _may_be_list(wanted[0].type):
                # The fx importer gives an op that returns a list one result for each item.
                if listed.items and listed.length == count:
                    results = list(listed.items)
                elif count > 1 or isinstance(wanted[0].type, TensorType):
                    self.require_exactly(listed.length, count, "the number of results")
                    results = [self.item_at(listed, index) for index in range(count)]
        self._record.results = results + [Unknown()] * (count - len(results))
        return self._record

    def apply(self, rule: Rule, operands: Values) -> Values:
        """What another rule makes of these operands, as if this op were its own."""
        return self._solver.apply(self.op, rule, operands)

    # Declared types

    def unknown(self, type: Type | None = None, kind: str = "data-dependent") -> Abstract:
        """Any value of this type; by default, of the type declared for the op's first result."""
        cause = self.cause(kind, "this value is known only at run time")
        declared = self.op.results[0].type if self.op.results else UNSTATED
        return any_of_type(type or declared, cause)

    @property
    def module(self) -> Module:
        return self._solver.module

    def outer_value(self, value: Value) -> Abstract | None:
        """What is known of a value that is defined beside the functions of the module."""
        return self._solver.solution.values.get(value)

    def current(self, value: Value) -> Abstract:
        """What is known at this op of a value that its regions use."""
        return self.read(self._solver.env.get(value) or Unknown())

    def named_size(self, name: str, low: int, high: int) -> Dim:
        """The size that the file calls so: an input's, or else a new one between these bounds."""
        function = self._solver.function
        known = self._solver.solution.symbols.get(function, {}) if function else {}
        if name in known and len(self._solver.stack) == 1:
            if name in self._solver.options.doubted_ranges:
                self._require_range(name, known[name], low, high)
            return self.simplify(known[name])
        made = self.unknown_int() if low < -dims.INT64_MAX // 2 else self.data_dependent(low)
        if high < dims.INT64_MAX - 1:
            self._solver.scope.learn(Fact(">=", high - made))
        return made

    def _require_range(self, name: str, size: Dim, low: int, high: int) -> None:
        declared = f"`{name}` is declared to be"
        if low != EXPORTED_LEAST:
            self.require(dims.at_least(size, low), f"{declared} at least {low}")
        if high < dims.INT64_MAX - 1:
            self.require(dims.at_least(high, size), f"{declared} at most {high}")

    # Mutable objects. A parameter hinted `Abstract` is the object itself, not what it holds now.

    def read(self, value: Abstract) -> Abstract:
        """What the value is at this op, with every list and tensor in it read out."""
        is_value = isinstance(value, Tensor)  # which reads alike at each op, under the same facts
        return (self._state if is_value else self._solver).read(value)

    def items(self, container: Abstract) -> Items:
        """What a list holds at this op. The items are the objects themselves."""
        contents = self._solver.contents(container)
        if not isinstance(contents, Items):
            self.give_up("the contents of the list are not known")
        return contents

    def any_item(self, items: Items) -> Abstract:
        """What is known of one item, where we cannot tell which."""
        cause = self.cause("disagreement", "the items of the list differ")
        if items.items == ():
            self.fail("the list is empty")
        return any_item(items.element or self.summarized(items.items or ()), cause)

    def item_at(self, items: Items, index: Dim) -> Abstract:
        """The item at an index that is in range, and not negative."""
        if items.items is None and any(_is_mutable(result.type) for result in self.op.results):
            self.may_fail_on_contents()  # which marks the result as an object that we cannot tell
        if items.indexed:
            at = {Items.position(): index}
            return map_sizes(items.indexed, lambda size: self.simplify(dims.substitute(size, at)))
        if items.items is None:
            return self.any_item(items)
        low, high = self.bounds(index)
        first, last = int(max(low, 0)), int(min(high, len(items.items) - 1))
        cause = self.cause("disagreement", "the items of the list differ")
        heap, found = self._solver.heap, items.items[first]
        is_any = first == 0 and 0 < last == len(items.items) - 1
        for other in items.distinct[1:] if is_any else items.items[first + 1 : last + 1]:
            found = Join(cause, heap).values(found, other)
        return found

    def either(self, flag: Dim, yes: Abstract, no: Abstract) -> Abstract:
        return self.branch(flag, lambda: [yes], lambda: [no])[0]

    def summarized(self, items: Values) -> Abstract:
        """The `element` that describes all these items."""
        cause = self.cause("disagreement", "the items of the list differ")
        return Summary(cause, self._solver.heap).of_all(list(items))

    def joined(self, *parts: tuple[Items, slice]) -> Items:
        """These slices, one after another, of lists that tell their items apart."""
        made = Items.joined(*parts)
        if len(made.items or ()) <= limits.LIST_ITEMS:
            return made
        message = f"the list has more than the {limits.LIST_ITEMS:,} items that are told apart"
        summary = Summary(self.cause("limit", message), self._solver.heap)
        element, totals = summary.of_lists(made, Items.of([]), add)
        if summary.blurred:
            self._solver.report(Diagnostic("warning", "limit", message, self.op))
        return Items(None, made.length, element, None, totals)

    def spliced(self, items: Items, start: int, stop: int, *new: Abstract) -> Items:
        """The list with `new` in the place of `items[start:stop]`."""
        before, after = (items, slice(start)), (items, slice(stop, None))
        return self.joined(before, (Items.of(new), slice(None)), after)

    def repeated(self, items: Items, times: int) -> Items:
        """So many copies of a list that tells its items apart."""
        once = items.items or ()
        enough = limits.LIST_ITEMS // max(len(once), 1) + 1  # to describe the items of any number
        made = self.joined((Items.of(once * max(min(times, enough), 0)), slice(None)))
        if made.element is None or times <= enough:
            return made
        return Items.alike(made.element, len(once) * times)

    def concatenated(self, first: Items, second: Items) -> Items:
        length = first.length + second.length
        if first.items is not None and second.items is not None:
            return self.joined((first, slice(None)), (second, slice(None)))
        cause = self.cause("disagreement", "the items of the list differ")
        element, totals = Summary(cause, self._solver.heap).of_lists(first, second, add)
        return Items(None, length, element, None, totals)

    def update(self, target: Abstract, contents: Items | Tensor) -> None:
        """Give a list new items, or a mutable tensor a new shape."""
        if not isinstance(target, Ref):
            return
        now = self._solver.read(target)
        if isinstance(contents, Tensor):
            if isinstance(now, Tensor) and now.shape is not None and now.shape == contents.shape:
                if now.dtype is contents.dtype:
                    return
            contents = contents.without_data()
        cause = self.cause("mutation", "this op changes the object in place")
        self._solver.heap.write(target, contents, cause)

    def shared(self, value: Abstract) -> Abstract:
        """The op's result, as an object that the program may also know by another way."""
        return allocated(self._solver.heap, value, self.op.results[0].type, may_alias=True)

    def escape(self, *values: Abstract) -> None:
        """Code that we cannot see can now reach these values, and change them at any time."""
        cause = self.cause("mutation", "from here on, the object can be changed unseen")
        for value in values:
            self._solver.heap.escape(value, cause)

    # Control flow

    def run(
        self, region: int | Region, args: Sequence[object] = (), *, counts: bool = True
    ) -> list[Abstract]:
        """Solve one of the op's regions, and return the operands of its terminator.

        If this stands for no run of the program, say that it `counts` for nothing in the cost.
        """
        if isinstance(region, int) and region >= len(self.op.regions):
            self.fail(f"the op lacks its region {region}")
        self._solver.solution.followed.add(self.op)
        chosen = self.op.regions[region] if isinstance(region, int) else region
        with self._solver.work_apart() as work:
            found = blocks.run_region(self._solver, chosen, [abstract(arg) for arg in args])
        if counts:
            self._solver.work.append(Entered(chosen, work))
        for last in chosen.exits if self.op.results and not found else ():
            if last.operands and not last.results and not self._solver.options.registry.rule(last):
                message = f"there is no rule for `{last.name}`, which ends a region"
                self.give_up(message, "missing-transfer-function")
        rule = self._solver.options.registry.rule(self.op)
        for route in rule.routes if rule else ():
            if (count := route.yield_count(self.op, chosen)) is not None:
                self.require_exactly(len(found), count, "the number of values that a region yields")
        return found

    def flag(self, condition: Abstract) -> Dim:
        """A bool, or a tensor of one, as a flag. An unknown one gets a symbol."""
        found = converter(Dim)(self.read(condition), self._solver.scope)
        return self.data_dependent(0, 1) if found is UNMET else dims.differs(found, 0)

    def branch(
        self, flag: Dim, then: Callable[[], Values], otherwise: Callable[[], Values]
    ) -> tuple[Abstract, ...]:
        """Take the side that the flag chooses, or else both, and join their results."""
        self._solver.solution.followed.add(self.op)
        return tuple(branches.branch(self._solver, self.op, flag, then, otherwise))

    def perhaps(self, flag: Dim, run: Callable[[], object]) -> None:
        """Solve code that runs only where the flag holds, but is no side of a branch.

        As in a loop, an op that fails there is a conflict.
        """

        def then() -> Values:
            run()
            return ()

        self._solver.solution.followed.add(self.op)
        branches.either_side(self._solver, self.op, flag, then, tuple)

    def loop(
        self, body: loops.Body, initial: Values, *, trips: Dim | None = None, start: Dim = 1
    ) -> tuple[tuple[Abstract, ...], Dim]:
        """Run `body(round, carried) -> (go_on, carried)` at most `trips` times, if `start` holds.

        Returns the carried values after the last round, and how many rounds there were.
        """
        self._solver.solution.followed.add(self.op)
        loop = peeling.PeeledLoop(self._solver, self.op, body, initial, trips, start)
        carried, rounds = loop.solve()
        return tuple(carried), rounds

    def jump(self, successor: int, args: Values, flag: Dim = 1) -> None:
        """Say that a terminator goes to this successor only where the flag holds, and with what."""
        self._solver.jumps[successor] = flag, args

    def call(self, name: str, args: Values, also: Sequence[Value] = ()) -> tuple[Abstract, ...]:
        """Solve a function of the module for these arguments.

        After its results come `also` these values of its body, as they were in this call.
        """
        return tuple(calls.call(self._solver, self.op, name, list(args), also))

    def unreachable(self) -> NoReturn:
        """The program raises here, on purpose."""
        raise Unreachable
