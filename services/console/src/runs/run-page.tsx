import { isFinal } from '@retinue/contracts/task-states';
import { useQuery } from '@tanstack/react-query';
import { useNavigate, useParams } from '@tanstack/react-router';
import { CircleStopIcon, RotateCwIcon } from 'lucide-react';
import { agentByIdQuery, api, can, read, useData } from '../api';
import { act, Badge, Button, Page, Split, words } from '../kit';
import { cancelRun } from './run-actions';
import { RunDetails } from './run-details';
import { TASK_LOOKS } from './run-list';
import { t, taskStatusNames } from './text';
import { Transcript } from './transcript';

export function RunPage() {
  const { taskId: task_id } = useParams({ from: '/runs/$taskId' });
  const navigate = useNavigate();
  const task = useData(read('getTask', { task_id }));
  const agent = useQuery(agentByIdQuery(task.agent_id)).data;
  const retry = async () =>
    navigate({ to: '/runs/$taskId', params: { taskId: (await api.retryTask({ task_id })).id } });
  return (
    <Page
      title={task.trigger_summary.split('\n')[0] || t.run}
      parent={{ label: words.runs, to: '/runs' }}
      badge={<Badge tone={TASK_LOOKS[task.status].tone}>{taskStatusNames[task.status]}</Badge>}
      actions={
        <>
          {can(task, 'cancel') && (
            <Button icon={CircleStopIcon} shrinks onClick={() => cancelRun(task)}>
              {t.cancelRun}
            </Button>
          )}
          {isFinal(task.status) && can(agent, 'run') && (
            <Button icon={RotateCwIcon} shrinks onClick={() => act(retry)}>
              {words.retry}
            </Button>
          )}
        </>
      }
    >
      <Split labels={{ main: t.transcript, aside: t.details }} aside={<RunDetails task={task} />}>
        <Transcript task={task} />
      </Split>
    </Page>
  );
}
