-- The provider's own id for the person, since an address can pass to somebody else.
ALTER TABLE users ADD COLUMN sign_on_subject text;
