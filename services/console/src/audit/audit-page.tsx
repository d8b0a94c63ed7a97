import type { AuditRecord, AuditVerification } from '@retinue/contracts';
import { hasCode } from '@retinue/contracts/errors';
import { useQuery } from '@tanstack/react-query';
import { useNavigate, useSearch } from '@tanstack/react-router';
import { SearchXIcon, ShieldCheckIcon } from 'lucide-react';
import { api, membersQuery, useData, usePages } from '../api';
import {
  Ago,
  Awaiting,
  Button,
  choicesOf,
  Copyable,
  Dialog,
  Empty,
  Facts,
  formatMoment,
  messageOf,
  Named,
  Notice,
  openDialog,
  PagedList,
  Select,
  Toolbar,
  words,
  type Tone,
} from '../kit';
import { settingsNames } from '../navigation/pages';
import { AgentFilter } from '../people/choices';
import { AgentName, PersonName } from '../people/names';
import { summaryOf } from './summary';
import { actionNames, t } from './text';

async function verifyWholeLog(signal: AbortSignal): Promise<AuditVerification> {
  let verification = await api.verifyAudit({}, signal);
  while (verification.valid && !verification.complete)
    verification = await api.verifyAudit({ after: verification.checked }, signal);
  return verification;
}

function Verification() {
  const { data, error, isFetching, refetch } = useQuery({
    queryKey: ['verifyAudit'],
    queryFn: ({ signal }) => verifyWholeLog(signal),
    gcTime: 0,
  });
  const [tone, text]: [Tone, string] = error
    ? ['warning', messageOf(error)]
    : !data
      ? ['neutral', t.verifying]
      : data.valid
        ? ['success', t.verified(data.checked)]
        : ['danger', `${t.broken(data.checked)} ${data.problem ?? ''}`];
  return (
    <div className="flex items-center gap-2 px-4 pt-3">
      <div className="min-w-0 flex-1">
        <Notice tone={tone}>{text}</Notice>
      </div>
      <Button icon={ShieldCheckIcon} shrinks busy={isFetching} onClick={() => void refetch()}>
        {t.verifyAgain}
      </Button>
    </div>
  );
}

/** The record names someone who has left, whom the list of members no longer does. */
function Person({ id, record }: { id: string; record: AuditRecord }) {
  const name = useData(membersQuery).find(({ user_id }) => user_id === id)?.name ?? record.names?.[id];
  return typeof name === 'string' ? <Named name={name} /> : <PersonName id={id} />;
}

function ActorName({ record }: { record: AuditRecord }) {
  const { actor_type, actor_id } = record;
  if (!actor_id) return <Named name={t.system} />;
  return actor_type === 'agent' ? <AgentName id={actor_id} /> : <Person id={actor_id} record={record} />;
}

function showRecord(record: AuditRecord): void {
  const { seq, action, created_at, agent_id, originator_id, details, hash } = record;
  openDialog((close) => (
    <Dialog wide title={t.record(seq)} description={action} onClose={close}>
      <Facts
        facts={[
          [t.time, formatMoment(created_at)],
          [t.actor, <ActorName record={record} />],
          [t.onBehalf, originator_id && <Person id={originator_id} record={record} />],
          [words.agent, agent_id && <AgentName id={agent_id} />],
          [t.summary, summaryOf(record)],
          [t.hash, <code className="text-xs">{hash}</code>],
        ]}
      />
      <Copyable text={JSON.stringify(details, null, 2)} />
    </Dialog>
  ));
}

function startOf(day: string | undefined): string | undefined {
  const time = new Date(`${day}T00:00`);
  return Number.isNaN(time.getTime()) ? undefined : time.toISOString();
}

export function AuditPage() {
  const search = useSearch({ from: '/settings/audit' });
  const navigate = useNavigate({ from: '/settings/audit' });
  const filter = (change: typeof search) => void navigate({ search: { ...search, ...change }, replace: true });
  const people = useData(membersQuery).map(({ user_id, name }) => ({ value: user_id, label: name }));
  const pages = usePages('listAudit', {
    action: search.action,
    actor_id: search.actor,
    agent_id: search.agent,
    since: startOf(search.since),
  });
  if (hasCode(pages.error, 'forbidden')) return <Awaiting query={pages} />;
  return (
    <>
      <Verification />
      <Toolbar>
        <Select
          aria-label={t.action}
          className="w-44"
          value={search.action ?? ''}
          choices={[{ value: '', label: t.anyAction }, ...choicesOf(actionNames)]}
          onChange={(action) => filter({ action })}
        />
        <Select
          aria-label={t.actor}
          className="w-36"
          value={search.actor ?? ''}
          choices={[{ value: '', label: t.anyone }, ...people]}
          onChange={(actor) => filter({ actor })}
        />
        <AgentFilter value={search.agent} onChange={(agent) => filter({ agent })} />
        <input
          type="date"
          aria-label={t.since}
          title={t.since}
          className="control h-8 w-36"
          defaultValue={search.since}
          onChange={({ target }) => filter({ since: target.value })}
        />
      </Toolbar>
      <PagedList label={settingsNames.audit} pages={pages} empty={<Empty icon={SearchXIcon} title={words.noMatches} />}>
        {(record) => (
          <button type="button" className="row text-left" onClick={() => showRecord(record)}>
            <span className="w-24 shrink-0 sm:w-28">
              <ActorName record={record} />
            </span>
            <span className="truncate font-mono text-xs max-sm:flex-1 sm:w-52 sm:shrink-0">{record.action}</span>
            <span className="flex min-w-0 flex-1 items-center gap-3 max-sm:hidden">
              {record.agent_id && (
                <span className="flex max-w-44 shrink-0">
                  <AgentName id={record.agent_id} />
                </span>
              )}
              <span className="truncate text-xs text-muted">{summaryOf(record)}</span>
            </span>
            <Ago time={record.created_at} className="text-xs" />
          </button>
        )}
      </PagedList>
    </>
  );
}
