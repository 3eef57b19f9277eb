"""All SQL, the migrations and the embedded Postgres. Every query on an arena's data is scoped to it."""
