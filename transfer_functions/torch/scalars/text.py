"""Strings and devices. Programs compare them to choose a branch, and format them for errors."""

from collections.abc import Sequence

from shapeinfer.rules import Abstract, Context
from transfer_functions.torch import TORCH

LONGEST = 1 << 12  # a few additions could otherwise fill the memory


@TORCH.rule("aten.eq.str", "aten.eq.device")
def equal(cx: Context, a: str, b: str) -> bool:
    return a == b


@TORCH.rule("aten.ne.str", "aten.ne.device")
def differ(cx: Context, a: str, b: str) -> bool:
    return a != b


@TORCH.rule("aten.len.str")
def length(cx: Context, s: str) -> int:
    """TorchScript counts bytes."""
    return len(s.encode(errors="surrogateescape"))


@TORCH.rule("aten.__contains__.str_list")
def contains(cx: Context, list: Sequence[str], item: str) -> bool:
    return item in list


@TORCH.rule("aten.add.str")
def add(cx: Context, a: str, b: str) -> str:
    return a + b if len(a) + len(b) <= LONGEST else cx.give_up("the string is too long", "limit")


@TORCH.rule("aten.str", "aten.format", "aten.join", "aten.percentFormat")
def formatted(cx: Context) -> Abstract:
    """A message decides nothing."""
    return cx.unknown()


@TORCH.rule("aten.Int.str", "aten.Float.str")
def parsed(cx: Context) -> Abstract:
    cx.may_fail_on_contents()
    return cx.unknown()
