"""Measurements of the evaluator. Run them with `python -m benchmarks.evaluator`."""
