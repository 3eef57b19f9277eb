"""An evaluator that scores each output by itself, and so needs no other output and keeps nothing of any.

It has those parts of the arena's own model that do not look at peers: the medium's signals and style, a smooth function
of them, and the main directions of the wording.
"""

import io
import zipfile
import zlib
from dataclasses import dataclass, fields
from typing import Any, Self

import msgspec
import numpy as np

from arena.base.arrays import (
    Floats,
    Ints,
    Vectors,
    fourier_features,
    main_directions,
    random_frequencies,
    rows_by_label,
    unit_rows,
)
from arena.config import VERSION
from arena.errors import InvalidInput
from arena.evaluator import preference_gp
from arena.evaluator.card import accuracy, best_simple_rule, trust
from arena.evaluator.kernels import START, Group, prior_of, related
from arena.evaluator.measures import Measures, digests_of, measures_of, sameness
from arena.evaluator.peers import by_prompt
from arena.evaluator.preference_gp import Blocks, Posterior
from arena.evaluator.scorer import TrainingVotes, within_block_size
from arena.evaluator.structs import Corpus, StandaloneCard, outputs_of
from arena.evaluator.training import votes_needed
from arena.media import MEDIA
from arena.media.medium import Answered, Medium

FORMAT = 1

_DIRECTIONS, _FREQUENCIES = 48, 32
_FURTHEST = 4.0  # Standard deviations. Nothing is extrapolated beyond them.
_OWN_VARIANCE = 0.5  # Of the merit that no feature shows, before the votes say otherwise.
_MAX_UNFINISHED_SHARE = 0.25  # Where more of a team's outputs end so, it is their style.
_UNFINISHED = 4.0  # Log-odds. Enough that a cut does not pay where people like brevity.
_STRANGE = 2.0  # Log-odds for each standard deviation but the first beyond any output that it learnt from.
_MAX_UNPACKED_BYTES = 10_000_000


@dataclass(frozen=True)
class Standalone:
    card: StandaloneCard
    names: list[str]  # Of the features, which a later version finds by them.
    centre: Floats
    spread: Floats
    extremes: Floats  # The lowest and the highest of each feature among the outputs that it learnt from.
    frequencies: Floats
    weights: Floats  # Of the features, and then of their Fourier features.
    pattern_weights: Floats
    constants: Floats  # The mean score before centring, the score of a blank, and the cost of being unfinished.

    @property
    def medium(self) -> Medium:
        return MEDIA[self.card.medium]

    def score(self, output: Answered, description: Vectors) -> float:
        medium, (mean, blank, unfinished) = self.medium, self.constants
        if medium.is_blank(output):
            return float(blank)
        signals, pattern, _ = medium.parts(description)
        values = dict(zip(_names(medium), _features(signals[None], output.style[None])[0], strict=True))
        raw = np.array([values[name] for name in self.names])
        features = np.clip((raw.clip(*self.extremes) - self.centre) / self.spread, -_FURTHEST, _FURTHEST)
        strangeness = max((np.abs(raw - raw.clip(*self.extremes)) / self.spread).max() - 1, 0)
        merit = (
            _with_fourier(features[None], self.frequencies)[0] @ self.weights
            + unit_rows(pattern) @ self.pattern_weights
        )
        cost = _UNFINISHED if output.cut_off else unfinished * medium.is_unfinished(output)
        return float(max(merit - mean - cost - min(_STRANGE * strangeness, _UNFINISHED), blank + 1))

    def to_bytes(self) -> bytes:
        header = {"format": FORMAT, "card": self.card, "names": self.names}
        arrays: dict[str, Any] = {name: value for name, value in vars(self).items() if isinstance(value, np.ndarray)}
        np.savez_compressed(file := io.BytesIO(), header=np.frombuffer(msgspec.json.encode(header), np.uint8), **arrays)
        return file.getvalue()

    @classmethod
    def from_bytes(cls, stored: bytes) -> Self:
        try:
            if sum(each.file_size for each in zipfile.ZipFile(io.BytesIO(stored)).infolist()) > _MAX_UNPACKED_BYTES:
                raise zipfile.BadZipFile
            with np.lib.npyio.NpzFile(io.BytesIO(stored), allow_pickle=False) as archive:
                header = msgspec.json.decode(archive["header"].tobytes())
                if header["format"] <= FORMAT:
                    card = msgspec.convert(header["card"], StandaloneCard)
                    if set(header["names"]) <= set(_names(MEDIA[card.medium])):
                        return cls(card, header["names"], *(archive[each.name] for each in fields(cls)[2:]))
        except (KeyError, TypeError, ValueError, OSError, zipfile.BadZipFile, zlib.error, msgspec.MsgspecError):
            raise InvalidInput("This is not a saved evaluator, or it is damaged.") from None
        raise InvalidInput("This evaluator was saved by a later version of Arena. Upgrade to load it.")


