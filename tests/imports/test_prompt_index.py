import pytest

from arena.arenas.dataset import NONE
from arena.config import Limits
from arena.errors import InvalidInput
from arena.imports.table import Reading
from arena.imports.validation.prompt_index import PromptIndex
from arena.imports.validation.votes import read_votes
from arena.records import Message
from testbed.reading import VOTE, tables_of_data


def said(text, role="user"):
    return (Message(role, text),)


def test_texts_match_apart_from_line_ends_and_outer_space():
    book = PromptIndex()
    assert {book.find(None, said(text)) for text in ("a\nb", " a\r\nb\n", "a\rb")} == {0}


def test_case_inner_space_and_role_tell_prompts_apart():
    book = PromptIndex()
    prompts = [said("a b"), said("A b"), said("a  b"), said("a b", "system")]
    assert [book.find(None, prompt) for prompt in prompts] == [0, 1, 2, 3]


@pytest.mark.parametrize("keys", [("q1", None), (None, "q1")])
def test_a_text_with_an_id_and_without_is_one_prompt_in_either_order(keys):
    book = PromptIndex()
    assert [book.find(key, said("Why?")) for key in keys] == [0, 0]
    assert [entry.key for entry in book.entries] == ["q1"]


def test_an_id_may_learn_its_text_later():
    book = PromptIndex()
    assert book.find("q1", None) == book.find("q1", said("Why?")) == book.find(None, said("Why?"))


def test_an_id_cannot_change_its_text():
    book = PromptIndex()
    book.find("q1", said("Why?"))
    with pytest.raises(InvalidInput, match="'q1' already has a different text"):
        book.find("q1", said("How?"))


def test_two_ids_may_share_a_text_which_then_finds_neither():
    book = PromptIndex()
    assert [book.find(key, said("Why?")) for key in ("q1", "q2")] == [0, 1]
    with pytest.raises(InvalidInput, match="'q1' and 'q2' all have this text"):
        book.find(None, said("Why?"))


def test_a_later_import_finds_the_stored_prompts():
    first = PromptIndex()
    first.find("q1", said("Why?"))
    first.find(None, said("How?"))
    second = PromptIndex(first.entries)
    assert (second.find(None, said("How?")), second.find("q1", None), second.news) == (1, 0, {})


def test_a_vote_finds_its_prompt_by_id_then_by_text_or_has_none():
    book, reading = PromptIndex(), Reading(Limits())
    book.find("q1", said("Why?"))
    book.find("q2", said("How?"))
    [table] = tables_of_data(
        "votes", [VOTE | {"prompt_id": "q2", "prompt": "Why?"}, VOTE | {"prompt": "Why?"}, VOTE], Reading(Limits())
    )
    [batch] = read_votes(table, reading)
    assert book.of_votes("votes", batch, reading.remarks).tolist() == [1, 0, NONE]
