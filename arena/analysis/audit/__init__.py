"""The audit: a dossier in, findings out. `docs/audit-methods.md` explains each check."""

from arena.analysis.audit.checks import audit
from arena.analysis.audit.consensus import agreement
from arena.analysis.audit.remedies import what_would_change
from arena.analysis.audit.yardsticks import cross_view

__all__ = ["agreement", "audit", "cross_view", "what_would_change"]
