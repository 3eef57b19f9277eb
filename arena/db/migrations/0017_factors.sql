-- What a variant is made of, such as its model and its template.
CREATE TABLE factors (
    variant_id integer NOT NULL REFERENCES variants ON DELETE CASCADE,
    import_id integer REFERENCES imports ON DELETE CASCADE,  -- Null where an owner set it.
    factor text NOT NULL,
    level text NOT NULL,
    UNIQUE (variant_id, factor, import_id)
);

ALTER TABLE criteria ADD COLUMN rule_margin float8;  -- Null for one that is no part of the arena's decision rule.
