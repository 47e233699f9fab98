"""Strings and devices. Programs compare them to choose a branch, and format them for errors."""

from collections.abc import Sequence

from shapeinfer.rules import Abstract, Context, rule

LONGEST = 1 << 12  # a few additions could otherwise fill the memory


@rule("aten.eq.str", "aten.eq.device")
def equal(cx: Context, a: str, b: str) -> bool:
    return a == b


@rule("aten.ne.str", "aten.ne.device")
def differ(cx: Context, a: str, b: str) -> bool:
    return a != b


@rule("aten.len.str")
def length(cx: Context, s: str) -> int:
    """TorchScript counts bytes."""
    return len(s.encode(errors="surrogateescape"))


@rule("aten.__contains__.str_list")
def contains(cx: Context, list: Sequence[str], item: str) -> bool:
    return item in list


@rule("aten.add.str")
def add(cx: Context, a: str, b: str) -> str:
    return a + b if len(a) + len(b) <= LONGEST else cx.give_up("the string is too long", "limit")


@rule("aten.str", "aten.format", "aten.join", "aten.percentFormat")
def formatted(cx: Context) -> Abstract:
    """A message decides nothing."""
    return cx.unknown()


@rule("aten.Int.str", "aten.Float.str")
def parsed(cx: Context) -> Abstract:
    cx.may_fail()
    return cx.unknown()
