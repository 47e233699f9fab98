"""Holds the report of `infer` against one run."""

from contextlib import suppress

import numpy as np

from tests.extremes.writer import MOST_ELEMENTS


def fits_memory(seen):
    """Whether the run is one that the analysis speaks of."""
    sizes = (np.maximum(np.shape(each), 1) for each in seen.values())
    return all(np.prod(each, dtype=object) <= MOST_ELEMENTS for each in sizes)


def _claims(entries, seen):
    """Each size and integer that is stated, with its value in the run."""
    for name, real in seen.items():
        entry = entries[name]
        if entry["dtype"]:
            assert entry["dtype"] == real.dtype.name, name
        if entry["shape"] is not None:
            assert len(entry["shape"]) == real.ndim, name
            yield from (
                (name, *pair) for pair in zip(entry["shape"], real.shape) if pair[0] is not None
            )
        kind, _, said = entry.get("value", "").partition(" ")
        if kind in ("int", "bool") and said not in ("", "?"):
            yield name, {"true": 1, "false": 0}.get(said, said), int(real)


def assert_true_report(report, inputs, seen):
    """`inputs` and `seen` give an array for the name of a value. Inputs bind the symbols."""
    entries = report["functions"]["main"]["values"]
    symbols = {}

    def bind(claims):
        for _, said, real in claims:
            if str(said).isidentifier() and said not in report["definitions"]:
                symbols.setdefault(said, real)
        for name, text in report["definitions"].items():
            with suppress(NameError, ZeroDivisionError):
                symbols[name] = eval(text, {}, symbols)

    bind(_claims(entries, inputs))
    for each in report["constraints"]:
        assert each["conditional"] or eval(each["condition"], {}, symbols), (each, symbols)
    if all(eval(condition, {}, symbols) for condition in report["provided"]):
        bind(claims := list(_claims(entries, seen)))
        for name, said, real in claims:
            with suppress(NameError):  # a symbol that stands nowhere alone
                assert eval(str(said), {}, symbols) == real, f"{name}: {said}, {real}, {symbols}"
