"""Why one variant wins or loses against another, and what to fix."""
