"""Kinds of output."""
