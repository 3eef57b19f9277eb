"""Everything that reaches beyond this machine, and only where someone asked for it."""
