import type { Agent, AgentDraft, DraftFields, Runtime } from '@retinue/contracts';
import { agentFromDraft } from '@retinue/contracts/draft-settings';
import { useQuery } from '@tanstack/react-query';
import { useNavigate, useSearch } from '@tanstack/react-router';
import { clsx } from 'clsx';
import { HistoryIcon, SparklesIcon, Trash2Icon } from 'lucide-react';
import { lazy, Suspense, useState, type ReactNode } from 'react';
import { NO_MODEL } from '../agent-fields/model';
import { accessOf } from '../agent-fields/names';
import { useRuntime } from '../agents/agent';
import { api, can, membersQuery, queryClient, read, skillsQuery } from '../api';
import { openHistory } from '../history/open-history';
import {
  act,
  Awaiting,
  Button,
  IconButton,
  LeaveGuard,
  messageOf,
  Notice,
  Page,
  Split,
  StepMark,
  useEdits,
  useSubmit,
  words,
} from '../kit';
import { ConfigureStep } from './configure-step';
import { RuntimeStep } from './runtime-step';
import { t } from './text';
import { draftQuery, savable, useAutosave } from './use-draft';
import { useStarters } from './use-starters';

const BuilderChat = lazy(async () => ({ default: (await import('./builder')).BuilderChat }));
const DoneStep = lazy(async () => ({ default: (await import('./done-step')).DoneStep }));

const BLANK: DraftFields = {
  ...NO_MODEL,
  name: '',
  description: '',
  instructions: '',
  conversation_starters: [],
  skill_ids: [],
  permission_scope: 'private',
  member_ids: [],
  avatar_url: '',
};

function copyOf(source: Agent, runtime_id: string | undefined): DraftFields {
  const { description, instructions, conversation_starters, avatar_url, model, thinking_level, service_tier } = source;
  return {
    name: `${source.name} (copy)`,
    description,
    instructions,
    conversation_starters,
    avatar_url,
    skill_ids: source.skills.map(({ id }) => id),
    ...accessOf(source),
    ...(runtime_id === source.runtime_id ? { model, thinking_level, service_tier } : NO_MODEL),
  };
}

function Frame({ title, step, children }: { title: string; step: number; children: ReactNode }) {
  const steps = (
    <ol aria-label={t.steps} className="flex gap-2 sm:gap-5">
      {[t.chooseRuntime, t.configure, words.done].map((label, index) => (
        <li
          key={label}
          aria-current={index === step && 'step'}
          className={clsx('flex items-center gap-2', index === step ? 'font-medium' : 'text-muted')}
        >
          <StepMark number={index + 1} isDone={index < step} isCurrent={index === step} />
          <span className="max-sm:sr-only">{label}</span>
        </li>
      ))}
    </ol>
  );
  return (
    <Page title={title} parent={{ label: words.agents, to: '/agents' }} actions={steps}>
      {children}
    </Page>
  );
}

