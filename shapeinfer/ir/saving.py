"""Writing files so that nothing is lost: each is a hidden draft until it is whole."""

from __future__ import annotations

import errno
import os
import re
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from shapeinfer.ir.problems import InputError

_MOST_LINKS = 40
_unfinished: set[Path] = set()


def discard_drafts() -> None:
    """For a process that a signal is about to end, with no `finally` run."""
    for path in list(_unfinished):
        with suppress(OSError):
            path.unlink()


class Draft:
    """A hidden file, which is gone after the `with` unless it has been given a name."""

    def __init__(self, path: Path, stream: BinaryIO) -> None:
        self.path, self.stream = path, stream

    def replace(self, target: Path) -> None:
        self.stream.close()
        self.path.replace(target)

    def claim(self, target: Path) -> bool:
        """Take a name unless it is taken. Of all who try at once, one succeeds."""
        self.stream.close()
        try:
            target.touch(0o600, exist_ok=False)
        except FileExistsError:
            return False
        self.path.replace(target)
        return True


@contextmanager
def draft_in(folder: Path, mode: int) -> Iterator[Draft]:
    """The draft has the `mode`, less the umask, before it has any content."""
    path = folder / f".shapeinfer-{os.urandom(6).hex()}"
    try:
        _unfinished.add(path)
        with open(path, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as stream:
            yield Draft(path, stream)
    finally:
        with suppress(OSError):
            path.unlink()
        _unfinished.discard(path)


def is_stream(path: str | os.PathLike[str]) -> bool:
    """Whether what is written there is passed on, as by a pipe, a device or `/dev/stdout`."""
    return bool(_descriptor(path)) or (os.path.exists(path) and not os.path.isfile(path))


def _descriptor(path: str | os.PathLike[str]) -> re.Match[str] | None:
    """The process, if any, and the number of the open file that a path leads to."""
    for _ in range(_MOST_LINKS):
        folder, name = os.path.split(path)
        path = os.path.join(os.path.realpath(folder), name)
        if found := re.fullmatch(r"(?:/dev|/proc/(\d+)(?:/task/\d+)?)/fd/(\d{1,9})", path):
            return found
        if not os.path.islink(path):
            break
        path = os.path.join(os.path.dirname(path), os.readlink(path))
    return None


@contextmanager
def output(path: str | os.PathLike[str], mode: int) -> Iterator[BinaryIO]:
    """A stream that writes to the path. A failure leaves a file that was there as it was."""
    try:
        with _appending(path) if is_stream(path) else _replacing(path, mode) as stream:
            yield stream
    except OSError as error:
        raise InputError(f"cannot write: {error.strerror}", file=os.fspath(path)) from error


def _appending(path: str | os.PathLike[str]) -> BinaryIO:
    found = _descriptor(path)
    if found and found[1] in (None, str(os.getpid())):
        # Opened anew, a log would not be written where its other writers have got to.
        return open(int(found[2]), "wb", closefd=False)
    return open(path, "ab")


@contextmanager
def _replacing(path: str | os.PathLike[str], mode: int) -> Iterator[BinaryIO]:
    target = Path(os.path.realpath(path))
    try:
        old = os.stat(path)
    except FileNotFoundError:
        old = None
    if old and not (old.st_mode & 0o222 and os.access(target, os.W_OK)):  # root may write to any
        raise PermissionError(errno.EACCES, "the file is write-protected")
    if os.path.islink(path) and _is_cached_download(target):
        cause = "this is a link into a download cache, whose files other revisions share"
        raise PermissionError(errno.EACCES, f"{cause}; give the output another name")
    with draft_in(target.parent, 0o600 if old else mode) as draft:
        if old:
            _inherit(draft.path, target, old)
        yield draft.stream
        if old:  # or a power cut could leave neither the old content nor the new
            draft.stream.flush()
            os.fsync(draft.stream.fileno())
        draft.replace(target)


def _is_cached_download(file: Path) -> bool:
    return file.parent.name == "blobs" and file.parent.with_name("snapshots").is_dir()


def _inherit(draft: Path, target: Path, old: os.stat_result) -> None:
    """Give the draft the owner, group and permissions of the file that it will replace."""
    import shutil

    for owner, group in (-1, old.st_gid), (old.st_uid, -1):
        with suppress(OSError):  # only root can give a file away
            os.chown(draft, owner, group)
    with suppress(PermissionError):  # some file systems keep no permissions
        shutil.copystat(target, draft)
        if draft.stat().st_gid != old.st_gid:  # ours must not gain what another group had
            draft.chmod(old.st_mode & (~stat.S_IRWXG | (old.st_mode & stat.S_IRWXO) << 3))
