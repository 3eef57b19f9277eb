"""The audit: running it, reading it, and acting on it."""
