"""The checks that read votes, one to a file."""
