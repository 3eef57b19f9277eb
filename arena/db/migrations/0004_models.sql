-- Endpoints -------------------------------------------------------------------------------------------

CREATE TABLE endpoints (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name text NOT NULL UNIQUE,
    url text NOT NULL,
    key_variable text  -- The name of an environment variable. A key itself is never stored.
);

-- How a variant's outputs are generated.
CREATE TABLE recipes (
    variant_id integer PRIMARY KEY REFERENCES variants ON DELETE CASCADE,
    endpoint_id integer REFERENCES endpoints ON DELETE SET NULL,
    model text NOT NULL,
    system_prompt text NOT NULL,
    sampling jsonb NOT NULL,
    live boolean NOT NULL
);

-- The messages between the prompt and the output, where a conversation went on.
ALTER TABLE outputs RENAME conversation TO later_turns;
ALTER TABLE outputs ADD COLUMN prompt_tokens integer, ADD COLUMN completion_tokens integer;

-- Judges ----------------------------------------------------------------------------------------------

CREATE TABLE judges (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    arena_id integer NOT NULL REFERENCES arenas ON DELETE CASCADE,
    name text NOT NULL,
    rule jsonb NOT NULL,  -- Never changed, which is why verdicts can be kept.
    endpoint_id integer REFERENCES endpoints ON DELETE SET NULL,
    feeds boolean NOT NULL,
    edits bigint,  -- For a check: the arena's, when it last ran.
    UNIQUE (arena_id, name)
);

-- Apart from `votes`, so that no query can count one as a person's.
CREATE TABLE verdicts (
    judge_id integer REFERENCES judges ON DELETE CASCADE,
    key uuid,
    criterion text NOT NULL,
    prompt_id integer REFERENCES prompts ON DELETE CASCADE,
    variant_a integer NOT NULL REFERENCES variants ON DELETE CASCADE,
    variant_b integer NOT NULL REFERENCES variants ON DELETE CASCADE,
    sample_a integer NOT NULL,
    sample_b integer NOT NULL,
    winner smallint CHECK (winner BETWEEN 0 AND 3),  -- Null for an abstention.
    -- For a verdict asked for here: what the judge saw, and the run in which the call failed, if it did.
    output_a integer REFERENCES outputs ON DELETE CASCADE,
    output_b integer REFERENCES outputs ON DELETE CASCADE,
    failed_in integer,
    import_id integer,
    PRIMARY KEY (judge_id, criterion, key)
);
CREATE INDEX ON verdicts (prompt_id);
CREATE INDEX ON verdicts (output_a) WHERE output_a IS NOT NULL;
CREATE INDEX ON verdicts (output_b) WHERE output_b IS NOT NULL;

CREATE TABLE results (
    judge_id integer REFERENCES judges ON DELETE CASCADE,
    output_id integer REFERENCES outputs ON DELETE CASCADE,
    result double precision,  -- Null for an abstention.
    import_id integer,
    PRIMARY KEY (judge_id, output_id)
);
CREATE INDEX ON results (output_id);

ALTER TABLE imports ADD COLUMN verdicts bigint NOT NULL DEFAULT 0;

-- Runs ------------------------------------------------------------------------------------------------

-- Many calls to an endpoint, for a variant or for a judge. A worker holds a run by a lease and not by a
-- lock, since a lock would hold a connection for as long as the model takes.
CREATE TABLE runs (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    arena_id integer NOT NULL REFERENCES arenas ON DELETE CASCADE,
    variant_id integer REFERENCES variants ON DELETE CASCADE,
    judge_id integer REFERENCES judges ON DELETE CASCADE,
    samples integer NOT NULL,
    concurrency integer NOT NULL,
    state text NOT NULL DEFAULT 'running' CHECK (state IN ('running', 'done', 'cancelled', 'failed')),
    calls integer NOT NULL,
    done integer NOT NULL DEFAULT 0,
    failed integer NOT NULL DEFAULT 0,
    error text,
    holder uuid,
    held_until timestamptz,
    created_at timestamptz NOT NULL DEFAULT now(),
    finished_at timestamptz,
    CHECK (num_nonnulls(variant_id, judge_id) = 1)
);
CREATE UNIQUE INDEX ON runs (variant_id) WHERE state = 'running';
CREATE UNIQUE INDEX ON runs (judge_id) WHERE state = 'running';

CREATE TABLE failures (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    run_id integer NOT NULL REFERENCES runs ON DELETE CASCADE,
    prompt_id integer NOT NULL REFERENCES prompts ON DELETE CASCADE,
    sample integer NOT NULL,
    cause text NOT NULL
);
CREATE INDEX ON failures (run_id, id);

-- Live battles ----------------------------------------------------------------------------------------

-- Only the vote makes a prompt, outputs and a pair of it.
CREATE TABLE battles (
    id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    number integer GENERATED ALWAYS AS IDENTITY UNIQUE,
    voter_id integer NOT NULL REFERENCES voters ON DELETE CASCADE,
    variant_a integer NOT NULL REFERENCES variants ON DELETE CASCADE,
    variant_b integer NOT NULL REFERENCES variants ON DELETE CASCADE,
    probability double precision NOT NULL,
    state text NOT NULL CHECK (state IN ('answering', 'open', 'voted', 'void', 'skipped')),
    turns jsonb NOT NULL,
    cause text,  -- Why it is void. It may name a vendor, so voters never see it.
    pair_id uuid REFERENCES pairs ON DELETE CASCADE,
    started_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX ON battles (voter_id, number);
CREATE INDEX ON battles (number) WHERE state = 'answering';
CREATE INDEX ON battles (pair_id);

CREATE INDEX ON prompts (id) WHERE visibility = 'live';

-- Those that are not dealt, generated for or judged.
CREATE VIEW resting_prompts AS SELECT id FROM prompts WHERE visibility = 'live';
