import pytest

from testbed.layouts import PAIR, battle
from testbed.reading import read, refusal


def test_an_unknown_layout_lists_what_was_found_and_needed_and_how_to_map_it(saved):
    message = refusal(saved("ask,reply\nWhy?,So.\n"))
    assert "Columns found: 'ask' and 'reply'. Outputs need 'output'" in message
    assert "--column FIELD=HEADER" in message


@pytest.mark.parametrize(
    "content",
    [
        "A title\nAsk;Reply;output\nWhy?;So.;no\n",
        '[{"ask": "Why?", "reply": "So.", "output": "no"}]',
        '{"ask": ["Why?"], "reply": ["So."]}',
        '{"rows": [{"ask": "Why?", "reply": "So."}]}',
    ],
)
def test_a_mapped_column_goes_before_one_with_the_fields_own_name(saved, content):
    [record] = read(saved(content), columns={"prompt": "ask", "output": "reply"}).outputs
    assert (record.conversation[0].content, record.output) == ("Why?", "So.")


def test_a_mapped_column_loses_its_usual_meaning(saved):
    [record] = read(saved("prompt,output\n8,So.\n"), columns={"prompt_id": "prompt"}).outputs
    assert (record.prompt_id, record.conversation) == ("8", None)


def test_a_mapping_adds_to_another_tools_layout_unless_it_names_the_output(lines):
    result = read(lines(battle(language="Greek")), columns={"category": "language"})
    assert (result.outputs[0].category, len(result.votes)) == ("Greek", 1)
    result = read(lines(PAIR), columns={"output": "rejected"}, variant="heron")
    assert ([each.output for each in result.outputs], result.votes) == (["No."], [])


def test_a_mapping_serves_the_files_that_have_its_column(saved):
    votes = saved("left,right,pick\nheron,plover,left\n", "votes.csv")
    result = read(saved("prompt,output\nWhy?,So.\n"), beside=[votes], columns={"winner": "pick"})
    assert (len(result.outputs), len(result.votes)) == (1, 1)


def test_given_sides_serve_only_votes_that_name_none(saved):
    named = saved("left,right,winner\nstilt,avocet,left\n", "named.csv")
    result = read(saved("prompt_id,winner\n1,plover\n"), beside=[named], sides=("heron", "plover"))
    assert [(vote["variant_a"], vote["winner"]) for vote in result.votes] == [("heron", "b"), ("stilt", "a")]
    assert result.warnings == ["named.csv: votes that name their variants keep them."]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"columns": {"answer": "output"}}, "A column cannot be mapped to 'answer'. Choose prompt_id, prompt,"),
        ({"columns": {"category": "topic"}}, "f.csv: there is no column 'topic' (for category). Columns found:"),
        ({"columns": {"category": " "}}, "Say which column holds category."),
        ({"sides": ("heron", None)}, "Give both variant A and variant B"),
        ({"sides": ("heron", "heron")}, "Give both variant A and variant B, as two different names."),
    ],
)
def test_a_mistake_in_the_options_is_explained(saved, options, message):
    assert refusal(saved("prompt,output\nWhy?,So.\n"), **options).startswith(message)
