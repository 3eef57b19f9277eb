"""Who leads, what changed, what is waiting, and what to do next."""
