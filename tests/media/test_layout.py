import pytest

from arena.media.text.layout import laid_out_json
from arena.media.text.rendering import render


def test_json_is_laid_out_with_every_value_as_it_was_written():
    text = r'{"n":123456789012345678901234567890,"n":[1.10,1e999,{}],"s":"\u0068, \"[x]\": *y*"}'
    assert laid_out_json(text).splitlines() == [
        "{",
        '  "n": 123456789012345678901234567890,',
        *('  "n": [', "    1.10,", "    1e999,", "    {}", "  ],"),
        r'  "s": "\u0068, \"[x]\": *y*"',
        "}",
    ]
    assert render(text) == render(f"```json\n{text}\n```")


@pytest.mark.parametrize("text", ['{"a": 1,}', "[1] is the source", "[" * 50_000 + "]" * 50_000, "12"], ids=len)
def test_anything_else_stays_text(text):
    assert laid_out_json(text) is None


def test_a_patch_is_coloured_and_keeps_its_signs():
    html = render("--- a/x.py\n+++ b/x.py\n@@ -1 +1 @@\n- old\n+ new\n")
    assert '<span class="gd">- old</span>' in html
    assert '<span class="gi">+ new</span>' in html
