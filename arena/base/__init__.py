"""Small helpers that know nothing of Arena's parts."""
