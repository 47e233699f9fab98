"""The names in a function. Results such as `%r#0` and `%r#1` share one, which new ones avoid."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from shapeinfer.ir import Op, Region, Value


def namespaces_of(ops: Iterable[Op]) -> list[str]:
    """In the order in which they first appear."""
    names = dict.fromkeys([op.name for op in ops])
    return list(dict.fromkeys(name.partition(".")[0] for name in names))


def _stems(values: Iterable[Value]) -> Iterable[str]:
    return {value.name.partition("#")[0] for value in values}


def names_in(region: Region) -> Iterator[str]:
    """One for each definition, however deep: in unread text too, and in inner functions."""
    for block in region.blocks:
        yield from _stems(block.args)
        for op in block.ops:
            yield from _stems(op.results)
            if op.unread:
                yield from op.unread.names
            for inner in op.regions:
                yield from names_in(inner)


def names_around(op: Op) -> Iterator[str]:
    """Those defined before the op. A function cannot use them, but may not hide them either."""
    if op.parent:
        yield from _stems(op.parent.args)
        for earlier in [each for each in op.parent.ops if each.results and each.start < op.start]:
            yield from _stems(earlier.results)
    if op.enclosing:
        yield from names_around(op.enclosing)
