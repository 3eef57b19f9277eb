"""Eight voted variants of rising skill, and a strong and a weak one without votes. All is simulated."""

from testbed.reading import read_corpus
from testbed.text_arenas import simulated_arena

VOTED = {f"v{each}": 0.2 + 0.09 * each for each in range(8)}
VOTES, OUTPUTS = simulated_arena(VOTED | {"strong": 0.8, "weak": 0.25}, list(VOTED), prompts=25, votes=700, words=24)


def corpus_of(votes, outputs):
    return read_corpus(votes, outputs)[0]


def outputs_of(variant, /, **changes):
    return [output | changes for output in OUTPUTS if output["variant"] == variant]


def with_answers(variant, rewrite):
    return [each | {"output": rewrite(each["output"])} if each["variant"] == variant else each for each in OUTPUTS]


def rows_of(standings):
    return {row.variant: row for row in standings.standings}


def scores_of(predictions):
    return {(score.prompt_id, score.variant): score.score for score in predictions.scores}


def score(evaluator, corpus):
    scorer, measures = evaluator.meet(corpus)
    return scorer.scores(measures, corpus.dataset.outputs.variant)
