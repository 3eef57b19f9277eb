"""Judges: language models, program checks, and rulings made elsewhere."""
