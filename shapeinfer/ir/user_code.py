"""Turns a failure of a user's code into an error that names its file and line."""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

from shapeinfer.ir.problems import InputError, Location

F = TypeVar("F", bound=Callable[..., Any])

BUILT_IN = "transfer_functions"  # the package of the dialects that come with shapeinfer


def user_error(error: BaseException, file: str) -> InputError:
    """The exception, at the last line of `file` that it passed through."""
    from traceback import extract_tb

    lines = [frame.lineno for frame in extract_tb(error.__traceback__) if frame.filename == file]
    text = str(error)
    if isinstance(error, SyntaxError) and error.filename == file:
        lines, text = [error.lineno], error.msg
    location = Location(lines[-1] if lines else None)
    return InputError(f"{type(error).__name__}: {text}", file=file, location=location)


def error_at(function: Callable[..., Any], message: str) -> InputError:
    """An error that points at the function's definition."""
    code = getattr(function, "__code__", None)
    file, line = (code.co_filename, code.co_firstlineno) if code else (None, None)
    return InputError(message, file=file, location=Location(line))


def guarded(
    function: F,
    returns: Any = object,
    what: str = "",
    passing: tuple[type[Exception], ...] = (),
) -> F:
    """The function, but that a crash or a result that is no `returns` is blamed on its author.

    Our own exceptions pass, and a crash of our own code stays an internal error.
    """
    if _is_ours(function) or not hasattr(function, "__code__"):
        return function

    @wraps(function)
    def call(*args: Any) -> Any:
        try:
            result = function(*args)
        except Exception as error:
            if _is_ours(type(error)) or isinstance(error, (MemoryError, *passing)):
                raise
            raise user_error(error, function.__code__.co_filename) from error
        if not isinstance(result, returns):
            message = f"`{function.__name__}` must return {what}, not {type(result).__name__}"
            raise error_at(function, message)
        return result

    return cast(F, call)


def _is_ours(defined: object) -> bool:
    package = (getattr(defined, "__module__", None) or "").partition(".")[0]
    return package in ("shapeinfer", BUILT_IN)
