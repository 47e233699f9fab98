"""Any text gives a result or a diagnostic. With atheris, this is also a coverage-guided fuzzer:

python -m tests.fuzz_parsers mlir|size CORPUS_FOLDER examples -max_total_time=600
"""

import sys
from contextlib import suppress
from functools import cache


def survives_mlir(text):
    import shapeinfer

    with suppress(shapeinfer.InputError, shapeinfer.ConflictError):
        program = shapeinfer.parse(text)
        assert str(program) == text
        str(shapeinfer.refine(program))


def survives_size(text):
    from shapeinfer.symbolic import dims
    from shapeinfer.symbolic.parsing import SizeSyntaxError, parse_size

    with suppress(SizeSyntaxError):
        str(parse_size(text, cache(dims.symbol)))


if __name__ == "__main__":
    import atheris

    survives = {"mlir": survives_mlir, "size": survives_size}[sys.argv.pop(1)]
    # The imports of dialects wait for their first use, so this must stay open throughout.
    with atheris.instrument_imports(include=["shapeinfer"]):
        atheris.Setup(sys.argv, lambda data: survives(data.decode(errors="replace")))
        atheris.Fuzz()
