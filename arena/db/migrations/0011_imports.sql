-- Each table of votes in an import, so that a later file can be told to repeat it.
CREATE TABLE vote_files (
    import_id integer REFERENCES imports ON DELETE CASCADE,
    number integer,
    labels text[] NOT NULL,  -- Empty for the body of a request.
    votes bigint NOT NULL,
    PRIMARY KEY (import_id, number)
);
INSERT INTO vote_files
SELECT id, 0, array_remove(files, 'request'), votes FROM imports WHERE votes > 0 AND rolled_back_at IS NULL;

ALTER TABLE votes ADD COLUMN file_number integer NOT NULL DEFAULT 0, ADD COLUMN place integer NOT NULL DEFAULT 0;

-- A correction is a new row with the key of the vote that it corrects, which is undone.
ALTER TABLE votes DROP CONSTRAINT votes_criterion_id_key_key;
CREATE INDEX ON votes (criterion_id, key);

ALTER TABLE verdicts ADD COLUMN id bigint GENERATED ALWAYS AS IDENTITY;

-- What an import's files had that was stored already, and the details that they gave. A rollback spares what another
-- import holds.
CREATE TABLE holdings (
    import_id integer NOT NULL REFERENCES imports ON DELETE CASCADE,
    kind text NOT NULL,
    record_id bigint NOT NULL,
    part integer NOT NULL DEFAULT 0,  -- For a vote, the number of its file. For a result, its judge.
    place integer NOT NULL DEFAULT 0,
    PRIMARY KEY (kind, record_id, part, import_id)
);
CREATE INDEX ON holdings (import_id);

-- Variants from promptfoo were named by the text of their templates, which viewers must not see.
WITH renamed AS (
    SELECT id, arena_id, format('%s / prompt %s', parts[1], left(md5(parts[2]), 6)) AS name
    FROM variants, regexp_match(name, '^(.*?) / (.*)$') AS parts
    WHERE parts[2] ~ '\{[{%]|… [0-9a-f]{6}$'
)
UPDATE variants SET name = renamed.name, former_names = former_names || variants.name FROM renamed
WHERE variants.id = renamed.id AND (renamed.arena_id, renamed.name) NOT IN (SELECT arena_id, name FROM variants);
