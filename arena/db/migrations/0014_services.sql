ALTER TABLE webhooks DROP CONSTRAINT webhooks_kind_check;
ALTER TABLE webhooks ADD CHECK (kind IN ('slack', 'teams', 'google_chat', 'discord', 'json'));

-- What the server that started last begins its links with.
CREATE TABLE served_at (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    public_url text NOT NULL
);

-- A member goes by their address, which an imported voter may also have for a name. Anonymous voters have none.
CREATE VIEW voter_names AS
SELECT voters.id, arena_id, coalesce(email, name || CASE WHEN EXISTS (
    SELECT FROM voters AS member JOIN users AS account ON account.id = member.user_id
    WHERE member.arena_id = voters.arena_id AND account.email = voters.name
) THEN ' (imported)' ELSE '' END) AS name
FROM voters LEFT JOIN users ON users.id = user_id;
