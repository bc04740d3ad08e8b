from typing import get_args

import pytest

from cluedin_steward.job.definition import StepName
from tests.support.fields import cleaned

EXAMPLES = {
    "type": {" As it IS ": " As it IS "},
    "lower": {"ÄDA İ ΟΔΟΣ": "ÄDA İ ΟΔΟΣ".lower(), "ADA": "ada"},
    "strip_urls": {"See https://tern.example/a?b=1, or WWW.tern.example.": "See , or ."},
    "strip_html": {
        '<p class="a>b">One</p><p>T<b>w</b>o &amp; three</p><script>x<y</script><!---->': "One Two & three",
        "1 < 2 and 3 > 2, <ada@tern.example>": "1 < 2 and 3 > 2, <ada@tern.example>",
        "<br/>": None,
    },
    "drop_non_ascii": {"Café 東京!": "Caf !"},
    "transliterate": {"Café Щука": "Cafe Shchuka"},
    "drop_control": {"a\0b\u200bc\r\nd": "abc d"},
    "strip_symbols": {"It's €5 ❤️ हिन्दी!": "Its 5  हिन्दी"},
    "collapse_punctuation": {"Wow!!! Really?? Good... ok?!": "Wow! Really? Good. ok?!"},
    "strip_digits": {"R2D2 ٣": "RD "},
    "squeeze_spaces": {" a \t b\u00a0c\n": "a b c", "  ": None},
}


@pytest.mark.parametrize("step", get_args(StepName))
def test_each_step_does_its_one_thing(step):
    assert cleaned("raw", [*EXAMPLES[step], None], normalize=[step]) == [*EXAMPLES[step].values(), None]


def test_steps_run_in_order_with_replacements():
    steps = ["lower", {"pattern": r"^(\w+), (\w+)$", "replace": r"\2 \1"}, {"pattern": "h"}]
    assert cleaned("text", ["Hall, Ada"], normalize=steps) == ["ada all"]


def test_a_pattern_that_would_backtrack_for_ever_finishes():
    value = "a" * 50_000 + "!"
    assert cleaned("raw", [value], normalize=[{"pattern": "(a+)+$"}]) == [value]
