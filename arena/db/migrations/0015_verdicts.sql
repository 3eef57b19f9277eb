ALTER TABLE outputs ADD COLUMN contexts text[];  -- Retrieved passages.

-- Those that are no longer predicted each time, nor shown on the board unless they have votes.
CREATE VIEW superseded_variants AS
    SELECT id FROM variants WHERE status = 'retired' OR EXISTS (
        SELECT FROM variants AS later
        WHERE (later.arena_id, later.series) = (variants.arena_id, variants.series)
        AND later.id > variants.id AND later.status <> 'retired'
    );

-- A forecast now scores the voted variants and the new ones only.
ALTER TABLE forecasts ADD COLUMN controlled_scores real[];
ALTER TABLE forecasts ADD COLUMN draws jsonb NOT NULL DEFAULT '{}';  -- By variant id.
ALTER TABLE predictions ADD COLUMN warnings text[] NOT NULL DEFAULT '{}';
ALTER TABLE predictions ADD COLUMN inputs bigint NOT NULL DEFAULT 0;
UPDATE evaluators SET card = card || jsonb_build_object(
    'held_out_accuracy', NULL, 'simple_rule', '', 'simple_rule_accuracy', NULL, 'error_scale', 1
) WHERE NOT card ? 'error_scale';
UPDATE evaluator_states SET votes = NULL;  -- They are trained again, with the new features.

ALTER TABLE variants ADD COLUMN accepted_breakages text[] NOT NULL DEFAULT '{}';
ALTER TABLE arenas ADD COLUMN link_key uuid NOT NULL DEFAULT gen_random_uuid();  -- Hides whom a voting link is for.
ALTER TABLE questions ADD COLUMN settled boolean NOT NULL DEFAULT false;

-- A model judge runs by itself on outputs after `judged_until`. One that an owner has never run gets no budget.
ALTER TABLE judges ADD COLUMN budget integer NOT NULL DEFAULT 0;
ALTER TABLE judges ADD COLUMN judged_until integer NOT NULL DEFAULT 0;
UPDATE judges SET feeds = true, judged_until = (SELECT coalesce(max(id), 0) FROM outputs),
                  budget = CASE WHEN id IN (SELECT judge_id FROM runs) THEN 500 ELSE 0 END;

-- A delivery carries a report, or a request for votes.
ALTER TABLE deliveries ADD COLUMN arena_id integer REFERENCES arenas ON DELETE CASCADE, ADD COLUMN vote_link text,
    ALTER COLUMN report_id DROP NOT NULL, ADD CHECK (num_nonnulls(report_id, vote_link) = 1);
UPDATE deliveries SET arena_id = (SELECT arena_id FROM reports WHERE id = report_id);
ALTER TABLE deliveries ALTER COLUMN arena_id SET NOT NULL;

DROP FUNCTION add_drawn_pair;
