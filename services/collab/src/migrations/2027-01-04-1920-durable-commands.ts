import {
  cancelByOrigin,
  eraseByOrigin,
  originatorOf,
  startRun,
  type Member,
  type RunActor,
  type StartRun,
} from '@retinue/contracts';
import { migration } from '@retinue/store';

/** Earlier releases kept this in a turn's row until the scheduler had confirmed the turn. */
interface TurnRequest extends Pick<StartRun, 'placement' | 'owner_id' | 'hidden' | 'conversation_id' | 'priority'> {
  id: string;
  actor: Member | RunActor;
  summary: string;
  issue_id?: string;
  trigger_comment_id?: string;
  chat_id?: string;
  prompt?: string;
  guide?: string;
}

function runOf(request: TurnRequest): StartRun {
  const { id, issue_id, trigger_comment_id, chat_id, prompt, guide, ...rest } = request;
  const run = { ...rest, task_id: id, originator_id: originatorOf(request.actor) };
  if (!issue_id)
    return { ...run, origin: { kind: 'chat', id: chat_id! }, audience: 'originator', prompt: { text: prompt!, guide } };
  const origin = { kind: 'issue', id: issue_id, trigger_id: trigger_comment_id } as const;
  return { ...run, origin, audience: 'workspace', prompt: { provider: 'collab' } };
}

/** The turns and deletions that the scheduler has yet to confirm become commands in the outbox, in their order. */
export const durableCommands = migration('DurableCommands', '2027-01-04T19:20Z', async (runner) => {
  const store = (key: string | null, { subject }: { subject: string }, input: object) =>
    runner.query(
      'INSERT INTO outbox_commands (id, ordered_by, subject, input) VALUES (gen_random_uuid(), $1, $2, $3)',
      [key, subject, JSON.stringify(input)],
    );

  await runner.query('LOCK turns, removals');
  const turns = await runner.manager.query<{ request: TurnRequest }[]>(
    'SELECT request FROM turns WHERE request IS NOT NULL ORDER BY position',
  );
  for (const run of turns.map(({ request }) => runOf(request))) await store(run.origin.id, startRun, run);

  const removals = await runner.manager.query<{ kind: string; id: string }[]>(
    'SELECT kind, id FROM removals WHERE NOT tasks_ended',
  );
  for (const origin of removals) {
    const end = origin.kind === 'chat' ? eraseByOrigin : cancelByOrigin;
    await store(origin.id, end, { origin, error: `Its ${origin.kind} was deleted.` });
  }

  await runner.query('ALTER TABLE turns DROP request; ALTER TABLE removals DROP tasks_ended');
});
