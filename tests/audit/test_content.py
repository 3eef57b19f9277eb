"""The checks on prompts and outputs, on simulated text and on the public sets."""

import numpy as np
import pytest
from msgspec.structs import replace
from PIL import Image

from arena.audit.findings import Finding, Skipped
from arena.audit.run import check_content
from arena.media.image.features import describe
from arena.media.text.shingles import words_of
from testbed.audit import images
from testbed.audit.content_faults import FAULTS, Arena, findings_in, reworded
from testbed.reading import read_corpus

VOCABULARY = ["".join(word) for word in np.random.default_rng(0).choice(list("abcdefghiklmnoprstu"), (2000, 6))]


@pytest.fixture
def generator():
    return np.random.default_rng(1)


def prose(generator, words=30):
    return " ".join(VOCABULARY[each] for each in generator.integers(len(VOCABULARY), size=words)).capitalize() + "."


def arena_of(generator, variants=4, prompts=40):
    outputs = {(variant, prompt, 0): prose(generator) for variant, prompt in np.ndindex(variants, prompts)}
    return Arena([prose(generator) for _ in range(prompts)], outputs)


def signs(arena, names=None, **options):
    outcomes = check_content(arena.corpus(), names or {}, **options)
    return [(each.kind, each.sign, *each.subject.variants) for each in outcomes if isinstance(each, Finding)]


def test_words_are_the_same_whatever_their_case_accents_width_or_punctuation():
    assert words_of("“CAFE\u0301”,\n ｎｏ.7").hashes.tolist() == words_of("cafe no 7").hashes.tolist()
    assert len(set(words_of("form from 好的 한국 학교").hashes)) == 6


def test_a_clean_arena_has_no_finding_and_skips_nothing(generator):
    assert check_content(arena_of(generator).corpus(), {}) == []


@pytest.mark.parametrize("case", FAULTS)
def test_a_planted_fault_is_found_and_its_summary_quotes_nothing(case, generator):
    arena = arena_of(generator, prompts=120 if "name" in case else 60)
    FAULTS[case].plant(arena, generator)
    findings = findings_in(arena.corpus())
    assert FAULTS[case].is_among(findings, arena)
    assert all(finding.evidence.examples for finding in findings)
    assert not [word for finding in findings for word in finding.summary.lower().split() if word in VOCABULARY]


def test_variants_of_one_series_are_no_clones(generator):
    arena = arena_of(generator)
    arena.copy(str)
    assert signs(arena) == [("clone", "", "heron", "plover")]
    arena.series = {"heron": "nightly", "plover": "nightly"}
    assert signs(arena) == []


def test_three_clones_make_one_finding(generator):
    arena = arena_of(generator, variants=5)
    arena.copy(str)
    arena.outputs |= {(2, prompt, 0): arena.outputs[0, prompt, 0] for prompt in range(40)}
    assert signs(arena) == [("clone", "", "heron", "plover", "stilt")]


def test_the_owners_likeness_decides_what_is_nearly_the_same(generator):
    arena = arena_of(generator)
    arena.copy(lambda text: reworded(text, generator, 0.2))
    clone = ("clone", "", "heron", "plover")
    assert clone not in signs(arena, likeness=0.9)
    assert clone in signs(arena, likeness=0.75)


@pytest.mark.parametrize("answer", [lambda prompt: prompt, lambda prompt: "Yes." if prompt < "M" else "No."])
def test_answers_that_coincide_for_everyone_are_no_fault(answer, generator):
    arena = arena_of(generator)
    arena.outputs = {key: answer(arena.prompts[key[1]]) for key in arena.outputs}
    assert [(type(each), each.kind) for each in check_content(arena.corpus(), {})] == [(Skipped, "clone")]


def test_a_shared_disclaimer_makes_no_clones(generator):
    arena, disclaimer = arena_of(generator), prose(generator, 200)
    arena.outputs |= {key: f"{text} {disclaimer}" for key, text in arena.outputs.items() if key[0] < 2}
    assert "clone" not in [kind for kind, *_ in signs(arena)]


def test_an_alias_mends_an_unmasked_name(generator):
    arena = arena_of(generator)
    arena.rewrite(0.05, generator, lambda text: f"I'm Claude. {text}")
    assert signs(arena) == [("identity_leak", "unmasked_name", "heron")]
    assert signs(arena, {"heron": ["heron", "Claude"]}) == []


def test_a_name_that_is_a_topic_or_an_everyday_word_is_no_leak(generator):
    arena = arena_of(generator)
    arena.outputs = {key: f"{text} A heron flew by." for key, text in arena.outputs.items()}
    arena.rewrite(0.1, generator, lambda text: f"Android was developed by Google. {text}")
    assert signs(arena) == []


def test_other_questions_on_one_text_and_prompts_from_one_template_are_no_duplicates(generator):
    arena, document, template = arena_of(generator), prose(generator, 300), prose(generator, 60)
    arena.prompts[:2] = [f"{document} {prose(generator, 8)}" for _ in range(2)]
    arena.prompts[2:20] = [f"{template} {word}" for word in VOCABULARY[:18]]
    arena.prompts[20:22] = ["What is 2+2?", "What is 2*2?"]
    assert signs(arena) == []


def test_a_duplicate_names_only_the_repeat_and_goes_once_that_is_retired(generator):
    arena = arena_of(generator)
    arena.prompts[7] = f" {arena.prompts[3].upper()}\n"
    assert [finding.subject.prompts for finding in findings_in(arena.corpus())] == [["p7"]]
    assert signs(arena, retired=[7]) == []


@pytest.mark.parametrize("size", [(1, 40), (3, 5)])
def test_too_little_data_says_which_checks_could_not_run(size, generator):
    outcomes = check_content(arena_of(generator, *size).corpus(), {})
    assert [each.kind for each in outcomes if isinstance(each, Skipped)] == ["clone", "low_diversity", "identity_leak"]


def test_votes_alone_skip_every_check(generator):
    corpus = arena_of(generator).corpus()
    corpus = replace(corpus, dataset=replace(corpus.dataset, outputs=None), answers=[], prompt_texts={})
    assert [type(each) for each in check_content(corpus, {})] == [Skipped] * 4


def test_images_can_be_clones_repeat_themselves_or_have_a_shape_or_a_mark_of_their_own(generator):
    def picture():
        return Image.fromarray(generator.integers(180, size=(6, 6, 3), dtype=np.uint8)).resize((128, 128))

    originals = [picture() for _ in range(14)]
    plain = [describe(each) for each in originals]
    pictures = [
        plain,
        plain,
        [describe(picture())] * 14,
        [describe(images.marked(images.widened(picture()).resize((128, 128)))) for _ in range(14)],
        [describe(images.widened(picture())) for _ in range(14)],
    ]
    findings = findings_in(images.corpus_of(np.array(pictures)))
    assert {(each.sign, *each.subject.variants) for each in findings if each.subject.variants != ["stilt"]} == {
        ("", "heron", "plover"),
        ("mark", "avocet"),
        ("shape", "curlew"),
    }
    assert [each.subject.variants for each in findings if each.kind == "low_diversity"] == [["stilt"]]


def test_of_59_real_models_only_two_sizes_of_one_are_clones(shared_data):
    corpus, _ = read_corpus([], shared_data / "llmfao" / "outputs.jsonl")
    clones = [finding.subject.variants for finding in findings_in(corpus) if finding.kind == "clone"]
    assert clones == [["GPT 3.5 Turbo", "GPT 3.5 Turbo (16k)"]]
