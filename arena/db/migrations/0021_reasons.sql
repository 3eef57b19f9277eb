-- What a voter can give with one tap. One that is given is stored as the first line of the vote's comment.
ALTER TABLE arenas ADD COLUMN reasons text[] NOT NULL DEFAULT '{}';
UPDATE snapshot_rows SET body = body || '{"reasons": []}' WHERE table_name = 'arenas';
