"""Sizes and conditions from text, in the syntax in which we print them. Nothing is executed."""

from __future__ import annotations

import ast
import keyword
import operator
import re
import threading
from collections.abc import Callable, Collection, Mapping
from functools import reduce

from shapeinfer.symbolic import dims
from shapeinfer.symbolic.dims import Dim

LONGEST = 2000
_ALLOWED = "it may hold only integers, names, + - * // %, min, max and comparisons"
_NUMBER = re.compile("[1-9][0-9]{0,20}")
# Python warns of odd escapes in strings and of `1if`, and only the whole process can silence that.
_QUOTE = re.compile("['\"]")
_NUMBER_BEFORE_KEYWORD = re.compile(r"\b(\d[\w.]*?)(?=and|else|for|i[fns]|not|or)")
_WORD = re.compile(r"(?<![\w.])[^\W\d](?:[\w.]*\w)?(?![\w(])")
_OWN_WORDS = ("and", "or", "not", "if", "else", "in")
_parsing = threading.Lock()  # some releases of Python count the depth of all threads' trees as one

Binary = Callable[[Dim, Dim], Dim]
_OPERATORS: dict[type, Binary] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Eq: dims.equals,
    ast.NotEq: dims.differs,
    ast.GtE: dims.at_least,
    ast.LtE: lambda a, b: dims.at_least(b, a),
    ast.Lt: dims.less,
    ast.Gt: lambda a, b: dims.less(b, a),
}
_FUNCTIONS: dict[str, Binary] = {"min": dims.minimum, "max": dims.maximum}


class SizeSyntaxError(ValueError):
    """The text is not a size."""


def parse_size(text: str, symbol: Callable[[str], Dim]) -> Dim:
    """`symbol` gives the size that a name stands for. A condition comes back as a flag."""
    if len(text) > LONGEST:
        raise SizeSyntaxError(f"it is longer than {LONGEST} characters")
    if _NUMBER.fullmatch(text):  # as most are, and a model may have thousands of inputs
        return int(text)
    if _QUOTE.search(text):
        raise SizeSyntaxError(_ALLOWED)
    try:
        with _parsing:
            tree = ast.parse(_NUMBER_BEFORE_KEYWORD.sub(r"\1 ", text.strip()), mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        hint = "; `==` compares" if re.search(r"(?<![=!<>])=(?!=)", text) else ""
        raise SizeSyntaxError(f"it is not an expression{hint}") from error
    try:
        return _size(tree, symbol)
    except ZeroDivisionError as error:
        raise SizeSyntaxError("it divides by 0") from error
    except RecursionError as error:
        raise SizeSyntaxError("it is nested too deeply") from error


def parse_named(text: str, sizes: Mapping[str, Dim]) -> Dim:
    """As `parse_size`, with names as a file has them. Raises KeyError for one that is not there.

    A name such as `seq len` or `batch-size` stands as it is, or in quotes. Only in quotes if it
    could also be arithmetic on other names, as `past + 1` is where there is a `past`.
    """
    plain, meant = _with_identifiers(text, sizes)
    return parse_size(plain, lambda name: sizes[meant.get(name, name)])


def names_in(text: str, known: Collection[str]) -> list[str]:
    """The names that `parse_named` would look up, whether they are known or not."""
    plain, meant = _with_identifiers(text, known)
    words = (word for word in _WORD.findall(plain) if word not in _OWN_WORDS)
    return list(dict.fromkeys(meant.get(word, word) for word in words))


def respelled(text: str, names: Mapping[str, str], quotes: str = "'\"") -> str:
    """A printed size, with the file's own `names` in the place of our identifiers."""

    def spelling(word: re.Match[str]) -> str:
        name = names.get(word[0], word[0])
        if word[0] in (text, name) or (name.isidentifier() and name not in _OWN_WORDS):
            return name
        if not _may_stand_bare(name, names.values()):  # `224` must not be read as a number
            quote = next((each for each in quotes if each not in name), quotes[0])
            return quote + name + quote
        return name if re.fullmatch(r"[\w.]+", name) else f"({name})"

    return _WORD.sub(spelling, text)


def in_identifiers(text: str, identifiers: Mapping[str, str]) -> str:
    """The reverse of `respelled`: a user's text, with identifiers for the file's names."""
    plain, meant = _with_identifiers(text, identifiers)
    return respelled(plain, {made: identifiers[name] for made, name in meant.items()})


def _with_identifiers(text: str, known: Collection[str]) -> tuple[str, dict[str, str]]:
    """The text with a new identifier for each known name in it, and what those stand for."""
    found = sorted((name for name in known if name.strip() and name in text), key=len, reverse=True)
    quoted = [f"{quote}{re.escape(name)}{quote}" for name in found for quote in "'\"`"]
    bare = [rf"(?<![\w.]){re.escape(n)}(?![\w.(])" for n in found if _may_stand_bare(n, known)]
    meant: dict[str, str] = {}
    stem = "n"
    while stem in text:
        stem += "_"

    def identifier(name: re.Match[str]) -> str:
        meant[made := f"{stem}{len(meant)}"] = name[0] if name[0] in known else name[0][1:-1]
        return f" {made} "

    return (re.sub("|".join(quoted + bare), identifier, text) if found else text), meant


def _may_stand_bare(name: str, known: Collection[str]) -> bool:
    """Whether it can mean nothing else, and is not read rightly as it is."""
    if name.isidentifier():
        is_plain = name.isascii() and not keyword.iskeyword(name) and name not in _FUNCTIONS
        return not is_plain and name not in _OWN_WORDS
    is_arithmetic = re.fullmatch(r"[\w\s()+\-*/%,<>=!]+", name) and not re.search(r"\w\s+\w", name)
    others = re.findall(r"\w+", name)
    return not (is_arithmetic and all(w in known or w in _FUNCTIONS or w.isdigit() for w in others))


def _size(node: ast.expr, symbol: Callable[[str], Dim]) -> Dim:
    def flag(condition: ast.expr) -> Dim:
        return dims.differs(_size(condition, symbol), 0)

    match node:
        case ast.Constant(value=int(number)):
            return int(number)
        case ast.Name(id=name):
            return symbol(name)
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            return -_size(operand, symbol)
        case ast.UnaryOp(op=ast.Not(), operand=operand):
            return 1 - flag(operand)
        case ast.BinOp(left=left, op=op, right=right) if type(op) in _OPERATORS:
            return _OPERATORS[type(op)](_size(left, symbol), _size(right, symbol))
        case ast.Compare(left=left, ops=ops, comparators=others):
            if all(type(op) in _OPERATORS for op in ops):
                sides = [_size(side, symbol) for side in (left, *others)]
                pairs = zip(ops, sides, sides[1:])
                return dims.all_of(*(_OPERATORS[type(op)](a, b) for op, a, b in pairs))
        case ast.BoolOp(op=op, values=values):
            return (dims.all_of if isinstance(op, ast.And) else dims.any_of)(*map(flag, values))
        case ast.IfExp(test=test, body=yes, orelse=no):
            return dims.select(flag(test), _size(yes, symbol), _size(no, symbol))
        case ast.Call(func=ast.Name(id=name), args=args, keywords=[]):
            if name in _FUNCTIONS and args:
                return reduce(_FUNCTIONS[name], (_size(arg, symbol) for arg in args))
    raise SizeSyntaxError(_ALLOWED)
