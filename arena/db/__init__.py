"""Connections, locks, migrations, the job queue and the embedded Postgres."""
