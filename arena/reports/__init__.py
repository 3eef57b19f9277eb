"""Writing, scheduling and delivering reports."""
