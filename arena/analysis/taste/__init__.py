"""Where voters differ: each one's own ratings, and the camps that a team falls into."""

from arena.analysis.taste.camps import camps_of
from arena.analysis.taste.personal import taste_of

__all__ = ["camps_of", "taste_of"]
