"""What the name of an outside benchmark says about its numbers."""

import re
from typing import Literal

Direction = Literal["higher", "lower"]  # Which is better.


def _any_word(words: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![a-z])(?:{words})s?(?![a-z])")


_HIGHER = _any_word("acc|accuracy|win ?rate|higher is better")
_LOWER = _any_word(
    "err|error|wer|cer|loss|perplexity|ppl|bpb|mae|mse|rmse|ece|brier|fid|lpips|hallucination|toxicity|refusal"
    "|fail|failure|rank|lower is better"
)
_NO_SCORE = _any_word(
    "price|pricing|cost|usd|eur|dollar|latency|ttft|tps|throughput|speed|ms|sec|second|time|duration|token"
    "|param|parameter|size|memory|vram|gb|context|length|year|vote|ci|std|stderr"
)
_SCORE_ALL_THE_SAME = _any_word("score|bench|benchmark|eval|qa|long context|length controlled")


def direction_of(name: str) -> Direction | None:
    """None where the name does not tell."""
    if "↑" in name or "↓" in name:
        return "higher" if "↑" in name else "lower"
    higher, lower = (bool(words.search(_spaced(name))) for words in (_HIGHER, _LOWER))
    return None if higher == lower else "higher" if higher else "lower"


def is_score(name: str) -> bool:
    """False for a price, a latency or a size. Such a number may well rise with the ratings, and measures no quality."""
    words = _spaced(name)
    if _SCORE_ALL_THE_SAME.search(words) or _HIGHER.search(words):
        return True
    return not (_NO_SCORE.search(words) or re.search("[$€£¥]", name))


def _spaced(name: str) -> str:
    return re.sub(r"[\s_-]+", " ", re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", name)).lower()
