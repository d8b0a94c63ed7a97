import type { Json, TextRevision } from '@retinue/contracts';
import { useQuery } from '@tanstack/react-query';
import { Undo2Icon } from 'lucide-react';
import { useState } from 'react';
import { api, read, usePages } from '../api';
import { Diff } from '../content/diff';
import {
  Ago,
  Awaiting,
  Badge,
  Button,
  Card,
  Dialog,
  Form,
  FormError,
  Notice,
  OptionRow,
  toast,
  useSubmit,
  words,
} from '../kit';
import { PersonName } from '../people/names';
import type { Revised } from './open-history';
import { fieldNames, t } from './text';

const nameOf = (field: string): string => fieldNames[field] ?? field.replace(/^files\//, '');
const textOf = (value: Json): string =>
  typeof value === 'string' ? value : value === null ? '' : JSON.stringify(value, null, 2);

function rollBack({ noun, key }: Revised, revision: number, base_revision: number): Promise<unknown> {
  const send = api[`rollBack${noun}`] as (input: object) => Promise<unknown>;
  return send({ ...key, revision, base_revision });
}

function Changes({ subject: { noun, key }, from, to }: { subject: Revised; from: number; to: number }) {
  const query = useQuery(read(`diff${noun}Revisions`, { ...key, revision: from, to }));
  if (!query.data) return <Awaiting query={query} rows={3} />;
  if (query.data.changes.length === 0) return <Notice>{t.same}</Notice>;
  return query.data.changes.map(({ field, before, after }) => (
    <Card key={field} className="shrink-0">
      <h4 className="bg-subtle px-3 py-1.5 font-medium wrap-anywhere">{nameOf(field)}</h4>
      <Diff before={textOf(before)} after={textOf(after)} />
    </Card>
  ));
}

function Summary({ item, isLatest }: { item: TextRevision; isLatest: boolean }) {
  const { revision, changed, author_id, author_name, created_at } = item;
  return (
    <>
      <span className="shrink-0 font-medium">{t.revision(revision)}</span>
      {isLatest && <Badge tone="accent">{t.current}</Badge>}
      <span className="min-w-0 flex-1 truncate text-muted">{changed.map(nameOf).join(', ')}</span>
      <span className="flex max-w-32 truncate">{author_name ?? (author_id && <PersonName id={author_id} />)}</span>
      <Ago time={created_at} className="text-xs" />
    </>
  );
}

/** Lists a thing's revisions. Choosing an earlier one shows what restoring it would change. */
export function HistoryDialog({ subject, onClose }: { subject: Revised; onClose: () => void }) {
  const pages = usePages(`list${subject.noun}Revisions`, subject.key);
  const latest = pages.items?.[0]?.revision ?? 1;
  const [chosen = latest, choose] = useState<number>();
  const isLatest = chosen === latest;
  const restore = useSubmit(
    () => rollBack(subject, chosen, latest),
    () => {
      onClose();
      toast(t.restored(chosen));
    },
  );
  return (
    <Dialog wide title={words.history} onClose={onClose}>
      {pages.items ? (
        <Form action={restore} onSubmit={() => !isLatest && restore.mutate()}>
          <div role="radiogroup" aria-label={t.revisions}>
            <Card className="max-h-48 overflow-y-auto">
              {pages.items.map((item) => (
                <OptionRow
                  key={item.revision}
                  type="radio"
                  name="revision"
                  checked={item.revision === chosen}
                  onChange={() => choose(item.revision)}
                >
                  <Summary item={item} isLatest={item.revision === latest} />
                </OptionRow>
              ))}
            </Card>
          </div>
          {pages.more && (
            <Button className="self-start" onClick={pages.more}>
              {words.showMore}
            </Button>
          )}
          {latest === 1 ? (
            <Notice>{t.unedited}</Notice>
          ) : (
            <>
              <h3 className="font-medium">{isLatest ? t.itsChanges : t.restoring}</h3>
              <Changes subject={subject} from={isLatest ? latest - 1 : latest} to={chosen} />
            </>
          )}
          <FormError />
          <Button
            type="submit"
            variant="primary"
            icon={Undo2Icon}
            className="sticky bottom-0 self-end"
            disabled={isLatest}
            busy={restore.isPending}
          >
            {words.restore}
          </Button>
        </Form>
      ) : (
        <Awaiting query={pages} rows={3} />
      )}
    </Dialog>
  );
}
