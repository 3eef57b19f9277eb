-- Stores a pair that was chosen without a lock, or returns null if the choice no longer holds: the arena was edited, or
-- the voter has seen a name or been dealt the pair. Call it with the voter's lock held. Unlike a plain statement that
-- has waited for that lock, a function sees what was committed meanwhile.
CREATE FUNCTION add_drawn_pair(
    arena integer, known_edits bigint, voter integer, a integer, b integer,
    new_state text, why text, chance double precision, as_likely integer
) RETURNS uuid LANGUAGE plpgsql AS $$
DECLARE
    added uuid;
BEGIN
    INSERT INTO pairs (voter_id, output_a, output_b, state, reason, probability, alternatives)
    SELECT voter, a, b, new_state, why, chance, as_likely FROM arenas
    WHERE id = arena AND edits = known_edits
    AND NOT EXISTS (SELECT FROM sightings WHERE voter_id = voter AND output_id IN (a, b))
    ON CONFLICT DO NOTHING RETURNING id INTO added;
    RETURN added;
END $$;
