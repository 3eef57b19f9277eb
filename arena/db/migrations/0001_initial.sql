-- People ----------------------------------------------------------------------------------------------

CREATE TABLE users (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    email text NOT NULL UNIQUE,
    password_hash text,
    is_admin boolean NOT NULL DEFAULT false,
    creates_arenas boolean NOT NULL DEFAULT false,
    -- Made from an owner's invitation, so that owner could be the one who holds it.
    unverified boolean NOT NULL DEFAULT false,
    created_at timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE sign_ins (
    secret_hash bytea PRIMARY KEY,
    user_id integer NOT NULL REFERENCES users ON DELETE CASCADE,
    expires_at timestamptz NOT NULL
);

CREATE TABLE sign_in_attempts (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    email text NOT NULL,
    address text NOT NULL,
    at timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE tokens (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    secret_hash bytea NOT NULL UNIQUE,
    user_id integer NOT NULL REFERENCES users ON DELETE CASCADE,
    name text NOT NULL,
    read_only boolean NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now()
);

-- Arenas ----------------------------------------------------------------------------------------------

CREATE TABLE arenas (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name text NOT NULL UNIQUE,
    guidelines text NOT NULL DEFAULT '',
    reveal boolean NOT NULL DEFAULT false,
    simulated boolean NOT NULL DEFAULT false,
    baseline_id integer,
    created_at timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE members (
    arena_id integer REFERENCES arenas ON DELETE CASCADE,
    user_id integer REFERENCES users ON DELETE CASCADE,
    role text NOT NULL CHECK (role IN ('viewer', 'voter', 'owner')),
    PRIMARY KEY (arena_id, user_id)
);

CREATE TABLE links (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    secret_hash bytea NOT NULL UNIQUE,
    purpose text NOT NULL,
    email text,
    arena_id integer REFERENCES arenas ON DELETE CASCADE,
    role text,
    created_by integer REFERENCES users ON DELETE CASCADE,
    expires_at timestamptz NOT NULL
);

-- Entries outlive their arena, so that purging one stays on the record.
CREATE TABLE log (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    arena_id integer REFERENCES arenas ON DELETE SET NULL,
    user_id integer REFERENCES users ON DELETE SET NULL,
    actor text NOT NULL,
    action text NOT NULL,
    subject text NOT NULL,
    at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX ON log (arena_id, id);

CREATE TABLE criteria (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    arena_id integer NOT NULL REFERENCES arenas ON DELETE CASCADE,
    name text NOT NULL,
    question text NOT NULL,
    asked boolean NOT NULL,
    position integer NOT NULL,
    import_id integer,
    UNIQUE (arena_id, name)
);

CREATE TABLE imports (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    arena_id integer NOT NULL REFERENCES arenas ON DELETE CASCADE,
    files text[] NOT NULL,
    actor text NOT NULL,
    outputs bigint NOT NULL DEFAULT 0,
    votes bigint NOT NULL DEFAULT 0,
    retired integer[] NOT NULL DEFAULT '{}',  -- Variants that its newcomers pushed out of their series.
    created_at timestamptz NOT NULL DEFAULT now(),
    rolled_back_at timestamptz
);

CREATE TABLE prompts (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    arena_id integer NOT NULL REFERENCES arenas ON DELETE CASCADE,
    key text NOT NULL,  -- The prompt_id of files and of the API.
    messages jsonb,  -- Null while only votes have mentioned the prompt.
    fingerprint bytea,
    category text,
    reference text,
    visibility text NOT NULL DEFAULT 'sealed' CHECK (visibility IN ('sealed', 'open', 'live')),
    import_id integer,  -- The import that brought the text, or else the one that first mentioned it.
    UNIQUE (arena_id, key)
);

CREATE TABLE variants (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    arena_id integer NOT NULL REFERENCES arenas ON DELETE CASCADE,
    name text NOT NULL,
    status text NOT NULL CHECK (status IN ('active', 'waiting', 'retired')),
    series text,
    author text,
    aliases text[] NOT NULL DEFAULT '{}',
    former_names text[] NOT NULL DEFAULT '{}',  -- So that importing an old file again adds nothing.
    created_at timestamptz NOT NULL DEFAULT now(),
    UNIQUE (arena_id, name)
);
ALTER TABLE arenas ADD FOREIGN KEY (baseline_id) REFERENCES variants ON DELETE SET NULL;

CREATE TABLE series_rules (
    arena_id integer REFERENCES arenas ON DELETE CASCADE,
    name text,
    keep_active integer,
    PRIMARY KEY (arena_id, name)
);

CREATE TABLE outputs (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    variant_id integer NOT NULL REFERENCES variants ON DELETE CASCADE,
    prompt_id integer NOT NULL REFERENCES prompts ON DELETE CASCADE,
    sample integer NOT NULL,
    conversation jsonb,  -- What it answers, where that has gone beyond the prompt's own messages.
    text text NOT NULL,
    fingerprint bytea NOT NULL,
    answer_fingerprint bytea NOT NULL,  -- Of what voters see. Two that are equal tie automatically.
    style real[] NOT NULL,
    cut_off boolean NOT NULL,
    self_naming boolean NOT NULL,
    cost double precision,
    latency_ms double precision,
    import_id integer,
    created_at timestamptz NOT NULL DEFAULT now(),
    UNIQUE (variant_id, prompt_id, sample)
);
CREATE INDEX ON outputs (prompt_id);

-- Voting ----------------------------------------------------------------------------------------------

CREATE TABLE questions (
    arena_id integer PRIMARY KEY REFERENCES arenas ON DELETE CASCADE,
    candidate_id integer REFERENCES variants ON DELETE CASCADE,
    baseline_id integer REFERENCES variants ON DELETE CASCADE,
    margin double precision NOT NULL,
    category text,
    votes_wanted integer NOT NULL,
    asked_at timestamptz NOT NULL DEFAULT now()
);

-- An imported voter has a name, a member has an account, and an anonymous one has neither.
CREATE TABLE voters (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    arena_id integer NOT NULL REFERENCES arenas ON DELETE CASCADE,
    name text,
    user_id integer REFERENCES users ON DELETE SET NULL,
    UNIQUE (arena_id, name),
    UNIQUE (arena_id, user_id)
);

-- Who has seen which output with its variant's name.
CREATE TABLE sightings (
    voter_id integer REFERENCES voters ON DELETE CASCADE,
    output_id integer REFERENCES outputs ON DELETE CASCADE,
    at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (voter_id, output_id)
);
CREATE INDEX ON sightings (output_id);

CREATE TABLE pairs (
    id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    voter_id integer NOT NULL REFERENCES voters ON DELETE CASCADE,
    output_a integer NOT NULL REFERENCES outputs ON DELETE CASCADE,
    output_b integer NOT NULL REFERENCES outputs ON DELETE CASCADE,
    reason text NOT NULL,  -- informative, question, random or leftover.
    probability double precision,  -- Of these two variants. Null for a leftover, which is not drawn by lot.
    alternatives integer NOT NULL,  -- Pairs of their outputs that were as likely, this one included.
    state text NOT NULL CHECK (state IN ('open', 'voted', 'skipped', 'identical')),
    dealt_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    acted_at timestamptz  -- When it was last voted on, skipped or reopened by an undo.
);
CREATE UNIQUE INDEX ON pairs (voter_id, least(output_a, output_b), greatest(output_a, output_b));
CREATE INDEX ON pairs (voter_id, state, acted_at);
CREATE INDEX ON pairs (output_a);
CREATE INDEX ON pairs (output_b);

-- A vote names its sides by variant and sample, since it may come without outputs. Most of its references
-- have no foreign key, because checking them row by row would cost more than the rest of an import.
-- Instead, whatever deletes their targets holds the arena's locks and deletes the votes first.
CREATE TABLE votes (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    key uuid NOT NULL DEFAULT gen_random_uuid(),
    at timestamptz NOT NULL,
    criterion_id integer NOT NULL,
    prompt_id integer,
    variant_a integer NOT NULL,
    variant_b integer NOT NULL CHECK (variant_b <> variant_a),
    sample_a integer NOT NULL,
    sample_b integer NOT NULL,
    voter_id integer,
    import_id integer,
    winner smallint NOT NULL CHECK (winner BETWEEN 0 AND 3),  -- a, b, tie, both_bad.
    automatic boolean NOT NULL,
    pair_id uuid REFERENCES pairs,
    comment text,
    UNIQUE (criterion_id, key)
);
CREATE INDEX ON votes (pair_id) WHERE pair_id IS NOT NULL;

CREATE TABLE undos (
    vote_id bigint PRIMARY KEY REFERENCES votes ON DELETE CASCADE,
    at timestamptz NOT NULL DEFAULT now()
);

CREATE VIEW counted_votes AS
    SELECT * FROM votes WHERE NOT EXISTS (SELECT FROM undos WHERE undos.vote_id = votes.id);

-- Running totals --------------------------------------------------------------------------------------
-- Derived from the votes by triggers, so that no way of adding or deleting a vote can forget them.

-- An arena's revision is the sum of its rows. The highest vote id would not do, as ids commit out of
-- order, and a single row would make all voters queue for it.
CREATE TABLE revisions (
    arena_id integer REFERENCES arenas ON DELETE CASCADE,
    slot integer DEFAULT pg_backend_pid() % 16,
    changes bigint NOT NULL DEFAULT 1,
    PRIMARY KEY (arena_id, slot)
);

CREATE TABLE tallies (
    criterion_id integer REFERENCES criteria ON DELETE CASCADE,
    variant_a integer REFERENCES variants ON DELETE CASCADE,
    variant_b integer REFERENCES variants ON DELETE CASCADE,
    votes bigint NOT NULL,
    wins_a double precision NOT NULL,
    PRIMARY KEY (criterion_id, variant_a, variant_b)
);

CREATE TABLE exposures (
    output_id integer PRIMARY KEY REFERENCES outputs ON DELETE CASCADE,
    votes bigint NOT NULL
);

-- The totals only guide the dealer, so they go on counting a vote that was undone.
CREATE FUNCTION keep_totals() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    sign integer := CASE TG_OP WHEN 'INSERT' THEN 1 ELSE -1 END;
BEGIN
    INSERT INTO tallies AS known
    SELECT criterion_id, variant_a, variant_b, sign * count(*),
           sign * sum(CASE winner WHEN 0 THEN 1 WHEN 1 THEN 0 ELSE 0.5::float8 END)
    FROM changed GROUP BY 1, 2, 3 ORDER BY 1, 2, 3
    ON CONFLICT (criterion_id, variant_a, variant_b)
    DO UPDATE SET votes = known.votes + excluded.votes, wins_a = known.wins_a + excluded.wins_a;

    INSERT INTO exposures AS known
    SELECT shown.id, sign * sides.votes
    FROM (
        SELECT side.variant_id, prompt_id, side.sample, count(*) AS votes
        FROM changed, LATERAL (VALUES (variant_a, sample_a), (variant_b, sample_b)) AS side (variant_id, sample)
        GROUP BY 1, 2, 3
    ) AS sides, LATERAL (
        SELECT id FROM outputs
        WHERE (variant_id, prompt_id, sample) = (sides.variant_id, sides.prompt_id, sides.sample) LIMIT 1
    ) AS shown
    ORDER BY 1
    ON CONFLICT (output_id) DO UPDATE SET votes = known.votes + excluded.votes;

    INSERT INTO revisions AS known (arena_id)
    SELECT DISTINCT arena_id FROM criteria WHERE id IN (SELECT criterion_id FROM changed)
    ON CONFLICT (arena_id, slot) DO UPDATE SET changes = known.changes + 1;
    RETURN NULL;
END $$;

CREATE TRIGGER added AFTER INSERT ON votes REFERENCING NEW TABLE AS changed
    FOR EACH STATEMENT EXECUTE FUNCTION keep_totals();
CREATE TRIGGER deleted AFTER DELETE ON votes REFERENCING OLD TABLE AS changed
    FOR EACH STATEMENT EXECUTE FUNCTION keep_totals();
