"""Group what voters said into themes: each of the owner's reasons, and the words that recur in comments."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from arena.arenas.dataset import NONE, VoteComment
from arena.explanations.structs import Tally, Theme
from arena.media.text.overlap import WORD

_MAX_THEMES, _MAX_QUOTATIONS = 8, 3
_MAX_LINES, _MAX_CHARACTERS = 20, 300
_MAX_PROMPT_CHARACTERS = 20_000
_MIN_PROMPTS, _MIN_SHARE_OF_PROMPTS = 2, 0.03
_QUOTED_LENGTH = 60  # A quotation of about this length says enough, and reads at a glance.
_FORMS_IN_A_NAME = 3
_QUALIFIERS = {"no", "not", "too", "more", "less"}
_NOT = re.compile(r"n['’]t\b|(?<=does|.did)nt\b")
_ENDING = re.compile(r"(?<=\w{4})(?:ly|ing|ed|es|e|(?<!s)s)$")
# Words that any comment may have, whatever its point.
_COMMON = """
    about actually after again all also although and another any anything are based because been before being better
    between both but can cannot could did does doing done each either else even for from get give given had has have her
    here him his how however instead into its itself just know like look made make many may maybe mean might more most
    much need neither never nor not nothing now off one only other our out over own probably quite rather really said
    same say says see seem she should side since some something state still such sure than that the their them then
    there these they thing think this those though thus too two under use used uses using very want was way well were
    what when where whereas whether which while who why will with without won worse would yet you your
    answer article context first information left loser material mention model original output passage prompt
    question reply response right second sentence source summaries summary text winner word
"""
_COMMON_STEMS = {_ENDING.sub("", word) for word in _COMMON.split()}
# Each is one point, which people make in many words.
_COMPLAINTS = [
    re.compile(rf"\b(?:{forms})\b")
    for forms in (
        r"(?:not|never|no) (?:\w+ ){0,2}(?:mention|stat|specif|support|indicat|say|said|evidence|clue|info)\w*"
        r"|not (?:\w+ )?(?:in|from) (?:the )?(?:source|passage|text|context)|unsupported|made up|invent(?:s|ed)"
        r"|hallucinat\w+|fabricat\w+",
        r"wrong\w*|incorrect\w*|inaccura\w+|untrue|false|not (?:true|correct|accurate)|mistak\w+|contradict\w*",
        r"unclear|not (?:\w+ )?clear|ambigu\w+|vague|confus\w+|misleading",
        r"assum\w+|infer\w*|impl(?:y|ies|ied)|guess\w*",
        r"omit\w*|omission|missing|misses|incomplete|(?:leaves|left) out|dropped",
        r"too long|verbose|wordy|rambl\w+|padd\w+|long-winded",
        r"too (?:short|brief)|terse",
    )
]


class _Remark(NamedTuple):
    """A line of a comment. It counts once however many votes a voter's note on one prompt was given with."""

    text: str
    prompt: int
    voter: int


def themes_of(
    comments: Iterable[VoteComment],
    two: tuple[str, str],
    reasons: Sequence[str],
    prompt_texts: Mapping[int, str],
    *,
    quotes: bool,
) -> list[Theme]:
    """A line that is one of `reasons` is that reason. Without `quotes`, the other themes have only numbers."""
    outcomes: defaultdict[_Remark, set[tuple[str, bool]]] = defaultdict(set)
    for number, comment in enumerate(comments):
        if own := {(variant, won) for variant, won in _outcomes(comment) if variant in two}:
            prompt = NONE - number if comment.prompt == NONE else comment.prompt
            for line in filter(None, map(str.strip, comment.text.splitlines()[:_MAX_LINES])):
                outcomes[_Remark(line[:_MAX_CHARACTERS], prompt, comment.voter)] |= own

    def tally(remarks: list[_Remark], variant: str, *, quoted: bool) -> Tally:
        won, lost = ([each.text for each in remarks if (variant, side) in outcomes[each]] for side in (True, False))
        return Tally(len(won), len(lost), _quotations(won) if quoted else [], _quotations(lost) if quoted else [])

    themes = []
    for reason in reasons:
        if given := [each for each in outcomes if each.text == reason]:
            themes.append(Theme("reason", reason, *(tally(given, variant, quoted=False) for variant in two)))
    groups, rest = _grouped([each for each in outcomes if each.text not in reasons], prompt_texts)
    named = [(name if quotes else f"theme {number}", own) for number, (name, own) in enumerate(groups, start=1)]
    for name, remarks in [*named, ("other comments", rest)] if rest else named:
        themes.append(Theme("comments", name, *(tally(remarks, variant, quoted=quotes) for variant in two)))
    return themes


def _outcomes(comment: VoteComment) -> Iterator[tuple[str, bool]]:
    """Whether each side won. A tie is neither for nor against."""
    if comment.winner != "tie":
        yield comment.variant_a, comment.winner == "a"
        yield comment.variant_b, comment.winner == "b"


def _grouped(
    remarks: list[_Remark], prompt_texts: Mapping[int, str]
) -> tuple[list[tuple[str, list[_Remark]]], list[_Remark]]:
    """Each theme is the word or complaint that the remarks left have on the most prompts. Then come those in none.

    A word of a remark's own prompt tells its subject and not its point, so it starts no theme.
    """
    subjects = {
        prompt: set(map(_stem, set(WORD.findall(prompt_texts.get(prompt, "")[:_MAX_PROMPT_CHARACTERS].lower()))))
        for prompt in {each.prompt for each in remarks}
    }
    points = {text: _points(text) for text in {each.text for each in remarks}}
    left, groups = remarks, list[tuple[str, list[_Remark]]]()
    while len(groups) < _MAX_THEMES:
        uses = {(key, each.prompt) for each in left for key in points[each.text] if key not in subjects[each.prompt]}
        prompts = Counter(key for key, _ in uses)
        best = min(prompts, key=lambda key: (-prompts[key], key), default="")
        if prompts[best] < max(_MIN_PROMPTS, _MIN_SHARE_OF_PROMPTS * len(subjects)):
            break
        members = [each for each in left if best in points[each.text]]
        groups.append((_name([points[each.text][best] for each in members]), members))
        left = [each for each in left if best not in points[each.text]]
    return sorted(groups, key=lambda group: -len(group[1])), left


def _points(text: str) -> dict[str, str]:
    """By a key that its other forms share, each word or usual complaint as this text has it."""
    text = _NOT.sub(" not", text.lower())
    points = {pattern.pattern: found[0] for pattern in _COMPLAINTS if (found := pattern.search(text))}
    for before, word in pairwise(["", *WORD.findall(text)]):
        if _is_telling(word):
            points.setdefault(_stem(word), f"{before} {word}" if before in _QUALIFIERS else word)
    return points


def _name(forms: list[str]) -> str:
    uses, by_stem = Counter(forms), dict[str, str]()
    for form in sorted(uses, key=lambda each: (-uses[each], each)):
        by_stem.setdefault(_stem(form.split()[-1])[:4], form)
    return ", ".join(list(by_stem.values())[:_FORMS_IN_A_NAME])


def _quotations(texts: list[str]) -> list[str]:
    return sorted(set(texts), key=lambda text: (abs(len(text) - _QUOTED_LENGTH), text))[:_MAX_QUOTATIONS]


def _stem(word: str) -> str:
    return _ENDING.sub("", word)


def _is_telling(word: str) -> bool:
    return not word.isdigit() and (len(word) > 2 or not word.isascii()) and _stem(word) not in _COMMON_STEMS
