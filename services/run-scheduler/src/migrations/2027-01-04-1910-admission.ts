import { sqlMigration } from '@retinue/store';

export const admission = sqlMigration(
  'Admission',
  '2027-01-04T19:10Z',
  `ALTER TABLE setbacks RENAME TO runtime_cooldowns;
   ALTER TABLE lanes RENAME TO scheduled_agents;
   ALTER TABLE scheduled_agents RENAME last_turn_at TO last_served_at;
   -- runtime_id used to follow the work from fallback to fallback. It is now always the agent's own runtime.
   ALTER TABLE scheduled_agents ADD fallback_ids uuid[] NOT NULL DEFAULT '{}';
   UPDATE scheduled_agents SET runtime_id = runtime_ids[1], fallback_ids = runtime_ids[2:] WHERE runtime_ids IS NOT NULL;
   ALTER TABLE scheduled_agents DROP runtime_ids;
   CREATE INDEX ON scheduled_agents USING gin (fallback_ids) WITH (fastupdate = off) WHERE waiting AND fallback_ids <> '{}';

   -- The receipt says this too: only that of an agent with fallbacks has passed_over.
   ALTER TABLE tasks DROP has_fallbacks;

   -- A task is ready when it is queued and no other task of its conversation is running or comes before it.
   -- With one NOT around both, Postgres checks the tasks one by one in index order, and so can stop at a limit.
   CREATE VIEW ready_tasks AS
   SELECT id, agent_id, conversation_id, originator_id, priority, queue_order,
     prompt_provider IS NULL AND repository IS NULL AS is_self_contained
   FROM tasks t WHERE status = 'queued' AND NOT (
     EXISTS (SELECT FROM tasks other WHERE other.conversation_id = t.conversation_id AND other.holds_slot)
     OR EXISTS (SELECT FROM tasks other WHERE other.conversation_id = t.conversation_id
                AND other.status IN ('deferred', 'queued') AND other.queue_order < t.queue_order));`,
);
