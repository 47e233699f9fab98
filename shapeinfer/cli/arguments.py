"""The command line's grammar."""

from __future__ import annotations

import argparse
import re
import sys
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NoReturn

from shapeinfer import __version__, limits


class _Parser(argparse.ArgumentParser):
    """Says what is wrong in one line, with the name that comes nearest."""

    def __init__(self, **options: Any) -> None:
        super().__init__(allow_abbrev=False, **options)

    def error(self, message: str) -> NoReturn:
        from shapeinfer.diagnostics.escaping import printable

        self.exit(2, printable(f"error[usage]: {message} (see `{self.prog} --help`)") + "\n")

    def options(self) -> Iterable[str]:
        return re.findall(r"(?<![\w-])--?[a-z][\w-]*", self.format_help())


def _unknown(what: str, name: str, known: Iterable[str]) -> str:
    from difflib import get_close_matches

    nearest = get_close_matches(name, list(known), n=1)
    choices = f"; choose from {', '.join(known)}" if what != "option" else ""
    return f"there is no {what} `{name}`" + (
        f"; did you mean `{nearest[0]}`?" if nearest else choices
    )


def _one_of(what: str, known: Sequence[str], parser: _Parser) -> Callable[[str], str]:
    return lambda name: name if name in known else parser.error(_unknown(what, name, known))


def _input(text: str) -> tuple[str, str]:
    """A name may hold `=` and `:`, and a type may too, but only between brackets."""
    marks = [at for at, character in enumerate(text) if character in "=:"]
    outside = [at for at in marks if not _closes_bracket(text[at:])]
    at = (outside or marks or [0])[-1]
    if not text[:at].strip():
        raise argparse.ArgumentTypeError(f"`{text}` is not NAME=TYPE, as in `x=[batch,128]`")
    return text[:at].strip(), text[at + 1 :]


def _value(text: str) -> tuple[str, str]:
    name, _, literal = text.rpartition("=")
    if not (name.strip() and literal.strip()):
        raise argparse.ArgumentTypeError(f"`{text}` is not NAME=LITERAL, as in `rate=16000`")
    return name.strip(), literal


def _closes_bracket(text: str) -> bool:
    return sum(map(text.count, ")]")) > sum(map(text.count, "(["))


def _number(kind: type[int] | type[float], least: float, most: float) -> Callable[[str], float]:
    def convert(text: str) -> float:
        try:
            if least <= kind(text) <= most:
                return kind(text)
        except ValueError:
            pass
        noun = "a whole number" if kind is int else "a number"
        raise argparse.ArgumentTypeError(f"`{text}` is not {noun} from {least:,} to {most:,}")

    return convert


def _add_shared(command: _Parser) -> None:
    add = command.add_argument_group("options of every command").add_argument
    add("--input", action="append", default=[], type=_input, metavar="NAME=TYPE",
        help="an argument's type, such as %%arg0=[batch,128], x=f32[n,?] or x:1x3x8")  # fmt: skip
    add("--value", action="append", default=[], type=_value, metavar="NAME=LITERAL", dest="values",
        help="an input's contents, such as rate=16000, use_cache=true or grid=[4,6]")  # fmt: skip
    add("--freeze-defaults", action="store_true",
        help="ONNX initializers that are also inputs are constants")  # fmt: skip
    add("--until", action="append", default=[], metavar="VALUE",
        help="make this value an output, and drop what the outputs do not need")  # fmt: skip
    add("--assume", action="append", default=[], metavar="EXPR",
        help="a fact about the inputs' sizes, such as 'batch <= 64'")  # fmt: skip
    add("--deny", action="append", default=[], metavar="KIND",
        help="make warnings of this kind errors, such as pinned-size")  # fmt: skip
    add("--ignore-declared", action="store_true", help="believe only the types of the arguments")
    add("--rules", action="append", default=[], metavar="FILE.py",
        help="run this Python file, and use its rules and contracts")  # fmt: skip
    add("--budget", type=_number(int, 0, 2**31), default=limits.CONSTANT_ELEMENTS, metavar="N",
        help="the most elements of a constant to evaluate (default: %(default)s)")  # fmt: skip
    add("-j", "--jobs", type=_number(int, 1, 1024), default=1, metavar="N",
        help="work on N files at a time")  # fmt: skip
    add("--timeout", type=_number(float, 0.001, 10**6), metavar="SECONDS",
        help="give up on a file after this long")  # fmt: skip


