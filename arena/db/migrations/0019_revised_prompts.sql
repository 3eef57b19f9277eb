-- A revised prompt is a new row, which takes over the key. The row of the earlier text keeps its outputs and votes.
ALTER TABLE prompts ADD COLUMN revision_of text,  -- For an earlier text, the key of the present one.
    ADD COLUMN revised_at timestamptz,  -- When another text took its place.
    ADD CHECK ((revision_of IS NULL) = (revised_at IS NULL));
CREATE INDEX ON prompts (arena_id, revision_of) WHERE revision_of IS NOT NULL;
UPDATE snapshot_rows SET body = body || '{"revision_of": null, "revised_at": null}' WHERE table_name = 'prompts';

CREATE OR REPLACE VIEW resting_prompts AS
    SELECT id FROM prompts WHERE visibility = 'live' OR retired OR revision_of IS NOT NULL;
DROP INDEX prompts_id_idx;
CREATE INDEX ON prompts (id) WHERE visibility = 'live' OR retired OR revision_of IS NOT NULL;
