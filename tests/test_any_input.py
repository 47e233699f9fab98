import re
from pathlib import Path

from hypothesis import assume, given, settings
from hypothesis import strategies as st

from tests.fuzz_parsers import survives_mlir, survives_size

EXAMPLES = [path.read_text() for path in sorted(Path(__file__).parents[1].glob("examples/*.mlir"))]
NUMBERS = ["0", "1", "-1", "7", "9223372036854775807", "-9223372036854775808", "9" * 30]
PIECES = [*"nm()+-*%,<=> 012", "//", "min(", "max(", " if ", " else ", " and ", "**", "9" * 30]


@settings(max_examples=5 * settings.default.max_examples)
@given(st.sampled_from(EXAMPLES), st.data())
def test_an_example_with_some_words_swapped_is_refined_or_refused(text, data):
    """Most such programs still parse, so the nonsense reaches the rules and the rewrites."""
    pattern = data.draw(st.sampled_from([r"%\w+", r"-?\d+", r"\w+\.\w[\w.]*", r"\S*tensor\S*"]))
    pieces = re.split(f"({pattern})", text)
    assume(pieces[1:])
    words = (
        NUMBERS
        if "d" in pattern
        else re.findall(pattern, text if "%" in pattern else "".join(EXAMPLES))
    )
    for _ in range(data.draw(st.integers(1, 3))):
        pieces[2 * data.draw(st.integers(1, len(pieces) // 2)) - 1] = data.draw(
            st.sampled_from(words)
        )
    survives_mlir("".join(pieces))


@given(st.text() | st.lists(st.sampled_from(PIECES)).map("".join))
def test_any_text_is_a_size_or_is_refused(text):
    survives_size(text)
