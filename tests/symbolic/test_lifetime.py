"""Sizes go with their symbols, and travel in pickles."""

import gc
import pickle
import subprocess
import sys
import warnings
import weakref

import sympy

from shapeinfer.symbolic import Fact, Scope, dims
from shapeinfer.symbolic.parsing import parse_size


class Origin:
    pass


def test_nothing_keeps_a_symbol_alive():
    older, origin = dims.symbol("m"), Origin()
    n = dims.symbol("n", origin=origin)
    later = dims.placeholder("made after the symbol")
    size = dims.minimum((n * older + n) // (older + 1), 8) * (later + n) + n * n % 3
    Scope().learn(Fact(">=", size - 2))
    assert str(size) and size.subs(n, 2) is not None and sympy.latex(size) and pickle.dumps(size)
    alive = weakref.ref(origin)
    del n, size, origin
    gc.collect()
    assert alive() is None


def long_size():
    m, n = dims.symbol("m"), dims.symbol("n", 1)
    size = n * m + dims.select(dims.less(n, m), n % m, n // 2)
    for link in range(40):
        size = dims.maximum(size, m + link) // 2 + n
    return size


def test_a_size_comes_back_from_a_pickle_as_itself():
    size = long_size() + dims.placeholder("index")
    assert pickle.loads(pickle.dumps(size)) is size


def test_sizes_keep_their_symbols_and_definitions_in_another_process():
    m, n, size = dims.symbol("m"), dims.symbol("n", 2, 9), long_size()
    script = """import pickle, sys
from shapeinfer.symbolic import dims
total, n, size = map(pickle.loads, pickle.load(sys.stdin.buffer))
print(total, total - n, dims.bounds(n), dims.evaluate(size, {"m": 3, "n": 50}), sep="; ")"""
    sent = pickle.dumps([pickle.dumps(each) for each in (m * n + n, n, size)])
    done = subprocess.run([sys.executable, "-c", script], input=sent, capture_output=True)
    number = dims.evaluate(size, {"m": 3, "n": 50})
    assert done.stdout.decode() == f"{m * n + n}; m*n; (2, 9); {number}\n", done.stderr


def test_parsing_needs_no_filter_for_warnings():
    with warnings.catch_warnings(action="error"):
        assert parse_size("1if 0else 2", dims.symbol) == 2
