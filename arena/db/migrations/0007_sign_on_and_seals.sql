-- The provider's own id for the person, since an address can pass to somebody else.
ALTER TABLE users ADD COLUMN sign_on_subject text;

-- A prompt with no output yet is sealed only by default, and a file may open it, unless someone has said so.
ALTER TABLE prompts ADD COLUMN said_sealed boolean NOT NULL DEFAULT false;
