/** What a person waits for with the real Claude Code, whose own start-up and shutdown are most of it. */
import { setTimeout as delay } from 'node:timers/promises';
import { inspect, processesWith } from '@retinue/processes';
import { ended, ScriptedModel, until, type Stack } from '@retinue/testing';
import { now, printHeader, printLatency, sample, timed } from './report.js';

export async function benchRealTool(stack: Stack): Promise<void> {
  const { api } = stack.owner;
  const model = await ScriptedModel.start();
  const agent = await stack.addAgent(await stack.startDaemon({ model }));
  const cancels: number[] = [];

  const starts = await sample(12, async () => {
    model.script([{ call: 'Bash', input: { command: 'sleep 600' } }]);
    const sentAt = now();
    const task = await api.runAgent({ agent_id: agent.id, prompt: 'Wait.' });
    let calledAt = 0;
    for await (const { message } of api.watchTask({ task_id: task.id })) {
      calledAt = now();
      if (message) break;
    }
    // Only the tool's own children have this variable.
    await until('the shell command', () =>
      processesWith('CLAUDECODE', '1').some((pid) => processesWith('RETINUE_TASK_ID', task.id).includes(pid)),
    );
    const pids = processesWith('RETINUE_TASK_ID', task.id);
    cancels.push(
      await timed(async () => {
        await api.cancelTask({ task_id: task.id });
        // The growing pauses of `until` would be part of the figure.
        for (const signal = AbortSignal.timeout(30_000); pids.some(inspect);) await delay(1, null, { signal });
      }),
    );
    await ended(api, task);
    return calledAt - sentAt;
  });
  await model.stop();

  printHeader('Real Claude Code, scripted model (ms)', 'Samples', 'p50', 'p99');
  printLatency('Trigger to first tool call at the client', starts);
  printLatency('Cancel during a shell command to process tree gone', cancels.slice(-starts.length));
}
