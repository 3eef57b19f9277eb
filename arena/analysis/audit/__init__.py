"""The audit: a dossier in, findings out. `docs/audit-methods.md` explains each check."""

from arena.analysis.audit.checks import audit
from arena.analysis.audit.consensus import agreement
from arena.analysis.audit.remedies import change_between, what_would_change
from arena.analysis.audit.yardsticks import cross_view

__all__ = ["agreement", "audit", "change_between", "cross_view", "what_would_change"]
