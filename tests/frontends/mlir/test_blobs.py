"""Long hex strings are kept out of the text, and nobody can tell."""

import pickle
import tracemalloc

import numpy as np
import pytest

import shapeinfer
from shapeinfer import frontends
from shapeinfer.frontends.mlir.blobs import abridged, whole
from shapeinfer.registry import Registry
from tests.command import run


def text_with(count):
    """Tables, inline and as a resource, whose middles are the sizes of the results."""
    digits = np.arange(count, dtype="<i8").tobytes().hex().upper()
    table = f"tensor<{count}xi64>"
    return f"""// \U0001f642
func.func @main() -> (tensor<?x?xf32>, {table}, {table}) {{
  %a = arith.constant dense<"0x{digits}"> : {table} %at = arith.constant 500 : index
  %b = arith.constant dense_resource<b> : {table}
  %m = tensor.extract %a[%at] : {table}
  %n = tensor.extract %b[%at] : {table}
  %rows = arith.index_cast %m : i64 to index
  %columns = arith.index_cast %n : i64 to index
  %y = tensor.empty(%rows, %columns) : tensor<?x?xf32>
  return %y, %a, %b : tensor<?x?xf32>, {table}, {table}
}}
{{-# dialect_resources: {{ builtin: {{ b: "0x08000000{digits}" }} }} #-}}
"""


TEXT = text_with(1000)


def read(text):
    return frontends.read_bytes(text.encode(), "<text>", Registry())


def test_the_digits_are_left_out_and_come_back():
    text = abridged(TEXT.encode())
    assert len(text) < 3000
    assert whole(text) == str(read(TEXT)) == str(pickle.loads(pickle.dumps(read(TEXT)))) == TEXT


def test_elements_are_read_from_the_part_that_is_left_out():
    assert str(shapeinfer.infer(read(TEXT))["%y"]) == "f32[500, 500]"


def test_refining_gives_what_it_gives_for_the_whole_text():
    expected = str(shapeinfer.refine(shapeinfer.parse(TEXT)))
    assert run("refine", "-", stdin=TEXT.encode()).out == expected != TEXT
    assert str(shapeinfer.refine(read(TEXT))) == expected


@pytest.mark.parametrize(
    ("old", "new"), [("%at = arith", "%at = = arith"), ("F401", "F4\n01")], ids=["after", "inside"]
)
def test_an_error_is_where_it_is_in_the_file(old, new):
    errors = []
    for reader in (read, shapeinfer.parse):
        with pytest.raises(shapeinfer.InputError) as caught:
            reader(TEXT.replace(old, new))
        errors.append(str(caught.value))
    assert errors[0] == errors[1]


def test_bytes_that_are_no_text_are_found_on_their_line():
    with pytest.raises(shapeinfer.InputError, match="see line 13"):
        frontends.read_bytes(TEXT.encode() + b"\xff", "file", Registry())


def test_weights_are_held_once(tmp_path):
    (path := tmp_path / "a.mlir").write_text(text_with(1_000_000), "utf-8")
    shapeinfer.refine(shapeinfer.load(path))  # for the imports
    tracemalloc.start()
    shapeinfer.refine(shapeinfer.load(path)).save(tmp_path / "b.mlir")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.25 * path.stat().st_size
