"""Looking for an arena's sealed prompts in training text, and what to make of the result."""

from arena.analysis.contamination.findings import findings_of
from arena.analysis.contamination.search import Search

__all__ = ["Search", "findings_of"]
