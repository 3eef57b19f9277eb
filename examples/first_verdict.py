"""Upload a data frame and print a verdict. Set ARENA_URL and ARENA_TOKEN first."""

import pandas as pd

import arena

sums = [{"prompt": f"What is {n} and {n}?", "old": f"It is {2 * n}.", "new": ""} for n in range(20)]
frame = pd.DataFrame(sums).melt("prompt", var_name="variant", value_name="output")
arena.Client().upload("sums", frame)
print(arena.Client().compare("sums", "new", "old"))
