# /// script
# dependencies = ["evalica==0.4.2"]
# ///
"""Time Evalica's Bradley-Terry point estimate. Turning the winners into its own type is not timed."""

import json
import sys
import time
from pathlib import Path

from evalica import Winner, bradley_terry

votes = json.loads(Path(sys.argv[1]).read_text())
winners = [{"a": Winner.X, "b": Winner.Y}[winner] for winner in votes["winner"]]

for _ in sys.stdin:
    began = time.perf_counter()
    bradley_terry(votes["variant_a"], votes["variant_b"], winners)
    print(time.perf_counter() - began, flush=True)
