"""Arenas for the audit, and faults to plant in them."""