function Creation({ source, draft }: { source?: Agent; draft?: AgentDraft }) {
  const search = useSearch({ from: '/agents/new' });
  const navigate = useNavigate({ from: '/agents/new' });
  const sourceRuntime = useRuntime(source?.runtime_id);
  const runtime = useRuntime(
    draft?.runtime_id ?? search.runtime ?? (can(sourceRuntime, 'use') ? sourceRuntime?.id : undefined),
  );
  const [isChoosing, setChoosing] = useState(false);
  const [mcp, setMcp] = useState('');
  const [custom_args, setArguments] = useState<string[]>();
  const edits = useEdits(draft?.draft ?? (source ? copyOf(source, runtime?.id) : BLANK));
  const autosave = useAutosave(draft, edits);
  const starters = useStarters(edits);
  const [skills, members] = [useQuery(skillsQuery).data, useQuery(membersQuery).data];
  const { values } = edits;
  // The runtime is in the address, so it changes by the browser's Back and Forward too.
  const [suitedTo, setSuitedTo] = useState(runtime?.id);
  if (runtime && runtime.id !== suitedTo) {
    setSuitedTo(runtime.id);
    if (suitedTo) edits.set(NO_MODEL);
    setArguments(undefined);
  }
  const isSameTool = runtime?.provider === sourceRuntime?.provider;
  const sourceArguments = source?.custom_args ?? [];
  const shownArguments = custom_args ?? (isSameTool ? sourceArguments : []);

  const create = useSubmit(
    () => {
      const mcp_config = runtime!.tool_info.takes_mcp_servers && mcp.trim() ? mcp : undefined;
      // A skill that was deleted and a member who left have no row any more, so nobody could untick them.
      const skill_ids = values.skill_ids.filter((id) => skills?.some((skill) => skill.id === id) ?? true);
      const member_ids = values.member_ids.filter((id) => members?.some(({ user_id }) => user_id === id) ?? true);
      const fields = { ...values, skill_ids, member_ids };
      const request = { ...agentFromDraft({ id: draft?.id, runtime_id: runtime!.id, draft: fields }), mcp_config };
      if (!source) return api.createAgent(request);
      // The server finds a free name, unless the person chose one.
      return api.copyAgent({ ...request, custom_args: shownArguments, agent_id: source.id, name: edits.changes.name });
    },
    (agent) => {
      queryClient.setQueryData(read('getAgent', { agent_id: agent.id }).queryKey, agent);
      return navigate({ search: { created: agent.id }, replace: true, ignoreBlocker: true });
    },
  );
  const choose = ({ id: runtime_id }: Runtime) =>
    act(async () => {
      await (draft
        ? api.updateDraft({ draft_id: draft.id, runtime_id })
        : navigate({ search: { ...search, runtime: runtime_id } }));
      setChoosing(false);
    });
  const startBuilder = useSubmit(async () => {
    const sent = savable(values);
    const created = await api.createDraft({ runtime_id: runtime!.id, draft: sent });
    queryClient.setQueryData(draftQuery(created.id).queryKey, created);
    await navigate({ search: { ...search, draft: created.id }, replace: true });
    edits.reset(sent);
  });
  const discard = () =>
    act(
      async () => {
        await api.deleteDraft({ draft_id: draft!.id });
        await navigate({ to: '/agents', ignoreBlocker: true });
      },
      { title: t.discardTitle, body: t.discardBody, action: t.discardDraft },
    );

  const title = source ? t.duplicateOf(source.name) : t.newAgent;
  const guard = <LeaveGuard when={edits.isDirty || starters.isHalfWritten || mcp !== ''} />;
  if (!runtime || isChoosing) {
    return (
      <Frame title={title} step={0}>
        {guard}
        <RuntimeStep current={runtime?.id} onChoose={choose} offersDrafts={!source && !draft && !edits.isDirty} />
      </Frame>
    );
  }
  const offer = draft ? (
    <>
      <IconButton
        icon={HistoryIcon}
        label={words.history}
        onClick={() => openHistory({ noun: 'Draft', key: { draft_id: draft.id } })}
      />
      <Button variant="ghost" icon={Trash2Icon} onClick={discard}>
        {t.discardDraft}
      </Button>
    </>
  ) : (
    !source &&
    runtime.status === 'online' &&
    runtime.runtime_mode !== 'cloud' && (
      <Button icon={SparklesIcon} busy={startBuilder.isPending} onClick={() => startBuilder.mutate()}>
        {t.letAi}
      </Button>
    )
  );
  const notice = startBuilder.error ? (
    <Notice tone="danger">{messageOf(startBuilder.error)}</Notice>
  ) : (
    source && (
      <Notice>
        {t.notCopied} {runtime.id !== source.runtime_id && t.movedCopy}{' '}
        {!isSameTool && sourceArguments.length > 0 && t.argumentsLeft(sourceArguments.join(' '))}
      </Notice>
    )
  );
  const form = (
    <ConfigureStep
      runtime={runtime}
      edits={edits}
      starters={starters}
      autosave={autosave}
      mcp={{ value: mcp, onChange: setMcp }}
      args={sourceArguments.length > 0 ? { value: shownArguments, onChange: setArguments } : undefined}
      create={create}
      onChangeRuntime={() => setChoosing(true)}
      offer={offer}
      notice={notice}
    />
  );
  return (
    <Frame title={title} step={1}>
      {guard}
      {draft ? (
        <Split even labels={{ main: t.builder, aside: t.draft }} aside={form}>
          <Suspense>
            <BuilderChat draft={draft} saveEdits={autosave.save} />
          </Suspense>
        </Split>
      ) : (
        form
      )}
    </Frame>
  );
}

export function NewAgentPage() {
  const { from = '', draft = '', created } = useSearch({ from: '/agents/new' });
  const source = useQuery({ ...read('getAgent', { agent_id: from }), enabled: from !== '' });
  const saved = useQuery({ ...draftQuery(draft), enabled: draft !== '' });
  if (created)
    return (
      <Frame title={t.newAgent} step={2}>
        <Suspense>
          <DoneStep agent_id={created} />
        </Suspense>
      </Frame>
    );
  const awaited = [source, saved].find(({ isEnabled, data }) => isEnabled && !data);
  return awaited ? (
    <Frame title={t.newAgent} step={1}>
      <Awaiting query={awaited} />
    </Frame>
  ) : (
    <Creation source={source.data} draft={saved.data} />
  );
}
