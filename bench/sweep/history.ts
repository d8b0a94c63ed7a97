/** A workspace's past, written straight into the database, as living through it would take hours. */
import type { Stack } from '@retinue/testing';

const USUAL = { tasks: 20_000, issues: 1_000, chats: 200, messages: 10, deliveries: 2_000 };
const TEXT = `repeat('The form still loses its draft when the session expires. ', 6)`;
const YEAR = `interval '365 days'`;

/** SQL: an item of an array, more often an early one. */
const anyOf = (array: string): string => `(${array})[1 + floor(random() ^ 2 * cardinality(${array}))]`;

/** One in fifty has failed, and none was cancelled. They are older than the tasks that are there. */
const tasks = (count: number): string => `
  INSERT INTO run_scheduler.scheduled_agents (agent_id, workspace_id, owner_id, runtime_id, max_concurrent_tasks, revision, waiting)
  SELECT id, a.workspace_id, owner_id, runtime_id, max_concurrent_tasks, revision, false
  FROM agent_config.agents a JOIN access.grants ON agent_id = id ON CONFLICT DO NOTHING;
  WITH drawn AS MATERIALIZED (
    SELECT n, lpad(to_hex(n), 32, '0')::uuid AS id, ${anyOf('agents')} AS agent_id, ${anyOf('people')} AS originator_id,
      random() < 0.02 AS has_failed, now() - n * ${YEAR} / ${count} AS at FROM given, generate_series(${count}, 1, -1) n
  )
  INSERT INTO run_scheduler.tasks (id, position, workspace_id, agent_id, conversation_id, originator_id, origin_kind, audience, prompt, priority,
    status, max_attempts, runtime_id, result, usage, created_at, dispatched_at, started_at, completed_at)
  SELECT id, -n, workspace_id, agent_id, id, originator_id, 'direct', 'managers', 'An earlier task', 2,
    CASE WHEN has_failed THEN 'failed' ELSE 'completed' END, 1, runtime_id, 'Done.',
    '[{"model": "sonnet", "input_tokens": 900, "output_tokens": 80, "cache_read_tokens": 0, "cache_write_tokens": 0}]', at, at, at, at
  FROM drawn JOIN run_scheduler.scheduled_agents USING (agent_id) ORDER BY n DESC`;

/** The issues that are there get long threads. Of the new ones, only the latest tenth are open. */
const issues = (count: number, comments: number): string => `
  WITH longer AS (UPDATE collab.issues SET clock = clock + ${comments} RETURNING *), numbers AS (
    INSERT INTO collab.issue_numbers AS n SELECT workspace_id, ${count} FROM given
    ON CONFLICT (workspace_id) DO UPDATE SET last = n.last + ${count} RETURNING last - ${count} AS before
  ), added AS (
    INSERT INTO collab.issues (id, workspace_id, number, title, description, status, priority, assignee_type, assignee_id,
      creator_type, creator_id, clock, updated_at)
    SELECT gen_random_uuid(), workspace_id, before + n, 'Fix ' || md5(n::text), ${TEXT},
      CASE WHEN n > ${count} * 0.9 THEN ${anyOf(`'{todo,in_progress,backlog}'::text[]`)} ELSE 'done' END,
      ${anyOf(`'{none,medium,high}'::text[]`)}, 'agent', ${anyOf('agents')}, 'member', ${anyOf('people')}, 3, now() - random() * ${YEAR}
    FROM given, numbers, generate_series(1, ${count}) n RETURNING *
  ), threads AS (SELECT *, ${comments} AS length FROM longer UNION ALL SELECT *, 3 FROM added)
  INSERT INTO collab.comments (id, workspace_id, issue_id, position, thread_id, author_type, author_id, content, updated_at)
  SELECT md5(id::text || n)::uuid, threads.workspace_id, id, n, md5(id::text || n)::uuid, 'member', ${anyOf('people')}, ${TEXT}, now()
  FROM given, threads, generate_series(clock - length + 1, clock) n`;

/** Likewise, the chats that are there become long. */
const chats = (count: number, messages: number): string => `
  WITH added AS (
    INSERT INTO collab.chats (id, workspace_id, user_id, agent_id, title)
    SELECT gen_random_uuid(), workspace_id, ${anyOf('people')}, ${anyOf('agents')}, 'Question ' || n
    FROM given, generate_series(1, ${count}) n RETURNING id
  ), lengths AS (SELECT id, ${messages} AS length FROM collab.chats WHERE agent_id IS NOT NULL UNION ALL SELECT id, 4 FROM added)
  INSERT INTO collab.chat_messages (id, chat_id, turn_id, task_id, role, content, status)
  SELECT gen_random_uuid(), id, gen_random_uuid(), gen_random_uuid(), ('{assistant,user}'::text[])[n % 2 + 1], ${TEXT}, 'completed'
  FROM lengths, generate_series(1, length) n`;

const deliveries = (count: number): string => `
  INSERT INTO notifier.deliveries (webhook_id, event_id, event_type, payload, status, tries, next_attempt_at, ended_at)
  SELECT id, gen_random_uuid(), 'task.completed', '{"type": "task.completed", "data": {}}', 'delivered', 1, NULL, now()
  FROM notifier.webhooks, generate_series(1, ${count})`;

export async function addHistory(stack: Stack, peopleIds: string[], scale: number): Promise<void> {
  const workspace = `'${stack.owner.workspaceId}'::uuid`;
  const statements = [
    'SELECT setseed(0.5)',
    `CREATE TEMPORARY VIEW given AS SELECT ${workspace} AS workspace_id, '{${peopleIds.join()}}'::uuid[] AS people,
       array(SELECT agent_id FROM access.grants WHERE workspace_id = ${workspace} ORDER BY position) AS agents`,
    tasks(USUAL.tasks * scale),
    issues(USUAL.issues * scale, USUAL.messages * scale),
    chats(USUAL.chats * scale, USUAL.messages * scale),
    deliveries(USUAL.deliveries * scale),
  ];
  await stack.sql(statements.join(';'));
}
