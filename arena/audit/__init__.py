"""Checks on an arena's votes and outputs, and remedies. `docs/audit-methods.md` explains each check."""
