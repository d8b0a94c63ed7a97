import type { Agent, Task } from '@retinue/contracts';
import { useNavigate } from '@tanstack/react-router';
import { PlayIcon } from 'lucide-react';
import { api } from '../api';
import { act, Button, Field, FormDialog, openDialog, Textarea, useEdits, useSubmit } from '../kit';
import { WaitNotice } from '../people/waits';
import { RepositoryField } from '../repositories/repository-field';
import { t } from './text';

export const cancelRun = ({ id: task_id }: Task): void =>
  act(() => api.cancelTask({ task_id }), { title: t.cancelTitle, body: t.cancelBody, action: t.cancelRun });

function TaskDialog({ agent, onClose }: { agent: Agent; onClose: () => void }) {
  const navigate = useNavigate();
  const { values, bind } = useEdits({ prompt: '', repository_url: '' });
  const start = useSubmit(
    () =>
      api.runAgent({ agent_id: agent.id, prompt: values.prompt, repository_url: values.repository_url || undefined }),
    ({ id }) => {
      onClose();
      return navigate({ to: '/runs/$taskId', params: { taskId: id } });
    },
  );
  return (
    <FormDialog
      wide
      title={t.giveTaskTo(agent.name)}
      description={t.giveTaskHint}
      onClose={onClose}
      action={start}
      onSubmit={start.mutate}
      submitLabel={t.startRun}
    >
      <WaitNotice agent={agent} />
      <Field label={t.prompt} name="prompt">
        <Textarea required rows={6} {...bind('prompt')} />
      </Field>
      <RepositoryField {...bind('repository_url')} />
    </FormDialog>
  );
}

export function GiveTaskButton({ agent, variant }: { agent: Agent; variant?: 'primary' }) {
  return (
    <Button
      variant={variant}
      icon={PlayIcon}
      shrinks
      onClick={() => openDialog((close) => <TaskDialog agent={agent} onClose={close} />)}
    >
      {t.giveTask}
    </Button>
  );
}
