"""Lists and tensors that can change. Values refer to them, and read them as they are at the use.

Each object is a `Ref`. Two that may be the same object are linked into one group, as when a branch
yields either. All whose origin we cannot tell share the untracked group. A write gives its object
the new contents, and makes the others of its group escape. An object also escapes when code that
we cannot see may reach it, and with it its group and all that it holds. From then on the heap
knows only a tensor's dtype. Groups never part and escapes are final: a trial takes back contents
alone. Shared memory is not modelled, so a write into any tensor forgets the elements of all the
mutable ones.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import count

from shapeinfer.domain.values import Abstract, Items, Maybe, Tensor, Tuple
from shapeinfer.ir import Cause

Snapshot = dict["Ref", Abstract]  # what some objects hold at one time


class Ref(Abstract):
    """One mutable object. It may be the same object as any other in its `group`."""

    __slots__ = ("contents", "escaped", "group", "reshaped", "serial", "watched")

    def __init__(self, contents: Abstract, serial: int) -> None:
        self.contents, self.serial = contents, serial
        self.group: list[Ref] | None = None
        self.escaped: Cause | None = None  # code that we cannot see may change it at any time
        self.reshaped: Cause | None = None  # its type is not the same throughout its life
        self.watched = False  # whether it has been read as an item of another value


class Heap:
    def __init__(self) -> None:
        self._serials = count()
        self.version = object()  # another whenever a watched object has changed
        self._journals: list[tuple[int, Snapshot]] = []
        self._with_elements: list[Ref] = []
        self.writes = 0  # how often elements have been forgotten
        self._summaries: dict[Ref, None] = {}
        # Whatever comes from outside, or out of a list whose items we do not tell apart.
        self._untracked = self.allocate(Tensor())
        self.losses: list[int] = []  # the objects that have escaped or been linked, by serial

    def allocate(self, contents: Abstract, *, may_alias: bool = False) -> Ref:
        """With `may_alias`, it may be an object that we already know by another way."""
        ref = Ref(contents, next(self._serials))
        self._note(ref)
        if may_alias:
            self.link(ref, self._untracked)
        return ref

    def next_serial(self) -> int:
        return next(self._serials)

    def changed(self, ref: Ref) -> None:
        if ref.watched:
            self.version = object()

    def _note(self, ref: Ref) -> None:
        self.changed(ref)
        contents = ref.contents
        if isinstance(contents, Tensor) and (contents.data or contents.bounds):
            self._with_elements.append(ref)
        elif isinstance(contents, Items) and contents.items is None:
            self._summaries[ref] = None

    def store(self, ref: Ref, contents: Abstract) -> None:
        """Change this object alone."""
        if self._journals and ref.serial < self._journals[-1][0]:
            self._journals[-1][1].setdefault(ref, ref.contents)
        ref.contents = contents
        self._note(ref)

    def write(self, ref: Ref, contents: Abstract, cause: Cause) -> None:
        """Change a list's items or a tensor's shape. What may be the same object is forgotten."""
        if ref.escaped:
            self.escape(contents, cause)
        self.store(ref, contents)
        if isinstance(contents, Tensor):
            ref.reshaped = cause
        for other in ref.group or ():
            if other is not ref:
                self.escape(contents, cause)
                self._lose(other, cause)
        self._forget_listed_shapes(ref, cause)

    def forget_elements(self) -> None:
        """Something was written into a tensor, with which any other may share its memory."""
        self.writes += 1
        refs, self._with_elements = self._with_elements, []
        for ref in refs:
            if isinstance(ref.contents, Tensor) and (ref.contents.data or ref.contents.bounds):
                self.store(ref, ref.contents.without_data())

    def link(self, a: Ref, b: Ref) -> None:
        """The two may be one object."""
        if a is b or (a.group is not None and a.group is b.group):
            return
        small, large = sorted((a.group or [a], b.group or [b]), key=len)
        # The younger side dates the loss: a loop ignores links to objects made inside it.
        self.losses.append(max(small[0].serial, large[0].serial))
        for ref in (large[0], *small):
            ref.group = large
        joint = len(large)
        large += small
        if large[joint].serial < large[0].serial:  # a group's oldest member comes first
            large[0], large[joint] = large[joint], large[0]
        if cause := a.escaped or b.escaped:
            self.escape(a, cause)

    def lose_track(self, ref: Ref) -> None:
        """The tensor can now be reached in ways that we do not follow."""
        self.link(ref, self._untracked)

    def escape(self, value: Abstract, cause: Cause) -> None:
        for ref in refs_in(value):
            self._forget_listed_shapes(ref, cause)
            for member in ref.group or [ref]:
                self._lose(member, cause)

    def _lose(self, ref: Ref, cause: Cause) -> None:
        if not ref.escaped:
            ref.escaped = ref.reshaped = cause
            self.changed(ref)
            self.losses.append(ref.serial)
            self.escape(ref.contents, cause)
            if isinstance(ref.contents, Items) and isinstance(ref.contents.element, Tensor):
                self.escape(self._untracked, cause)

    def _forget_listed_shapes(self, ref: Ref, cause: Cause) -> None:
        """An untracked tensor may be an item of any list that does not tell its tensors apart."""
        if ref.group is not None and ref.group is self._untracked.group:
            summaries, self._summaries = self._summaries, {}
            for listed in summaries:
                items = listed.contents
                if isinstance(items, Items) and isinstance(items.element, Tensor):
                    self._lose(listed, cause)

    @contextmanager
    def trial(self) -> Iterator[Snapshot]:
        """Undo the changes to older objects. Their new contents are in the dict afterwards."""
        before: Snapshot = {}
        after: Snapshot = {}
        self._journals.append((next(self._serials), before))
        try:
            yield after
        finally:
            self._journals.pop()
            for ref, contents in before.items():
                after[ref], ref.contents = ref.contents, contents
                self._note(ref)


def refs_in(value: Abstract) -> Iterator[Ref]:
    if isinstance(value, Ref):
        yield value
    elif isinstance(value, Items) and value.kinds.isdisjoint((Ref, Items, Tuple, Maybe)):
        return
    elif isinstance(value, Items | Tuple):
        for item in value.items or ():
            yield from refs_in(item)
    elif isinstance(value, Maybe):
        yield from refs_in(value.value)


def tensors_in(values: Iterable[Abstract]) -> Iterator[Ref]:
    """The mutable tensors among the values, and among the items of those that are lists."""
    for value in values:
        listed = refs_in(value.contents) if isinstance(value, Ref) else ()
        yield from (ref for ref in (*refs_in(value), *listed) if isinstance(ref.contents, Tensor))
