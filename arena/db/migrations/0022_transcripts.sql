ALTER TABLE outputs ADD COLUMN steps jsonb,  -- Of a transcript, whose final answer is the text.
    ADD COLUMN system_prompt text;  -- The variant's own. One that all variants share is in the prompt.
CREATE INDEX ON outputs (variant_id) WHERE steps IS NOT NULL;
UPDATE snapshot_rows SET body = body || '{"steps": null, "system_prompt": null}' WHERE table_name = 'outputs';

ALTER TABLE arenas ADD COLUMN show_reference boolean NOT NULL DEFAULT false;
UPDATE snapshot_rows SET body = body || '{"show_reference": false}' WHERE table_name = 'arenas';
