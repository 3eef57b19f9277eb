-- A derived vote follows from two ratings of single outputs.
ALTER TABLE votes ADD COLUMN derived boolean NOT NULL DEFAULT false;
UPDATE snapshot_rows SET body = body || '{"derived": false}' WHERE table_name = 'votes';

CREATE OR REPLACE VIEW counted_votes AS
    SELECT id, key, at, criterion_id, prompt_id, variant_a, variant_b, sample_a, sample_b, voter_id, import_id, winner,
           automatic, pair_id, comment, derived
    FROM votes WHERE NOT EXISTS (SELECT FROM undos WHERE undos.vote_id = votes.id);

CREATE OR REPLACE VIEW included_votes AS
    SELECT * FROM counted_votes AS votes
    WHERE NOT EXISTS (SELECT FROM exclusions WHERE voter_id = votes.voter_id AND lifted_at IS NULL)
    AND NOT EXISTS (SELECT FROM exclusions WHERE prompt_id = votes.prompt_id AND lifted_at IS NULL);
