-- Exports of sealed prompts carry it, so that a scan can find one in training data.
ALTER TABLE arenas ADD COLUMN canary uuid NOT NULL DEFAULT gen_random_uuid();
ALTER TABLE arenas ADD COLUMN thresholds jsonb NOT NULL DEFAULT '{}';
ALTER TABLE arenas ADD COLUMN voter_cap double precision;

ALTER TABLE prompts ADD COLUMN retired boolean NOT NULL DEFAULT false;
DROP INDEX prompts_id_idx;
CREATE INDEX ON prompts (id) WHERE visibility = 'live' OR retired;
CREATE OR REPLACE VIEW resting_prompts AS SELECT id FROM prompts WHERE visibility = 'live' OR retired;

-- Remedies --------------------------------------------------------------------------------------------

CREATE TABLE exclusions (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    arena_id integer NOT NULL REFERENCES arenas ON DELETE CASCADE,
    voter_id integer REFERENCES voters ON DELETE CASCADE,
    prompt_id integer REFERENCES prompts ON DELETE CASCADE,
    reason text NOT NULL,
    actor text NOT NULL,
    at timestamptz NOT NULL DEFAULT now(),
    lifted_at timestamptz,
    CHECK (num_nonnulls(voter_id, prompt_id) = 1)
);
CREATE UNIQUE INDEX ON exclusions (voter_id) WHERE lifted_at IS NULL;
CREATE UNIQUE INDEX ON exclusions (prompt_id) WHERE lifted_at IS NULL;

-- The votes that standings are made from.
CREATE VIEW included_votes AS
    SELECT * FROM counted_votes AS votes
    WHERE NOT EXISTS (SELECT FROM exclusions WHERE voter_id = votes.voter_id AND lifted_at IS NULL)
    AND NOT EXISTS (SELECT FROM exclusions WHERE prompt_id = votes.prompt_id AND lifted_at IS NULL);

-- Audits ----------------------------------------------------------------------------------------------

-- The last audit of each criterion.
CREATE TABLE audits (
    arena_id integer REFERENCES arenas ON DELETE CASCADE,
    criterion text,
    revision bigint NOT NULL,
    others jsonb NOT NULL,  -- The revisions of the arenas that it was set beside.
    skipped jsonb NOT NULL,
    cross_view jsonb NOT NULL,
    made_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (arena_id, criterion)
);

-- What the background job last saw of an arena, and how long it then rests.
CREATE TABLE audit_states (
    arena_id integer PRIMARY KEY REFERENCES arenas ON DELETE CASCADE,
    revision bigint,
    rests_until timestamptz NOT NULL
);

-- A row outlives its finding, so that one which comes back is not new, and stays dismissed.
CREATE TABLE findings (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    arena_id integer NOT NULL REFERENCES arenas ON DELETE CASCADE,
    criterion text NOT NULL,
    key bytea NOT NULL,
    position integer NOT NULL,
    body jsonb,  -- Null while the audit does not find it.
    first_seen timestamptz NOT NULL,
    last_seen timestamptz NOT NULL,
    dismissal jsonb,
    UNIQUE (arena_id, criterion, key)
);

CREATE TABLE scans (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    arena_id integer NOT NULL REFERENCES arenas ON DELETE CASCADE,
    body jsonb NOT NULL  -- Without its hits, which go when their prompts do.
);

CREATE TABLE hits (
    scan_id integer REFERENCES scans ON DELETE CASCADE,
    position integer,
    prompt_id integer REFERENCES prompts ON DELETE CASCADE,  -- Null for the canary.
    body jsonb NOT NULL,
    PRIMARY KEY (scan_id, position)
);
CREATE INDEX ON hits (prompt_id);

-- Of two scores for one variant on one benchmark, that of the later import counts.
CREATE TABLE benchmark_scores (
    import_id integer REFERENCES imports ON DELETE CASCADE,
    benchmark text,
    variant text,  -- A name, since the variant may come later.
    score double precision NOT NULL,
    PRIMARY KEY (import_id, benchmark, variant)
);
