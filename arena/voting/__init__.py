"""Choosing a pair (`ops/sampling.py`), casting a vote (`ops/voting.py`), and live battles."""
