-- Files as they were imported, each content once in an arena.
CREATE TABLE images (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    arena_id integer NOT NULL REFERENCES arenas ON DELETE CASCADE,
    digest bytea NOT NULL,
    format text NOT NULL,
    content bytea NOT NULL,
    UNIQUE (arena_id, digest)
);
ALTER TABLE images ALTER content SET STORAGE EXTERNAL;  -- They are compressed already.

-- An image output has no text. Its fingerprint is that of its file, and its answer's that of its pixels.
ALTER TABLE outputs ADD COLUMN image_id integer REFERENCES images DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE prompts ADD COLUMN image_id integer REFERENCES images DEFERRABLE INITIALLY DEFERRED;
CREATE INDEX ON outputs (image_id) WHERE image_id IS NOT NULL;
CREATE INDEX ON prompts (image_id) WHERE image_id IS NOT NULL;
