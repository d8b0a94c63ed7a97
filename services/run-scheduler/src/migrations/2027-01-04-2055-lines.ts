import { sqlMigration } from '@retinue/store';

export const lines = sqlMigration(
  'Lines',
  '2027-01-04T20:55Z',
  `ALTER TABLE scheduled_agents ADD last_originator_id uuid;
   DROP INDEX tasks_agent_id_priority_queue_order_idx;
   CREATE INDEX ON tasks (agent_id, originator_id, priority DESC, queue_order) WHERE status = 'queued';

   -- It steps through the index from one person to the next, so its cost does not grow with what each has queued.
   CREATE FUNCTION waiting_originators(agent uuid) RETURNS TABLE (originator_id uuid) LANGUAGE sql STABLE AS $$
     WITH RECURSIVE found (id) AS (
       (SELECT t.originator_id FROM tasks t WHERE t.agent_id = agent AND t.status = 'queued' ORDER BY 1 LIMIT 1)
       UNION ALL
       SELECT (SELECT t.originator_id FROM tasks t WHERE t.agent_id = agent AND t.status = 'queued' AND t.originator_id > found.id
               ORDER BY 1 LIMIT 1)
       FROM found WHERE found.id IS NOT NULL
     ) SELECT id FROM found WHERE id IS NOT NULL
   $$;`,
);
