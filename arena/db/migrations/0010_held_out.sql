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
