"""Each voter's own ratings, and the camps that a team falls into."""
