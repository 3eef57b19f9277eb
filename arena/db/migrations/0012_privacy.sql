ALTER TABLE schedules ADD COLUMN sending_paused boolean NOT NULL DEFAULT false;

-- Takes the addresses that belong to no voter any more out of an arena's reports, and out of the log's entries on votes.
CREATE FUNCTION forget_anonymous_voters(arena integer) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    address text;
    alone text;
    on_votes constant text := '(votes of|the finding)$';
BEGIN
    FOR address IN
        SELECT voter ->> 'voter' FROM reports, json_array_elements(body -> 'turnout') AS voter WHERE arena_id = arena
        UNION SELECT subject FROM log WHERE arena_id = arena AND action IN ('removed', 'removed the account of')
        EXCEPT SELECT coalesce(regexp_replace(name, ' \(user \d+\)$', ''), email)
        FROM voters LEFT JOIN users ON users.id = user_id WHERE arena_id = arena
    LOOP
        CONTINUE WHEN address !~ '^[^\s"]+@[^\s"]+$';
        alone := format('(?<![^\s"“''])%s(?![\w.-]*\w)', regexp_replace(address, '(\W)', '\\\1', 'g'));
        UPDATE reports SET body = regexp_replace(body::text, alone, 'a former member', 'g')::json
        WHERE arena_id = arena AND body::text ~ alone;
        UPDATE log SET subject = regexp_replace(subject, alone, 'a former member', 'g')
        WHERE arena_id = arena AND action ~ on_votes;
    END LOOP;
END $$;

SELECT forget_anonymous_voters(id) FROM arenas;
