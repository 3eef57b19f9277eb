"""Runs of calls to an endpoint: ordering them, watching them, and carrying them out in the background."""
