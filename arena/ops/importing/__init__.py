"""Files into an arena, all or nothing."""
