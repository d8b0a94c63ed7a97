import type { Json } from '@retinue/contracts';
import { useQuery } from '@tanstack/react-query';
import { Link, useNavigate, useSearch } from '@tanstack/react-router';
import { clsx } from 'clsx';
import { Undo2Icon } from 'lucide-react';
import { settingNames } from '../agent-fields/names';
import { api, read, runtimeName, runtimesQuery, skillsQuery, useData, usePages } from '../api';
import { Diff } from '../content/diff';
import {
  act,
  Ago,
  Awaiting,
  Badge,
  Button,
  Card,
  choicesOf,
  Column,
  Notice,
  Section,
  Segmented,
  VirtualList,
} from '../kit';
import { PersonName } from '../people/names';
import { useAgent } from './agent';
import { t } from './text';

const nameOf = (field: string): string => (settingNames as Record<string, string>)[field] ?? field;

/** A setting as lines of text, with names in place of ids. */
function useSettingText(): (field: string, value: Json) => string {
  const [runtimes, skills] = [useData(runtimesQuery), useData(skillsQuery)];
  const names = new Map([
    ...runtimes.map((runtime) => [runtime.id, runtimeName(runtime)] as const),
    ...skills.map(({ id, name }) => [id, name] as const),
  ]);
  return function textOf(field, value): string {
    if (Array.isArray(value)) return value.map((item) => textOf(field, item)).join('\n');
    if (typeof value === 'string')
      return field === 'avatar_url' ? value.replace(/^emoji:/, '') : (names.get(value) ?? value);
    if (value === null || typeof value !== 'object') return String(value ?? '');
    if (field === 'skills') return `${value.enabled ? '☑' : '☐'} ${textOf(field, value.id!)}`;
    return field === 'conversation_starters'
      ? `${textOf(field, value.label!)}: ${textOf(field, value.prompt!)}`
      : JSON.stringify(value, null, 2);
  };
}

function Changes({ agent_id, from, to }: { agent_id: string; from: number; to: number }) {
  const query = useQuery(read('diffRevisions', { agent_id, revision: from, to }));
  const textOf = useSettingText();
  if (!query.data) return <Awaiting query={query} rows={3} />;
  const { changes, also_changed } = query.data;
  return (
    <>
      {changes.map(({ field, before, after }) => (
        <Card key={field}>
          <h3 className="bg-subtle px-3 py-1.5 font-medium">{nameOf(field)}</h3>
          <Diff before={textOf(field, before)} after={textOf(field, after)} />
        </Card>
      ))}
      {also_changed.length > 0 && <Notice>{t.alsoChanged(also_changed.map(nameOf).join(', '))}</Notice>}
      {changes.length + also_changed.length === 0 && <Notice>{t.noChanges}</Notice>}
    </>
  );
}

export function RevisionsTab() {
  const { id: agent_id, revision: latest } = useAgent();
  const search = useSearch({ from: '/agents/$agentId/revisions' });
  const navigate = useNavigate({ from: '/agents/$agentId/revisions' });
  const pages = usePages('listRevisions', { agent_id });
  const revision = Number(search.revision) || latest;
  const isLatest = revision === latest;
  const isSince = !isLatest && (search.against === 'current' || revision === 1);
  const rollBack = () =>
    act(
      async () => {
        await api.rollBackAgent({ agent_id, revision });
        await navigate({ search: {} });
      },
      { title: t.rollBackTitle(revision), body: t.rollBackBody, action: t.rollBack },
    );
  if (!pages.items) return <Awaiting query={pages} />;
  return (
    <div className="flex min-h-0 flex-1 max-lg:flex-col">
      <div className="flex shrink-0 flex-col max-lg:h-44 max-lg:border-b lg:w-80 lg:border-r">
        <VirtualList
          label={t.revisions}
          items={pages.items}
          keyOf={(item) => String(item.revision)}
          onMore={pages.more}
          rowHeight={56}
        >
          {(item) => (
            <Link
              from="/agents/$agentId/revisions"
              search={{ revision: String(item.revision), against: search.against }}
              className={clsx('row', item.revision === revision && 'bg-hover/60')}
            >
              <span className="min-w-0 flex-1">
                <span className="flex justify-between font-medium">
                  {t.revision(item.revision)}
                  <Ago time={item.created_at} className="text-xs font-normal" />
                </span>
                <span className="flex justify-between gap-3 text-xs/5 text-muted">
                  <span className="truncate">{item.changed.map(nameOf).join(', ') || t.firstRevision}</span>
                  <span className="flex max-w-32 shrink-0">{item.author_id && <PersonName id={item.author_id} />}</span>
                </span>
              </span>
            </Link>
          )}
        </VirtualList>
      </div>
      <Column>
        <Section
          title={t.revision(revision)}
          actions={
            isLatest ? (
              <Badge tone="accent">{t.current}</Badge>
            ) : (
              <Button icon={Undo2Icon} onClick={rollBack}>
                {t.rollBack}
              </Button>
            )
          }
        >
          {!isLatest && revision > 1 && (
            <Segmented
              label={t.compare}
              value={isSince ? 'current' : 'own'}
              choices={choicesOf({ own: t.itsChanges, current: t.sinceThen })}
              onChange={(chosen) =>
                void navigate({ search: { ...search, against: chosen === 'current' ? chosen : undefined } })
              }
            />
          )}
          {!isLatest && revision === 1 && <p className="text-muted">{t.sinceThen}</p>}
          <Changes
            agent_id={agent_id}
            from={isSince ? revision : Math.max(1, revision - 1)}
            to={isSince ? latest : revision}
          />
        </Section>
      </Column>
    </div>
  );
}
