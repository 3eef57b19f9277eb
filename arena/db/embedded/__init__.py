"""A real Postgres with no set-up, for when there is no `DATABASE_URL`."""
