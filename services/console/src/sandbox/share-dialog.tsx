import type { Runtime } from '@retinue/contracts';
import { useQuery } from '@tanstack/react-query';
import { api, read } from '../api';
import { FormDialog, Notice, Section, useSubmit } from '../kit';
import { heldBy } from './guarantees';
import { Reach } from './reach';
import { t } from './text';

export function ShareDialog({ runtime, onClose }: { runtime: Runtime; onClose: () => void }) {
  const repositories = useQuery(read('listRepositories', {})).data?.items.map(({ url }) => url);
  const share = useSubmit(() => api.setRuntimeVisibility({ runtime_id: runtime.id, visibility: 'public' }), onClose);
  return (
    <FormDialog
      wide
      danger
      title={t.shareTitle}
      description={t.shareBody}
      onClose={onClose}
      action={share}
      onSubmit={() => share.mutate(undefined)}
      submitLabel={t.share}
    >
      {heldBy(runtime).length === 0 && <Notice tone="danger">{t.noSandboxNotice}</Notice>}
      <Section title={t.eachReaches}>
        <Reach runtime={runtime} repositories={repositories} />
      </Section>
    </FormDialog>
  );
}
