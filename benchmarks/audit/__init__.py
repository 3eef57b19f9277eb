"""Plant faults in arenas, and count how often the audit finds them: `python -m benchmarks.audit`."""
