import { useQuery } from '@tanstack/react-query';
import { ArchiveRestoreIcon } from 'lucide-react';
import { api, readAll } from '../api';
import { act, Ago, Button, CardList, CardRow, Section, words } from '../kit';
import { t } from './text';

export function DeletedRuntimes() {
  const runtimes = useQuery(readAll('listDeletedRuntimes', {})).data;
  if (!runtimes?.length) return null;
  return (
    <Section title={t.deleted} hint={t.deletedHint}>
      <CardList empty="">
        {runtimes.map(({ id: runtime_id, name, custom_name, deleted_at }) => (
          <CardRow key={runtime_id} title={custom_name ?? name}>
            <Ago time={deleted_at} className="text-xs max-sm:hidden" />
            <Button icon={ArchiveRestoreIcon} onClick={() => act(() => api.restoreRuntime({ runtime_id }))}>
              {words.restore}
            </Button>
          </CardRow>
        ))}
      </CardList>
    </Section>
  );
}
