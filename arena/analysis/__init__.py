"""Snapshots in, answers out. Nothing here reads a file or a database."""
