"""A public set as an audit's inputs, with nothing planted."""

import json
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from arena.audit.structs import AuditInputs
from testbed.reading import read_corpus

SETS = {"mtbench": None, "llmfao": None, "tulu": None, "summeval": "coherence", "wmt23-zhen": None}

_JUDGE = "gpt-4"


def audit_inputs_of(folder: Path) -> AuditInputs:
    """People's and the judge's votes are read together, so that both are numbered alike."""
    judged = [vote | {"voter": _JUDGE} for vote in _records(folder / "gpt4_votes.jsonl")]
    records = [*_records(folder / "votes.jsonl"), *judged]
    corpus, _ = read_corpus(records, folder / "outputs.jsonl", criterion := SETS[folder.name])
    voters = [record["voter"] for record in records if record.get("criterion") == criterion]
    votes = corpus.dataset.votes
    names = dict(zip(votes.voter.tolist(), voters, strict=True))
    by_judge = votes.voter == next((number for number, name in names.items() if name == _JUDGE), len(names))
    categories = {output["prompt_id"]: output["category"] for output in _records(folder / "outputs.jsonl")}
    return AuditInputs(
        corpus=replace(corpus, dataset=replace(corpus.dataset, votes=votes.where(~by_judge))),
        voter_names=names,
        categories={number: categories[key] for number, key in corpus.prompt_ids.items()},
        judges={_JUDGE: votes.where(by_judge)} if judged else {},
    )


def _records(path: Path) -> Iterator[dict[str, str]]:
    if path.exists():
        with path.open(encoding="utf-8") as file:
            yield from map(json.loads, file)
