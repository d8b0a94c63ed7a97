import type { McpServer } from '@retinue/contracts';
import { PencilIcon, PlusIcon, ReplaceIcon, Trash2Icon } from 'lucide-react';
import { api, readAll, useData, useIsAdmin } from '../api';
import {
  act,
  ActionsMenu,
  askNewName,
  Button,
  CardList,
  CardRow,
  Column,
  Dialog,
  FileButton,
  openDialog,
  Section,
  textOf,
  toast,
  words,
} from '../kit';
import { openServerDialog, ServerRow } from './server-dialog';
import { t } from './text';

async function importFile(file: File): Promise<void> {
  const { imported, skipped } = await api.importMcpServers({ config: await textOf(file, 4) });
  if (skipped.length === 0) return toast(t.imported(imported.length));
  openDialog((close) => (
    <Dialog title={t.imported(imported.length)} description={t.skipped} onClose={close}>
      <CardList empty={words.none}>
        {skipped.map(({ name, reason }) => (
          <CardRow key={name} title={name} detail={reason} />
        ))}
      </CardList>
    </Dialog>
  ));
}

function ServerActions({ server: { id: server_id, name } }: { server: McpServer }) {
  return (
    <ActionsMenu
      name={name}
      items={[
        {
          label: words.rename,
          icon: PencilIcon,
          onSelect: () => askNewName(name, (typed) => api.updateMcpServer({ server_id, name: typed }), t.renameHint),
        },
        {
          label: t.replace,
          icon: ReplaceIcon,
          onSelect: () =>
            openServerDialog({
              title: t.replace,
              description: t.replaceHint,
              name,
              save: (_, config) => api.updateMcpServer({ server_id, config }),
            }),
        },
        {
          label: words.delete,
          icon: Trash2Icon,
          danger: true,
          onSelect: () =>
            act(() => api.removeMcpServer({ server_id }), {
              title: words.deleteNamed(name),
              body: t.deleteBody,
              action: words.delete,
            }),
        },
      ]}
    />
  );
}

export function LibraryPage() {
  const isAdmin = useIsAdmin();
  const servers = useData(readAll('listMcpServers', {}));
  const actions = isAdmin && (
    <>
      <FileButton onFile={(file) => act(() => importFile(file))}>{t.importFile}</FileButton>
      <Button
        variant="primary"
        icon={PlusIcon}
        onClick={() =>
          openServerDialog({ title: t.addServer, save: (name, config) => api.addMcpServer({ name, config }) })
        }
      >
        {t.addServer}
      </Button>
    </>
  );
  return (
    <Column>
      <Section title={t.servers} hint={t.serversHint} actions={actions}>
        <CardList empty={t.noServers}>
          {servers.map((server) => (
            <ServerRow key={server.id} server={server}>
              <span className="text-right text-xs text-muted">
                {server.agent_count > 0 ? t.usedBy(server.agent_count) : t.unassigned}
              </span>
              {isAdmin && <ServerActions server={server} />}
            </ServerRow>
          ))}
        </CardList>
      </Section>
    </Column>
  );
}
