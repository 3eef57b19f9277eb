-- Counts imports and owners' edits, but not votes, so that it tells when predictions are out of date.
ALTER TABLE arenas ADD COLUMN edits bigint NOT NULL DEFAULT 0;
-- Counts purges, so that a job which ran across one can tell that its result is void.
ALTER TABLE arenas ADD COLUMN purges integer NOT NULL DEFAULT 0;
-- How many variants were ever predicted. Purging a variant does not take its try back.
ALTER TABLE arenas ADD COLUMN tries integer NOT NULL DEFAULT 0;
ALTER TABLE variants ADD COLUMN tried boolean NOT NULL DEFAULT false;

CREATE TABLE evaluators (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    criterion_id integer NOT NULL REFERENCES criteria ON DELETE CASCADE,
    version integer NOT NULL,
    votes bigint NOT NULL,  -- Those with outputs, when it was trained.
    embeddings text,
    card jsonb NOT NULL,
    model bytea,  -- Plain arrays. Null once a purge has taken votes that it learnt from.
    created_at timestamptz NOT NULL DEFAULT now(),
    UNIQUE (criterion_id, version)
);

-- What the background job last saw of a criterion. Work is due wherever the arena has moved on from this.
CREATE TABLE evaluator_states (
    criterion_id integer PRIMARY KEY REFERENCES criteria ON DELETE CASCADE,
    edits bigint,
    votes bigint,  -- Null asks for training, whatever has changed.
    embeddings text,
    progress real,
    obstacle text,  -- Why there is no evaluator, or no newer one.
    retry_at timestamptz
);

-- One evaluator's scores of all the outputs that there were.
CREATE TABLE forecasts (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    evaluator_id integer NOT NULL REFERENCES evaluators ON DELETE CASCADE,
    output_ids integer[] NOT NULL,
    scores real[] NOT NULL,
    anchors jsonb NOT NULL,  -- By id, the voted variants' ratings then, which carry predictions to a later scale.
    warnings text[] NOT NULL,
    made_at timestamptz NOT NULL DEFAULT now()
);

-- The last prediction that was made without any vote on the variant. It never changes after that.
CREATE TABLE predictions (
    criterion_id integer REFERENCES criteria ON DELETE CASCADE,
    variant_id integer REFERENCES variants ON DELETE CASCADE,
    forecast_id integer NOT NULL REFERENCES forecasts ON DELETE CASCADE,
    rating double precision NOT NULL,
    margin double precision NOT NULL,
    raw_rating double precision NOT NULL,
    raw_margin double precision NOT NULL,
    PRIMARY KEY (criterion_id, variant_id)
);

CREATE TABLE embeddings (
    output_id integer REFERENCES outputs ON DELETE CASCADE,
    model text,
    vector bytea NOT NULL,  -- Little-endian 32-bit floats.
    PRIMARY KEY (output_id, model)
);
