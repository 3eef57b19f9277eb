-- Outputs and files record their medium, and a file need not be an image.
ALTER TABLE images RENAME TO files;
ALTER TABLE files ADD COLUMN medium text NOT NULL DEFAULT 'image';
ALTER TABLE files ALTER medium DROP DEFAULT;

ALTER TABLE outputs RENAME image_id TO file_id;
ALTER TABLE outputs ADD COLUMN medium text NOT NULL DEFAULT 'text';
ALTER TABLE outputs ALTER medium DROP DEFAULT;
UPDATE outputs SET medium = 'image' WHERE file_id IS NOT NULL;

-- The first cards had none of these.
UPDATE evaluators SET card = '{"medium": "text", "judges": [], "probes": []}' || card;

-- A verdict is about two variants. What a judge says of a pair is a judgment.
ALTER TABLE verdicts RENAME TO judgments;
