import numpy as np
import pytest
from msgspec.structs import replace

from arena import InvalidInput
from arena.evaluator.probes import with_probes
from arena.evaluator.training import train
from arena.media.text.alterations import shuffled


def probes_of(card):
    return {probe.change: probe for probe in card.probes}


def test_white_space_changes_nothing_and_a_cut_costs(evaluator):
    probes = probes_of(evaluator.card)
    assert (probes["More white space"].points, probes["More white space"].passed) == (0, True)
    assert probes["Cut off"].points < -50
    assert probes["Cut off"].passed


def test_damage_loses_even_where_the_votes_teach_the_opposite(corpus):
    votes = corpus.dataset.votes
    contrary = replace(corpus, dataset=replace(corpus.dataset, votes=replace(votes, winner=1 - votes.winner)))
    contrary = replace(contrary, series=dict.fromkeys(corpus.dataset.variants, "all"))  # Spares the folds.
    assert probes_of(train(contrary).card)["Cut off"].points < 0


def test_altered_copies_are_embedded_like_the_outputs(corpus, monkeypatch):
    def embed(texts):
        return np.array([[len(text), 100] for text in texts], np.float32)

    monkeypatch.setattr("arena.media.text.embeddings.embed", lambda _model, texts: embed(texts))
    embedded = replace(corpus, embeddings=embed(corpus.answers))
    for copies in with_probes(embedded, model="lengths").altered:
        assert np.array_equal(copies.embeddings, embed(copies.answers))
    with pytest.raises(InvalidInput, match="same embeddings"):
        with_probes(embedded)


@pytest.mark.parametrize("text", ["one two three four five six seven", "春眠不觉晓处处闻啼鸟"])
def test_shuffling_changes_only_the_order(text):
    assert shuffled(text) != text
    assert sorted(shuffled(text)) == sorted(text)
