"""Files into an arena, all or nothing, and exports out of it."""
