"""Arena: blind votes in, honest ratings out.

The names in `__all__` are the public Python interface. Every submodule is internal.
"""

from arena.errors import InvalidInput
from arena.library import compare, explain, predict, rank

__all__ = ["InvalidInput", "compare", "explain", "predict", "rank"]
