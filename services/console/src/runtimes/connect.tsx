import { MonitorIcon, PlugIcon } from 'lucide-react';
import { useState } from 'react';
import { machinesQuery, runtimesQuery, useData, useMe, useWorkspace } from '../api';
import { Button, Copyable, Dialog, Empty, Notice, openDialog, Working } from '../kit';
import { toolName } from './machines';
import { t } from './text';

const IS_LOOPBACK = /^(localhost|127\.|\[::1\])/.test(location.hostname);

export function ConnectCommand() {
  const { slug } = useWorkspace();
  const { id: me } = useMe();
  const mine = useData(machinesQuery).filter(({ owner_id }) => owner_id === me);
  const [known] = useState(() => new Set(mine.map(({ id }) => id)));
  const arrived = mine.find(({ id }) => !known.has(id));
  const tools = useData(runtimesQuery).filter(({ machine_id }) => machine_id === arrived?.id);
  return (
    <div className="flex flex-col gap-3">
      <p className="text-muted">
        {t.connectHint} {IS_LOOPBACK && t.loopback}
      </p>
      <Copyable text={`retinue --server-url ${location.origin} --workspace-id ${slug} setup self-host`} />
      {location.protocol === 'http:' && !IS_LOOPBACK && <Notice tone="warning">{t.plainHttp}</Notice>}
      {arrived ? (
        <Notice tone="success">
          {t.connected(arrived.name)} {tools.map(toolName).join(', ') || t.noTools}
        </Notice>
      ) : (
        <Working>{t.waiting}</Working>
      )}
    </div>
  );
}

export function ConnectDialog({ onClose }: { onClose: () => void }) {
  return (
    <Dialog wide title={t.connect} onClose={onClose}>
      <ConnectCommand />
    </Dialog>
  );
}

export function NoMachines() {
  return (
    <Empty icon={MonitorIcon} title={t.noMachines} hint={t.noMachinesHint}>
      <ConnectButton variant="primary" />
    </Empty>
  );
}

export function ConnectButton({ variant, shrinks }: { variant?: 'primary'; shrinks?: boolean }) {
  return (
    <Button
      variant={variant}
      icon={PlugIcon}
      shrinks={shrinks}
      onClick={() => openDialog((close) => <ConnectDialog onClose={close} />)}
    >
      {t.connect}
    </Button>
  );
}
