-- Votes and outputs are only ever added, so a snapshot needs no more of them than the last ids.
CREATE TABLE snapshots (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    arena_id integer NOT NULL REFERENCES arenas ON DELETE CASCADE,
    name text NOT NULL,
    taken_at timestamptz NOT NULL,
    version text NOT NULL,
    last_vote bigint NOT NULL,
    last_output integer NOT NULL,
    omitted_votes bigint[] NOT NULL,
    purged_at timestamptz,  -- When a purge last took something that it held.
    UNIQUE (arena_id, name)
);

-- Rows of other tables, as a range of an arena's snapshots saw them. A migration that changes the columns of such a
-- table must change these too.
CREATE TABLE snapshot_rows (
    arena_id integer NOT NULL REFERENCES arenas ON DELETE CASCADE,
    table_name text NOT NULL,
    first_snapshot integer NOT NULL,
    last_snapshot integer NOT NULL,
    body jsonb NOT NULL
);
CREATE INDEX ON snapshot_rows (arena_id, table_name, last_snapshot);
