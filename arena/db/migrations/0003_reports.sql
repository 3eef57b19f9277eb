ALTER TABLE arenas ADD COLUMN live_standings boolean NOT NULL DEFAULT true;

ALTER TABLE members ADD COLUMN subscribed boolean NOT NULL DEFAULT true;
-- Not hashed, since every mail carries it. All that it can do is to unsubscribe.
ALTER TABLE members ADD COLUMN unsubscribe_key uuid NOT NULL UNIQUE DEFAULT gen_random_uuid();

CREATE TABLE schedules (
    arena_id integer PRIMARY KEY REFERENCES arenas ON DELETE CASCADE,
    enabled boolean NOT NULL,
    day text NOT NULL,
    hour integer NOT NULL,
    zone text NOT NULL,
    next_at timestamptz NOT NULL
);

INSERT INTO schedules
SELECT id, true, 'monday', 9, 'UTC', date_trunc('week', now(), 'UTC') + interval '168 hours' + interval '9 hours' FROM arenas;

CREATE TABLE reports (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    arena_id integer NOT NULL REFERENCES arenas ON DELETE CASCADE,
    week text,  -- Such as 2026-W44. Null for a report made on demand.
    until timestamptz NOT NULL,
    body json NOT NULL,  -- Never changed. Not jsonb, which would reorder it.
    variant_ids jsonb NOT NULL,  -- By the names they had then, so that movement is followed across a rename.
    UNIQUE (arena_id, week)
);

CREATE TABLE webhooks (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    arena_id integer NOT NULL REFERENCES arenas ON DELETE CASCADE,
    kind text NOT NULL CHECK (kind IN ('slack', 'json')),
    url text NOT NULL,
    secret text
);

CREATE TABLE deliveries (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    key uuid NOT NULL DEFAULT gen_random_uuid(),  -- The same in every attempt, so a receiver can drop a repeat.
    report_id integer NOT NULL REFERENCES reports ON DELETE CASCADE,
    user_id integer REFERENCES users ON DELETE CASCADE,
    webhook_id integer REFERENCES webhooks ON DELETE CASCADE,
    state text NOT NULL DEFAULT 'pending' CHECK (state IN ('pending', 'sent', 'failed')),
    attempts integer NOT NULL DEFAULT 0,
    next_at timestamptz NOT NULL,
    error text,
    CHECK (num_nonnulls(user_id, webhook_id) = 1)
);
CREATE INDEX ON deliveries (next_at) WHERE state = 'pending';
