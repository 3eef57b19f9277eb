"""The end of a round, as sentences. None names a variant."""

from arena.base.wording import counted
from arena.voting.structs import Round


def settled_by(ended: Round) -> list[str]:
    before, after = ended.without_last_round, ended.with_last_round
    if before is None or after is None:
        return ["Your ten votes will count in the next report."]
    found = []
    if after.rated > before.rated:
        found.append(f"Your votes gave {counted(after.rated - before.rated, 'variant')} a first rating.")
    if after.contenders == 1 and before.contenders != 1:
        found.append("Your votes settled the lead: one variant is now clearly first.")
    elif 1 < after.contenders < before.contenders:
        found.append(
            f"Your votes narrowed the race for first place from {before.contenders} variants to {after.contenders}."
        )
    if after.clear_gaps > before.clear_gaps:
        found.append(f"Your votes made {counted(after.clear_gaps - before.clear_gaps, 'gap')} between variants clear.")
    elif after.clear_gaps < before.clear_gaps:
        found.append(
            f"Your votes put {counted(before.clear_gaps - after.clear_gaps, 'gap')} between variants back in doubt."
        )
    widest, was = after.widest_margin, before.widest_margin
    if widest is not None and was is not None and widest < was:
        found.append(f"Your votes narrowed the least certain rating from ±{was} to ±{widest} points.")
    return found
