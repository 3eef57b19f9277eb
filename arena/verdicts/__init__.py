"""Whether a candidate is better than a baseline."""
