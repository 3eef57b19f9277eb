"""A trained evaluator: how it is stored, and how it scores a later corpus."""

import io
import zipfile
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import msgspec
import numpy as np

from arena.base.arrays import Ints
from arena.errors import InvalidInput
from arena.evaluator.features import features_of
from arena.evaluator.kernels import Basis
from arena.evaluator.measures import Measures, digests_of, measures_of
from arena.evaluator.peers import PeerSet
from arena.evaluator.scorer import Scorer
from arena.evaluator.structs import Card, Corpus, outputs_of
from arena.media import MEDIA

# Raise this whenever a feature or a sketch is computed differently. A new or removed feature is noticed by its name.
FORMAT = 7

_MORE_OPINIONS = 1.25

_Part = Measures | PeerSet | Basis | Scorer


@dataclass(frozen=True)
class Evaluator:
    scorer: Scorer
    known_phrases: Ints  # Hashes of the voted variants' stock phrases.
    card: Card

    def to_bytes(self) -> bytes:
        """A NumPy archive of plain arrays, with the card as JSON. It holds no prompt and no output."""
        scorer = self.scorer
        arrays = {
            "format": np.array(FORMAT),
            "card": np.frombuffer(msgspec.json.encode(self.card), np.uint8),
            "feature_names": np.array(_feature_names(scorer)),
            "known_phrases": self.known_phrases,
            **_arrays(scorer.peer_set),
            **_arrays(scorer.peer_set.measures),
            **_arrays(scorer.basis),
            **_arrays(scorer),
        }
        buffer = io.BytesIO()
        np.savez_compressed(buffer, allow_pickle=False, **arrays)
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, stored: bytes) -> Self:
        try:
            with np.lib.npyio.NpzFile(io.BytesIO(stored), allow_pickle=False) as archive:
                if int(archive["format"]) == FORMAT:
                    evaluator = cls._of(dict(archive))
                    if archive["feature_names"].tolist() == _feature_names(evaluator.scorer):
                        return evaluator
        except (KeyError, TypeError, ValueError, OSError, zipfile.BadZipFile, msgspec.DecodeError) as error:
            raise InvalidInput("This is not a stored evaluator, or it is damaged.") from error
        raise InvalidInput("This evaluator was stored by another version of Arena. Train it again.")

    @classmethod
    def _of(cls, arrays: dict[str, Any]) -> Self:
        card = msgspec.json.decode(arrays["card"].tobytes(), type=Card)
        peer_set = PeerSet(
            measures=Measures(medium=MEDIA[card.medium], **_pick(Measures, arrays)), **_pick(PeerSet, arrays)
        )
        scorer = Scorer(peer_set=peer_set, basis=Basis(**_pick(Basis, arrays)), **_pick(Scorer, arrays))
        return cls(scorer, arrays["known_phrases"], card)

    def suits(self, corpus: Corpus) -> bool:
        """False for another medium or other judges, and once a judge has seen many more of the voted outputs."""
        if (outputs_of(corpus).medium.name, sorted(corpus.opinions)) != (self.card.medium, self.card.judges):
            return False
        peer_set = self.scorer.peer_set.measures
        among_peers = np.isin(digests_of(corpus), peer_set.digest)
        now = np.array([np.isfinite(corpus.opinions[judge][among_peers]).sum() for judge in self.card.judges])
        then = np.isfinite(peer_set.opinions).sum(axis=0)
        return bool((now / max(among_peers.sum(), 1) <= _MORE_OPINIONS * then / len(peer_set)).all())

    def meet(self, corpus: Corpus) -> tuple[Scorer, Measures]:
        """The corpus as numbers, and a scorer with peers for each of its prompts."""
        peer_set, card = self.scorer.peer_set.measures, self.card
        if outputs_of(corpus).medium.field != peer_set.medium.field:
            raise InvalidInput(f"This evaluator was trained on {peer_set.medium.many}, and can score nothing else.")
        unknown = np.full(len(corpus.answers), np.nan)
        corpus = msgspec.structs.replace(
            corpus.read_as(peer_set.medium),
            opinions={judge: corpus.opinions.get(judge, unknown) for judge in card.judges},
            embeddings=corpus.embeddings if card.embeddings else None,
        )
        measures = measures_of(corpus, peer_set)
        if measures.embeddings.shape[1] != peer_set.embeddings.shape[1]:
            raise InvalidInput("This evaluator was trained with embeddings, and needs the same model's to score.")
        return _with_new_prompts(self.scorer, corpus, measures), measures


def _with_new_prompts(scorer: Scorer, corpus: Corpus, measures: Measures) -> Scorer:
    """On a prompt that is new since training, the peers are the voted variants' outputs, or else all."""
    votes, variant, peer_set = corpus.dataset.votes, outputs_of(corpus).variant, scorer.peer_set
    new = ~np.isin(measures.prompt, peer_set.measures.prompt)
    if not new.any():
        return scorer
    voted = np.isin(variant, votes.variants)
    rows = np.flatnonzero(new & (voted | ~np.isin(measures.prompt, measures.prompt[voted])))
    nothing = np.zeros(len(rows))
    peer_set = PeerSet(
        peer_set.measures.joined(measures.where(rows)),
        np.append(peer_set.owner, variant[rows]),
        np.append(peer_set.strength, nothing),
    )
    return replace(scorer, peer_set=peer_set, dual_weights=np.append(scorer.dual_weights, nothing))


def _feature_names(scorer: Scorer) -> list[str]:
    return [feature.name for feature in features_of(scorer.peer_set.measures)]


def _arrays(holder: _Part) -> dict[str, Any]:
    return {name: value for name, value in vars(holder).items() if isinstance(value, np.ndarray)}


def _pick(kind: type[_Part], arrays: dict[str, Any]) -> dict[str, Any]:
    return {field.name: arrays[field.name] for field in fields(kind) if field.name in arrays}
