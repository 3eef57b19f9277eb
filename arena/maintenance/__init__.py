"""Backups, purges, health and `arena doctor`."""
