import type { Runtime } from '@retinue/contracts';
import { LockIcon, PencilIcon, TerminalIcon, Trash2Icon, UnplugIcon, UsersIcon } from 'lucide-react';
import { api, can, runtimeName } from '../api';
import { act, ActionsMenu, Ago, askNewName, Badge, CardRow, Column, openDialog, Page, words } from '../kit';
import { describeGuarantees, SandboxBadge } from '../sandbox/guarantees';
import { ShareDialog } from '../sandbox/share-dialog';
import { t as sandboxText } from '../sandbox/text';
import { ConnectButton, NoMachines } from './connect';
import { DeletedRuntimes } from './deleted-runtimes';
import { MachineCard, RuntimeStatus, toolName, useMachineGroups, type MachineGroup } from './machines';
import { Profiles } from './profiles';
import { t } from './text';

function RuntimeRow({ runtime }: { runtime: Runtime }) {
  const { id: runtime_id, metadata, visibility, status, last_seen_at } = runtime;
  const name = runtimeName(runtime);
  const isShared = visibility === 'public';
  const rename = () => askNewName(name, (typed) => api.renameRuntime({ runtime_id, name: typed }), t.renameHint);
  const share = () => openDialog((close) => <ShareDialog runtime={runtime} onClose={close} />);
  const unshare = () => act(() => api.setRuntimeVisibility({ runtime_id, visibility: 'private' }));
  const remove = () =>
    act(() => api.deleteRuntime({ runtime_id, cascade: true }), {
      title: words.deleteNamed(name),
      body: t.deleteBody,
      action: words.delete,
    });
  return (
    <CardRow
      icon={<TerminalIcon />}
      title={toolName(runtime)}
      badges={
        <>
          <Badge tone={isShared ? 'accent' : 'neutral'}>{isShared ? t.shared : t.private}</Badge>
          <SandboxBadge runtime={runtime} />
        </>
      }
      detail={
        metadata.problem ? (
          <span title={metadata.problem} className="text-danger">
            {metadata.problem}
          </span>
        ) : (
          [metadata.version, ...describeGuarantees(runtime)].filter(Boolean).join(' · ')
        )
      }
    >
      {status === 'offline' && last_seen_at && <Ago time={last_seen_at} className="text-xs max-sm:hidden" />}
      <RuntimeStatus runtime={runtime} />
      <ActionsMenu
        name={name}
        items={[
          can(runtime, 'manage') && { label: words.rename, icon: PencilIcon, onSelect: rename },
          can(runtime, 'share') && {
            label: isShared ? t.unshare : sandboxText.share,
            icon: isShared ? LockIcon : UsersIcon,
            onSelect: isShared ? unshare : share,
          },
          can(runtime, 'manage') && { label: words.delete, icon: Trash2Icon, danger: true, onSelect: remove },
        ]}
      />
    </CardRow>
  );
}

export function RuntimesPage() {
  const groups = useMachineGroups();
  const revoke = ({ id, name }: MachineGroup) =>
    act(() => api.revokeMachine({ machine_id: id }), {
      title: t.removeTitle(name),
      body: t.removeBody,
      action: words.remove,
    });
  return (
    <Page title={words.runtimes} actions={<ConnectButton variant="primary" shrinks />}>
      {groups.length === 0 ? (
        <NoMachines />
      ) : (
        <Column>
          <div className="flex flex-col gap-4">
            {groups.map((group) => (
              <MachineCard
                key={group.id}
                group={group}
                actions={
                  <ActionsMenu
                    name={group.name}
                    items={[
                      can(group.machine, 'revoke') && {
                        label: t.removeMachine,
                        icon: UnplugIcon,
                        danger: true,
                        onSelect: () => revoke(group),
                      },
                    ]}
                  />
                }
              >
                <ul className="divide-y">
                  {group.runtimes.map((runtime) => (
                    <RuntimeRow key={runtime.id} runtime={runtime} />
                  ))}
                </ul>
              </MachineCard>
            ))}
          </div>
          <DeletedRuntimes />
          <Profiles />
        </Column>
      )}
    </Page>
  );
}
