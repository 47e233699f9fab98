"""The value that each view holds, at the point that the rewrite has reached.

A write makes the other views of its memory stale. It is carried towards the root only as far as a
later read needs, and a view is made again from its parent where it is next read.
"""

from collections import ChainMap, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count

from shapeinfer.dialects import Rewriter
from shapeinfer.rules import Op, Value
from transfer_functions.torch.building import Builder
from transfer_functions.torch.value_semantics.inverses import Inverse, repeated
from transfer_functions.torch.value_semantics.memory import Memory, View


class Contents:
    def __init__(self, rewriter: Rewriter) -> None:
        self._rewriter = rewriter
        self._versions: ChainMap[Memory, int] = ChainMap()
        self._values: ChainMap[tuple[View, int], Value] = ChainMap()
        self._serials = count(1)
        # From the root down to a view that is up to date. Each of the others holds a value that is
        # right but for the part that the next one covers.
        self._paths: defaultdict[Memory, dict[View, Value]] = defaultdict(dict)

    def _key(self, view: View) -> tuple[View, int]:
        return view, self._versions.get(view.memory, 0)

    def define(self, view: View, value: Value) -> None:
        self._values[self._key(view)] = value

    def restart(self, view: View, value: Value) -> None:
        """Forget what all the other views of this memory hold."""
        self._versions[view.memory] = next(self._serials)
        self.define(view, value)

    def read(self, view: View, before: Op) -> Value:
        path, stale = self._paths[view.memory], []
        while self._key(view) not in self._values and view not in path:
            assert view.parent
            stale.append(view)
            view = view.parent
        self._carry_up(view, before)
        value, build = self._values[self._key(view)], Builder(self._rewriter, before)
        for view in reversed(stale):
            assert view.op
            value = repeated(build, view.op, [value, *view.op.operands[1:]], view.type)
            self.define(view, value)
        return value

    def write(self, view: View, value: Value, before: Op) -> None:
        path, below = self._paths[view.memory], []
        above: View | None = view
        while above and above not in path:
            below.append(above)
            above = above.parent
        if above:
            self._carry_up(above, before)
        for each in reversed(below[1:]):
            path[each] = self.read(each, before)
        path[view] = value
        self.restart(view, value)

    def settle(self, memory: Memory, before: Op) -> None:
        """Carry the last write up to the root, as a branch or a loop that uses the memory needs."""
        if path := self._paths[memory]:
            self._carry_up(next(iter(path)), before)
            path.clear()

    def _carry_up(self, view: View, before: Op) -> None:
        """Make the path end at this view, if it is on it."""
        path, build = self._paths[view.memory], Builder(self._rewriter, before)
        while view in path and next(reversed(path)) is not view:
            part, value = path.popitem()
            whole = part.parent
            assert whole and part.op
            path[whole] = Inverse(build, part.op, path[whole], whole.type).of(value)
            self.define(whole, path[whole])

    @contextmanager
    def region(self) -> Iterator[None]:
        """What is learnt within is forgotten after."""
        outer = self._versions, self._values, self._paths
        self._versions, self._values = self._versions.new_child(), self._values.new_child()
        self._paths = defaultdict(dict)
        yield
        self._versions, self._values, self._paths = outer
