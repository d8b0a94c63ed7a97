import { allPages, RetinueError, type Client } from '@retinue/client';
import type { AgentDraft, DraftFields } from '@retinue/contracts';
import { agentFromDraft } from '@retinue/contracts/draft-settings';
import type { Command } from 'commander';
import { converse } from '../dialogue.js';
import { asJson, notice, printable, printList, withOutput, type OutputOptions } from '../output.js';
import { draftId, runtimeId } from '../references.js';
import type { Session } from '../session.js';
import { reportUnapplied, showMessages } from './chat.js';
import { revisionCommands } from './revisions.js';

const HELP = `Say what the agent should do. Ctrl-C stops a reply.
  /draft                 show the draft
  /set <field> <value>   edit it yourself; a list is given as JSON
  /create                create the agent
  /discard               delete the draft
  /exit                  leave, and keep it`;

async function showReply(api: Client, draft_id: string, task_id: string): Promise<AgentDraft | undefined> {
  let shown = '';
  for await (const { text, status, error, draft, unapplied } of api.watchBuilder({ draft_id, task_id })) {
    // What was shown stays on the screen, so a text that no longer starts with it is shown whole once it is final.
    const grows = text.startsWith(shown);
    if (grows) process.stdout.write(printable(text.slice(shown.length)));
    else if (draft && !shown.startsWith(text)) process.stdout.write(`\n${printable(text)}`);
    if (grows) shown = text;
    if (!draft) continue;
    process.stdout.write('\n');
    if (status === 'failed') notice(`The Builder failed: ${error}`);
    reportUnapplied(unapplied);
    return draft;
  }
  return undefined;
}

function readEdit(draft: DraftFields, argument: string): Partial<DraftFields> {
  const [, field = '', value = ''] = /^(\w*)\s*([^]*)$/.exec(argument) ?? [];
  if (!Object.hasOwn(draft, field))
    throw RetinueError.invalid('The field', `must be one of ${Object.keys(draft).join(', ')}`);
  if (typeof draft[field as keyof DraftFields] === 'string') return { [field]: value };
  try {
    return { [field]: JSON.parse(value) as unknown };
  } catch {
    throw RetinueError.invalid(field, 'must be a JSON array');
  }
}

async function build(api: Client, opened: AgentDraft): Promise<void> {
  const { id: draft_id } = opened;
  const read = (): Promise<AgentDraft> => api.getDraft({ draft_id });
  let isKept = true;
  let base_revision = opened.revision;
  if (process.stdin.isTTY) notice(HELP);
  await showMessages(api, draft_id);
  if (opened.pending_task_id)
    base_revision = (await showReply(api, draft_id, opened.pending_task_id))?.revision ?? base_revision;

  await converse({
    async send(content) {
      const { draft: before } = await read();
      const after = await showReply(api, draft_id, (await api.askBuilder({ draft_id, content })).task_id);
      if (!after) return;
      base_revision = after.revision;
      const changed = Object.entries(after.draft).filter(
        ([field, value]) => asJson(value) !== asJson(before[field as keyof DraftFields]),
      );
      if (changed.length > 0) notice(`Changed in the draft: ${changed.map(([field]) => field).join(', ')}.`);
    },
    stop: async () => (await api.stopChat({ chat_id: draft_id })).restored,
    commands: {
      async draft() {
        const { draft, revision } = await read();
        console.log(asJson(draft, 2));
        base_revision = revision;
      },
      async set(argument) {
        const draft = readEdit(opened.draft, argument);
        base_revision = (await api.updateDraft({ draft_id, draft, base_revision })).revision;
      },
      async create(): Promise<false> {
        const { id, name } = await api.createAgent(agentFromDraft(await read()));
        notice(`Created ${name} (${id}).`);
        return (isKept = false);
      },
      async discard(): Promise<false> {
        await api.deleteDraft({ draft_id });
        return (isKept = false);
      },
    },
  });
  if (isKept) notice(`The draft is kept. Go on with: retinue agent build --draft-id ${draft_id}`);
}

export function agentBuilderCommands(agent: Command, session: Session): void {
  agent
    .command('build')
    .description('write a new agent in conversation with the Agent Builder')
    .option('--runtime-id <runtime>', 'where the Builder runs, and the agent will')
    .option('--draft-id <draft>', 'go on with a draft of yours')
    .action(async (flags: { runtimeId?: string; draftId?: string }) => {
      const { api } = session;
      const runtime_id = flags.runtimeId && (await runtimeId(api, flags.runtimeId));
      if (flags.draftId)
        return build(api, await api.updateDraft({ draft_id: await draftId(api, flags.draftId), runtime_id }));
      if (!runtime_id) throw new Error('Give --runtime-id, or --draft-id to go on with a draft.');
      return build(api, await api.createDraft({ runtime_id }));
    });

  withOutput(agent.command('drafts'), 'table')
    .description('list your unfinished drafts')
    .action(async (options: OutputOptions) =>
      printList(await allPages(session.api.listDrafts), options, {
        ID: ({ id }, shorten) => shorten(id),
        NAME: ({ draft }) => draft.name,
        UPDATED: ({ updated_at }) => updated_at,
        REQUEST: ({ title }) => title,
      }),
    );

  revisionCommands(agent.command('draft').description("a draft's earlier text"), session, {
    noun: 'draft',
    holds: 'its name, description, instructions and starters',
    find: async (api, ref) => ({ draft_id: await draftId(api, ref) }),
    operations: (api) => [api.listDraftRevisions, api.diffDraftRevisions, api.rollBackDraft],
  });
}
