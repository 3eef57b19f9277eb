"""A trained evaluator: how it is stored, and how it scores a later corpus."""

import io
import zipfile
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import msgspec
import numpy as np

from arena.analysis.evaluator.features import Basis
from arena.analysis.evaluator.panel import Panel
from arena.analysis.evaluator.scorer import Scorer
from arena.analysis.evaluator.texts import Texts, outputs_of, texts_of, without_embeddings
from arena.errors import InvalidInput
from arena.model.arrays import Floats, Ints
from arena.model.evaluator import Card, Corpus

# Raise this whenever a signal, a sketch or a feature changes: stored weights would no longer fit them.
FORMAT = 1

_Part = Texts | Panel | Basis | Scorer


@dataclass(frozen=True)
class Evaluator:
    scorer: Scorer
    familiar: Ints  # Hashes of the voted variants' stock phrases.
    card: Card

    def to_bytes(self) -> bytes:
        """A NumPy archive of plain arrays, with the card as JSON. It holds no text of a prompt or an output."""
        scorer = self.scorer
        arrays = {
            "format": np.array(FORMAT),
            "card": np.frombuffer(msgspec.json.encode(self.card), np.uint8),
            "familiar": self.familiar,
            **_arrays(scorer.panel),
            **_arrays(scorer.panel.texts),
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
                    return cls._of(dict(archive))
        except (KeyError, TypeError, ValueError, OSError, zipfile.BadZipFile, msgspec.DecodeError) as error:
            raise InvalidInput("This is not a stored evaluator, or it is damaged.") from error
        raise InvalidInput("This evaluator was stored by another version of Arena. Train it again.")

    @classmethod
    def _of(cls, arrays: dict[str, Any]) -> Self:
        panel = Panel(texts=Texts(**_pick(Texts, arrays)), **_pick(Panel, arrays))
        scorer = Scorer(panel=panel, basis=Basis(**_pick(Basis, arrays)), **_pick(Scorer, arrays))
        return cls(scorer, arrays["familiar"], msgspec.json.decode(arrays["card"].tobytes(), type=Card))

    def meet(self, corpus: Corpus) -> tuple[Scorer, Texts]:
        """The corpus as numbers, and a scorer with peers for each of its prompts."""
        panel = self.scorer.panel
        texts = texts_of(corpus, panel.texts)
        if not self.card.embeddings:
            texts = without_embeddings(texts)
        elif texts.embeddings.shape[1] != panel.texts.embeddings.shape[1]:
            raise InvalidInput("This evaluator was trained with embeddings, and needs the same model's to score.")
        return _with_new_prompts(self.scorer, corpus, texts), texts


def score(evaluator: Evaluator, corpus: Corpus) -> Floats:
    """A score for each output. The difference of two on one prompt is the log-odds of a win."""
    if not corpus.answers:
        return np.zeros(0)
    scorer, texts = evaluator.meet(corpus)
    return scorer.scores(texts, outputs_of(corpus).variant)


def _with_new_prompts(scorer: Scorer, corpus: Corpus, texts: Texts) -> Scorer:
    """On a prompt that is new since training, the peers are the voted variants' outputs, or else all."""
    votes, variant, panel = corpus.snapshot.votes, outputs_of(corpus).variant, scorer.panel
    new = ~np.isin(texts.prompt, panel.texts.prompt)
    if not new.any():
        return scorer
    voted = np.isin(variant, np.union1d(votes.a, votes.b))
    rows = np.flatnonzero(new & (voted | ~np.isin(texts.prompt, texts.prompt[voted])))
    nothing = np.zeros(len(rows))
    panel = Panel(
        panel.texts.joined(texts.where(rows)), np.append(panel.owner, variant[rows]), np.append(panel.strength, nothing)
    )
    return replace(scorer, panel=panel, pulls=np.append(scorer.pulls, nothing))


def _arrays(holder: _Part) -> dict[str, Any]:
    return {name: value for name, value in vars(holder).items() if isinstance(value, np.ndarray)}


def _pick(kind: type[_Part], arrays: dict[str, Any]) -> dict[str, Any]:
    return {field.name: arrays[field.name] for field in fields(kind) if field.name in arrays}
