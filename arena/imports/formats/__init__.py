"""File formats to tables of raw cells, and back."""
