"""What becomes of a file that is there, and of who may read it."""

import os

import pytest

import shapeinfer
from tests.command import ATTENTION


@pytest.fixture
def path(tmp_path):
    (path := tmp_path / "a.mlir").write_text(ATTENTION.read_text())
    return path


def refine(source, target):
    shapeinfer.refine(shapeinfer.load(source)).save(target)


def mode(path):
    return path.stat().st_mode & 0o777


def test_a_write_protected_file_stays(path):
    path.chmod(0o444)
    with pytest.raises(shapeinfer.InputError, match="write-protected"):
        refine(path, path)
    assert (os.listdir(path.parent), path.read_text()) == (["a.mlir"], ATTENTION.read_text())


@pytest.mark.parametrize("bits", [0o600, 0o664, 0o755], ids=oct)
def test_a_replaced_file_keeps_its_mode_and_is_new(path, bits):
    path.chmod(bits)
    os.utime(path, (0, 0))
    refine(ATTENTION, path)
    assert mode(path) == bits and path.stat().st_mtime > 0


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
def test_a_replaced_file_keeps_its_owner(path):
    os.chown(path, 4321, 4322)
    refine(path, path)
    assert (path.stat().st_uid, path.stat().st_gid) == (4321, 4322)


@pytest.mark.parametrize("bits", [0o600, 0o400], ids=oct)
def test_what_a_private_file_is_refined_into_is_private(path, bits):
    path.chmod(bits)
    refine(path, out := path.with_name("b.mlir"))
    assert mode(out) == 0o600


def test_a_link_is_written_through(path):
    (link := path.with_name("link")).symlink_to(path.name)
    refine(link, link)
    assert link.is_symlink() and path.read_text() != ATTENTION.read_text()


def test_a_loop_of_links_is_an_error(path):
    (link := path.with_name("link")).symlink_to("link")
    with pytest.raises(shapeinfer.InputError, match="cannot write"):
        refine(path, link)
