"""Measurements of Arena's claims. Run them with `uv run python -m benchmarks [NAME...]`."""
