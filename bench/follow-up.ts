/** What a person waits for between turns: from the API call to the tool's request to its model. */
import { chosenRigs } from '@retinue/harnesses/rigs/index';
import { ended, ScriptedModel, type Stack } from '@retinue/testing';
import { percentile, printHeader, printRow, sample } from './report.js';

export async function benchFollowUp(stack: Stack): Promise<void> {
  const { api } = stack.owner;
  const model = await ScriptedModel.start();
  printHeader('Follow-up turn to model request (ms)', 'Warm p50', 'Warm p99', 'Cold p50', 'Cold ÷ warm', 'Idle MB');

  for (const rig of chosenRigs(process.env.TOOLS)) {
    const machine = await stack.startDaemon({ model, provider: rig.tool.id });
    const agent = await stack.addAgent(machine, { model: rig.model, instructions: 'Be brief.' });
    const turn = async (wantsWarm?: boolean): Promise<number> => {
      model.script([{ say: 'Done.' }]);
      const sentAt = performance.now();
      const task = await api.runAgent({ agent_id: agent.id, prompt: 'Go on.', conversation: 'chat' });
      const { status, error, receipt } = await ended(api, task);
      if (status !== 'completed' || receipt!.warm !== (wantsWarm ?? false))
        throw new Error(`${rig.tool.label} did not run as it should: ${error ?? `warm is ${receipt!.warm}`}`);
      return model.firstRequestAt - sentAt;
    };

    await turn();
    const warm = await sample(40, () => turn(true));
    const status = (await machine.cli(['daemon', 'status', '--output', 'json'])).json() as { warm_memory_mb: number };
    await machine.daemon!.stop();
    await machine.startDaemon({ RETINUE_DAEMON_WARM_FOR: '0' });
    const cold = await sample(5, () => turn(false));
    await machine.daemon!.stop();

    const [warmMs, coldMs] = [percentile(warm, 0.5), percentile(cold, 0.5)];
    const figures = [warmMs, percentile(warm, 0.99), coldMs].map((ms) => ms.toFixed(0));
    printRow(rig.tool.label, ...figures, `${(coldMs / warmMs).toFixed(0)}×`, status.warm_memory_mb);
  }
  await model.stop();
}
