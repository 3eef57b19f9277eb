"""Tables of raw cells to checked records."""
