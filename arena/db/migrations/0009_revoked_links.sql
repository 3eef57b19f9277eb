-- Removing or demoting someone revokes their links. These are the ones that earlier removals and demotions left.

DELETE FROM links USING log
WHERE purpose = 'invitation' AND (log.arena_id, log.subject) = (links.arena_id, links.email)
    AND log.action IN ('removed', 'gave the role viewer to', 'gave the role voter to')
    AND log.at > expires_at - interval '14 days';

-- These do not work today, and would work again if their maker got the role back.
DELETE FROM links
WHERE created_by IN (SELECT id FROM users WHERE NOT is_admin)
    AND NOT EXISTS (SELECT FROM members WHERE (arena_id, user_id, role) = (links.arena_id, created_by, 'owner'));
