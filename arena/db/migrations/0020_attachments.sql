-- A prompt's file may be a recording as well as an image.
ALTER TABLE prompts RENAME image_id TO attachment_id;
UPDATE snapshot_rows SET body = body - 'image_id' || jsonb_build_object('attachment_id', body -> 'image_id')
WHERE table_name = 'prompts' AND body ? 'image_id';
UPDATE holdings SET kind = 'attachment' WHERE kind = 'prompt_image';
