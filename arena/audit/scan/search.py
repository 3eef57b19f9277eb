"""One search for an arena's secrets, through any number of streams of text."""

from collections.abc import Iterable
from typing import get_args

from arena.audit.scan.copies import Copies
from arena.audit.scan.needles import needles_of
from arena.audit.scan.paraphrases import Embed, Paraphrases
from arena.audit.scan.passages import Window, windows
from arena.audit.scan.structs import LONGEST_NAME, Hit, Match, Secrets

_MIN_OVERLAP = 2000


class Search:
    """Its memory depends on the secrets, and not on how much it reads."""

    def __init__(self, secrets: Secrets, embed: Embed | None = None) -> None:
        needles = needles_of(secrets.prompts)
        with_text = {needle.prompt_id for needle in needles if needle.part == "prompt"}
        self.prompts = len({needle.prompt_id for needle in needles})
        self.too_short = [secret.prompt_id for secret in secrets.prompts if secret.prompt_id not in with_text]
        canary = secrets.canary.strip()
        self._canary_spellings = {canary, canary.lower(), canary.upper()} - {""}
        self._canaries: dict[str, Hit] = {}  # By file.
        self._copies = Copies(needles)
        self._paraphrases = Paraphrases(needles, embed) if embed and needles else None
        # A copy may be longer than its original, by its rewording and its white space.
        self._overlap = _MIN_OVERLAP + 2 * max((len(needle.words.text) for needle in needles), default=0)

    def read(self, file: str, blocks: Iterable[str]) -> None:
        for window in windows(file, blocks, self._overlap):
            self._look_for_canary(window)
            self._copies.read(window)
            if self._paraphrases:
                self._paraphrases.read(window)

    def hits(self) -> list[Hit]:
        """The surest first."""
        copies = self._copies.hits
        paraphrases = self._paraphrases.hits(apart_from=copies) if self._paraphrases else []
        hits = [*self._canaries.values(), *copies.values(), *paraphrases]
        return sorted(hits, key=lambda hit: (get_args(Match).index(hit.match), -hit.share, hit.file, hit.line))

    def _look_for_canary(self, window: Window) -> None:
        found = [offset for offset in map(window.words.text.find, self._canary_spellings) if offset >= 0]
        if found and window.file not in self._canaries:
            self._canaries[window.file] = Hit(
                prompt_id=None,
                part="canary",
                match="canary",
                share=1.0,
                file=window.file[-LONGEST_NAME:],
                line=window.line_at(min(found)),
                excerpt="",
            )
