"""The command line's grammar."""

from __future__ import annotations

import argparse

from shapeinfer import __version__, limits


def _input(text: str) -> tuple[str, str]:
    name, equals, type = text.partition("=")
    if not (name and equals):
        raise argparse.ArgumentTypeError(f"{text!r} is not NAME=TYPE, as in x=[batch,128]")
    return name.strip(), type


def _shared() -> argparse.ArgumentParser:
    shared = argparse.ArgumentParser(add_help=False)
    add = shared.add_argument
    add("--input", action="append", default=[], type=_input, metavar="NAME=TYPE",
        help="an argument's type, such as %%arg0=[batch,128] or x=f32[n,3]")  # fmt: skip
    add("--assume", action="append", default=[], metavar="EXPR",
        help="a fact about the inputs' sizes, such as 'batch <= 64'")  # fmt: skip
    add("--ignore-declared", action="store_true", help="believe only the types of the arguments")
    add("--rules", action="append", default=[], metavar="FILE.py", help="load rules of your own")
    add("--budget", type=int, default=limits.CONSTANT_ELEMENTS, metavar="N",
        help="the most elements of a constant to evaluate (default: %(default)s)")  # fmt: skip
    add("--jobs", "-j", type=int, default=1, metavar="N", help="work on N files at a time")
    add("--timeout", type=float, metavar="SECONDS", help="give up on a file after this long")
    return shared


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(
        prog="shapeinfer",
        description="Infer the shapes and dtypes of torch-mlir, MLIR and ONNX programs.",
        epilog="Exit 0: fine. 1: the program has an error. 2: unreadable input or wrong usage.",
    )
    top.add_argument("--version", action="version", version=f"shapeinfer {__version__}")
    commands = top.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str, files: str | None = "+") -> argparse.ArgumentParser:
        made = commands.add_parser(name, parents=[_shared()], help=summary, description=summary)
        made.add_argument("files", nargs=files or 1, metavar="FILE", help="- is standard input")
        return made

    add = command("refine", "write the program with its inferred types").add_argument
    add("-o", "--output", metavar="OUT", help="a file, or a folder (default: standard output)")
    add("--no-fold", action="store_true", help="change types only")
    add("--keep-signatures", action="store_true", help="leave the types of functions as they are")
    add("--bind-symbols", action="store_true", help="also write torch.bind_symbolic_shape ops")

    add = command("infer", "print every value's type").add_argument
    add("--format", choices=["text", "json"], default="text")

    add = command("check", "report what a backend would refuse, and why").add_argument
    add("--format", choices=["text", "json"], default="text")
    return top
