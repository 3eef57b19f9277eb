# /// script
# dependencies = ["arena-rank==0.1.1"]
# ///
"""Time arena-rank's style-controlled fit with sandwich intervals. Building its data set is not timed."""

import json
import sys
import time
from pathlib import Path

import pandas as pd
from arena_rank.models.contextual_bradley_terry import ContextualBradleyTerry
from arena_rank.utils.data_utils import ContextualPairDataset

votes = pd.DataFrame(json.loads(Path(sys.argv[1]).read_text()))
terms = [column for column in votes if column not in ("model_a", "model_b", "winner")]
dataset = ContextualPairDataset.from_pandas(votes, terms)

for _ in sys.stdin:
    began = time.perf_counter()
    result = ContextualBradleyTerry(dataset.n_competitors, len(terms)).compute_ratings_and_cis(dataset)
    result["rating_upper"].block_until_ready()
    print(time.perf_counter() - began, flush=True)