def _parsers() -> tuple[_Parser, dict[str, _Parser]]:
    top = _Parser(
        prog="shapeinfer",
        description="Infer the shapes and dtypes of torch-mlir, MLIR and ONNX programs.",
        epilog="Exit 0: fine. 1: the program has an error. 2: unreadable input or wrong usage.",
    )
    top.add_argument("--version", action="version", version=f"shapeinfer {__version__}")
    commands = top.add_subparsers(dest="command", metavar="COMMAND")

    def command(name: str, summary: str, files: str | int, *formats: str) -> Callable[..., Any]:
        made = commands.add_parser(name, help=summary, description=summary.capitalize() + ".")
        made.add_argument("files", nargs=files, metavar="FILE", help="- is standard input")
        if formats:
            choice = _one_of("format", formats, made)
            made.add_argument(
                "--format", type=choice, choices=formats, default="text", help="default: text"
            )
        _add_shared(made)
        return made.add_argument

    summary = "say which sizes the program accepts, and what it costs"
    add = command("summary", summary, "+", "text", "json")
    add("--function", metavar="NAME", help="default: main, or else the first public one")

    add = command("refine", "write the program with its inferred types", "+")
    add("-o", "--output", metavar="OUT", help="a file, or a folder (default: standard output)")
    add("--no-fold", action="store_true", help="change types only")
    add("--keep-signatures", action="store_true", help="leave the types of functions as they are")
    add("--bind-symbols", action="store_true", help="also write torch.bind_symbolic_shape ops")
    add("--free-batch", metavar="NAME",
        help="make an ONNX model for one sample take a batch of size NAME")  # fmt: skip
    add("--verify", action="store_true",
        help="run an ONNX model before and after, and write nothing if they differ")  # fmt: skip

    command("infer", "print every value's type", "+", "text", "json", "html")

    add = command("check", "say what a backend would refuse, and why", "+", "text", "json", "sarif")
    add("--contract", metavar="NAME",
        help="torch-backend (the default for the torch dialect), iree (for hal types), "
        "ranked (for all else), static, or one from --rules")  # fmt: skip
    add("--profile", metavar="EXPR",
        help="prove that all these sizes run, such as '1 <= seq <= 512'")  # fmt: skip

    add = command("explain", "say why a value has its type, or why it has none", 1)
    add("value", metavar="VALUE", help="such as %%5, or the name of an ONNX tensor")
    add("--function", metavar="NAME", help="default: the first that has such a value")

    summary = "list the ops without a rule; or, given no file, those with one"
    command("coverage", summary, "*", "text", "json", "markdown")
    return top, commands.choices


def parse(argv: Sequence[str] | None) -> argparse.Namespace:
    """Files and options may come in any order."""
    words = list(sys.argv[1:] if argv is None else argv)
    top, commands = _parsers()
    if not words:
        top.print_help(sys.stderr)
        top.exit(2)
    if words[0] not in commands:
        if not words[0].startswith("-") or words[0] == "-":
            top.error(_unknown("command", words[0], commands))
        top.parse_known_args(words[:1])  # `--help` and `--version` end here
        top.error(f"the command comes first: one of {', '.join(commands)}")
    command, rest, args = commands[words[0]], words[1:], argparse.Namespace(command=words[0])
    parse = command.parse_known_args if "--" in rest else command.parse_known_intermixed_args
    for word in parse(rest, args)[1]:
        if word.startswith("-"):
            command.error(_unknown("option", word.partition("=")[0], command.options()))
        command.error(f"`{word}` is one argument too many")
    if args.files.count("-") > 1:
        command.error("standard input can be read only once")
    for option, pairs in (("--input", args.input), ("--value", args.values)):
        names = [name for name, _ in pairs]
        for name in (name for name in names if names.count(name) > 1):
            command.error(f"`{option}` is given twice for `{name}`")
    if "" in (*args.files, getattr(args, "output", None)):
        command.error("the name of a file is empty")
    return args
