CREATE TABLE join_links (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    arena_id integer NOT NULL UNIQUE REFERENCES arenas ON DELETE CASCADE,
    secret_hash bytea NOT NULL UNIQUE,
    created_by integer REFERENCES users ON DELETE CASCADE,
    expires_at timestamptz NOT NULL,
    domain text,
    max_uses integer NOT NULL,
    uses integer NOT NULL DEFAULT 0 CHECK (uses <= max_uses),
    barred integer[] NOT NULL DEFAULT '{}'  -- Users who were removed or demoted since it was made.
);

-- An address that waits for its mail to be opened, if it has a code, or else for an owner.
CREATE TABLE join_requests (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    link_id integer NOT NULL REFERENCES join_links ON DELETE CASCADE,
    email text NOT NULL,
    code_hash bytea,
    user_id integer REFERENCES users ON DELETE CASCADE,  -- Of someone who was signed in.
    password_hash text,  -- For the account that an approval makes.
    asked_at timestamptz NOT NULL DEFAULT now(),
    UNIQUE (link_id, email)
);

ALTER TABLE members ADD COLUMN reminders boolean NOT NULL DEFAULT true;
ALTER TABLE questions ADD COLUMN remind_at timestamptz, ADD COLUMN reminders integer NOT NULL DEFAULT 0;