def fit(corpus: Corpus) -> Standalone:
    if shortfall := votes_needed(corpus):
        raise InvalidInput(shortfall)
    corpus = msgspec.structs.replace(corpus.voted(), opinions={}, embeddings=None)
    corpus = corpus.where(np.argsort(digests_of(corpus), kind="stable"))  # The order of the files must not matter.
    outputs, measures = outputs_of(corpus), measures_of(corpus)
    medium, votes = outputs.medium, within_block_size(measures, TrainingVotes.of(corpus.dataset.votes, outputs))

    raw = _features(measures.signals, measures.style)
    centre, spread = (
        raw.mean(axis=0),
        np.where(raw.std(axis=0) < 1e-6, np.inf, np.maximum(raw.std(axis=0), medium.min_scale)),
    )
    features = np.clip((raw - centre) / spread, -_FURTHEST, _FURTHEST)
    frequencies, patterns = random_frequencies(len(spread), _FREQUENCIES), unit_rows(measures.pattern)
    contrasts = (patterns - _means_by_prompt(patterns, measures.prompt)).astype(np.float32)
    directions = main_directions(contrasts, _DIRECTIONS) / (np.sqrt(np.vecdot(contrasts, contrasts).mean()) + 1e-6)
    voted, posterior = _posterior(measures, _groups(medium, features, frequencies, patterns @ directions), votes)

    of_features, of_directions = np.split(posterior.weights, [-directions.shape[1]])
    weights = _folded(of_features, medium, len(spread))
    merit = _with_fourier(features, frequencies) @ weights + patterns @ (directions @ of_directions)
    answered = corpus.answered(np.arange(len(outputs)))
    is_blank, is_unfinished = (np.array(list(map(has, answered))) for has in (medium.is_blank, medium.is_unfinished))
    cost = _UNFINISHED * (is_unfinished.mean() <= _MAX_UNFINISHED_SHARE)
    blank = (merit - merit.mean()).min() - 2 * _UNFINISHED

    held_out = np.zeros(len(outputs))
    held_out[voted] = posterior.held_out - merit.mean()
    is_cut = np.array([each.cut_off for each in answered])
    held_out = np.where(is_blank, blank, held_out - np.where(is_cut, _UNFINISHED, cost * is_unfinished))
    card = _card(corpus, votes, held_out[votes.a] - held_out[votes.b])
    constants = np.array([merit.mean(), blank, cost])
    sound = raw[~is_blank | is_blank.all()]
    extremes = np.array([sound.min(axis=0), sound.max(axis=0)])
    return Standalone(
        card, _names(medium), centre, spread, extremes, frequencies, weights, directions @ of_directions, constants
    )


def _names(medium: Medium) -> list[str]:
    return [*(each.name for each in medium.signals), *(f"style_{name}" for name in medium.style_names)]


def _features(signals: Vectors, style: Floats) -> Floats:
    return np.hstack([signals, np.log1p(style)], dtype=np.float64)


def _with_fourier(features: Floats, frequencies: Floats) -> Floats:
    return np.hstack([features, fourier_features(features, frequencies)])


def _means_by_prompt(values: Vectors, prompt: Ints) -> Vectors:
    means = np.empty_like(values)
    for rows in rows_by_label(prompt).values():
        means[rows] = values[rows].mean(axis=0)
    return means


def _related(medium: Medium, features: Floats) -> list[Group]:
    return list(related(features, [*(each.group for each in medium.signals), *[None] * len(medium.style)]))


def _groups(medium: Medium, features: Floats, frequencies: Floats, wording: Vectors) -> list[Group]:
    expected = np.array([*(each.expected for each in medium.signals), *[0.0] * len(medium.style)])
    return [
        Group(features, START["features"] / features.shape[1], expected),
        Group(fourier_features(features, frequencies), START["fourier"]),
        *_related(medium, features),
        Group(wording.astype(np.float64), START["view"] * medium.view_weights[0]),
    ]


def _folded(weights: Floats, medium: Medium, features: int) -> Floats:
    """The groups of related features are sums of features, so their weights join those of the features."""
    own, of_related = np.split(weights, [features + 2 * _FREQUENCIES])
    sums = np.hstack([np.empty((features, 0)), *(group.columns for group in _related(medium, np.eye(features)))])
    return np.asarray(own + np.pad(sums @ of_related, (0, 2 * _FREQUENCIES)))


def _posterior(measures: Measures, groups: list[Group], votes: TrainingVotes) -> tuple[Ints, Posterior]:
    voted, (a, b) = np.unique(np.stack([votes.a, votes.b]), return_inverse=True)
    among = measures.where(voted)
    blocks = [Blocks(rows, sameness(*[among.where(rows)] * 2)[None]) for rows, _ in by_prompt(among, among)]
    columns = np.hstack([group.columns for group in groups])[voted]
    return voted, preference_gp.fit(columns, blocks, a, b, votes.share, prior_of(groups, np.array([_OWN_VARIANCE])))


def _card(corpus: Corpus, votes: TrainingVotes, lead: Floats) -> StandaloneCard:
    outputs = outputs_of(corpus)
    rule, rule_accuracy = best_simple_rule(outputs, votes)
    trusted, reason = trust(lead, votes, outputs.prompt[votes.a], [])
    return StandaloneCard(
        criterion=corpus.dataset.criterion,
        medium=outputs.medium.name,
        version=VERSION,
        votes=len(votes),
        trusted=trusted,
        reason=reason,
        accuracy=accuracy(lead, votes.share),
        simple_rule=rule,
        simple_rule_accuracy=rule_accuracy,
    )
