"""Damaged and awkward input for the readers of files."""
