-- Leaks -----------------------------------------------------------------------------------------------

-- Prompts that a scan found in training text. A row outlasts the scan, since what was trained on them stays so.
CREATE TABLE leaks (
    prompt_id integer PRIMARY KEY REFERENCES prompts ON DELETE CASCADE,
    certain boolean NOT NULL  -- False for a paraphrase, which an owner confirms by retiring the prompt.
);

INSERT INTO leaks
SELECT prompt_id, bool_or(body ->> 'match' <> 'paraphrase') FROM hits WHERE prompt_id IS NOT NULL GROUP BY 1;

CREATE VIEW leaked_prompts AS
    SELECT id, arena_id FROM prompts JOIN leaks ON prompt_id = id WHERE certain OR retired;

-- Those that a variant may have been trained on.
CREATE VIEW exposed_prompts AS
    SELECT id, arena_id FROM prompts WHERE visibility = 'open' UNION SELECT id, arena_id FROM leaked_prompts;
CREATE INDEX ON prompts (arena_id) WHERE visibility = 'open';

-- Evaluators and audits that counted their votes are made again.
WITH affected AS (SELECT DISTINCT arena_id FROM exposed_prompts),
retrained AS (
    UPDATE evaluator_states SET votes = NULL
    WHERE criterion_id IN (SELECT id FROM criteria JOIN affected USING (arena_id))
)
UPDATE revisions SET changes = changes + 1 WHERE arena_id IN (SELECT arena_id FROM affected);

-- Reports ---------------------------------------------------------------------------------------------

-- The ids of people's votes, as the last report that was sent or scheduled found them. The next is set against these.
CREATE TABLE reported_votes (
    arena_id integer PRIMARY KEY REFERENCES arenas ON DELETE CASCADE,
    report_id integer NOT NULL REFERENCES reports ON DELETE CASCADE,
    counted bigint[] NOT NULL,
    excluded bigint[] NOT NULL,
    left_out bigint[] NOT NULL  -- On open or leaked prompts.
);

-- Earlier reports kept no ids, so they are worked out from when each vote arrived, was undone or was excluded.
INSERT INTO reported_votes
SELECT arena_id, last.id, coalesce(counted, '{}'), coalesce(excluded, '{}'), '{}'
FROM (
    SELECT DISTINCT ON (arena_id) * FROM reports
    WHERE week IS NOT NULL OR id IN (SELECT report_id FROM deliveries) ORDER BY arena_id, until DESC, id DESC
) AS last, LATERAL (
    SELECT array_agg(id) FILTER (WHERE NOT was_excluded) AS counted, array_agg(id) FILTER (WHERE was_excluded) AS excluded
    FROM (
        SELECT votes.id, EXISTS (
            SELECT FROM exclusions WHERE (voter_id = votes.voter_id OR prompt_id = votes.prompt_id)
            AND tstzrange(at, lifted_at) @> until
        ) AS was_excluded
        FROM votes JOIN criteria ON criteria.id = criterion_id LEFT JOIN imports ON imports.id = votes.import_id
        WHERE (criteria.arena_id, name) = (last.arena_id, body -> 'standings' ->> 'criterion') AND NOT automatic
        AND coalesce(created_at, at) <= until AND (at <= until OR week IS NULL)
        AND NOT EXISTS (SELECT FROM undos WHERE vote_id = votes.id AND undos.at <= until)
    ) AS arrived
) AS ids;
